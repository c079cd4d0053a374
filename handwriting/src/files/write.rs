//! Writes letters as CSV files in our layout.

use showhow_dataset::to_csv;

use super::names::name_of;
use crate::corpus::Pressing;
use crate::writing::{FORCE, Point, TIME};

impl Pressing {
    /// Gives a file of one writer's repetitions of a letter. Rows without contact are lifts.
    pub fn csv(self, letter: char, writer: &str, repetitions: &[Vec<(Point, bool)>]) -> Vec<u8> {
        self.csv_from(1, letter, writer, repetitions)
    }

    /// Gives a file as [`Pressing::csv`] does, with the repetitions numbered from `first`.
    pub fn csv_from(
        self,
        first: usize,
        letter: char,
        writer: &str,
        repetitions: &[Vec<(Point, bool)>],
    ) -> Vec<u8> {
        let header = [
            "character",
            "participant",
            "repetition",
            "x_mm",
            "y_mm",
            "time",
            self.column(),
            "contact",
        ];
        let cells = |repetition: usize, &(point, touches): &(Point, bool)| {
            let names = [name_of(letter), writer.into(), repetition.to_string()];
            let numbers = [point.x, point.y, point[TIME], point[FORCE]];
            let numbers = numbers.map(|number| format!("{number:.4}"));
            let contact = u8::from(touches).to_string();
            names.into_iter().chain(numbers).chain([contact]).collect()
        };
        let numbered = (first..).zip(repetitions);
        let rows =
            numbered.flat_map(|(number, rows)| rows.iter().map(move |row| cells(number, row)));
        to_csv(header, rows)
    }
}
