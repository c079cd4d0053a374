//! The person at a real rig, as its operator.

use showhow_robot::{Command, Gripper, Motion, Setup};
use showhow_scenarios::Modality;
use showhow_teach::{ActionSource, Observation, Operator, Seed, TeachError};

use super::Seat;
use crate::{SpaceMouse, VrController};

/// Each device is opened when it is first needed, and before anything moves.
#[derive(Default)]
pub struct Devices {
    spacemouse: Option<SpaceMouse>,
    vr: Option<VrController>,
}

pub struct Person(pub Seat);

impl Person {
    fn spacemouse(&self, setup: &Setup) -> Result<Box<dyn ActionSource>, TeachError> {
        let (path, slot) = (self.0.desk().file.spacemouse.clone(), &mut self.0.devices().spacemouse);
        let mouse = slot.take().map_or_else(|| SpaceMouse::open(path.as_deref()), Ok)?;
        Ok(slot.insert(mouse).source(setup))
    }
}

impl Operator for Person {
    fn is_simulated(&self) -> bool {
        false
    }

    fn demonstrate(&mut self, modality: Modality, _: Seed) -> Result<Box<dyn ActionSource>, TeachError> {
        let device = match modality {
            // A SpaceMouse that happens to be there lends its buttons.
            Modality::Kinesthetic => self.spacemouse(&self.0.setup).ok(),
            Modality::Spacemouse => Some(self.spacemouse(&self.0.setup)?),
            Modality::Vr => {
                let slot = &mut self.0.devices().vr;
                let controller = slot.take().map_or_else(VrController::open, Ok)?;
                Some(slot.insert(controller).source())
            }
            Modality::Mouse | Modality::Keyboard => {
                return Err(TeachError::Refused(format!(
                    "the modality `{modality}` exists only in the simulator's viewer"
                )));
            }
        };
        self.0.desk().demonstration = Some(modality);
        Ok(Box::new(Demonstration {
            seat: self.0.clone(),
            device,
            is_guided: modality.is_guided(),
            button: Gripper::Open,
        }))
    }

    /// No sensor measures it.
    fn hand_work(&self) -> f64 {
        0.0
    }
}

struct Demonstration {
    seat: Seat,
    device: Option<Box<dyn ActionSource>>,
    is_guided: bool,
    /// What the device's button last asked for.
    button: Gripper,
}

impl ActionSource for Demonstration {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>, TeachError> {
        let marks = self.seat.desk().notes.marks;
        if marks.is_decided {
            return Ok(None);
        }
        let command = self.device.as_mut().map(|device| device.next_command(observation)).transpose()?.flatten();
        if !self.is_guided {
            return Ok(command);
        }
        let is_pressed = command.is_some_and(|it| std::mem::replace(&mut self.button, it.gripper) != it.gripper);
        Ok(Some(Command {
            motion: Motion::Guide,
            gripper: if is_pressed { marks.gripper.toggled() } else { marks.gripper },
        }))
    }
}
