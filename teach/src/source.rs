//! Where commands come from.

use nalgebra::Translation3;
use showhow_base::Random;
use showhow_robot::{Command, Motion};

use crate::Observation;
use crate::error::Result;

/// A device, an operator, a replay or a policy.
pub trait ActionSource: Send {
    /// Gives the next command, or `None` when the source has finished.
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>>;
}

/// Gives a fixed list of commands, whatever it observes.
pub struct Script(pub Vec<Command>);

impl ActionSource for Script {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>> {
        Ok(self.0.get(observation.step).copied())
    }
}

/// Adds Gaussian noise to the position of another source's targets.
pub(crate) struct Noisy<'a> {
    pub source: &'a mut dyn ActionSource,
    pub deviation: f64,
    pub random: &'a mut Random,
}

impl ActionSource for Noisy<'_> {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>> {
        let mut command = self.source.next_command(observation)?;
        if let Some(Command { motion: Motion::Target(target), .. }) = &mut command {
            target.append_translation_mut(&Translation3::from(
                self.random.normal3() * self.deviation,
            ));
        }
        Ok(command)
    }
}
