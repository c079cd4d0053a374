//! The tool's paths, from above and from the side.

use std::ops::Range;

use plotters::prelude::*;
use showhow_teach::ToolPath;

use super::{FONT, Figure, GRID, PALETTE, Table, canvas, tick};

/// Pixels of a panel's plotting area, and of its axes.
const PANEL: [u32; 2] = [205, 46];

/// A cube round the paths, in centimetres, so that every panel has one scale on both axes.
pub fn bounds<'a>(paths: impl Iterator<Item = &'a ToolPath>) -> [Range<f64>; 3] {
    let widen = |ends: [[f64; 2]; 3], point: [f64; 3]| {
        std::array::from_fn(|axis| [ends[axis][0].min(point[axis]), ends[axis][1].max(point[axis])])
    };
    let ends =
        paths.flatten().map(centimetres).fold([[f64::INFINITY, f64::NEG_INFINITY]; 3], widen);
    let ends = ends.map(|ends| if ends[0] <= ends[1] { ends } else { [0.0; 2] });
    let half = ends.iter().map(|[low, high]| (high - low) / 2.0).fold(0.0, f64::max) + 1.0;
    ends.map(|[low, high]| (low + high) / 2.0 - half..(low + high) / 2.0 + half)
}

fn centimetres(point: &[f32; 3]) -> [f64; 3] {
    point.map(|metres| (1e4 * f64::from(metres)).round() / 100.0)
}

/// Each path is a demonstration, or else a trial that succeeded or failed.
pub fn paths(paths: &[(&ToolPath, Option<bool>)], bounds: &[Range<f64>; 3]) -> Figure {
    let look = |success| match success {
        None => ("demonstration", BLACK),
        Some(true) => ("success", PALETTE[0]),
        Some(false) => ("failure", PALETTE[1]),
    };
    let mut table = Table::new(["path", "kind", "x (cm)", "y (cm)", "z (cm)"]);
    for (number, &(path, success)) in paths.iter().enumerate() {
        table.rows.extend(path.iter().map(|it| {
            (vec![number.to_string(), look(success).0.into()], centimetres(it).map(Some).into())
        }));
    }
    let side = PANEL[0] + PANEL[1] + 12;
    let svg = canvas((2 * side, side), |area| {
        for (panel, (axis, label)) in area
            .split_evenly((1, 2))
            .iter()
            .zip([(1, "y (cm), from above"), (2, "z (cm), from the side")])
        {
            let mut builder = ChartBuilder::on(panel);
            builder.margin(6).set_left_and_bottom_label_area_size(PANEL[1]);
            let mut chart = builder.build_cartesian_2d(bounds[0].clone(), bounds[axis].clone())?;
            let mut mesh = chart.configure_mesh();
            mesh.max_light_lines(0).bold_line_style(GRID).label_style(FONT).x_labels(7).y_labels(7);
            mesh.x_label_formatter(&tick)
                .y_label_formatter(&tick)
                .x_desc("x (cm)")
                .y_desc(label)
                .draw()?;
            for &(path, success) in paths {
                let points = path.iter().map(centimetres).map(|point| (point[0], point[axis]));
                chart.draw_series(LineSeries::new(points, look(success).1.mix(0.4)))?;
            }
        }
        Ok(())
    });
    Figure { svg, table }
}
