//! Points with intervals, joined into a curve where a series has several.

use plotters::prelude::*;

use super::drawing::{FONT, GRID, canvas, legend, mark, series_color, span, tick, width_of};
use super::figure::{Figure, Table, with_ends};
use crate::statistics::Estimate;

/// A name, and its points from left to right.
pub type Series = (String, Vec<(f64, Estimate)>);

/// Draws each series as points on their intervals, joined by a line.
pub fn scatter([x_axis, y_axis]: [&str; 2], series: &[Series]) -> Figure {
    let mut table = Table::new(["series", x_axis, y_axis, "interval low", "interval high"]);
    for (name, points) in series {
        for (x, y) in points {
            let numbers = [vec![Some(*x)], with_ends(y)].concat();
            table.rows.push((vec![name.clone()], numbers));
        }
    }

    // Fit the axes to the numbers, and leave room for the legend.
    let numbers = || table.rows.iter().map(|(_, numbers)| numbers);
    let xs = span(numbers().filter_map(|row| row[0]).chain([0.0]));
    let ys = span(numbers().flat_map(|row| &row[1..]).flatten().copied());
    let names = || series.iter().map(|(name, _)| name.as_str());
    let margin = 50 + width_of(names());

    let svg = canvas((520 + margin, 340.max(20 * series.len() as u32 + 20)), |area| {
        // Draw the axes.
        let mut builder = ChartBuilder::on(area);
        builder.margin(10).margin_right(margin).x_label_area_size(45).y_label_area_size(65);
        let mut chart = builder.build_cartesian_2d(xs, ys)?;
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0).bold_line_style(GRID).label_style(FONT).x_labels(7).y_labels(7);
        mesh.x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .x_desc(x_axis)
            .y_desc(y_axis)
            .draw()?;

        // Draw each series' line, and then its intervals and marks.
        for (index, (_, points)) in series.iter().enumerate() {
            let color = series_color(index);
            let line = points.iter().map(|(x, y)| (*x, y.value));
            chart.draw_series(LineSeries::new(line, color.stroke_width(2)))?;
            for (x, y) in points {
                let ends = y.interval.into_iter().flatten().map(|end| (*x, end));
                chart.draw_series(LineSeries::new(ends, color.mix(0.6)))?;
                mark(area, index, chart.backend_coord(&(*x, y.value)))?;
            }
        }
        legend(area, names(), (542, 20))
    });
    Figure { svg, table }
}
