//! A real rig as a backend: the arm, its cameras, and a person at a terminal who arranges and judges.

mod matching;
mod person;
mod state;
mod terminal;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use person::{Devices, Person};
use showhow_base::Seed;
use showhow_dataset::Image;
use showhow_robot::{Command, Joints, Robot, RobotError, RobotState, Setup};
use showhow_scenarios::{Filming, OperatorProfile, Scenario};
use showhow_teach::{
    Backend, CameraFrame, Cameras, InitialState, ObjectState, Observation, Operator, Progress, Rig,
    TeachError, Workcell,
};
use state::RigState;
use terminal::Terminal;
pub use terminal::restore_terminal;

use crate::{Franka, FrankaSettings, RigFile, feed};

/// One rig, for one scenario. Its questions go to standard error, and its keys come from standard input.
pub struct RealRig {
    seat: RigHandle,
    scenario: Scenario,
    file: RigFile,
    is_twin: bool,
}

impl RealRig {
    /// Starts the cameras and connects, which moves nothing. The arm stops when `interrupted` says so.
    pub fn connect(
        address: &str,
        file: RigFile,
        scenario: Scenario,
        interrupted: fn() -> bool,
    ) -> Result<Self, TeachError> {
        let cameras = file
            .cameras
            .iter()
            .map(|camera| feed::camera(camera, file.picture_size))
            .collect::<Result<_, _>>()?;
        let wrist_sensor = feed::wrist_sensor(&file.wrist_sensor)?;
        let arm = Franka::connect(FrankaSettings::new(address, &file, &scenario))?;
        let setup = arm.setup().clone();
        setup.model.check_home(&scenario.arm.home)?;
        if setup.limits.excursion(&setup.model.frames(&scenario.arm.home).tool).norm() > 0.0 {
            return Err(TeachError::Refused(
                "the scenario's home is outside the rig's workspace; change either".into(),
            ));
        }
        let (is_twin, backend) = (arm.is_twin(), arm.backend().into());
        let desk = RigState {
            terminal: Terminal::open(interrupted),
            scenario: scenario.clone(),
            file: file.clone(),
            demonstration: None,
            notes: Default::default(),
            arm,
            cameras,
            wrist_sensor,
        };
        let seat = RigHandle { shared: Arc::new((desk.into(), Mutex::default())), setup, backend };
        Ok(Self { seat, scenario, file, is_twin })
    }
}

impl Backend for RealRig {
    fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    fn rig(&self, _: Seed, system_noise: f64) -> Result<Rig, TeachError> {
        if system_noise != 0.0 {
            return Err(TeachError::Refused(
                "system noise cannot be injected into a real arm".into(),
            ));
        }
        self.seat.desk().recover()?;
        Ok(Rig { robot: Box::new(self.seat.clone()), workcell: Box::new(self.seat.clone()) })
    }

    fn staffed_rig(
        &self,
        _: Seed,
        _: f64,
        _: &OperatorProfile,
    ) -> Result<(Rig, Box<dyn Operator>), TeachError> {
        Err(TeachError::Refused(
            "the simulated operator cannot work a real arm; use --operator human".into(),
        ))
    }

    fn attended_rig(
        &self,
        seed: Seed,
        system_noise: f64,
    ) -> Result<(Rig, Box<dyn Operator>), TeachError> {
        Ok((self.rig(seed, system_noise)?, Box::new(Person(self.seat.clone()))))
    }

    fn cameras(&self) -> &dyn Cameras {
        self
    }

    fn is_physical(&self) -> bool {
        true
    }

    fn is_rehearsal(&self) -> bool {
        self.is_twin
    }
}

impl Cameras for RealRig {
    fn names(&self) -> Vec<String> {
        self.file.cameras.iter().map(|camera| camera.name.clone()).collect()
    }

    fn picture(
        &self,
        name: &str,
        observation: &Observation,
        size: [usize; 2],
    ) -> Result<Image, TeachError> {
        let frame = observation.pictures.iter().find(|frame| frame.camera == name);
        let missing = || TeachError::Refused(format!("`{name}` has no picture of that moment"));
        Ok(Image::clone(&frame.ok_or_else(missing)?.image).resized(size))
    }

    fn always_kept(&self) -> Option<Filming> {
        Some(self.file.filming())
    }
}

/// The one desk, in each of its roles.
#[derive(Clone)]
struct RigHandle {
    shared: Arc<(Mutex<RigState>, Mutex<Devices>)>,
    setup: Setup,
    backend: String,
}

impl RigHandle {
    fn desk(&self) -> MutexGuard<'_, RigState> {
        self.shared.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn devices(&self) -> MutexGuard<'_, Devices> {
        self.shared.1.lock().unwrap_or_else(PoisonError::into_inner)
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
        self.desk().wrist_sensor.is_some()
    }

    fn observe(&mut self) -> Result<RobotState, RobotError> {
        self.desk().observe()
    }

    fn move_home(&mut self, home: &Joints) -> Result<(), RobotError> {
        self.desk().move_home(home)
    }

    fn act(&mut self, command: Command) -> Result<Command, RobotError> {
        self.desk().act(command)
    }

    fn stop(&mut self) {
        let mut desk = self.desk();
        desk.arm.stop();
        desk.demonstration = None;
    }
}

impl Workcell for RigHandle {
    fn clear(&mut self) -> Result<(), TeachError> {
        self.desk().clear()
    }

    fn report(&mut self, setback: TeachError) -> Result<(), TeachError> {
        self.desk().report(&setback);
        Ok(())
    }

    fn reset(&mut self, state: &InitialState) -> Result<(), TeachError> {
        self.desk().reset(state)
    }

    fn progress(&mut self) -> Progress {
        self.desk().notes.marks.progress
    }

    fn conclude(&mut self) -> Result<Progress, TeachError> {
        self.desk().conclude()
    }

    fn objects(&mut self) -> Option<Vec<ObjectState>> {
        None
    }

    fn live_cameras(&self) -> Vec<String> {
        self.desk().file.cameras.iter().map(|camera| camera.name.clone()).collect()
    }

    fn pictures(&mut self) -> Vec<CameraFrame> {
        self.desk().notes.pictures.clone()
    }
}
