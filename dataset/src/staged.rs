//! A dataset made from others, which appears whole or not at all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use showhow_base::durable::NewFolder;

use crate::description::Description;
use crate::episode::Episode;
use crate::error::Result;
use crate::extras;
use crate::files::write_json_lines;
use crate::paths::EXTRA_METADATA;
use crate::picture_stats::{pool_channels, stored_channels};
use crate::reader::Dataset;
use crate::tasks::Tasks;
use crate::writer::Writer;

/// A dataset that is written in a scratch folder, and moved into place when it is finished.
#[derive(Debug)]
pub struct StagedDataset {
    writer: Writer,
    /// The further entries of each episode that has any.
    extra_metadata: Vec<Value>,
    folder: NewFolder,
    out: PathBuf,
}

impl StagedDataset {
    /// Begins one for the new or empty folder `out`. From `sources` it takes the table of tasks,
    /// the statistics of pictures that it copies, and what other tools have left there.
    pub fn begin(out: &Path, description: Description, sources: &[Dataset]) -> Result<Self> {
        sources.iter().try_for_each(Dataset::check_videos)?;
        let folder = NewFolder::begin(out)?;

        // Pool the sources' statistics of pictures, so that copied pictures need no decoding.
        let mut picture_stats = BTreeMap::new();
        for (name, _) in description.features.iter().filter(|(_, feature)| feature.is_visual()) {
            let parts = sources.iter().map(|source| stored_channels(source.root(), name));
            let parts = parts.collect::<Result<Vec<_>>>()?;
            picture_stats.insert(name.clone(), pool_channels(parts.iter()));
        }

        // Start the dataset with what it inherits.
        let mut writer = Writer::open(folder.path(), description)?;
        writer.picture_stats = picture_stats;
        writer.tasks = sources.first().map(Tasks::of).unwrap_or_default();
        writer.info_keys = extras::info_keys(sources)?;
        extras::copy_files(sources, folder.path())?;
        Ok(Self { writer, extra_metadata: Vec::new(), folder, out: out.into() })
    }

    /// Adds an episode.
    pub fn append(&mut self, episode: &Episode) -> Result<()> {
        if !episode.extra_metadata.is_empty() {
            let mut line = episode.extra_metadata.clone();
            line.insert("episode_index".into(), self.writer.finished().len().into());
            self.extra_metadata.push(line.into());
        }
        self.writer.write_episode(episode)
    }

    /// Writes what covers all episodes, and moves it into place.
    pub fn finish(mut self) -> Result<Dataset> {
        self.writer.commit()?;
        drop(self.writer);
        if !self.extra_metadata.is_empty() {
            write_json_lines(&self.folder.path().join(EXTRA_METADATA), &self.extra_metadata)?;
        }
        self.folder.finish()?;
        Dataset::open(&self.out)
    }
}
