//! The mechanics of kinesthetic teaching.

use showhow_base::Random;
use showhow_robot::{Command, Delta, Motion, Pose};
use showhow_scenarios::OperatorProfile;

use super::interface::{Intent, Mechanics, Reach};
use crate::handle::Handle;

/// A compliant hand on the gravity-compensated arm.
pub struct HandGuiding {
    handle: Handle,
    profile: OperatorProfile,
}

impl HandGuiding {
    pub fn new(handle: &Handle, profile: &OperatorProfile) -> Self {
        Self { handle: handle.clone(), profile: profile.clone() }
    }
}

impl Mechanics for HandGuiding {
    fn lag(&self) -> f64 {
        0.0
    }

    fn refractory_period(&self) -> f64 {
        self.profile.position_refractory
    }

    fn feasible_reach(&mut self, wanted: Delta, _: &Delta, _: &mut Random) -> Option<Reach> {
        Some(Reach { amplitude: wanted, min_duration: 0.0 })
    }

    fn command(&mut self, intent: &Intent, measured: &Pose, _: &mut Random) -> Command {
        let velocity = intent.step_with_tremor() / self.handle.setup().action_period;
        self.handle.guide(&self.profile, measured, velocity);
        Command { motion: Motion::Guide, gripper: intent.gripper }
    }
}
