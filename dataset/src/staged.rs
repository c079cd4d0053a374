//! A dataset made from others, which appears whole or not at all.

use std::path::{Path, PathBuf};

use serde_json::Value;
use showhow_base::durable::NewFolder;

use crate::error::Result;
use crate::stats::{pool_channels, stored_channels};
use crate::tasks::Tasks;
use crate::{Dataset, Description, Episode, Writer, extras};

/// It is written in a scratch folder, and moved into place when it is finished.
#[derive(Debug)]
pub struct StagedDataset {
    writer: Writer,
    /// The further entries of each episode that has any.
    notes: Vec<Value>,
    folder: NewFolder,
    out: PathBuf,
}

impl StagedDataset {
    /// Begins one for the new or empty folder `out`. From `sources` it takes the table of tasks, the statistics of
    /// pictures that it copies, and what other tools have left there.
    pub fn begin(out: &Path, description: Description, sources: &[Dataset]) -> Result<Self> {
        sources.iter().try_for_each(Dataset::check_videos)?;
        let folder = NewFolder::begin(out)?;
        let pooled = |name: &String| {
            let parts = sources
                .iter()
                .map(|it| stored_channels(it.root(), name))
                .collect::<Result<Vec<_>>>()?;
            Ok((name.clone(), pool_channels(parts.iter())))
        };
        let pictures = description.features.iter().filter(|(_, it)| it.is_visual());
        let picture_stats = pictures.map(|(name, _)| pooled(name)).collect::<Result<_>>()?;

        let mut writer = Writer::open(folder.path(), description)?;
        writer.picture_stats = picture_stats;
        writer.tasks = sources.first().map(Tasks::of).unwrap_or_default();
        writer.info_keys = extras::info_keys(sources)?;
        extras::copy_files(sources, folder.path())?;
        Ok(Self { writer, notes: Vec::new(), folder, out: out.into() })
    }

    /// Adds an episode.
    pub fn append(&mut self, episode: &Episode) -> Result<()> {
        if !episode.notes.is_empty() {
            let mut notes = episode.notes.clone();
            notes.insert("episode_index".into(), self.writer.finished().len().into());
            self.notes.push(notes.into());
        }
        self.writer.write_episode(episode)
    }

    /// Writes what covers all episodes, and moves it into place.
    pub fn finish(mut self) -> Result<Dataset> {
        self.writer.commit()?;
        drop(self.writer);
        if !self.notes.is_empty() {
            extras::write_lines(&self.folder.path().join(extras::NOTES), &self.notes)?;
        }
        self.folder.finish()?;
        Dataset::open(&self.out)
    }
}
