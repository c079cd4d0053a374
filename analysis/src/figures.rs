//! Figures, as SVG text.

use std::error::Error;
use std::ops::Range;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::{Evaluation, Path};

pub type Drawn = Result<String, Box<dyn Error + Send + Sync>>;

pub const BLUE: RGBColor = RGBColor(0, 114, 178);
pub const ORANGE: RGBColor = RGBColor(213, 94, 0);
const FONT: (&str, i32) = ("sans-serif", 15);
const GRID: RGBColor = RGBColor(228, 228, 228);
/// Pixels of a path panel's plotting area, and of its axes.
const PANEL: [u32; 2] = [210, 46];

/// One row for each condition: its success in and out of distribution, as dots on their intervals.
pub fn success(rows: &[(&str, &Evaluation)]) -> Drawn {
    let mut svg = String::new();
    {
        let labels = 20 + 8 * rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(40) as u32;
        let area = SVGBackend::with_string(&mut svg, (620 + labels, 65 + 42 * rows.len() as u32)).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(8)
            .margin_left(labels)
            .margin_right(20)
            .x_label_area_size(45)
            .build_cartesian_2d(0.0..100.0, 0.0..rows.len() as f64)?;
        let percent = |value: &f64| format!("{value:.0}");
        chart
            .configure_mesh()
            .disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(FONT)
            .x_label_formatter(&percent)
            .x_desc("Success (%)")
            .draw()?;
        for (index, (name, evaluation)) in rows.iter().rev().enumerate() {
            let (left, middle) = chart.backend_coord(&(0.0, index as f64 + 0.5));
            area.draw_text(name, &TextStyle::from(FONT).pos(Pos::new(HPos::Right, VPos::Center)), (left - 12, middle))?;
            for (rate, color, offset) in
                [(evaluation.in_distribution, BLUE, 0.65), (evaluation.out_of_distribution, ORANGE, 0.35)]
            {
                let y = index as f64 + offset;
                chart.draw_series(LineSeries::new(rate.interval.map(|end| (100.0 * end, y)), color.stroke_width(2)))?;
                chart.draw_series(rate.success_rate.map(|rate| Circle::new((100.0 * rate, y), 5, color.filled())))?;
            }
        }
        area.present()?;
    }
    Ok(svg)
}

/// A cube round the paths, in centimetres, so that every panel has one scale on both axes.
pub fn bounds<'a>(paths: impl Iterator<Item = &'a Path>) -> [Range<f32>; 3] {
    let widen = |ends: [[f32; 2]; 3], point: &[f32; 3]| {
        std::array::from_fn(|axis| [ends[axis][0].min(100.0 * point[axis]), ends[axis][1].max(100.0 * point[axis])])
    };
    let ends = paths
        .flatten()
        .fold([[f32::INFINITY, f32::NEG_INFINITY]; 3], widen)
        .map(|ends| if ends[0] <= ends[1] { ends } else { [0.0; 2] });
    let half = ends.iter().map(|[low, high]| (high - low) / 2.0).fold(0.0, f32::max) + 1.0;
    ends.map(|[low, high]| (low + high) / 2.0 - half..(low + high) / 2.0 + half)
}

/// The paths from above and from the side.
pub fn paths(paths: &[(&Path, RGBColor)], bounds: &[Range<f32>; 3]) -> Drawn {
    let mut svg = String::new();
    {
        let side = PANEL[0] + PANEL[1] + 12;
        let area = SVGBackend::with_string(&mut svg, (2 * side, side)).into_drawing_area();
        for (panel, (axis, label)) in
            area.split_evenly((1, 2)).iter().zip([(1, "y (cm), from above"), (2, "z (cm), from the side")])
        {
            let mut chart = ChartBuilder::on(panel)
                .margin(6)
                .set_left_and_bottom_label_area_size(PANEL[1])
                .build_cartesian_2d(bounds[0].clone(), bounds[axis].clone())?;
            let whole = |value: &f32| format!("{:.0}", value + 0.0);
            let mut mesh = chart.configure_mesh();
            mesh.max_light_lines(0)
                .bold_line_style(GRID)
                .label_style(FONT)
                .x_labels(7)
                .y_labels(7)
                .x_label_formatter(&whole)
                .y_label_formatter(&whole);
            mesh.x_desc("x (cm)").y_desc(label).draw()?;
            for (path, color) in paths {
                chart.draw_series(LineSeries::new(
                    path.iter().map(|point| (100.0 * point[0], 100.0 * point[axis])),
                    color.mix(0.4),
                ))?;
            }
        }
        area.present()?;
    }
    Ok(svg)
}
