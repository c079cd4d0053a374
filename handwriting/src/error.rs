//! The errors of this crate.

/// A failure, whose message names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
pub enum HandwritingError {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] showhow_dataset::DatasetError),
    /// The rig failed, or the work was interrupted.
    #[error(transparent)]
    Teach(#[from] showhow_teach::TeachError),
    /// The request cannot be carried out as it stands.
    #[error("{0}")]
    Refused(String),
}

impl From<showhow_base::FileError> for HandwritingError {
    fn from(error: showhow_base::FileError) -> Self {
        Self::File(error.into())
    }
}

impl From<showhow_base::Interrupted> for HandwritingError {
    fn from(error: showhow_base::Interrupted) -> Self {
        Self::Teach(error.into())
    }
}

pub(crate) type Result<T, E = HandwritingError> = std::result::Result<T, E>;
