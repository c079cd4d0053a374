//! What the handwriting verbs share.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use showhow::handwriting::pages::{App, Site};
use showhow::handwriting::reports::SIMULATED;

use crate::cli::progress::Bar;
use crate::cli::{Address, Output};

/// Gives the note that ends an output from simulated writers, or nothing.
pub fn writer_note(is_simulated: bool) -> String {
    if is_simulated { SIMULATED.into() } else { String::new() }
}

/// Serves a page until Ctrl-C, and then names the folder and the verb that goes on from it.
pub fn serve(app: impl App, address: &Address, out: &Path, next: &str) -> Result<Output> {
    let site = Site::bind_again(address.with_port(0), out)?;
    eprintln!("Open {} in a browser. Each answer is saved at once, and Ctrl-C stops.", site.url);
    site.serve(app, &Bar::hidden())?;
    let folder = out.display().to_string();
    Ok(Output::new(
        [format!("Saved in {folder}, which `showhow handwriting {next}` reads.")],
        json!({"folder": folder}),
    ))
}
