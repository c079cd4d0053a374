//! A dataset made from another, which appears whole or not at all.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::error::Result;
use crate::info::STATS;
use crate::provenance::SIDECAR;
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
    /// Begins one for the new or empty folder `out`. The statistics of its pictures are those of `source`.
    pub fn begin(out: &Path, description: Description, source: &Dataset) -> Result<Self> {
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
        let pictures = description.features.iter().filter(|(_, it)| it.is_visual());
        let picture_stats = pictures.map(|(name, _)| Ok((name.clone(), picture_stats(source.root(), name)?)));
        let picture_stats = picture_stats.collect::<Result<BTreeMap<_, _>>>()?;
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

/// A picture feature's statistics. v2.1 has them only for each episode, so there they are pooled.
fn picture_stats(root: &Path, name: &str) -> Result<Value> {
    if root.join(STATS).exists() {
        return Ok(durable::read_json::<Value>(&root.join(STATS))?
            .get(name)
            .cloned()
            .unwrap_or(Value::Object(<_>::default())));
    }
    let episodes: Vec<Value> = crate::catalogue::json_lines(&root.join("meta/episodes_stats.jsonl"))?;
    Ok(crate::stats::pool_channels(episodes.iter().map(|episode| &episode["stats"][name])))
}
