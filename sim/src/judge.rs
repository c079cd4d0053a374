//! Decides from ground truth how far the task has come.

use nalgebra::Vector3;
use showhow_robot::pose;
use showhow_scenarios::{Check, Scenario, arm};
use showhow_teach::Progress;

use crate::world::Snapshot;

/// Each finger presses at least this hard in a grasp, in N.
const GRASP_FORCE: f64 = 5.0;
/// Fingers that are closer than this press on each other and hold nothing, in m.
const CLOSED_WIDTH: f64 = 1e-3;
/// A force below this is no touch, in N.
const TOUCH_FORCE: f64 = 0.05;
/// A still body moves slower than this, in m/s.
const STILL_LINEAR_SPEED: f64 = 0.01;
/// A still body turns slower than this, in rad/s.
const STILL_ANGULAR_SPEED: f64 = 0.1;

impl Snapshot {
    /// Tells whether `check` is true of this scene.
    pub fn satisfies(&self, check: &Check, scenario: &Scenario) -> bool {
        let state_of = |name: &str| &self.bodies[scenario.body_index(name)];
        match check {
            Check::Near { body, of, at, within } => {
                let subject = body.as_ref().map_or(&self.tool, |body| &state_of(body).pose);
                let target = state_of(of).pose.transform_point(&(*at).into());
                (subject.translation.vector - target.coords).norm() <= *within
            }
            Check::Grasped(body) => {
                let presses = |finger: usize| state_of(body).pressed_by[finger] >= GRASP_FORCE;
                self.gripper_width > CLOSED_WIDTH && arm::FINGERS.into_iter().all(presses)
            }
            Check::Released(body) => state_of(body).pressed_by.iter().sum::<f64>() < TOUCH_FORCE,
            Check::Still(body) => {
                let velocity = &state_of(body).velocity;
                pose::linear(velocity).norm() < STILL_LINEAR_SPEED
                    && pose::angular(velocity).norm() < STILL_ANGULAR_SPEED
            }
            Check::Joint(bounds) => bounds.admit(state_of(&bounds.body).joint),
            Check::Height(bounds) => bounds.admit(state_of(&bounds.body).pose.translation.z),
            Check::TiltDeg(bounds) => {
                let body_z = state_of(&bounds.body).pose.rotation * Vector3::z();
                bounds.admit(body_z.angle(&Vector3::z()).to_degrees())
            }
        }
    }
}

/// Follows one attempt through the task's stages.
#[derive(Clone, Debug, Default)]
pub(crate) struct Judge {
    pub progress: Progress,
    /// The time since which the next stage's checks have been true, in s.
    true_since: Option<f64>,
}

impl Judge {
    /// Updates the progress from the `scene` at `time`.
    pub fn update(&mut self, scenario: &Scenario, scene: &Snapshot, time: f64) {
        let is_true = |check| scene.satisfies(check, scenario);

        // A failure is final.
        self.progress.failed |= scenario.fail_when.iter().any(is_true);
        if self.progress.failed {
            return;
        }

        // Pass, in order, each stage whose checks have been true for long enough.
        while let Some(stage) = scenario.stages.get(self.progress.stages) {
            if !stage.when.iter().all(is_true) {
                self.true_since = None;
                return;
            }
            let true_since = *self.true_since.get_or_insert(time);
            if time - true_since < stage.hold - 1e-9 {
                return;
            }
            self.progress.stages += 1;
            self.true_since = None;
        }
    }
}
