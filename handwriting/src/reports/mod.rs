//! The reports on letters and on their ratings, and the diffusion baseline.

pub mod comparison;
pub mod diffusion;
pub mod drawing;
pub mod fit;
pub mod ratings;

use std::path::Path;

use anyhow::Result;
use maud::{Markup, html};
use showhow_base::durable;

use crate::comparison::Written;
use crate::{Pressing, name_of};

/// Writes one CSV file for each letter, in the layout that is read as well.
pub fn save_letters(
    folder: &Path,
    letters: &Written,
    writer: &str,
    pressing: Pressing,
) -> Result<()> {
    for (&letter, writings) in letters {
        let rows = Vec::from_iter(writings.iter().map(|writing| writing.with_lifts()));
        durable::write(
            &folder.join(format!("{}.csv", name_of(letter))),
            &pressing.csv(letter, writer, &rows),
        )?;
    }
    Ok(())
}

/// Ends every output that comes from simulated writers.
pub const SIMULATED: &str =
    "The writer was simulated: it traced showhow's own templates, and is no evidence about people.";

fn simulation_notice(is_simulated: bool) -> Markup {
    html! { @if is_simulated { p.notice { (SIMULATED) } } }
}
