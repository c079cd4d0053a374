//! `showhow handwriting record`.

use std::path::PathBuf;

use anyhow::Result;
use showhow::handwriting::pages::Recorder;

use crate::cli::{Address, Output, count};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for every writer's letters
    #[arg(long, default_value = "showhow-letters")]
    out: PathBuf,
    /// An anonymous id. The same one goes on where it stopped
    #[arg(long, default_value = "1")]
    writer: String,
    /// Only these, such as abcABC [default: all 52]
    #[arg(long)]
    letters: Option<String>,
    /// How often each is written
    #[arg(long, value_parser = count(100), default_value_t = 3)]
    repetitions: usize,
    #[command(flatten)]
    address: Address,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let letters = self.letters.unwrap_or_else(|| ('A'..='Z').chain('a'..='z').collect());
        super::shared::serve(
            Recorder::open(&self.out, &self.writer, &letters, self.repetitions)?,
            &self.address,
            &self.out,
            "fit",
        )
    }
}
