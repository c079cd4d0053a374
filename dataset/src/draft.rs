//! A dataset made from another, which appears whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::provenance::SIDECAR;
use crate::stats::{pool_channels, stored_channels};
use crate::{Dataset, DatasetError, Description, Episode, Writer, durable};

/// It is written beside its folder, and moved there when it is finished.
#[derive(Debug)]
pub struct Draft {
    unfinished: Scratch,
    writer: Writer,
    out: PathBuf,
}

/// A folder that goes when this value does, unless it was moved before.
#[derive(Debug)]
struct Scratch(PathBuf);

impl Drop for Scratch {
    fn drop(&mut self) {
        drop(fs::remove_dir_all(&self.0));
    }
}

impl Draft {
    /// Begins one for the new or empty folder `out`. The statistics of pictures that it copies are pooled from those
    /// of `sources`.
    pub fn begin(out: &Path, description: Description, sources: &[Dataset]) -> Result<Self> {
        if fs::read_dir(out).map_or(out.exists(), |mut entries| entries.next().is_some()) {
            return Err(DatasetError::unsuitable(
                out,
                "exists already, and stays as it is; choose a new or empty folder",
            ));
        }
        let unfinished = durable::unfinished(&std::path::absolute(out).map_err(DatasetError::io(out))?);
        if unfinished.join(SIDECAR).exists() {
            // A run that was killed left it.
            let _lock = durable::FolderLock::claim(&unfinished, SIDECAR)?;
            fs::remove_dir_all(&unfinished).map_err(DatasetError::io(&unfinished))?;
        }
        let pooled = |name: &String| {
            let parts = sources.iter().map(|it| stored_channels(it.root(), name)).collect::<Result<Vec<_>>>()?;
            Ok((name.clone(), pool_channels(parts.iter())))
        };
        let pictures = description.features.iter().filter(|(_, it)| it.is_visual());
        let picture_stats = pictures.map(|(name, _)| pooled(name)).collect::<Result<_>>()?;
        let mut writer = Writer::open(&unfinished, description)?;
        writer.picture_stats = picture_stats;
        Ok(Self { writer, unfinished: Scratch(unfinished), out: out.into() })
    }

    /// Adds an episode.
    pub fn append(&mut self, episode: &Episode) -> Result<()> {
        self.writer.append(episode)
    }

    /// Moves it into place.
    pub fn finish(self) -> Result<Dataset> {
        drop(self.writer);
        durable::rename(&self.unfinished.0, &self.out)?;
        Dataset::open(&self.out)
    }
}
