//! One Parquet file of frames, and the rows in it that belong to an episode.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_schema::DataType;

use crate::episode_index::{EpisodeEntry, TaskTable};
use crate::error::{DatasetError, Result};
use crate::feature::Feature;
use crate::info::BOOKKEEPING;
use crate::layout::is_learned_from;
use crate::matrix::Matrix;
use crate::table;

/// The bookkeeping columns that are read, and kept apart from the features.
const SET_APART: [&str; 3] = ["episode_index", "task_index", "timestamp"];

/// The frames of one or more episodes, in the order of the episodes' numbers.
pub(crate) struct DataFile {
    pub path: PathBuf,
    frames: RecordBatch,
    episode_indices: Vec<usize>,
    task_indices: Vec<usize>,
    timestamps: Option<Vec<f64>>,
}

impl DataFile {
    /// Reads the `wanted` features of every frame.
    pub fn read(path: &Path, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let mut frames = table::read(path, |name| {
            SET_APART.contains(&name) || (wanted(name) && !BOOKKEEPING.contains(&name))
        })?;

        // Move the bookkeeping out of the table. Only the timestamps may be missing.
        let episode_indices = table::indices(&frames, "episode_index", path)?;
        let task_indices = table::indices(&frames, "task_index", path)?;
        let timestamps = table::column(&frames, "timestamp", &DataType::Float64, path).ok();
        let timestamps =
            timestamps.map(|times| times.as_primitive::<Float64Type>().values().to_vec());
        for name in SET_APART {
            if let Ok(column) = frames.schema().index_of(name) {
                frames.remove_column(column);
            }
        }
        Ok(Self { path: path.into(), frames, episode_indices, task_indices, timestamps })
    }

    /// Finds an episode's rows, which must be as many as its entry says.
    pub fn rows_of(&self, entry: &EpisodeEntry) -> Result<EpisodeRows<'_>> {
        let episode = entry.number;
        let start = self.episode_indices.partition_point(|&index| index < episode);
        let later_indices = self.episode_indices[start..].iter();
        let count = later_indices.take_while(|&&index| index == episode).count();
        if count != entry.length || count == 0 {
            let cause = format!("has {count} frames, and its metadata says {}", entry.length);
            return Err(self.damaged(episode, cause));
        }
        let frames = self.frames.slice(start, count);
        Ok(EpisodeRows { file: self, episode, range: start..start + count, frames })
    }

    fn damaged(&self, episode: usize, cause: String) -> DatasetError {
        DatasetError::damaged(&self.path, format!("episode {episode} {cause}"))
    }
}

/// The rows of one episode in a [`DataFile`].
pub(crate) struct EpisodeRows<'a> {
    file: &'a DataFile,
    episode: usize,
    range: Range<usize>,
    pub frames: RecordBatch,
}

impl EpisodeRows<'_> {
    /// Looks up the instruction of each frame.
    pub fn tasks(&self, table: &TaskTable) -> Result<Vec<Arc<str>>> {
        let look_up = |task: &usize| match table.get(task) {
            Some(text) => Ok(text.clone()),
            None => Err(self.file.damaged(self.episode, format!("names the unknown task {task}"))),
        };
        self.file.task_indices[self.range.clone()].iter().map(look_up).collect()
    }

    /// Fails unless a feature is there with its stated width, and is finite if learning uses it.
    pub fn check_numbers(&self, name: &str, feature: &Feature) -> Result<()> {
        let episode = self.episode;
        let matrix = self.frames.column_by_name(name).and_then(|column| Matrix::from_array(column));
        let Some(matrix) = matrix.filter(|matrix| matrix.width == feature.width()) else {
            let cause = format!("lacks `{name}` with {} numbers a frame", feature.width());
            return Err(self.file.damaged(episode, cause));
        };
        if is_learned_from(name)
            && let Some(at) = matrix.values.iter().position(|value| !value.is_finite())
        {
            let frame = at / matrix.width;
            let column = at % matrix.width;
            let value = matrix.values[at];
            let cause = format!(
                "`{name}` is not finite ({value}) in episode {episode}, frame {frame}, column \
                 {column}; repair it, or leave it out with `showhow curate --drop {episode}`"
            );
            return Err(DatasetError::unsuitable(&self.file.path, cause));
        }
        Ok(())
    }

    /// Gives the timestamps, if they are finite and not just the frames' numbers over the rate.
    pub fn measured_timestamps(&self, fps: f64) -> Option<Vec<f64>> {
        let times = &self.file.timestamps.as_ref()?[self.range.clone()];
        let is_nominal = |(frame, &time): (usize, &f64)| time as f32 == (frame as f64 / fps) as f32;
        let are_finite = times.iter().all(|time| time.is_finite());
        let are_nominal = times.iter().enumerate().all(is_nominal);
        (are_finite && !are_nominal).then(|| times.to_vec())
    }
}
