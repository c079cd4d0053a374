//! Figures, each as SVG text and as a table of its numbers.

pub mod paths;
mod rows;
mod scatter;

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
pub use rows::{candles, dots, shares};
pub use scatter::{Series, scatter};

use crate::Estimate;

/// After Okabe and Ito, so that they differ for colour-blind readers too.
const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
const FONT: (&str, i32) = ("sans-serif", 16);
const GRID: RGBColor = RGBColor(228, 228, 228);
/// Pixels that a letter takes, on the generous side.
const LETTER: u32 = 7;
const LONGEST_LABEL: usize = 60;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// A drawing with its numbers.
pub struct Figure {
    /// A whole file.
    pub svg: String,
    /// What it shows.
    pub table: Table,
}

/// Rows of labels, each followed by numbers.
pub struct Table {
    /// Of the labels, then of the numbers.
    pub header: Vec<String>,
    /// Each as wide as the header.
    pub rows: Vec<(Vec<String>, Vec<Option<f64>>)>,
}

impl Table {
    /// Without rows.
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// As a file for a spreadsheet.
    pub fn csv(&self) -> Vec<u8> {
        let number = |value: &Option<f64>| value.map(|it| it.to_string()).unwrap_or_default();
        let row = |(labels, numbers): &(Vec<String>, Vec<_>)| {
            labels.iter().cloned().chain(numbers.iter().map(number)).collect()
        };
        showhow_dataset::to_csv(&self.header, self.rows.iter().map(row))
    }
}

fn with_ends(estimate: &Estimate) -> Vec<Option<f64>> {
    vec![Some(estimate.value), estimate.interval.map(|it| it[0]), estimate.interval.map(|it| it[1])]
}

fn canvas(size: (u32, u32), draw: impl FnOnce(&Area) -> Drawn) -> String {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    area.fill(&WHITE)
        .and_then(|()| draw(&area))
        .and_then(|()| area.present())
        .expect("drawing to memory");
    drop(area);
    svg
}

/// A range with some room round the values. It starts at zero where that is near.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), it| (low.min(it), high.max(it)));
    let (low, high) = if low <= high { (low, high) } else { (0.0, 1.0) };
    let room =
        Some(0.06 * (high - low).max(0.01 * high.abs())).filter(|&room| room > 0.0).unwrap_or(1.0);
    (if (0.0..=high / 2.0).contains(&low) { 0.0 } else { low - room })..high + room
}

fn tick(value: &f64) -> String {
    // Rounding takes off what adding up the steps has left.
    let value: f64 = format!("{value:.5e}").parse().unwrap_or(*value);
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) {
        (value + 0.0).to_string()
    } else {
        format!("{value:e}")
    }
}

/// Printable, and short enough to draw.
fn shortened(label: &str) -> String {
    let printable =
        label.chars().take(LONGEST_LABEL).map(|it| if it.is_control() { ' ' } else { it });
    printable.chain(label.chars().nth(LONGEST_LABEL).map(|_| '…')).collect()
}

fn width_of<'a>(labels: impl Iterator<Item = &'a str>) -> u32 {
    LETTER * labels.map(|label| shortened(label).chars().count()).max().unwrap_or(0) as u32
}

fn write(area: &Area, label: &str, side: HPos, at: (i32, i32)) -> Drawn {
    area.draw_text(&shortened(label), &TextStyle::from(FONT).pos(Pos::new(side, VPos::Center)), at)
}

/// The mark of a series. Past the palette's end, the marks are hollow, and then larger.
fn mark(area: &Area, series: usize, at: (i32, i32)) -> Drawn {
    let (color, round) = (PALETTE[series % PALETTE.len()], series / PALETTE.len());
    let style = if round == 0 { color.filled() } else { color.stroke_width(2) };
    area.draw(&Circle::new(at, 4 + round.min(4) as i32, style))
}

/// A column of marks and names, from `corner` down.
fn legend<'a>(area: &Area, names: impl Iterator<Item = &'a str>, (left, top): (i32, i32)) -> Drawn {
    names.enumerate().try_for_each(|(series, name)| {
        mark(area, series, (left, top + 20 * series as i32))?;
        write(area, name, HPos::Left, (left + 12, top + 20 * series as i32))
    })
}
