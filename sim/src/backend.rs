//! The simulator behind the `Backend` seam.

use std::sync::{Arc, OnceLock};

use showhow_base::Seed;
use showhow_robot::ArmModel;
use showhow_scenarios::{OperatorProfile, Scenario};
use showhow_teach::{
    Backend, BackendProvider, Cameras, Capabilities, InitialState, Operator, Rig, TeachError,
};

use crate::handle::Handle;
use crate::model::SimulatorModel;
use crate::robot::SimulatedRobot;
use crate::world::{Solids, World};

/// Makes simulated rigs for one scenario.
#[derive(Clone)]
pub struct Simulator {
    pub(crate) sim_model: Arc<SimulatorModel>,
}

impl Simulator {
    /// Prepares the scenario. Splitting its meshes into convex pieces can take seconds.
    pub fn new(scenario: Scenario) -> Result<Self, TeachError> {
        let sim_model = SimulatorModel {
            solids: Solids::new(&scenario).map_err(TeachError::Refused)?,
            setup: scenario.setup(),
            scenario,
            has_wrist_sensor: false,
            renderer: OnceLock::new(),
        };
        Ok(Self { sim_model: Arc::new(sim_model) })
    }

    /// Fits or removes a force and torque sensor between flange and hand.
    pub fn with_wrist_sensor(mut self, fitted: bool) -> Self {
        Arc::make_mut(&mut self.sim_model).has_wrist_sensor = fitted;
        self
    }

    /// Simulates another arm, such as one without friction.
    pub fn with_model(mut self, model: ArmModel) -> Self {
        Arc::make_mut(&mut self.sim_model).setup.model = model;
        self
    }

    /// Builds the bare physics at an initial state, with no controller.
    pub fn world(&self, state: &InitialState) -> World {
        let scenario = &self.sim_model.scenario;
        self.sim_model.world(&scenario.arm.home, &state.body_poses(scenario))
    }

    /// Makes a rig, and the handle through which its ground truth is seen.
    pub fn rig_with_handle(&self, seed: Seed, system_noise: f64) -> (Rig, Handle) {
        let body_poses = InitialState::demonstration(seed, 0).body_poses(&self.sim_model.scenario);
        let handle = Handle::new(self.sim_model.clone(), &body_poses);
        let robot = SimulatedRobot::new(handle.clone(), seed.random(), system_noise);
        let rig = Rig { robot: Box::new(robot), workcell: Box::new(handle.clone()) };
        (rig, handle)
    }
}

impl Backend for Simulator {
    fn scenario(&self) -> &Scenario {
        &self.sim_model.scenario
    }

    fn rig(&self, seed: Seed, system_noise: f64) -> Result<Rig, TeachError> {
        let (rig, _) = self.rig_with_handle(seed, system_noise);
        Ok(rig)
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
