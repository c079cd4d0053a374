//! A figure, and the table of the numbers that it shows.

use crate::statistics::Estimate;

/// A drawing with its numbers.
pub struct Figure {
    /// The drawing, as a whole SVG file.
    pub svg: String,
    /// The numbers that the drawing shows.
    pub table: Table,
}

/// Rows of labels, each followed by numbers.
pub struct Table {
    /// The titles of the labels, and then those of the numbers.
    pub header: Vec<String>,
    /// Each row's labels and numbers, which together are as wide as the header.
    pub rows: Vec<(Vec<String>, Vec<Option<f64>>)>,
}

impl Table {
    /// Makes a table without rows.
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Gives the table as a CSV file for a spreadsheet.
    pub fn csv(&self) -> Vec<u8> {
        let number = |value: &Option<f64>| value.map(|it| it.to_string()).unwrap_or_default();
        let row = |(labels, numbers): &(Vec<String>, Vec<_>)| {
            labels.iter().cloned().chain(numbers.iter().map(number)).collect()
        };
        showhow_dataset::to_csv(&self.header, self.rows.iter().map(row))
    }
}

/// Gives an estimate's value and its interval's ends, as three cells of a table.
pub(super) fn with_ends(estimate: &Estimate) -> Vec<Option<f64>> {
    let (low, high) = estimate.interval.map(|[low, high]| (low, high)).unzip();
    vec![Some(estimate.value), low, high]
}
