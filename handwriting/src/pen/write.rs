//! Writes a text with the arm: checks it, finds the paper, and follows the pen's trajectory.

use showhow_base::Monitor;
use showhow_robot::{Pose, Setup};
use showhow_teach::{Backend, Env};

use super::driver::PenDriver;
use super::record::{PenRecording, Row};
use super::rig::{WritingRig, initial_state};
use super::touch::{SEARCH_DEPTH, find_paper};
use super::trajectory::{CLEARANCE, PenTrajectory};
use crate::error::{HandwritingError, Result};
use crate::writing::{FORCE, Point, RATE, Writing};

/// The share of the spring's travel that writing may use.
const USABLE_TRAVEL: f64 = 0.8;

impl WritingRig {
    /// Writes on the paper, with forces in newtons. Without a `height` of the paper, it first finds
    /// that by touch.
    pub fn write(
        &self,
        backend: &dyn Backend,
        writing: &Writing,
        height: Option<f64>,
        monitor: &dyn Monitor,
    ) -> Result<PenRecording> {
        // Refuse what cannot be written before the arm moves.
        let rig = backend.rig(initial_state().seed, 0.0)?;
        let setup = rig.robot.setup().clone();
        let upright = setup.model.frames(&backend.scenario().arm.home).tool;
        self.check_writable(writing, height, &setup, &upright)?;

        // Start an episode, and find the paper.
        let mut env = Env::new(rig, backend.scenario().with_min_time_limit(1e6));
        env.reset(&initial_state())?;
        let start = self.unloaded_tip(&upright);
        let mut driver = PenDriver { env, upright, rig: self, target: start, monitor };
        let height = match height {
            Some(height) => height,
            None => find_paper(&mut driver)?,
        };

        // The arm trails its target by a steady time, so each target is sent that much early.
        let targets = PenTrajectory::new(self, writing, driver.target, height).targets;
        let lead = (setup.gains.lag() * RATE).round() as usize;
        let mut rows = Vec::with_capacity(targets.len());
        for (index, target) in targets.iter().enumerate() {
            let ahead = &targets[(index + lead).min(targets.len() - 1)];
            let observation = driver.step(ahead.tip)?;
            monitor.advance(usize::from(target.ends_stroke));
            rows.push(Row::new(self, height, target, observation));
        }
        Ok(PenRecording::new(rows, height))
    }

    fn check_writable(
        &self,
        writing: &Writing,
        height: Option<f64>,
        setup: &Setup,
        upright: &Pose,
    ) -> Result<()> {
        let refuse = |cause: String| Err(HandwritingError::Refused(cause));
        let [low, high] = writing.bounds();

        // The spring must be able to give the largest force.
        let usable_travel = USABLE_TRAVEL * self.travel;
        let most_force = usable_travel * self.stiffness;
        if high[FORCE] > most_force {
            return refuse(format!(
                "the writing presses with {:.1} N, and the pen's spring allows {most_force:.1}",
                high[FORCE]
            ));
        }

        // A given height must be near the scenario's, and below the pen.
        if let Some(height) = height {
            let is_near = (height - self.centre.z).abs() <= SEARCH_DEPTH;
            let is_below_pen = height < self.unloaded_tip(upright).z - CLEARANCE;
            if !(is_near && is_below_pen) {
                return refuse(format!(
                    "the paper's height must be below the pen, and within {SEARCH_DEPTH} m of the \
                     scenario's {} m; move `paper` and `home` there",
                    self.centre.z
                ));
            }
        }

        // The text's corners must be in the workspace, even at the deepest press.
        let lowest = height.unwrap_or(self.centre.z - SEARCH_DEPTH) - usable_travel;
        let is_outside = |corner: &Point| {
            let tip = self.paper_to_base([corner.x, corner.y], lowest);
            setup.limits.excursion(&self.tool_pose(upright, &tip)).norm() > 0.0
        };
        if [low, high].iter().any(is_outside) {
            return refuse("the text reaches outside the arm's workspace".into());
        }
        Ok(())
    }
}
