//! Turns a kinesthetic recording into an episode with actions.
//!
//! Every method aims at `demo[t + 1] + correction[t]`, and they differ in the correction. None uses
//! anything that a real arm cannot measure.

mod correction;
mod recording;

use nalgebra::DMatrix;
pub use recording::Recording;
pub(crate) use recording::check_same_tool;
use showhow_base::Seed;
use showhow_dataset::ReplayRecord;
use showhow_robot::{Delta, pose, trajectory};
use showhow_scenarios::{ReplayMethod, Scenario};

use crate::error::Result;
use crate::source::Noisy;
use crate::{InitialState, Rig, Script, TeachError, Trajectory, features, run_episode};

/// How to replay.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Replay {
    /// How the corrections are found.
    pub method: ReplayMethod,
    /// The share of the first pass's error that `compensated` adds.
    pub lambda: f64,
    /// The most passes that `iterative` makes, its plain first one included.
    pub max_passes: usize,
    /// `iterative` adds no correction that it expects to press harder than this, N.
    pub force_limit: f64,
}

impl From<ReplayMethod> for Replay {
    fn from(method: ReplayMethod) -> Self {
        Self { method, lambda: 1.5, max_passes: 5, force_limit: 28.0 }
    }
}

/// The last pass of a replay, and what all passes took.
pub struct Replayed {
    /// The last pass, successful or not.
    pub trajectory: Trajectory,
    /// The figures that are stored with the episode.
    pub record: ReplayRecord,
    /// The duration of all passes.
    pub seconds: f64,
}

impl Replay {
    /// Fails if the method needs a wrist sensor, and there is none.
    pub fn check_sensor(&self, has_sensor: bool) -> Result<()> {
        if self.method == ReplayMethod::Force && !has_sensor {
            let cause = "the `force` replay needs recordings made with a wrist sensor, because \
                         hand and contact cancel in the arm's own estimate; collect with \
                         --wrist-sensor, or use `iterative`";
            return Err(TeachError::Refused(cause.into()));
        }
        Ok(())
    }

    /// Replays from `state` until the task succeeds or the method has no more to try.
    /// `action_noise` is the deviation, in metres, of noise added to the targets.
    pub fn run(
        &self,
        rig: &mut Rig,
        scenario: &Scenario,
        state: &InitialState,
        recording: &Recording,
        action_noise: f64,
        seed: Seed,
    ) -> Result<Replayed> {
        self.check_sensor(recording.wrist_wrenches.is_some())?;
        let setup = rig.robot.setup().clone();
        recording
            .check_within(&setup)
            .map_err(|cause| TeachError::Refused(format!("the recording: {cause}")))?;
        let recording = recording.padded(setup.action_period);
        let scenario =
            &scenario.with_min_time_limit(recording.poses.len() as f64 * setup.action_period);

        // Only the force method knows its corrections before the first pass.
        let (mut corrections, most_passes) = match self.method {
            ReplayMethod::Pose => (Vec::new(), 1),
            ReplayMethod::Compensated => (Vec::new(), 2),
            ReplayMethod::Iterative => (Vec::new(), self.max_passes),
            ReplayMethod::Force => (correction::from_sensor(&recording, &setup), 1),
        };
        corrections.resize(recording.poses.len() - 1, Delta::zeros());

        let mut passes = 0;
        let mut seconds = 0.0;
        let mut peak_force = 0.0;
        let mut random = seed.random();
        loop {
            let mut script = Script(recording.commands(&corrections));
            let pass = run_episode(
                rig,
                scenario,
                state,
                &mut Noisy { source: &mut script, deviation: action_noise, random: &mut random },
            )?;

            // Add the pass to the figures.
            passes += 1;
            seconds += pass.seconds();
            peak_force = pass
                .observations()
                .map(|it| pose::linear(&it.robot.wrench).norm())
                .fold(peak_force, f64::max);

            // Find the next pass's corrections, or stop.
            let next = match self.method {
                _ if pass.outcome.success || passes >= most_passes => None,
                ReplayMethod::Compensated => {
                    Some(correction::compensate(&recording, &pass, self.lambda))
                }
                _ => correction::learn(&recording, &pass, &corrections, &setup, self.force_limit),
            };
            let Some(next) = next else {
                let tracking_error = recording.tracking_error(&pass);
                let jerkiness = jerkiness(&pass);
                let record = ReplayRecord {
                    method: self.method.to_string(),
                    passes,
                    tracking_error,
                    peak_force,
                    jerkiness,
                };
                return Ok(Replayed { trajectory: pass, record, seconds });
            };
            corrections = next;
        }
    }
}

/// Gives the mean jerkiness of the stored actions' translation, m.
fn jerkiness(pass: &Trajectory) -> f64 {
    let mut translations = DMatrix::zeros(3, pass.frames.len());
    for (step, frame) in pass.frames.iter().enumerate() {
        let action = features::action_delta(&frame.applied, &frame.observation.robot.pose);
        translations.set_column(step, &pose::linear(&action));
    }
    let jerks = trajectory::jerkiness(&translations);
    jerks.iter().sum::<f64>() / jerks.len().max(1) as f64
}
