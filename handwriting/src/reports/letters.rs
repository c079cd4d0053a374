//! Saves generated letters.

use std::path::Path;

use anyhow::Result;
use showhow_base::durable;

use crate::comparison::GeneratedLetters;
use crate::corpus::Pressing;
use crate::files::name_of;

/// Writes one CSV file for each letter, in the layout that is read as well.
pub fn save_letters(
    folder: &Path,
    letters: &GeneratedLetters,
    writer: &str,
    pressing: Pressing,
) -> Result<()> {
    for (&letter, writings) in letters {
        let rows = Vec::from_iter(writings.iter().map(|writing| writing.with_lifts()));
        let path = folder.join(format!("{}.csv", name_of(letter)));
        durable::write(&path, &pressing.csv(letter, writer, &rows))?;
    }
    Ok(())
}
