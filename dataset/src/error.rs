//! What can go wrong with a dataset.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use showhow_base::{FileError, Interrupted};

/// Why a dataset could not be read or written. Each message names the file and the cause.
#[derive(Debug, thiserror::Error)]
pub enum DatasetError {
    /// The folder is not a dataset.
    #[error(
        "{0}: no dataset here (meta/info.json is missing); give the folder that holds `meta` \
         and `data`"
    )]
    Missing(PathBuf),
    /// One of its files cannot be used.
    #[error(transparent)]
    File(#[from] FileError),
    /// A video was to be read or written, and ffmpeg is not installed.
    #[error(
        "videos need the program `ffmpeg`, which is not on the PATH; install it, as with \
         `apt install ffmpeg`"
    )]
    NoFfmpeg,
    /// The job was asked to stop.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
}

impl DatasetError {
    /// Wraps an I/O error at `path`, for use in `map_err`.
    pub fn io(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| FileError::io(path)(cause).into()
    }

    /// Reports a file whose content cannot be right.
    pub fn damaged(path: &Path, cause: impl Display) -> Self {
        FileError::damaged(path, cause).into()
    }

    /// Reports sound data that cannot serve the request.
    pub fn unsuitable(path: &Path, cause: impl Display) -> Self {
        FileError::unsuitable(path, cause).into()
    }
}

pub(crate) type Result<T, E = DatasetError> = std::result::Result<T, E>;
