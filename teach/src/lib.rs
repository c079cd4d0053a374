//! The episode loop and all that runs on it: teleoperation, replay, collection and evaluation.
//!
//! Nothing here knows which backend it has.

mod cameras;
mod collect;
mod convert;
mod devices;
mod episode;
mod error;
mod evaluate;
pub mod features;
mod initial_state;
mod monitor;
mod ordered;
mod predictor;
pub mod replay;
mod seed;
mod source;
mod workcell;

pub use cameras::{Cameras, SceneCameras, render_dataset};
pub use collect::{Collection, Summary, replay_dataset};
pub use convert::convert;
pub use devices::{SpaceMouseMapping, SpaceMouseReading, Stepper, VrMapping, VrReading};
pub use episode::{Episode, Frame, Observation, Trajectory, run_episode};
pub use error::TeachError;
pub use evaluate::{GROUP as TRIAL_GROUP, Trial, check_fit, evaluate, replay_blind, run_physical_trial, trial_states};
pub use initial_state::{InitialState, StateSet};
pub use monitor::{Monitor, Unwatched};
pub use predictor::{Anchor, Blindfolded, Chunk, ChunkPredictor, Delayed, Interface, Query, stored_command};
pub use seed::{Random, Seed};
pub use source::{ActionSource, Script};
pub use workcell::{Backend, ObjectState, Operator, Progress, Rig, Verdict, Workcell};
