//! `showhow handwriting rate`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use showhow::base::Seed;
use showhow::handwriting::Corpus;
use showhow::handwriting::pages::RatingPage;
use showhow::handwriting::reports::ratings::PEOPLE;

use super::fit::LETTERS;
use crate::cli::{Address, Output, count, folder_name};

#[derive(clap::Args)]
pub struct Arguments {
    /// Each method's letters, named after their folder: what `fit` wrote, or a folder under
    /// `compare`'s `letters`
    #[arg(required = true)]
    methods: Vec<PathBuf>,
    /// Real people's demonstrations, which are shown among them
    #[arg(long)]
    people: PathBuf,
    /// The folder for the answers
    #[arg(long, default_value = "showhow-ratings")]
    out: PathBuf,
    /// How often a rater sees each letter, each time from the next method
    #[arg(long, value_parser = count(20), default_value_t = 1)]
    rounds: usize,
    /// Decides each rater's order
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    address: Address,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let mut methods = vec![(PEOPLE.to_owned(), Corpus::read(&self.people)?)];
        ensure!(
            !methods[0].1.is_simulated,
            "{}: holds simulated writers, who are not people",
            self.people.display()
        );
        for folder in &self.methods {
            let inner = folder.join(LETTERS);
            methods.push((
                folder_name(folder)?,
                Corpus::read(if inner.is_dir() { &inner } else { folder })?,
            ));
        }
        super::shared::serve(
            RatingPage::open(&self.out, methods, self.rounds, Seed(self.seed))?,
            &self.address,
            &self.out,
            "ratings",
        )
    }
}
