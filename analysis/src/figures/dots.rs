//! Rows of dots on their intervals.

use std::ops::Range;

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::{FONT, Figure, GRID, PALETTE, Table, canvas, legend, mark, span, tick, width_of, with_ends, write};
use crate::Estimate;

/// Each row has a label and one entry for each of `series`. Without a `range`, the axis fits the numbers.
pub fn dots(
    axis: &str,
    range: Option<Range<f64>>,
    series: &[&str],
    rows: &[(String, Vec<Option<Estimate>>)],
) -> Figure {
    let mut table = Table::new(["row", "series", axis, "interval low", "interval high"]);
    for (label, entries) in rows {
        let present = series.iter().zip(entries).filter_map(|(name, entry)| Some((name, entry.as_ref()?)));
        table.rows.extend(present.map(|(name, entry)| (vec![label.clone(), name.to_string()], with_ends(entry))));
    }
    let width = if range.is_some() { 520 } else { 330 };
    let range = range.unwrap_or_else(|| span(table.rows.iter().flat_map(|(_, numbers)| numbers).flatten().copied()));
    let labels = 24 + width_of(rows.iter().map(|(label, _)| label.as_str()));
    let names = if series.len() > 1 { 50 + width_of(series.iter().copied()) } else { 24 };
    let height = (14 + 9 * series.len() as u32) * rows.len() as u32;

    let svg = canvas((labels + width + names, 60 + height.max(20 * series.len() as u32)), |area| {
        let mut builder = ChartBuilder::on(area);
        builder.margin(6).margin_left(labels).margin_right(names).x_label_area_size(45);
        let mut chart = builder.build_cartesian_2d(range.clone(), 0.0..rows.len().max(1) as f64)?;
        let mut mesh = chart.configure_mesh();
        mesh.disable_y_mesh().max_light_lines(0).bold_line_style(GRID).label_style(FONT).x_labels(6);
        mesh.x_label_formatter(&tick).x_desc(axis).draw()?;
        for (index, (label, entries)) in rows.iter().rev().enumerate() {
            let floor = index as f64;
            let (left, middle) = chart.backend_coord(&(range.start, floor + 0.5));
            write(area, label, HPos::Right, (left - 12, middle))?;
            chart.draw_series(LineSeries::new([(range.start, floor + 1.0), (range.end, floor + 1.0)], GRID))?;
            for (at, entry) in entries.iter().enumerate().filter_map(|(at, entry)| Some((at, entry.as_ref()?))) {
                let y = floor + 1.0 - (at + 1) as f64 / (series.len() + 1) as f64;
                let ends = entry.interval.into_iter().flatten().map(|end| (end, y));
                chart.draw_series(LineSeries::new(ends, PALETTE[at % PALETTE.len()].stroke_width(2)))?;
                mark(area, at, chart.backend_coord(&(entry.value, y)))?;
            }
        }
        legend(area, series.iter().copied().filter(|_| series.len() > 1), ((labels + width + 22) as i32, 16))
    });
    Figure { svg, table }
}
