//! The episode loop and all that runs on it: teleoperation, replay, collection and evaluation.
//!
//! Nothing here knows which backend it has.

mod backend;
mod cameras;
mod collect;
mod devices;
mod env;
mod error;
mod evaluate;
pub mod features;
mod initial_state;
mod observation;
mod policy;
pub mod replay;
mod source;
mod workcell;

pub use backend::{Backend, BackendProvider, Capabilities, Operator, Verdict};
pub use cameras::{Cameras, SceneCameras, render_dataset};
pub use collect::{Collection, Summary, replay_dataset};
pub use devices::{SpaceMouseMapping, SpaceMouseReading, Stepper, VrMapping, VrReading};
pub use env::{Env, run_episode};
pub use error::TeachError;
pub use evaluate::{
    PolicyUnderTest, TRIAL_GROUP, ToolPath, Trial, TrialResult, check_fit, conditions, evaluate,
    logged, replay_blind, run_physical_trial, thin, trial_states, try_by_turns,
};
pub use initial_state::{InitialState, StateSet};
pub use observation::{
    CameraFrame, Frame, ObjectState, Observation, Progress, Sensors, Trajectory,
};
pub use policy::{
    Anchor, Blindfolded, Chunk, Delayed, ObservationWindow, Policy, PolicySource, PolicySpec,
    stored_command,
};
// Nearly every call here takes a seed or a monitor.
pub use showhow_base::{Monitor, Seed, Unwatched};
pub use source::{ActionSource, Script};
pub use workcell::{Rig, Workcell};
