//! A real rig as a backend: the arm, its cameras, and a person at a terminal who arranges and judges.

mod desk;
mod matching;
mod person;
mod terminal;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use desk::Desk;
use person::{Devices, Person};
use showhow_dataset::Image;
use showhow_robot::{Command, Joints, Robot, RobotError, RobotState, Setup};
use showhow_scenarios::{Filming, OperatorProfile, RigFile, Scenario};
use showhow_teach::{
    Backend, Cameras, InitialState, ObjectState, Observation, Operator, Progress, Rig, Seed, TeachError, Workcell,
};
use terminal::Terminal;
pub use terminal::restore_terminal;

use crate::{Franka, FrankaSettings, feed};

/// One rig, for one scenario. Its questions go to standard error, and its keys come from standard input.
pub struct Station {
    seat: Seat,
    scenario: Scenario,
    file: RigFile,
    is_twin: bool,
}

impl Station {
    /// Starts the cameras and connects, which moves nothing. The arm stops when `interrupted` says so.
    pub fn connect(
        address: &str,
        file: RigFile,
        scenario: Scenario,
        interrupted: fn() -> bool,
    ) -> Result<Self, TeachError> {
        let cameras =
            file.cameras.iter().map(|camera| feed::camera(camera, file.picture_size)).collect::<Result<_, _>>()?;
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
        let desk = Desk {
            terminal: Terminal::open(interrupted),
            scenario: scenario.clone(),
            file: file.clone(),
            demonstration: None,
            notes: Default::default(),
            arm,
            cameras,
            wrist_sensor,
        };
        let seat = Seat { shared: Arc::new((desk.into(), Mutex::default())), setup, backend };
        Ok(Self { seat, scenario, file, is_twin })
    }
}

impl Backend for Station {
    fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    fn rig(&self, _: Seed, system_noise: f64) -> Result<Rig, TeachError> {
        if system_noise != 0.0 {
            return Err(TeachError::Refused("system noise cannot be injected into a real arm".into()));
        }
        self.seat.desk().recover()?;
        Ok(Rig { robot: Box::new(self.seat.clone()), workcell: Box::new(self.seat.clone()) })
    }

    fn staffed_rig(&self, _: Seed, _: f64, _: &OperatorProfile) -> Result<(Rig, Box<dyn Operator>), TeachError> {
        Err(TeachError::Refused("the simulated operator cannot work a real arm; use --operator human".into()))
    }

    fn attended_rig(&self, seed: Seed, system_noise: f64) -> Result<(Rig, Box<dyn Operator>), TeachError> {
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

impl Cameras for Station {
    fn names(&self) -> Vec<String> {
        self.file.cameras.iter().map(|camera| camera.name.clone()).collect()
    }

    fn picture(&self, name: &str, observation: &Observation, size: [usize; 2]) -> Result<Image, TeachError> {
        let (camera, shots) = (self.file.cameras.iter().position(|it| it.name == name), &self.seat.desk().notes.shots);
        let shot = shots.binary_search_by(|(time, _)| time.total_cmp(&observation.robot.time)).ok().zip(camera);
        let (at, camera) =
            shot.ok_or_else(|| TeachError::Refused(format!("`{name}` has no picture of that moment")))?;
        Ok(Image::clone(&shots[at].1[camera]).resized(size))
    }

    fn always_kept(&self) -> Option<Filming> {
        Some(self.file.filming())
    }
}

/// The one desk, in each of its roles.
#[derive(Clone)]
struct Seat {
    shared: Arc<(Mutex<Desk>, Mutex<Devices>)>,
    setup: Setup,
    backend: String,
}

impl Seat {
    fn desk(&self) -> MutexGuard<'_, Desk> {
        self.shared.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn devices(&self) -> MutexGuard<'_, Devices> {
        self.shared.1.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Robot for Seat {
    fn backend(&self) -> &str {
        &self.backend
    }

    fn setup(&self) -> &Setup {
        &self.setup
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

impl Workcell for Seat {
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

    fn picture_ages(&mut self) -> Vec<(String, f64)> {
        let desk = self.desk();
        desk.file.cameras.iter().zip(&desk.notes.ages).map(|(camera, &age)| (camera.name.clone(), age)).collect()
    }
}
