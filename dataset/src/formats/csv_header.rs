//! Finds the header row of a CSV file, and with it the separator.

use csv::StringRecord;

use crate::formats::csv_heading::Heading;

/// The header may follow this many title lines.
const MAX_TITLE_ROWS: usize = 20;
const SEPARATORS: [u8; 4] = *b",;\t|";

/// Splits text into rows, and leaves out the empty ones.
pub fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    // Text in memory, with rows of any length, cannot fail to parse.
    reader.into_records().flatten().filter(|row| row.iter().any(|cell| !cell.trim().is_empty()))
}

/// The row that names a table's columns.
pub struct Header {
    pub separator: u8,
    /// The number of rows above it.
    pub title_rows: usize,
    pub cells: StringRecord,
    /// The known columns among its cells.
    pub headings: Vec<Heading>,
}

impl Header {
    /// Finds the first row that holds the first known name and another, trying each separator.
    pub fn find(
        text: &str,
        known: &[&'static str],
        other_names: &[(&str, &'static str)],
    ) -> Option<Self> {
        for separator in SEPARATORS {
            for (title_rows, cells) in records(text, separator).take(MAX_TITLE_ROWS + 1).enumerate()
            {
                let headings = headings_in(&cells, known, other_names);
                if headings.len() > 1 && headings.iter().any(|heading| heading.name == known[0]) {
                    return Some(Self { separator, title_rows, cells, headings });
                }
            }
        }
        None
    }

    /// Finds the first known name that two cells stand for.
    pub fn repeated_name(&self) -> Option<&'static str> {
        let names = || self.headings.iter().map(|heading| heading.name);
        names().find(|name| names().filter(|other| other == name).count() > 1)
    }

    /// Lists the cells that are neither known nor empty.
    pub fn ignored(&self) -> Vec<String> {
        let is_known = |at: usize| self.headings.iter().any(|heading| heading.cell == at);
        let cells = self.cells.iter().map(str::trim).enumerate();
        let unknown = cells.filter(|&(at, cell)| !is_known(at) && !cell.is_empty());
        unknown.map(|(_, cell)| cell.into()).collect()
    }
}

/// Finds the known columns that a row names.
fn headings_in(
    row: &StringRecord,
    known: &[&'static str],
    other_names: &[(&str, &'static str)],
) -> Vec<Heading> {
    let heading = |(at, text)| Heading::of(at, text, known, other_names);
    let mut headings = Vec::from_iter(row.iter().enumerate().filter_map(heading));

    // A cell with the known name itself wins over one with another name or unit.
    let exact = Vec::from_iter(headings.iter().filter(|it| it.is_exact).map(|it| it.name));
    headings.retain(|heading| heading.is_exact || !exact.contains(&heading.name));
    headings
}
