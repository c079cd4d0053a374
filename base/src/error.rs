//! What can go wrong with a file.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const LFS_POINTER: &[u8; 23] = b"version https://git-lfs";

/// Why a file could not be read or written. Each message names the file and the cause.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The operating system refused.
    #[error("{path}: {cause}")]
    Io {
        /// The file.
        path: PathBuf,
        /// The refusal.
        cause: std::io::Error,
    },
    /// A file's content cannot be right.
    #[error("{path}: truncated or damaged ({cause}); restore it from a copy")]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What gave it away.
        cause: String,
    },
    /// The data is sound, but cannot serve the request.
    #[error("{path}: {cause}")]
    Unsuitable {
        /// The file or folder.
        path: PathBuf,
        /// Why, and what to do.
        cause: String,
    },
    /// Another process holds the folder.
    #[error("{0}: another process is writing here; wait for it, or choose another folder")]
    Locked(PathBuf),
}

impl FileError {
    /// Wraps an I/O error at `path`, for use in `map_err`.
    pub fn io(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }

    /// Reports a damaged file, unless the file only stands in for one that was never downloaded.
    pub fn damaged(path: &Path, cause: impl Display) -> Self {
        if is_lfs_pointer(path) {
            let cause =
                "is a Git LFS pointer, and not the file itself; fetch that with `git lfs pull`";
            return Self::unsuitable(path, cause);
        }
        Self::Damaged { path: path.into(), cause: cause.to_string() }
    }

    /// Reports sound data that cannot serve the request.
    pub fn unsuitable(path: &Path, cause: impl Display) -> Self {
        Self::Unsuitable { path: path.into(), cause: cause.to_string() }
    }
}

fn is_lfs_pointer(path: &Path) -> bool {
    let mut start = [0; LFS_POINTER.len()];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == *LFS_POINTER
}

pub(crate) type Result<T, E = FileError> = std::result::Result<T, E>;
