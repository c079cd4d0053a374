//! The handle through which the robot, the workcell and the operator share one rig.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use showhow_robot::{Command, Joints, Robot, RobotError, RobotState, Setup};
use showhow_scenarios::Modality;
use showhow_teach::{CameraFrame, InitialState, ObjectState, Progress, TeachError, Workcell};

use super::state::RigState;
use crate::devices::InputDevice;

/// The open input devices. Each is opened when it is first needed, and before anything moves.
pub type Devices = BTreeMap<Modality, InputDevice>;

struct SharedRig {
    state: Mutex<RigState>,
    devices: Mutex<Devices>,
}

/// A handle to the rig, which serves as its [`Robot`] and as its [`Workcell`].
#[derive(Clone)]
pub struct RigHandle {
    shared: Arc<SharedRig>,
    setup: Setup,
    backend: String,
}

impl RigHandle {
    pub fn new(state: RigState, setup: Setup, backend: String) -> Self {
        let shared = SharedRig { state: Mutex::new(state), devices: Mutex::default() };
        Self { shared: Arc::new(shared), setup, backend }
    }

    /// Locks the rig's state.
    pub fn state(&self) -> MutexGuard<'_, RigState> {
        self.shared.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Locks the input devices.
    pub fn devices(&self) -> MutexGuard<'_, Devices> {
        self.shared.devices.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Robot for RigHandle {
    fn backend(&self) -> &str {
        &self.backend
    }

    fn setup(&self) -> &Setup {
        &self.setup
    }

    fn has_wrist_sensor(&self) -> bool {
        self.state().wrist_sensor.is_some()
    }

    fn observe(&mut self) -> Result<RobotState, RobotError> {
        self.state().observe()
    }

    fn move_home(&mut self, home: &Joints) -> Result<(), RobotError> {
        self.state().move_home(home)
    }

    fn act(&mut self, command: Command) -> Result<Command, RobotError> {
        self.state().act(command)
    }

    fn stop(&mut self) {
        let mut state = self.state();
        state.arm.stop();
        state.demonstration = None;
    }
}

impl Workcell for RigHandle {
    fn clear(&mut self) -> Result<(), TeachError> {
        self.state().clear()
    }

    fn report(&mut self, setback: TeachError) -> Result<(), TeachError> {
        self.state().report(&setback);
        Ok(())
    }

    fn reset(&mut self, initial: &InitialState) -> Result<(), TeachError> {
        self.state().reset(initial)
    }

    fn progress(&mut self) -> Progress {
        self.state().episode.labels.progress
    }

    fn conclude(&mut self) -> Result<Progress, TeachError> {
        self.state().conclude()
    }

    fn objects(&mut self) -> Option<Vec<ObjectState>> {
        None
    }

    fn live_cameras(&self) -> Vec<String> {
        self.state().file.cameras.iter().map(|camera| camera.name.clone()).collect()
    }

    fn pictures(&mut self) -> Vec<CameraFrame> {
        self.state().episode.pictures.clone()
    }
}
