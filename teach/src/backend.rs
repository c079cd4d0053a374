//! What supplies rigs, operators and cameras: the simulator, or a lab.

use showhow_base::Seed;
use showhow_scenarios::{Modality, OperatorProfile, Scenario};

use crate::cameras::Cameras;
use crate::env::Env;
use crate::error::{Result, TeachError};
use crate::observation::Trajectory;
use crate::source::ActionSource;
use crate::workcell::Rig;

/// What becomes of an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is stored, if it succeeded.
    Keep,
    /// It is tried again from the same state.
    Redo,
}

/// Whoever gives demonstrations on a rig.
pub trait Operator: Send {
    /// Tells whether this is a model of a person.
    fn is_simulated(&self) -> bool;

    /// Begins one attempt at the task.
    fn demonstrate(&mut self, modality: Modality, seed: Seed) -> Result<Box<dyn ActionSource>>;

    /// Decides on an attempt that has ended. A person may also answer [`TeachError::Stopped`].
    fn review(&mut self, attempt: &Trajectory) -> Result<Verdict> {
        Ok(if attempt.outcome.success { Verdict::Keep } else { Verdict::Redo })
    }

    /// Gives the work that their hand did on the arm since the last reset, J.
    fn hand_work(&self) -> f64;
}

/// Supplies rigs for one scenario.
pub trait Backend: Sync {
    /// Gives the scenario that its rigs are set up for.
    fn scenario(&self) -> &Scenario;

    /// Makes a rig whose noise comes from `seed`. The arm is disturbed as if its targets strayed
    /// by `system_noise` metres.
    fn rig(&self, seed: Seed, system_noise: f64) -> Result<Rig>;

    /// Makes an environment around an undisturbed rig.
    fn env(&self, seed: Seed) -> Result<Env> {
        Ok(Env::new(self.rig(seed, 0.0)?, self.scenario().clone()))
    }

    /// Makes a rig with a simulated operator beside it.
    fn staffed_rig(
        &self,
        seed: Seed,
        system_noise: f64,
        profile: &OperatorProfile,
    ) -> Result<(Rig, Box<dyn Operator>)>;

    /// Makes a rig with a person beside it.
    fn attended_rig(&self, _seed: Seed, _system_noise: f64) -> Result<(Rig, Box<dyn Operator>)> {
        Err(TeachError::Refused("no person can reach this backend's rigs".into()))
    }

    /// Gives the same backend with a force sensor at the wrist, if one can be fitted on request.
    fn fit_wrist_sensor(&self) -> Option<Box<dyn Backend>> {
        None
    }

    /// Gives the cameras of its rigs.
    fn cameras(&self) -> &dyn Cameras;

    /// Tells whether only one of its rigs may run at a time.
    fn is_exclusive(&self) -> bool {
        self.is_physical()
    }

    /// Tells whether its time runs on by itself, and what happens on it cannot be repeated.
    fn is_physical(&self) -> bool {
        false
    }

    /// Tells whether it only stands in for a physical rig, so that nothing may count as real.
    fn is_rehearsal(&self) -> bool {
        false
    }
}

/// What a kind of backend can do. A study plans by this, before it opens one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Whether a simulated operator can demonstrate. If not, a person does.
    pub simulated_operator: bool,
    /// Whether the poses of objects are observed. If not, a policy needs cameras.
    pub object_poses: bool,
    /// Whether a seed gives the same episode again, at no cost to a person. If not, results are
    /// kept for good, and the backend is open only while there is work for it.
    pub repeatable: bool,
}

/// Opens a backend for any scenario, for work that spans several scenarios or several days.
pub trait BackendProvider: Sync {
    /// Tells what its backends can do, without connecting to anything.
    fn capabilities(&self) -> Capabilities;

    /// Opens the backend for one scenario. Nothing moves.
    fn open(&self, scenario: &Scenario) -> Result<Box<dyn Backend>>;
}

/// Gives the number of a backend's rigs that run side by side.
pub(crate) fn threads_for(backend: &dyn Backend) -> usize {
    if backend.is_exclusive() { 1 } else { rayon::current_num_threads() }
}
