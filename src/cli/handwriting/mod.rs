//! `showhow handwriting`, with one file for each of its verbs.

mod compare;
mod draw;
mod fit;
mod rate;
mod ratings;
mod record;

use anyhow::Result;
use serde_json::json;
use showhow::handwriting::pages::{App, Site};
use showhow::handwriting::reports::SIMULATED;

use super::progress::Bar;
use super::{Address, Output};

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

fn writer_note(is_simulated: bool) -> String {
    if is_simulated { SIMULATED.into() } else { String::new() }
}

/// Serves a page until Ctrl-C, and then names the folder and the verb that goes on from it.
fn serve(app: impl App, address: &Address, out: &std::path::Path, next: &str) -> Result<Output> {
    let site = Site::bind_again(address.with_port(0), out)?;
    eprintln!("Open {} in a browser. Each answer is saved at once, and Ctrl-C stops.", site.url);
    site.serve(app, &Bar::hidden())?;
    let folder = out.display().to_string();
    Ok(Output::new(
        [format!("Saved in {folder}, which `showhow handwriting {next}` reads.")],
        json!({"folder": folder}),
    ))
}
