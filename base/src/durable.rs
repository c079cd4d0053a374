//! Files that are either whole or absent after a crash, and folders with one writer.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{FileError, Result};

const LOCK: &str = ".lock";
/// LeRobot globs `*.parquet`, so unfinished files need an ending of their own.
const UNFINISHED: &str = "partial";
/// The ending of a scratch folder, and the name of the file in it that proves it to be showhow's
/// own.
const SCRATCH: &str = "showhow-scratch";

const HOLDS_OTHER_FILES: &str =
    "holds other files, which stay as they are; choose a new or empty folder";

/// Replaces `path` with `bytes` in one step, and returns once they are on the disk.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_from(path, bytes)
}

/// Replaces `path` with the content of the file `from`, as durably as [`write()`].
pub fn copy(from: &Path, path: &Path) -> Result<()> {
    write_from(path, File::open(from).map_err(FileError::io(from))?)
}

fn write_from(path: &Path, mut content: impl Read) -> Result<()> {
    fs::create_dir_all(folder_of(path)).map_err(FileError::io(path))?;

    // Fill and flush a file beside it, so that the rename shows only whole content.
    let (unfinished, mut file) = create_unfinished(path).map_err(FileError::io(path))?;
    let written = std::io::copy(&mut content, &mut file).and_then(|_| file.sync_all());
    if let Err(cause) = written {
        drop(fs::remove_file(&unfinished));
        return Err(FileError::io(path)(cause));
    }
    rename(&unfinished, path)
}

/// Creates a file beside `path` under a name that nothing has, so that two writers cannot mix their
/// bytes.
fn create_unfinished(path: &Path) -> std::io::Result<(PathBuf, File)> {
    let mut number = std::process::id();
    loop {
        let unfinished = path.with_added_extension(format!("{number}.{UNFINISHED}"));
        match File::create_new(&unfinished) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            created => return Ok((unfinished, created?)),
        }
    }
}

/// Replaces `path` with a value as JSON, as durably as [`write()`].
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let bytes =
        serde_json::to_vec_pretty(value).map_err(|cause| FileError::unsuitable(path, cause))?;
    write(path, &bytes)
}

/// Reads a JSON file.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(FileError::io(path))?;
    serde_json::from_slice(&bytes).map_err(|cause| FileError::damaged(path, cause))
}

/// Reads a JSON file that has a `format_version`, refusing one from a later release.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<T> {
    let value: serde_json::Value = read_json(path)?;
    if let Some(version) =
        value["format_version"].as_u64().filter(|&version| version > newest.into())
    {
        let cause = format!(
            "format version {version} is newer than this showhow reads ({newest}); upgrade showhow"
        );
        return Err(FileError::unsuitable(path, cause));
    }
    T::deserialize(value).map_err(|cause| FileError::damaged(path, cause))
}

/// Renames, and returns once the new name is on the disk.
fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(FileError::io(to))?;
    // Only Unix lets a folder be opened and flushed.
    if cfg!(unix) {
        File::open(folder_of(to))
            .and_then(|folder| folder.sync_all())
            .map_err(FileError::io(to))?;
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
    /// Takes `folder`, which must be new, empty, or hold `marker`: the file that the same kind of
    /// job writes first.
    pub fn claim(folder: &Path, marker: &str) -> Result<Self> {
        Self::take(folder, marker, File::try_lock)
    }

    /// Takes `folder` as [`FolderLock::claim`] does, for a job that replaces what an earlier one
    /// wrote. A marker's name proves nothing, so one that is there must be a JSON object with all
    /// of `keys`, as that job writes it.
    pub fn claim_to_replace(folder: &Path, marker: &str, keys: &[&str]) -> Result<Self> {
        let path = folder.join(marker);
        let is_written =
            fs::metadata(&path).is_ok_and(|file| file.len() > 0 || !folder.join(LOCK).exists());
        let has_keys = |found: serde_json::Value| keys.iter().all(|key| found.get(key).is_some());
        if is_written && !read_json(&path).is_ok_and(has_keys) {
            return Err(FileError::unsuitable(folder, HOLDS_OTHER_FILES));
        }
        Self::claim(folder, marker)
    }

    /// Takes `folder` as [`FolderLock::claim`] does, for one of several writers, each with parts of
    /// its own. It makes the marker, empty, if it is missing.
    pub fn share(folder: &Path, marker: &str) -> Result<Self> {
        let lock = Self::take(folder, marker, File::try_lock_shared)?;
        File::options()
            .create(true)
            .append(true)
            .open(folder.join(marker))
            .map_err(FileError::io(folder))?;
        Ok(lock)
    }

    fn take(
        folder: &Path,
        marker: &str,
        lock: fn(&File) -> Result<(), TryLockError>,
    ) -> Result<Self> {
        // Another writer may make the marker while the folder is searched.
        let is_ours = || folder.join(marker).exists();
        if !is_ours() && holds_finished_files(folder)? && !is_ours() {
            return Err(FileError::unsuitable(folder, HOLDS_OTHER_FILES));
        }
        Self::lock_file(folder, LOCK, lock)
    }

    fn lock_file(
        folder: &Path,
        name: &str,
        lock: fn(&File) -> Result<(), TryLockError>,
    ) -> Result<Self> {
        fs::create_dir_all(folder).map_err(FileError::io(folder))?;
        // A shared lock over NFS needs a file that is open for reading.
        let opened = File::options().read(true).append(true).create(true).open(folder.join(name));
        let file = opened.map_err(FileError::io(folder))?;
        match lock(&file) {
            Ok(()) => Ok(Self { _file: file }),
            Err(TryLockError::WouldBlock) => Err(FileError::Locked(folder.into())),
            Err(TryLockError::Error(cause)) => Err(FileError::io(folder)(cause)),
        }
    }
}

