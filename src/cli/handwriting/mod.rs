//! `showhow handwriting`, with one file for each of its verbs.

mod compare;
mod draw;
mod fit;
mod rate;
mod ratings;
mod record;
mod shared;

use anyhow::Result;

use super::Output;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Serve a page on which a person writes letters with a stylus or a mouse
    Record(record::Arguments),
    /// Learn each letter from demonstrations, by GMM and GMR
    Fit(fit::Arguments),
    /// Write a text with the arm
    Draw(draw::Arguments),
    /// Compare ways to learn letters, on held-out writers
    Compare(compare::Arguments),
    /// Serve a page on which people rate, blind, how human letters look
    Rate(rate::Arguments),
    /// Analyse those ratings by method, case and letter
    Ratings(ratings::Arguments),
}

impl Verb {
    pub fn run(self) -> Result<Output> {
        match self {
            Self::Record(arguments) => arguments.run(),
            Self::Fit(arguments) => arguments.run(),
            Self::Draw(arguments) => arguments.run(),
            Self::Compare(arguments) => arguments.run(),
            Self::Rate(arguments) => arguments.run(),
            Self::Ratings(arguments) => arguments.run(),
        }
    }
}
