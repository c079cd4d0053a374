//! The way into a simulated rig's ground truth, which is also its `Workcell`.

use std::sync::{Arc, Mutex, MutexGuard};

use nalgebra::Vector3;
use showhow_robot::{Delta, Pose, Setup};
use showhow_scenarios::{OperatorProfile, Scenario};
use showhow_teach::{InitialState, ObjectState, Progress, TeachError, Workcell};

use crate::guiding_hand::GuidingHand;
use crate::model::SimulatorModel;
use crate::plant::Plant;
use crate::world::{BodyState, Snapshot};

/// A way into a simulated rig that a real one does not have. The simulated operator sees and pushes
/// through it.
#[derive(Clone)]
pub struct Handle {
    pub(crate) sim_model: Arc<SimulatorModel>,
    plant: Arc<Mutex<Plant>>,
}

impl Handle {
    /// Makes a plant with the arm at home and the scenario's bodies at `body_poses`.
    pub(crate) fn new(sim_model: Arc<SimulatorModel>, body_poses: &[Pose]) -> Self {
        let plant = Plant::new(sim_model.clone(), &sim_model.scenario.arm.home, body_poses);
        Self { sim_model, plant: Arc::new(Mutex::new(plant)) }
    }

    pub(crate) fn scenario(&self) -> &Scenario {
        &self.sim_model.scenario
    }

    pub(crate) fn setup(&self) -> &Setup {
        &self.sim_model.setup
    }

    /// Locks the plant.
    pub(crate) fn plant(&self) -> MutexGuard<'_, Plant> {
        self.plant.lock().expect("no thread panics while stepping")
    }

    /// Gives the ground truth after the last command.
    pub fn scene(&self) -> Snapshot {
        self.plant().scene.clone()
    }

    /// Gives the middle of the contact and the force on the body, for each part of the arm and each
    /// body that it touches.
    pub fn contacts(&self) -> Vec<[Vector3<f64>; 2]> {
        self.plant().world.contacts()
    }

    /// Takes hold of the arm with a hand like that of `profile`, which moves at `velocity` until it
    /// is told otherwise.
    pub fn guide(&self, profile: &OperatorProfile, measured: &Pose, velocity: Delta) {
        let mut plant = self.plant();
        let hand = plant.guiding_hand.get_or_insert_with(|| GuidingHand::new(profile, *measured));
        hand.anchor_velocity = velocity;
    }

    /// Gives the work that the guiding hand has done since the last reset, in J.
    pub fn hand_work(&self) -> f64 {
        self.plant().guiding_hand.as_ref().map_or(0.0, |hand| hand.work)
    }
}

impl Workcell for Handle {
    fn reset(&mut self, state: &InitialState) -> Result<(), TeachError> {
        let mut plant = self.plant();
        let body_poses = state.body_poses(self.scenario());
        *plant = Plant::new(self.sim_model.clone(), plant.world.joints(), &body_poses);
        Ok(())
    }

    fn progress(&mut self) -> Progress {
        self.plant().judge.progress
    }

    fn objects(&mut self) -> Option<Vec<ObjectState>> {
        Some(self.plant().scene.bodies.iter().map(object_state).collect())
    }
}

fn object_state(body: &BodyState) -> ObjectState {
    ObjectState { pose: body.pose, joint: body.joint, force: body.force }
}
