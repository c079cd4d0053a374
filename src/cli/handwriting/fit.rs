//! `showhow handwriting fit`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;
use showhow::base::Seed;
use showhow::base::durable::FolderLock;
use showhow::handwriting::reports::fit::FitSummary;
use showhow::handwriting::reports::save_letters;
use showhow::handwriting::{Alphabet, Channels, Corpus, LiftRule, Phase, Settings};

use super::shared::writer_note;
use crate::cli::{Output, choice, count, table};

/// The subfolder of generated letters.
pub const LETTERS: &str = "letters";

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of CSV files: those of Kenan et al., or what `record` wrote
    demonstrations: PathBuf,
    /// The folder for the models, the letters and the report
    #[arg(long)]
    out: PathBuf,
    /// Gaussians for each stroke
    #[arg(long, value_parser = count(100), default_value_t = 20)]
    components: usize,
    /// Choose their number for each stroke, on held-out writers
    #[arg(long, conflicts_with = "components")]
    choose_components: bool,
    /// The input of the regression
    #[arg(long, value_parser = choice::<Phase>(), default_value_t)]
    phase: Phase,
    /// How lifts are found where a file does not mark them
    #[arg(long, value_parser = choice::<LiftRule>(), default_value_t)]
    lifts: LiftRule,
    /// Learn the position alone, the force too, or the time as well
    #[arg(long, value_parser = choice::<Channels>(), default_value_t)]
    up_to: Channels,
    /// Learn each letter as one stroke
    #[arg(long)]
    unsplit: bool,
    /// Learn from only this many of each letter's most central demonstrations
    #[arg(long, value_parser = count(100_000))]
    central: Option<usize>,
    /// Decides where EM starts
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let settings = Settings {
            phase: self.phase,
            lift_rule: self.lifts,
            channels: self.up_to,
            splits_strokes: !self.unsplit,
            components: (!self.choose_components).then_some(self.components),
            central: self.central,
        };
        let corpus = Corpus::read(&self.demonstrations)?;
        let _lock = FolderLock::claim_to_replace(
            &self.out,
            Alphabet::FILE,
            &["letters", "simulated_writer"],
        )?;
        let alphabet = Alphabet::fit(&corpus, &settings, Seed(self.seed))?;
        let is_free =
            !self.out.join(Alphabet::FILE).exists() || Alphabet::load(&self.out)? == alphabet;
        ensure!(
            is_free,
            "{}: holds another alphabet, which stays as it is; choose another folder",
            self.out.display()
        );
        alphabet.save(&self.out)?;

        let summary = FitSummary::of(&alphabet, &corpus);
        let page = self.out.join("report.html");
        let letters =
            summary.letters.iter().map(|it| (it.character, vec![it.written.clone()])).collect();
        save_letters(&self.out.join(LETTERS), &letters, &corpus.author("gmr"), corpus.pressing)?;
        summary.write(&page)?;

        let [characters, demonstrations, writers] =
            [letters.len(), corpus.demonstrations.len(), corpus.writers().len()];
        let mut json = json!(summary);
        let (header, rows) = summary.table();
        json["characters"] = characters.into();
        json["demonstrations"] = demonstrations.into();
        json["writers"] = writers.into();
        json["report"] = page.display().to_string().into();
        let paragraphs = [
            table(header, rows),
            format!(
                "{characters} letters, from {demonstrations} demonstrations by {writers} writers."
            ),
            writer_note(corpus.is_simulated),
            format!("Report: {}", page.display()),
        ];
        Ok(Output::new(paragraphs, json))
    }
}
