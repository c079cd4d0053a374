//! What the pen did, beside what was asked of it.

use serde::Serialize;
use showhow_base::statistics::mean;
use showhow_dataset::to_csv;
use showhow_teach::Observation;

use super::WritingRig;
use super::trajectory::Target;
use crate::{FORCE, Point, TIME, Writing};

/// A lighter touch leaves no ink, N.
const INKING_FORCE: f64 = 1e-3;

/// The end of one action.
#[derive(Clone, Debug)]
pub struct Row {
    /// The stroke, from 1, with its landing and its rise. `None` in the air.
    pub stroke: Option<usize>,
    /// What was asked for.
    pub target: Point,
    /// The tip at that same time. Its force is that of the contact where a simulator tells it, and otherwise what the
    /// spring would give at the measured height.
    pub reached: Point,
    /// Of the unloaded tip over the paper: as asked for, and as measured, mm.
    pub heights: [f64; 2],
    is_contact_known: bool,
}

impl Row {
    pub(super) fn new(desk: &WritingRig, paper: f64, target: &Target, seen: &Observation) -> Self {
        let unloaded = seen.robot.pose.transform_point(&desk.tip.into()).coords;
        let heights = [target.tip.z - paper, unloaded.z - paper];
        let [asked, sprung] = heights.map(|height| (-height * desk.stiffness).max(0.0));
        let truth = seen
            .objects
            .as_ref()
            .map(|it| (it[desk.pen].pose.translation.vector, (-it[desk.paper].force.z).max(0.0)));
        let point = |(place, force)| {
            let [x, y] = desk.to_sheet(&place);
            Point::new(x, y, force, seen.robot.time)
        };
        let (target, reached, stroke) =
            (point((target.tip, asked)), point(truth.unwrap_or((unloaded, sprung))), target.stroke);
        Self {
            stroke,
            target,
            reached,
            heights: heights.map(|it| 1e3 * it),
            is_contact_known: truth.is_some(),
        }
    }
}

/// How well the pen followed. Each error compares the tip with its target at the same time.
#[derive(Clone, Debug, Serialize)]
pub struct Errors {
    /// In the paper's plane, wherever a force was asked for: the root mean square.
    pub position_rms_mm: f64,
    /// The largest of those.
    pub position_max_mm: f64,
    /// Over the same actions. `None` on a real arm, which cannot measure so light a force.
    pub force_rms_n: Option<f64>,
    /// Actions in the air that left ink. `None` on a real arm.
    pub ink_during_lifts: Option<usize>,
}

/// A finished piece of writing.
#[derive(Clone, Debug)]
pub struct Written {
    /// From the start of the way to the first stroke, at which time is zero.
    pub rows: Vec<Row>,
    /// As found or given, m.
    pub paper_height: f64,
}

impl Written {
    pub(super) fn new(mut rows: Vec<Row>, paper_height: f64) -> Self {
        let start = rows[0].target[TIME];
        for row in &mut rows {
            row.target[TIME] -= start;
            row.reached[TIME] -= start;
        }
        Self { rows, paper_height }
    }

    /// Wherever the pen pressed, asked for or not. `None` if it never did.
    pub fn ink(&self) -> Option<Writing> {
        let runs =
            self.rows.split(|row| row.reached[FORCE] < INKING_FORCE).filter(|run| !run.is_empty());
        Some(Writing(runs.map(|run| run.iter().map(|row| row.reached).collect()).collect()))
            .filter(|it| !it.0.is_empty())
    }

    /// The tracking errors.
    pub fn errors(&self) -> Errors {
        let misses = || {
            self.rows
                .iter()
                .filter(|row| row.target[FORCE] > 0.0)
                .map(|row| row.reached - row.target)
        };
        let stray = self
            .rows
            .iter()
            .filter(|row| row.stroke.is_none() && row.reached[FORCE] >= INKING_FORCE);
        let is_known = self.rows[0].is_contact_known;
        Errors {
            position_rms_mm: mean(misses().map(|miss| miss.xy().norm_squared())).sqrt(),
            position_max_mm: misses().map(|miss| miss.xy().norm()).fold(0.0, f64::max),
            force_rms_n: is_known.then(|| mean(misses().map(|miss| miss[FORCE].powi(2))).sqrt()),
            ink_during_lifts: is_known.then(|| stray.count()),
        }
    }

    /// Every row.
    pub fn csv(&self) -> Vec<u8> {
        let force = if self.rows[0].is_contact_known { "force_N" } else { "estimated_force_N" };
        let header = [
            "time",
            "stroke",
            "target_x_mm",
            "target_y_mm",
            "target_z_mm",
            "target_force_N",
            "x_mm",
            "y_mm",
            "z_mm",
            force,
        ];
        let row = |Row { stroke, target, reached, heights, .. }: &Row| {
            let numbers = [
                target.x,
                target.y,
                heights[0],
                target[FORCE],
                reached.x,
                reached.y,
                heights[1],
                reached[FORCE],
            ];
            let first = [
                format!("{:.3}", target[TIME]),
                stroke.map(|it| it.to_string()).unwrap_or_default(),
            ];
            first.into_iter().chain(numbers.map(|it| format!("{it:.4}"))).collect()
        };
        to_csv(header, self.rows.iter().map(row))
    }
}
