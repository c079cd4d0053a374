//! The simulator behind the `Robot`, `Workcell` and `Backend` seams.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use nalgebra::Vector3;
use showhow_base::Seed;
use showhow_render::Renderer;
use showhow_robot::{ArmModel, Delta, Joints, Pose, Setup};
use showhow_scenarios::{OperatorProfile, Scenario};
use showhow_teach::{
    Backend, BackendProvider, Cameras, Capabilities, InitialState, ObjectState, Operator, Progress,
    Rig, TeachError, Workcell,
};

use crate::hand::GuidingHand;
use crate::operator::SimulatedOperator;
use crate::plant::Plant;
use crate::robot::SimulatedRobot;
use crate::world::Solids;
use crate::{Snapshot, World};

/// All that rigs of one scenario share.
#[derive(Clone)]
pub(crate) struct SimulatorModel {
    pub scenario: Scenario,
    pub setup: Setup,
    pub solids: Solids,
    pub wrist_sensor: bool,
    pub renderer: OnceLock<Arc<Renderer>>,
}

impl SimulatorModel {
    pub fn world(&self, joints: &Joints, poses: &[Pose]) -> World {
        World::new(&self.scenario, &self.setup, &self.solids, joints, poses)
    }
}

/// Makes simulated rigs for one scenario.
#[derive(Clone)]
pub struct Simulator(pub(crate) Arc<SimulatorModel>);

impl Simulator {
    /// Splits the scenario's meshes into convex pieces, which can take seconds.
    pub fn new(scenario: Scenario) -> Result<Self, TeachError> {
        let solids = Solids::new(&scenario).map_err(TeachError::Refused)?;
        let (setup, renderer) = (scenario.setup(), OnceLock::new());
        Ok(Self(Arc::new(SimulatorModel {
            setup,
            scenario,
            solids,
            wrist_sensor: false,
            renderer,
        })))
    }

    /// Fits or removes a force and torque sensor between flange and hand.
    pub fn with_wrist_sensor(mut self, fitted: bool) -> Self {
        Arc::make_mut(&mut self.0).wrist_sensor = fitted;
        self
    }

    /// Simulates another arm, such as one without friction.
    pub fn with_model(mut self, model: ArmModel) -> Self {
        Arc::make_mut(&mut self.0).setup.model = model;
        self
    }

    /// The bare physics at an initial state, with no controller.
    pub fn world(&self, state: &InitialState) -> World {
        self.0.world(&self.0.scenario.arm.home, &state.body_poses(&self.0.scenario))
    }

    /// A rig, with the handle through which its ground truth is seen.
    pub fn rig_with_handle(&self, seed: Seed, system_noise: f64) -> (Rig, Handle) {
        let scenario = &self.0.scenario;
        let poses = InitialState::demonstration(seed, 0).body_poses(scenario);
        let plant = Plant::new(self.0.clone(), &scenario.arm.home, &poses);
        let handle = Handle { blueprint: self.0.clone(), plant: Arc::new(Mutex::new(plant)) };
        let robot = SimulatedRobot::new(handle.clone(), seed.random(), system_noise);
        (Rig { robot: Box::new(robot), workcell: Box::new(handle.clone()) }, handle)
    }
}

impl Backend for Simulator {
    fn scenario(&self) -> &Scenario {
        &self.0.scenario
    }

    fn rig(&self, seed: Seed, system_noise: f64) -> Result<Rig, TeachError> {
        Ok(self.rig_with_handle(seed, system_noise).0)
    }

    fn staffed_rig(
        &self,
        seed: Seed,
        system_noise: f64,
        profile: &OperatorProfile,
    ) -> Result<(Rig, Box<dyn Operator>), TeachError> {
        let (rig, handle) = self.rig_with_handle(seed, system_noise);
        Ok((rig, handle.operator(profile)))
    }

    fn fit_wrist_sensor(&self) -> Option<Box<dyn Backend>> {
        Some(Box::new(self.clone().with_wrist_sensor(true)))
    }

    fn cameras(&self) -> &dyn Cameras {
        self
    }
}

/// Opens a [`Simulator`] for any scenario.
pub struct Simulation;

impl BackendProvider for Simulation {
    fn capabilities(&self) -> Capabilities {
        Capabilities { simulated_operator: true, object_poses: true, repeatable: true }
    }

    fn open(&self, scenario: &Scenario) -> Result<Box<dyn Backend>, TeachError> {
        Ok(Box::new(Simulator::new(scenario.clone())?))
    }
}

/// A way into a simulated rig that a real one does not have. The simulated operator sees and pushes through it.
#[derive(Clone)]
pub struct Handle {
    pub(crate) blueprint: Arc<SimulatorModel>,
    plant: Arc<Mutex<Plant>>,
}

impl Handle {
    pub(crate) fn plant(&self) -> MutexGuard<'_, Plant> {
        self.plant.lock().expect("no thread panics while stepping")
    }

    /// The ground truth after the last command.
    pub fn scene(&self) -> Snapshot {
        self.plant().scene.clone()
    }

    /// For each part of the arm and each body that it touches, the middle of the contact and the force on the body.
    pub fn contacts(&self) -> Vec<[Vector3<f64>; 2]> {
        self.plant().world.contacts()
    }

    /// A simulated operator at this rig.
    pub fn operator(&self, profile: &OperatorProfile) -> Box<dyn Operator> {
        Box::new(SimulatedOperator { handle: self.clone(), profile: profile.clone() })
    }

    /// Takes hold of the arm with a hand like that of `profile`, which moves at `velocity` until it is told otherwise.
    pub fn guide(&self, profile: &OperatorProfile, measured: &Pose, velocity: Delta) {
        self.plant().hand.get_or_insert_with(|| GuidingHand::new(profile, *measured)).velocity =
            velocity;
    }

    /// The work that the hand did since the last reset, J.
    pub fn hand_work(&self) -> f64 {
        self.plant().hand.as_ref().map_or(0.0, |hand| hand.work)
    }
}

impl Workcell for Handle {
    fn reset(&mut self, state: &InitialState) -> Result<(), TeachError> {
        let mut plant = self.plant();
        *plant = Plant::new(
            self.blueprint.clone(),
            plant.world.joints(),
            &state.body_poses(&self.blueprint.scenario),
        );
        Ok(())
    }

    fn progress(&mut self) -> Progress {
        self.plant().judge.progress
    }

    fn objects(&mut self) -> Option<Vec<ObjectState>> {
        Some(
            self.plant()
                .scene
                .bodies
                .iter()
                .map(|body| ObjectState { pose: body.pose, joint: body.joint, force: body.force })
                .collect(),
        )
    }
}
