//! The person at a real rig, as its operator.

use std::collections::BTreeMap;

use showhow_base::Seed;
use showhow_robot::{Command, Gripper, Motion};
use showhow_scenarios::{Modality, Setting};
use showhow_teach::{ActionSource, Observation, Operator, TeachError};

use super::RigHandle;
use crate::devices::{InputDevice, open_device};

/// Each device is opened when it is first needed, and before anything moves.
pub type Devices = BTreeMap<Modality, InputDevice>;

pub struct Person(pub RigHandle);

impl Person {
    /// Gives the commands of a modality's device, if it has one.
    fn device_source(
        &self,
        modality: Modality,
    ) -> Result<Option<Box<dyn ActionSource>>, TeachError> {
        let file = self.0.desk().file.clone();
        let mut devices = self.0.devices();
        if !devices.contains_key(&modality) {
            devices.extend(open_device(modality, &file)?.map(|device| (modality, device)));
        }
        Ok(devices.get(&modality).map(|device| device.source(&self.0.setup)))
    }
}

impl Operator for Person {
    fn is_simulated(&self) -> bool {
        false
    }

    fn demonstrate(
        &mut self,
        modality: Modality,
        _: Seed,
    ) -> Result<Box<dyn ActionSource>, TeachError> {
        modality.check_works_in(Setting::RealRig).map_err(TeachError::Refused)?;
        let device = if modality.is_guided() {
            // A SpaceMouse that happens to be there lends its buttons.
            self.device_source(Modality::Spacemouse).ok().flatten()
        } else {
            self.device_source(modality)?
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
    seat: RigHandle,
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
        let command = self
            .device
            .as_mut()
            .map(|device| device.next_command(observation))
            .transpose()?
            .flatten();
        if !self.is_guided {
            return Ok(command);
        }
        let is_pressed =
            command.is_some_and(|it| std::mem::replace(&mut self.button, it.gripper) != it.gripper);
        Ok(Some(Command {
            motion: Motion::Guide,
            gripper: if is_pressed { marks.gripper.toggled() } else { marks.gripper },
        }))
    }
}
