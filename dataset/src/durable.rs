//! Files that are either whole or absent after a crash, and folders with one writer.

use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::DatasetError;
use crate::error::Result;

const LOCK: &str = ".lock";
/// LeRobot globs `*.parquet`, so unfinished files need an ending of their own.
const UNFINISHED: &str = "partial";

/// Replaces `path` with `bytes` in one step, and returns once they are on the disk.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_from(path, bytes)
}

/// [`write()`] for the content of the file `from`.
pub(crate) fn copy(from: &Path, path: &Path) -> Result<()> {
    write_from(path, File::open(from).map_err(DatasetError::io(from))?)
}

fn write_from(path: &Path, mut content: impl Read) -> Result<()> {
    // A name for each process, so that two that write one report cannot mix their bytes.
    let unfinished = unfinished(&path.with_added_extension(std::process::id().to_string()));
    let mut attempt = || {
        fs::create_dir_all(folder_of(path))?;
        let mut file = File::create(&unfinished)?;
        std::io::copy(&mut content, &mut file)?;
        file.sync_all()
    };
    attempt().map_err(DatasetError::io(path)).inspect_err(|_| drop(fs::remove_file(&unfinished)))?;
    rename(&unfinished, path)
}

/// [`write()`] for a value as JSON.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, &serde_json::to_vec_pretty(value).map_err(|cause| DatasetError::unsuitable(path, cause))?)
}

/// Reads a JSON file.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(DatasetError::io(path))?;
    serde_json::from_slice(&bytes).map_err(|cause| DatasetError::damaged(path, cause))
}

/// Reads a JSON file that has a `format_version`, refusing one from a later release.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<T> {
    let value: serde_json::Value = read_json(path)?;
    if let Some(version) = value["format_version"].as_u64().filter(|&version| version > newest.into()) {
        let cause = format!("format version {version} is newer than this showhow reads ({newest}); upgrade showhow");
        return Err(DatasetError::unsuitable(path, cause));
    }
    T::deserialize(value).map_err(|cause| DatasetError::damaged(path, cause))
}

fn unfinished(path: &Path) -> PathBuf {
    path.with_added_extension(UNFINISHED)
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(DatasetError::io(to))?;
    // Only Unix lets a folder be opened and flushed.
    if cfg!(unix) {
        File::open(folder_of(to)).and_then(|folder| folder.sync_all()).map_err(DatasetError::io(to))?;
    }
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The sole right to write in a folder. It ends with this value or with the process.
#[derive(Debug)]
pub struct FolderLock {
    _file: File,
}

impl FolderLock {
    /// Takes `folder`, which must be new, empty, or hold `marker`: the file that the same kind of job writes first.
    pub fn claim(folder: &Path, marker: &str) -> Result<Self> {
        Self::take(folder, marker, File::try_lock)
    }

    /// The same for one of several writers, each with parts of its own. It makes the marker, empty, if it is missing.
    pub fn share(folder: &Path, marker: &str) -> Result<Self> {
        let lock = Self::take(folder, marker, File::try_lock_shared)?;
        File::options().create(true).append(true).open(folder.join(marker)).map_err(DatasetError::io(folder))?;
        Ok(lock)
    }

    fn take(folder: &Path, marker: &str, lock: fn(&File) -> Result<(), TryLockError>) -> Result<Self> {
        // Another writer may make the marker while the folder is searched.
        let is_ours = || folder.join(marker).exists();
        if !is_ours() && holds_finished_files(folder)? && !is_ours() {
            return Err(DatasetError::unsuitable(
                folder,
                "holds other files, which stay as they are; choose a new or empty folder",
            ));
        }
        fs::create_dir_all(folder).map_err(DatasetError::io(folder))?;
        // A shared lock over NFS needs a file that is open for reading.
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(folder.join(LOCK))
            .map_err(DatasetError::io(folder))?;
        match lock(&file) {
            Ok(()) => Ok(Self { _file: file }),
            Err(TryLockError::WouldBlock) => Err(DatasetError::Locked(folder.into())),
            Err(TryLockError::Error(cause)) => Err(DatasetError::io(folder)(cause)),
        }
    }
}

/// A folder that appears whole or not at all. It is written beside its place, and goes unless it is finished.
#[derive(Debug)]
pub struct NewFolder {
    /// It holds the lock, and the content in a folder of its own.
    shell: PathBuf,
    content: PathBuf,
    out: PathBuf,
    _lock: FolderLock,
}

impl NewFolder {
    /// Begins one for `out`, which must be new or empty. What a killed run left of an earlier one is cleared.
    pub fn begin(out: &Path) -> Result<Self> {
        if fs::read_dir(out).map_or(out.exists(), |mut entries| entries.next().is_some()) {
            return Err(DatasetError::unsuitable(
                out,
                "exists already, and stays as it is; choose a new or empty folder",
            ));
        }
        let shell = unfinished(&std::path::absolute(out).map_err(DatasetError::io(out))?);
        let (_lock, content) = (FolderLock::claim(&shell, LOCK)?, shell.join("content"));
        if content.exists() {
            fs::remove_dir_all(&content).map_err(DatasetError::io(&content))?;
        }
        Ok(Self { shell, content, out: out.into(), _lock })
    }

    /// Where to write.
    pub fn path(&self) -> &Path {
        &self.content
    }

    /// Moves it into place.
    pub fn finish(self) -> Result<()> {
        rename(&self.content, &self.out)
    }
}

impl Drop for NewFolder {
    fn drop(&mut self) {
        drop(fs::remove_dir_all(&self.shell));
    }
}

fn holds_finished_files(path: &Path) -> Result<bool> {
    if !path.is_dir() {
        return Ok(path.exists() && !path.ends_with(LOCK) && path.extension() != Some(UNFINISHED.as_ref()));
    }
    for entry in fs::read_dir(path).map_err(DatasetError::io(path))? {
        if holds_finished_files(&entry.map_err(DatasetError::io(path))?.path())? {
            return Ok(true);
        }
    }
    Ok(false)
}
