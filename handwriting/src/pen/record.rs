//! What the pen did, beside what was asked of it.

use nalgebra::Vector3;
use serde::Serialize;
use showhow_base::statistics::mean;
use showhow_dataset::to_csv;
use showhow_teach::Observation;

use super::rig::WritingRig;
use super::trajectory::PenTarget;
use crate::writing::{FORCE, Point, TIME, Writing};

/// A lighter touch leaves no ink, in N.
const INKING_FORCE: f64 = 1e-3;

/// The pen's state at the end of one action.
#[derive(Clone, Debug)]
pub struct Row {
    /// The stroke's number, from 1, which its landing and its rise share. It is `None` in the air.
    pub stroke: Option<usize>,
    /// What was asked for.
    pub target: Point,
    /// The tip at that same time. Its force is that of the contact where a simulator tells it, and
    /// otherwise what the spring would give at the measured height.
    pub reached: Point,
    /// The height of the unloaded tip over the paper that was asked for, in mm.
    pub target_height: f64,
    /// The height of the unloaded tip over the paper that was measured, in mm.
    pub reached_height: f64,
    is_contact_known: bool,
}

impl Row {
    pub(super) fn new(
        rig: &WritingRig,
        paper_height: f64,
        target: &PenTarget,
        observation: &Observation,
    ) -> Self {
        let point = |position: &Vector3<f64>, force: f64| {
            let [x, y] = rig.base_to_paper(position);
            Point::new(x, y, force, observation.robot.time)
        };
        let spring_force = |height: f64| (-height * rig.stiffness).max(0.0);
        let unloaded = rig.unloaded_tip(&observation.robot.pose);
        let target_height = target.tip.z - paper_height;
        let reached_height = unloaded.z - paper_height;

        // A simulator tells where the pen is and how it presses. Otherwise, the spring tells.
        let reached = match &observation.objects {
            Some(objects) => {
                let force = (-objects[rig.paper].force.z).max(0.0);
                point(&objects[rig.pen].pose.translation.vector, force)
            }
            None => point(&unloaded, spring_force(reached_height)),
        };
        Self {
            stroke: target.stroke,
            target: point(&target.tip, spring_force(target_height)),
            reached,
            target_height: 1e3 * target_height,
            reached_height: 1e3 * reached_height,
            is_contact_known: observation.objects.is_some(),
        }
    }

    fn csv_cells(&self) -> Vec<String> {
        let Self { target, reached, .. } = self;
        let time = format!("{:.3}", target[TIME]);
        let stroke = self.stroke.map(|number| number.to_string()).unwrap_or_default();
        let asked = [target.x, target.y, self.target_height, target[FORCE]];
        let measured = [reached.x, reached.y, self.reached_height, reached[FORCE]];
        let numbers = asked.into_iter().chain(measured).map(|number| format!("{number:.4}"));
        [time, stroke].into_iter().chain(numbers).collect()
    }
}

/// How well the pen followed. Each error compares the tip with its target at the same time.
#[derive(Clone, Debug, Serialize)]
pub struct TrackingErrors {
    /// The root mean square error in the paper's plane, wherever a force was asked for.
    pub position_rms_mm: f64,
    /// The largest error in the paper's plane, wherever a force was asked for.
    pub position_max_mm: f64,
    /// The root mean square error of the force, wherever one was asked for. It is `None` on a real
    /// arm, which cannot measure so light a force.
    pub force_rms_n: Option<f64>,
    /// The number of actions in the air that left ink. It is `None` on a real arm.
    pub ink_during_lifts: Option<usize>,
}

/// A finished piece of writing.
#[derive(Clone, Debug)]
pub struct PenRecording {
    /// One row for each action, from the start of the way to the first stroke, at which time is
    /// zero.
    pub rows: Vec<Row>,
    /// The paper's height as it was found or given, in m.
    pub paper_height: f64,
}

impl PenRecording {
    pub(super) fn new(mut rows: Vec<Row>, paper_height: f64) -> Self {
        let start = rows[0].target[TIME];
        for row in &mut rows {
            row.target[TIME] -= start;
            row.reached[TIME] -= start;
        }
        Self { rows, paper_height }
    }

    /// Gives the ink: wherever the pen pressed, asked for or not. It is `None` if it never did.
    pub fn ink(&self) -> Option<Writing> {
        let runs = self.rows.split(|row| row.reached[FORCE] < INKING_FORCE);
        let mut strokes = Vec::new();
        for run in runs.filter(|run| !run.is_empty()) {
            strokes.push(run.iter().map(|row| row.reached).collect());
        }
        (!strokes.is_empty()).then_some(Writing(strokes))
    }

    /// Gives the tracking errors.
    pub fn errors(&self) -> TrackingErrors {
        let pressing = self.rows.iter().filter(|row| row.target[FORCE] > 0.0);
        let misses = || pressing.clone().map(|row| row.reached - row.target);
        let in_the_air = self.rows.iter().filter(|row| row.stroke.is_none());
        let stray = in_the_air.filter(|row| row.reached[FORCE] >= INKING_FORCE);
        let is_known = self.rows[0].is_contact_known;
        TrackingErrors {
            position_rms_mm: mean(misses().map(|miss| miss.xy().norm_squared())).sqrt(),
            position_max_mm: misses().map(|miss| miss.xy().norm()).fold(0.0, f64::max),
            force_rms_n: is_known.then(|| mean(misses().map(|miss| miss[FORCE].powi(2))).sqrt()),
            ink_during_lifts: is_known.then(|| stray.count()),
        }
    }

    /// Gives every row as a CSV file.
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
        to_csv(header, self.rows.iter().map(Row::csv_cells))
    }
}
