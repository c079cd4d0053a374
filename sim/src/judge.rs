//! Decides from ground truth how far the task has come.

use nalgebra::Vector3;
use showhow_robot::pose;
use showhow_scenarios::{Check, Scenario, arm};
use showhow_teach::Progress;

use crate::Snapshot;

/// Each finger presses at least this hard in a grasp, N.
const GRASP_FORCE: f64 = 5.0;
/// Less than this is no touch, N.
const TOUCH_FORCE: f64 = 0.05;
/// A body is still below these speeds: m/s, then rad/s.
const STILL: [f64; 2] = [0.01, 0.1];

impl Snapshot {
    /// Whether `check` is true.
    pub fn satisfies(&self, check: &Check, scenario: &Scenario) -> bool {
        let state = |name: &str| &self.bodies[scenario.body_index(name)];
        match check {
            Check::Near { body, of, at, within } => {
                let point =
                    body.as_ref().map_or(&self.tool, |body| &state(body).pose).translation.vector;
                (point - state(of).pose.transform_point(&(*at).into()).coords).norm() <= *within
            }
            Check::Grasped(body) => {
                self.gripper_width > 1e-3
                    && arm::FINGERS
                        .iter()
                        .all(|&finger| state(body).pressed_by[finger] >= GRASP_FORCE)
            }
            Check::Released(body) => state(body).pressed_by.iter().sum::<f64>() < TOUCH_FORCE,
            Check::Still(body) => {
                pose::linear(&state(body).velocity).norm() < STILL[0]
                    && pose::angular(&state(body).velocity).norm() < STILL[1]
            }
            Check::Joint(bounds) => bounds.admit(state(&bounds.body).joint),
            Check::Height(bounds) => bounds.admit(state(&bounds.body).pose.translation.z),
            Check::TiltDeg(bounds) => bounds.admit(
                (state(&bounds.body).pose.rotation * Vector3::z())
                    .angle(&Vector3::z())
                    .to_degrees(),
            ),
        }
    }
}

/// Follows one attempt.
#[derive(Clone, Debug, Default)]
pub(crate) struct Judge {
    pub progress: Progress,
    /// Since when the next stage's checks have been true.
    true_since: Option<f64>,
}

impl Judge {
    pub fn update(&mut self, scenario: &Scenario, scene: &Snapshot, time: f64) {
        self.progress.failed |=
            scenario.fail_when.iter().any(|check| scene.satisfies(check, scenario));
        while let Some(stage) =
            scenario.stages.get(self.progress.stages).filter(|_| !self.progress.failed)
        {
            if !stage.when.iter().all(|check| scene.satisfies(check, scenario)) {
                self.true_since = None;
                return;
            }
            if time - *self.true_since.get_or_insert(time) < stage.hold - 1e-9 {
                return;
            }
            self.progress.stages += 1;
            self.true_since = None;
        }
    }
}
