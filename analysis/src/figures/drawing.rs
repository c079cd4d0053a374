//! What all figures share: the canvas, colours, axes, labels and the legend.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// The colours of Okabe and Ito, which differ for colour-blind readers too.
pub(super) const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
pub(super) const FONT: (&str, i32) = ("sans-serif", 16);
pub(super) const GRID: RGBColor = RGBColor(228, 228, 228);
/// The width of a letter in pixels, on the generous side.
const LETTER: u32 = 7;
const LONGEST_LABEL: usize = 60;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Has `draw` fill a white canvas of this size in pixels, and gives the SVG text.
pub(super) fn canvas(size: (u32, u32), draw: impl FnOnce(&Area) -> Drawn) -> String {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    area.fill(&WHITE)
        .and_then(|()| draw(&area))
        .and_then(|()| area.present())
        .expect("drawing to memory");
    drop(area);
    svg
}

/// Gives a range with some room round the values. It starts at zero where that is near.
pub(super) fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let mut low = f64::INFINITY;
    let mut high = f64::NEG_INFINITY;
    for value in values {
        low = low.min(value);
        high = high.max(value);
    }

    // Without values, the axis runs from 0 to 1.
    if low > high {
        low = 0.0;
        high = 1.0;
    }
    let room = 0.06 * (high - low).max(0.01 * high.abs());
    let room = if room > 0.0 { room } else { 1.0 };
    let start = if (0.0..=high / 2.0).contains(&low) { 0.0 } else { low - room };
    start..high + room
}

/// Gives the label of a tick on an axis.
pub(super) fn tick(value: &f64) -> String {
    // Rounding takes off what adding up the steps has left.
    let value: f64 = format!("{value:.5e}").parse().unwrap_or(*value);
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) {
        (value + 0.0).to_string()
    } else {
        format!("{value:e}")
    }
}

/// Makes a label printable, and short enough to draw.
fn shortened(label: &str) -> String {
    let printable =
        label.chars().take(LONGEST_LABEL).map(|it| if it.is_control() { ' ' } else { it });
    printable.chain(label.chars().nth(LONGEST_LABEL).map(|_| '…')).collect()
}

/// Gives the width of the longest label, in pixels.
pub(super) fn width_of<'a>(labels: impl Iterator<Item = &'a str>) -> u32 {
    LETTER * labels.map(|label| shortened(label).chars().count()).max().unwrap_or(0) as u32
}

/// Draws a label, with its `side` at the pixel `at`.
pub(super) fn write(area: &Area, label: &str, side: HPos, at: (i32, i32)) -> Drawn {
    area.draw_text(&shortened(label), &TextStyle::from(FONT).pos(Pos::new(side, VPos::Center)), at)
}

/// Gives the colour of a series. The palette repeats.
pub(super) fn series_color(series: usize) -> RGBColor {
    PALETTE[series % PALETTE.len()]
}

/// Draws the mark of a series. Past the palette's end, the marks are hollow, and then larger.
pub(super) fn mark(area: &Area, series: usize, at: (i32, i32)) -> Drawn {
    let color = series_color(series);
    let round = series / PALETTE.len();
    let style = if round == 0 { color.filled() } else { color.stroke_width(2) };
    area.draw(&Circle::new(at, 4 + round.min(4) as i32, style))
}

/// Draws a column of marks and names, from its top left corner down.
pub(super) fn legend<'a>(
    area: &Area,
    names: impl Iterator<Item = &'a str>,
    (left, top): (i32, i32),
) -> Drawn {
    for (series, name) in names.enumerate() {
        let y = top + 20 * series as i32;
        mark(area, series, (left, y))?;
        write(area, name, HPos::Left, (left + 12, y))?;
    }
    Ok(())
}
