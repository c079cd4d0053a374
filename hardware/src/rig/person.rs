//! The person at a real rig, as its operator.

use showhow_base::Seed;
use showhow_robot::{Command, Gripper, Motion, Robot};
use showhow_scenarios::{Modality, Setting};
use showhow_teach::{ActionSource, Observation, Operator, TeachError};

use super::handle::RigHandle;
use crate::devices::open_device;

/// The person who demonstrates on a real rig.
pub struct RigOperator {
    handle: RigHandle,
}

impl RigOperator {
    pub fn new(handle: RigHandle) -> Self {
        Self { handle }
    }

    /// Gives the commands of a modality's device, if it has one.
    fn device_source(
        &self,
        modality: Modality,
    ) -> Result<Option<Box<dyn ActionSource>>, TeachError> {
        let file = self.handle.state().file.clone();
        let mut devices = self.handle.devices();
        if !devices.contains_key(&modality)
            && let Some(device) = open_device(modality, &file)?
        {
            devices.insert(modality, device);
        }
        Ok(devices.get(&modality).map(|device| device.source(self.handle.setup())))
    }
}

impl Operator for RigOperator {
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
        self.handle.state().demonstration = Some(modality);
        Ok(Box::new(Demonstration {
            handle: self.handle.clone(),
            device,
            is_guided: modality.is_guided(),
            button: Gripper::Open,
        }))
    }

    /// Gives zero, since no sensor measures the work of the person's hand.
    fn hand_work(&self) -> f64 {
        0.0
    }
}

/// The commands of one attempt, until the person ends it.
struct Demonstration {
    handle: RigHandle,
    device: Option<Box<dyn ActionSource>>,
    is_guided: bool,
    /// The gripper state that the device's button last asked for.
    button: Gripper,
}

impl ActionSource for Demonstration {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>, TeachError> {
        let labels = self.handle.state().episode.labels;
        if labels.is_decided {
            return Ok(None);
        }

        // In teleoperation, the device's command goes through as it is.
        let command = match &mut self.device {
            Some(device) => device.next_command(observation)?,
            None => None,
        };
        if !self.is_guided {
            return Ok(command);
        }

        // While a hand guides the arm, each press of the device's button toggles the fingers.
        let mut gripper = labels.gripper;
        if let Some(command) = command
            && command.gripper != self.button
        {
            self.button = command.gripper;
            gripper = gripper.toggled();
        }
        Ok(Some(Command { motion: Motion::Guide, gripper }))
    }
}
