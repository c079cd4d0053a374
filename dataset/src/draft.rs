//! A dataset made from another, which appears whole or not at all.

use std::path::{Path, PathBuf};

use crate::durable::NewFolder;
use crate::error::Result;
use crate::stats::{pool_channels, stored_channels};
use crate::{Dataset, Description, Episode, Writer};

/// It is written beside its folder, and moved there when it is finished.
#[derive(Debug)]
pub struct Draft {
    writer: Writer,
    folder: NewFolder,
    out: PathBuf,
}

impl Draft {
    /// Begins one for the new or empty folder `out`. The statistics of pictures that it copies are pooled from those
    /// of `sources`.
    pub fn begin(out: &Path, description: Description, sources: &[Dataset]) -> Result<Self> {
        let folder = NewFolder::begin(out)?;
        let pooled = |name: &String| {
            let parts = sources.iter().map(|it| stored_channels(it.root(), name)).collect::<Result<Vec<_>>>()?;
            Ok((name.clone(), pool_channels(parts.iter())))
        };
        let pictures = description.features.iter().filter(|(_, it)| it.is_visual());
        let picture_stats = pictures.map(|(name, _)| pooled(name)).collect::<Result<_>>()?;
        let mut writer = Writer::open(folder.path(), description)?;
        writer.picture_stats = picture_stats;
        Ok(Self { writer, folder, out: out.into() })
    }

    /// Adds an episode.
    pub fn append(&mut self, episode: &Episode) -> Result<()> {
        self.writer.append(episode)
    }

    /// Moves it into place.
    pub fn finish(self) -> Result<Dataset> {
        drop(self.writer);
        self.folder.finish()?;
        Dataset::open(&self.out)
    }
}
