//! The simulated operator behind the `Operator` seam.

use showhow_base::Seed;
use showhow_scenarios::{Modality, OperatorProfile, Setting};
use showhow_teach::{ActionSource, Operator, TeachError};

use super::demonstration::Demonstration;
use super::mechanics;
use crate::handle::Handle;

impl Handle {
    /// Puts a simulated operator at this rig.
    pub fn operator(&self, profile: &OperatorProfile) -> Box<dyn Operator> {
        Box::new(SimulatedOperator { handle: self.clone(), profile: profile.clone() })
    }
}

struct SimulatedOperator {
    handle: Handle,
    profile: OperatorProfile,
}

impl Operator for SimulatedOperator {
    fn is_simulated(&self) -> bool {
        true
    }

    fn demonstrate(
        &mut self,
        modality: Modality,
        seed: Seed,
    ) -> Result<Box<dyn ActionSource>, TeachError> {
        modality.check_works_in(Setting::SimulatedOperator).map_err(TeachError::Refused)?;
        let mut random = seed.random();
        let mechanics = mechanics::of(modality, &self.handle, &self.profile, &mut random);
        Ok(Box::new(Demonstration::new(&self.handle, &self.profile, mechanics, random)))
    }

    fn hand_work(&self) -> f64 {
        self.handle.hand_work()
    }
}