/// A folder that appears whole or not at all. It is written in a scratch folder, and goes unless it
/// is finished.
#[derive(Debug)]
pub struct NewFolder {
    /// The scratch folder. It holds the file [`SCRATCH`], which is locked, and the content in a
    /// folder of its own.
    scratch: PathBuf,
    content: PathBuf,
    out: PathBuf,
    _lock: FolderLock,
}

impl NewFolder {
    /// Begins a folder for `out`, which must be new or empty. What a killed run left of an earlier
    /// one is cleared.
    pub fn begin(out: &Path) -> Result<Self> {
        let refuse = |cause| Err(FileError::unsuitable(out, cause));

        // Refuse an `out` that holds anything but an earlier scratch folder.
        let holds_more =
            |entries: fs::ReadDir| entries.flatten().any(|entry| entry.file_name() != SCRATCH);
        if fs::read_dir(out).map_or(out.exists(), holds_more) {
            return refuse("exists already, and stays as it is; choose a new or empty folder");
        } else if out.is_symlink() && !out.exists() {
            return refuse("is a link to nothing; make the folder that it names");
        }

        // A folder that is there already may be a link, a mount point or the current one, so it is
        // filled from inside.
        let whole = std::path::absolute(out).map_err(FileError::io(out))?;
        let scratch =
            if out.exists() { whole.join(SCRATCH) } else { whole.with_added_extension(SCRATCH) };
        if is_occupied(&scratch) && !scratch.join(SCRATCH).exists() {
            return Err(FileError::unsuitable(
                &scratch,
                "is in the way, and stays as it is; move it",
            ));
        }

        // Clear the content only under the lock, which shows that no live run owns it.
        let _lock = FolderLock::lock_file(&scratch, SCRATCH, File::try_lock)?;
        let content = scratch.join("content");
        if content.exists() {
            fs::remove_dir_all(&content).map_err(FileError::io(&content))?;
        }
        Ok(Self { scratch, content, out: out.into(), _lock })
    }

    /// Gives the folder to write in.
    pub fn path(&self) -> &Path {
        &self.content
    }

    /// Moves the folder into place.
    pub fn finish(self) -> Result<()> {
        // A scratch folder beside `out` moves in one step. One inside it moves entry by entry.
        if !self.scratch.ends_with(SCRATCH) {
            return rename(&self.content, &self.out);
        }
        // A reader goes by `meta` or by `config.json`, so those come last.
        let entries = fs::read_dir(&self.content).map_err(FileError::io(&self.content))?;
        let mut names = Vec::from_iter(entries.flatten().map(|entry| entry.file_name()));
        names.sort_by_key(|name| name == "meta" || name == "config.json");
        for name in &names {
            rename(&self.content.join(name), &self.out.join(name))?;
        }
        Ok(())
    }
}

impl Drop for NewFolder {
    /// Removes only what it made. Anything else that was put into the scratch folder stays.
    fn drop(&mut self) {
        drop(fs::remove_dir_all(&self.content));
        drop(fs::remove_file(self.scratch.join(SCRATCH)));
        drop(fs::remove_dir(&self.scratch));
    }
}

/// Tells whether anything but an empty folder stands at `path`.
pub fn is_occupied(path: &Path) -> bool {
    fs::read_dir(path).map_or(path.exists(), |mut entries| entries.next().is_some())
}

/// Tells whether any file at or under `path` is neither a lock nor unfinished.
fn holds_finished_files(path: &Path) -> Result<bool> {
    if !path.is_dir() {
        return Ok(path.exists()
            && !path.ends_with(LOCK)
            && path.extension() != Some(UNFINISHED.as_ref()));
    }
    for entry in fs::read_dir(path).map_err(FileError::io(path))? {
        if holds_finished_files(&entry.map_err(FileError::io(path))?.path())? {
            return Ok(true);
        }
    }
    Ok(false)
}
