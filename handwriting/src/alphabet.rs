//! The letters that were learned from one corpus, and their file.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use showhow_base::{Seed, durable};
use showhow_dataset::DatasetError;

use crate::{Corpus, Letter, Pressing, Result, Settings, TrainingSet};

const FORMAT_VERSION: u32 = 1;

/// A model for each character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alphabet {
    format_version: u32,
    /// How they were learned.
    pub settings: Settings,
    /// What their force is.
    pub pressing: Pressing,
    /// Whether the writers were simulated.
    pub simulated_writer: bool,
    /// The models.
    pub letters: BTreeMap<char, Letter>,
}

impl Alphabet {
    /// Its file in a folder.
    pub const FILE: &str = "alphabet.json";

    /// Learns every character of the corpus.
    pub fn fit(corpus: &Corpus, settings: &Settings, seed: Seed) -> Result<Self> {
        let fit = |shown| {
            let lesson = TrainingSet::new(shown, settings);
            Ok((lesson.character, Letter::fit(&lesson, settings, seed)?))
        };
        let letters = Vec::from_iter(corpus.by_character())
            .into_par_iter()
            .map(fit)
            .collect::<Result<_>>()?;
        let (pressing, simulated_writer) = (corpus.pressing, corpus.is_simulated);
        Ok(Self {
            format_version: FORMAT_VERSION,
            settings: *settings,
            pressing,
            simulated_writer,
            letters,
        })
    }

    /// Writes its file into `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        Ok(durable::write_json(&folder.join(Self::FILE), self)?)
    }

    /// Reads the file in `folder`.
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE);
        if !path.is_file() {
            let cause = "holds no alphabet; give the folder that `showhow handwriting fit` wrote";
            return Err(DatasetError::unsuitable(folder, cause).into());
        }
        let alphabet: Self = durable::read_versioned(&path, FORMAT_VERSION)?;
        match alphabet.letters.iter().find(|(_, letter)| !letter.is_sound()) {
            Some((character, _)) => {
                Err(DatasetError::damaged(&path, format!("`{character}` cannot be written")).into())
            }
            None => Ok(alphabet),
        }
    }
}
