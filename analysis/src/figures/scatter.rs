//! Points with intervals, joined into a curve where a series has several.

use plotters::prelude::*;

use super::{
    FONT, Figure, GRID, PALETTE, Table, canvas, legend, mark, span, tick, width_of, with_ends,
};
use crate::Estimate;

/// A name, and its points from left to right.
pub type Series = (String, Vec<(f64, Estimate)>);

pub fn scatter([x_axis, y_axis]: [&str; 2], series: &[Series]) -> Figure {
    let mut table = Table::new(["series", x_axis, y_axis, "interval low", "interval high"]);
    for (name, points) in series {
        table.rows.extend(
            points
                .iter()
                .map(|(x, y)| (vec![name.clone()], [vec![Some(*x)], with_ends(y)].concat())),
        );
    }
    let numbers = || table.rows.iter().map(|(_, numbers)| numbers);
    let (xs, ys) = (
        span(numbers().filter_map(|it| it[0]).chain([0.0])),
        span(numbers().flat_map(|it| &it[1..]).flatten().copied()),
    );
    let names = || series.iter().map(|(name, _)| name.as_str());
    let margin = 50 + width_of(names());

    let svg = canvas((520 + margin, 340.max(20 * series.len() as u32 + 20)), |area| {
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
        for (at, (_, points)) in series.iter().enumerate() {
            let color = PALETTE[at % PALETTE.len()];
            chart.draw_series(LineSeries::new(
                points.iter().map(|(x, y)| (*x, y.value)),
                color.stroke_width(2),
            ))?;
            for (x, y) in points {
                chart.draw_series(LineSeries::new(
                    y.interval.into_iter().flatten().map(|end| (*x, end)),
                    color.mix(0.6),
                ))?;
                mark(area, at, chart.backend_coord(&(*x, y.value)))?;
            }
        }
        legend(area, names(), (542, 20))
    });
    Figure { svg, table }
}
