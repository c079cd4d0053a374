//! The tool's paths, from above and from the side.

use std::ops::Range;

use plotters::prelude::*;
use showhow_teach::ToolPath;

use super::drawing::{FONT, GRID, PALETTE, canvas, tick};
use super::figure::{Figure, Table};

/// The side of a panel's plotting area, in pixels.
const PLOT_PIXELS: u32 = 205;
/// The room for a panel's axes, in pixels.
const AXIS_PIXELS: u32 = 46;

/// Gives a cube round the paths, in centimetres, so that every panel has one scale on both axes.
pub fn bounds<'a>(paths: impl Iterator<Item = &'a ToolPath>) -> [Range<f64>; 3] {
    // Find the box round all points.
    let mut ends = [[f64::INFINITY, f64::NEG_INFINITY]; 3];
    for point in paths.flatten().map(centimetres) {
        for ([low, high], value) in ends.iter_mut().zip(point) {
            *low = low.min(value);
            *high = high.max(value);
        }
    }
    let ends = ends.map(|[low, high]| if low <= high { [low, high] } else { [0.0; 2] });

    // Grow it to a cube, with a margin of a centimetre.
    let half = ends.iter().map(|[low, high]| (high - low) / 2.0).fold(0.0, f64::max) + 1.0;
    ends.map(|[low, high]| {
        let centre = (low + high) / 2.0;
        centre - half..centre + half
    })
}

fn centimetres(point: &[f32; 3]) -> [f64; 3] {
    point.map(|metres| (1e4 * f64::from(metres)).round() / 100.0)
}

fn kind(success: Option<bool>) -> &'static str {
    match success {
        None => "demonstration",
        Some(true) => "success",
        Some(false) => "failure",
    }
}

fn color(success: Option<bool>) -> RGBColor {
    match success {
        None => BLACK,
        Some(true) => PALETTE[0],
        Some(false) => PALETTE[1],
    }
}

/// Draws paths in two views. Each is a demonstration, or else a trial that succeeded or failed.
pub fn paths(paths: &[(&ToolPath, Option<bool>)], bounds: &[Range<f64>; 3]) -> Figure {
    let mut table = Table::new(["path", "kind", "x (cm)", "y (cm)", "z (cm)"]);
    for (number, &(path, success)) in paths.iter().enumerate() {
        for point in path {
            let labels = vec![number.to_string(), kind(success).into()];
            table.rows.push((labels, centimetres(point).map(Some).into()));
        }
    }

    let views = [(1, "y (cm), from above"), (2, "z (cm), from the side")];
    let side = PLOT_PIXELS + AXIS_PIXELS + 12;
    let svg = canvas((2 * side, side), |area| {
        for (panel, (axis, label)) in area.split_evenly((1, 2)).iter().zip(views) {
            // Draw the axes.
            let mut builder = ChartBuilder::on(panel);
            builder.margin(6).set_left_and_bottom_label_area_size(AXIS_PIXELS);
            let mut chart = builder.build_cartesian_2d(bounds[0].clone(), bounds[axis].clone())?;
            let mut mesh = chart.configure_mesh();
            mesh.max_light_lines(0).bold_line_style(GRID).label_style(FONT).x_labels(7).y_labels(7);
            mesh.x_label_formatter(&tick)
                .y_label_formatter(&tick)
                .x_desc("x (cm)")
                .y_desc(label)
                .draw()?;

            // Draw the paths faintly, so that their density shows.
            for &(path, success) in paths {
                let points = path.iter().map(centimetres).map(|point| (point[0], point[axis]));
                chart.draw_series(LineSeries::new(points, color(success).mix(0.4)))?;
            }
        }
        Ok(())
    });
    Figure { svg, table }
}
