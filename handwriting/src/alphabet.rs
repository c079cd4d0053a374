//! The letters that were learned from one corpus, and their file.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use showhow_base::{Seed, durable};
use showhow_dataset::DatasetError;

use crate::corpus::{Corpus, Pressing};
use crate::error::Result;
use crate::letter::Letter;
use crate::settings::Settings;
use crate::training_set::TrainingSet;

const FORMAT_VERSION: u32 = 1;

/// A model for each character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alphabet {
    format_version: u32,
    /// The settings with which the letters were learned.
    pub settings: Settings,
    /// Whether the letters hold a force or a pressure.
    pub pressing: Pressing,
    /// Whether the writers were simulated.
    pub simulated_writer: bool,
    /// The model of each character.
    pub letters: BTreeMap<char, Letter>,
}

impl Alphabet {
    /// The name of an alphabet's file in its folder.
    pub const FILE: &str = "alphabet.json";

    /// Learns every character of the corpus.
    pub fn fit(corpus: &Corpus, settings: &Settings, seed: Seed) -> Result<Self> {
        let fit = |demonstrations| {
            let training_set = TrainingSet::new(demonstrations, settings);
            Ok((training_set.character, Letter::fit(&training_set, settings, seed)?))
        };
        let by_character = Vec::from_iter(corpus.by_character());
        let letters = by_character.into_par_iter().map(fit).collect::<Result<_>>()?;
        Ok(Self {
            format_version: FORMAT_VERSION,
            settings: *settings,
            pressing: corpus.pressing,
            simulated_writer: corpus.is_simulated,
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
        for (character, letter) in &alphabet.letters {
            if !letter.is_sound() {
                let cause = format!("`{character}` cannot be written");
                return Err(DatasetError::damaged(&path, cause).into());
            }
        }
        Ok(alphabet)
    }
}
