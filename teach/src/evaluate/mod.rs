//! Runs a policy from many initial states, and keeps what each trial showed.

mod blind;
mod by_turns;
mod lockstep;
mod physical;
mod trial;
mod trial_result;

pub use blind::replay_blind;
pub use by_turns::{PolicyUnderTest, conditions, logged, try_by_turns};
pub use lockstep::{TRIAL_GROUP, evaluate};
pub use physical::run_physical_trial;
pub use trial::{Trial, check_fit, trial_states};
pub use trial_result::{ToolPath, TrialResult, thin};
