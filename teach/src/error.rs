//! Why collecting, replaying or evaluating stopped.

use showhow_base::{FileError, Interrupted};
use showhow_dataset::DatasetError;
use showhow_robot::RobotError;

use crate::observation::Trajectory;

/// Each message names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
pub enum TeachError {
    /// The robot did not carry out a request.
    #[error(transparent)]
    Robot(#[from] RobotError),
    /// A file or a dataset cannot be used.
    #[error(transparent)]
    Dataset(#[from] DatasetError),
    /// The request cannot be carried out as it stands.
    #[error("{0}")]
    Refused(String),
    /// The monitor asked to stop.
    #[error("{}", Interrupted)]
    Interrupted,
    /// The person at the rig chose to stop.
    #[error("stopped; finished work is kept, and the same command goes on from there")]
    Stopped,
    /// The cause, and what the episode that it broke off had recorded.
    #[error("{0}")]
    Broken(Box<TeachError>, Box<Trajectory>),
}

impl From<Interrupted> for TeachError {
    fn from(_: Interrupted) -> Self {
        Self::Interrupted
    }
}

impl From<FileError> for TeachError {
    fn from(error: FileError) -> Self {
        Self::Dataset(error.into())
    }
}

impl TeachError {
    /// Whether the work can go on once the person at the rig has removed the cause.
    pub(crate) fn is_recoverable(&self) -> bool {
        matches!(self, Self::Robot(RobotError::Reflex(_) | RobotError::Hindered(_)))
    }
}

pub(crate) type Result<T> = std::result::Result<T, TeachError>;
