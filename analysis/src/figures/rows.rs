//! Figures of labelled rows over one axis: dots on their intervals, candles, and stacked bars.

use std::ops::Range;

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::drawing::{
    Area, Drawn, FONT, GRID, PALETTE, canvas, legend, mark, series_color, span, tick, width_of,
    write,
};
use super::figure::{Figure, Table, with_ends};
use crate::statistics::{Estimate, quantile};

/// A map from a value and a height in its row, from 0 to 1, to pixels.
type Place<'a> = &'a dyn Fn(f64, f64) -> (i32, i32);

/// Draws the axis, the labels and the legend, and has `draw` fill in each row.
fn frame<T>(
    axis: &str,
    range: Range<f64>,
    width: u32,
    series: &[&str],
    rows: &[(String, T)],
    draw: impl Fn(&Area, Place, &T) -> Drawn,
) -> String {
    let labels = 24 + width_of(rows.iter().map(|(label, _)| label.as_str()));
    let names = if series.len() > 1 { 50 + width_of(series.iter().copied()) } else { 24 };
    let height = (14 + 9 * series.len() as u32) * rows.len() as u32;
    canvas((labels + width + names, 60 + height.max(20 * series.len() as u32)), |area| {
        // Draw the axis.
        let mut builder = ChartBuilder::on(area);
        builder.margin(6).margin_left(labels).margin_right(names).x_label_area_size(45);
        let mut chart = builder.build_cartesian_2d(range.clone(), 0.0..rows.len().max(1) as f64)?;
        let mut mesh = chart.configure_mesh();
        mesh.disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(FONT)
            .x_labels(7);
        mesh.x_label_formatter(&tick).x_desc(axis).draw()?;

        // Draw the rows from the bottom up, each with its label and a rule above it.
        for (floor, (label, row)) in rows.iter().rev().enumerate() {
            let place = |value, height| chart.backend_coord(&(value, floor as f64 + height));
            let (left, middle) = place(range.start, 0.5);
            write(area, label, HPos::Right, (left - 12, middle))?;
            area.draw(&PathElement::new([place(range.start, 1.0), place(range.end, 1.0)], GRID))?;
            draw(area, &place, row)?;
        }

        // One series needs no legend.
        if series.len() > 1 {
            legend(area, series.iter().copied(), ((labels + width + 22) as i32, 16))?;
        }
        Ok(())
    })
}

/// Draws dots on their intervals. Each row has a label and one entry for each of `series`. Without
/// a `range`, the axis fits the numbers.
pub fn dots(
    axis: &str,
    range: Option<Range<f64>>,
    series: &[&str],
    rows: &[(String, Vec<Option<Estimate>>)],
) -> Figure {
    let mut table = Table::new(["row", "series", axis, "interval low", "interval high"]);
    for (label, entries) in rows {
        for (name, entry) in series.iter().zip(entries) {
            if let Some(entry) = entry {
                table.rows.push((vec![label.clone(), name.to_string()], with_ends(entry)));
            }
        }
    }

    let width = if range.is_some() { 520 } else { 330 };
    let range = range.unwrap_or_else(|| {
        span(table.rows.iter().flat_map(|(_, numbers)| numbers).flatten().copied())
    });
    let svg = frame(axis, range, width, series, rows, |area, place, entries| {
        for (index, entry) in entries.iter().enumerate() {
            let Some(entry) = entry else { continue };
            let height = 1.0 - (index + 1) as f64 / (series.len() + 1) as f64;
            let ends = entry.interval.into_iter().flatten().map(|end| place(end, height));
            let style = series_color(index).stroke_width(2);
            area.draw(&PathElement::new(Vec::from_iter(ends), style))?;
            mark(area, index, place(entry.value, height))?;
        }
        Ok(())
    });
    Figure { svg, table }
}

/// Draws each row's range, quartiles and median, and its values, of which it has at least one.
pub fn candles(axis: &str, rows: &[(String, Vec<f64>)]) -> Figure {
    let mut table = Table::new(["row", axis]);
    for (label, values) in rows {
        for &value in values {
            table.rows.push((vec![label.clone()], vec![Some(value)]));
        }
    }
    let range = span(rows.iter().flat_map(|(_, values)| values).copied());
    let svg =
        frame(axis, range, 520, &[""], rows, |area, place, values| candle(area, place, values));
    Figure { svg, table }
}

fn candle(area: &Area, place: Place, values: &[f64]) -> Drawn {
    let [least, low, median, high, most] =
        [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| quantile(values, share));
    let whisker = [place(least, 0.5), place(most, 0.5)];
    let quartiles = [place(low, 0.85), place(high, 0.15)];
    let median_line = [place(median, 0.85), place(median, 0.15)];
    area.draw(&PathElement::new(whisker, PALETTE[0]))?;
    area.draw(&Rectangle::new(quartiles, PALETTE[5].filled()))?;
    area.draw(&PathElement::new(median_line, BLACK.stroke_width(2)))?;
    for &value in values {
        area.draw(&Circle::new(place(value, 0.5), 2, PALETTE[0].filled()))?;
    }
    Ok(())
}

/// Draws each row's counts, one for each of `series`, end to end.
pub fn shares(axis: &str, series: &[&str], rows: &[(String, Vec<f64>)]) -> Figure {
    let mut table = Table::new(["row"].iter().chain(series).copied());
    for (label, counts) in rows {
        table.rows.push((vec![label.clone()], counts.iter().copied().map(Some).collect()));
    }
    let most = rows.iter().map(|(_, counts)| counts.iter().sum()).fold(1.0, f64::max);
    let svg = frame(axis, 0.0..most, 440, series, rows, |area, place, counts| {
        let mut start = 0.0;
        for (index, count) in counts.iter().enumerate() {
            let corners = [place(start, 0.85), place(start + count, 0.15)];
            area.draw(&Rectangle::new(corners, series_color(index).filled()))?;
            start += count;
        }
        Ok(())
    });
    Figure { svg, table }
}
