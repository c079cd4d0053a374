//! Connects to a real rig, and offers it as a [`Backend`].

use showhow_base::Seed;
use showhow_dataset::Image;
use showhow_robot::{Robot, Setup};
use showhow_scenarios::{Filming, OperatorProfile, Scenario};
use showhow_teach::{Backend, Cameras, Observation, Operator, Rig, TeachError};

use super::handle::RigHandle;
use super::person::RigOperator;
use super::state::RigState;
use super::terminal::Terminal;
use crate::feed;
use crate::franka::{Franka, FrankaSettings};
use crate::rig_file::RigFile;

/// A real rig that is set up for one scenario. Its questions go to standard error, and its keys
/// come from standard input.
pub struct RealRig {
    handle: RigHandle,
    scenario: Scenario,
    file: RigFile,
    is_twin: bool,
}

impl RealRig {
    /// Starts the cameras and connects, which moves nothing. The arm stops when `interrupted` says
    /// so.
    pub fn connect(
        address: &str,
        file: RigFile,
        scenario: Scenario,
        interrupted: fn() -> bool,
    ) -> Result<Self, TeachError> {
        // Start the sensors, and then connect to the arm.
        let cameras = file
            .cameras
            .iter()
            .map(|camera| feed::camera(camera, file.picture_size))
            .collect::<Result<_, _>>()?;
        let wrist_sensor = feed::wrist_sensor(&file.wrist_sensor)?;
        let arm = Franka::connect(FrankaSettings::new(address, &file, &scenario))?;
        let setup = arm.setup().clone();
        check_home(&setup, &scenario)?;

        // Take over the terminal, and put all the parts behind one handle.
        let is_twin = arm.is_twin();
        let backend = arm.backend().into();
        let state = RigState {
            terminal: Terminal::open(interrupted),
            scenario: scenario.clone(),
            file: file.clone(),
            demonstration: None,
            episode: Default::default(),
            arm,
            cameras,
            wrist_sensor,
        };
        let handle = RigHandle::new(state, setup, backend);
        Ok(Self { handle, scenario, file, is_twin })
    }
}

/// Fails unless the scenario's home suits the arm, and lies in the rig's workspace.
fn check_home(setup: &Setup, scenario: &Scenario) -> Result<(), TeachError> {
    setup.model.check_home(&scenario.arm.home)?;
    let tool = setup.model.frames(&scenario.arm.home).tool;
    if setup.limits.excursion(&tool).norm() > 0.0 {
        return Err(TeachError::Refused(
            "the scenario's home is outside the rig's workspace; change either".into(),
        ));
    }
    Ok(())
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
        self.handle.state().recover()?;
        Ok(Rig { robot: Box::new(self.handle.clone()), workcell: Box::new(self.handle.clone()) })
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
        let rig = self.rig(seed, system_noise)?;
        Ok((rig, Box::new(RigOperator::new(self.handle.clone()))))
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
