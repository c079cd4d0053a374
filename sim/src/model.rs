//! The part of a simulation that never changes.

use std::sync::{Arc, OnceLock};

use showhow_render::Renderer;
use showhow_robot::{Joints, Pose, Setup};
use showhow_scenarios::Scenario;

use crate::world::{Solids, World};

/// Everything that the rigs of one scenario share.
#[derive(Clone)]
pub(crate) struct SimulatorModel {
    pub scenario: Scenario,
    pub setup: Setup,
    pub solids: Solids,
    pub has_wrist_sensor: bool,
    /// The renderer, which is built when the first picture is asked for.
    pub renderer: OnceLock<Arc<Renderer>>,
}

impl SimulatorModel {
    /// Builds the physics with the arm at `joints` and the scenario's bodies at `body_poses`.
    pub fn world(&self, joints: &Joints, body_poses: &[Pose]) -> World {
        World::new(&self.scenario, &self.setup, &self.solids, joints, body_poses)
    }
}
