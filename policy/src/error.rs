//! The reasons why training or loading a policy stopped.

use showhow_dataset::DatasetError;
use showhow_teach::TeachError;

/// An error of training or loading. Each message names the cause and, where there is one, the
/// remedy.
#[derive(Debug, thiserror::Error)]
pub enum PolicyError {
    /// A dataset or a checkpoint's file cannot be used.
    #[error(transparent)]
    File(#[from] DatasetError),
    /// The work was interrupted.
    #[error(transparent)]
    Teach(#[from] TeachError),
    /// The request cannot be carried out as it stands.
    #[error("{0}")]
    Refused(String),
}

impl From<showhow_base::FileError> for PolicyError {
    fn from(error: showhow_base::FileError) -> Self {
        Self::File(error.into())
    }
}

impl From<showhow_base::Interrupted> for PolicyError {
    fn from(error: showhow_base::Interrupted) -> Self {
        Self::Teach(error.into())
    }
}

pub(crate) type Result<T> = std::result::Result<T, PolicyError>;
