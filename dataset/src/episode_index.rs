//! Where each episode's frames and pictures are, from the metadata of either LeRobot layout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_schema::DataType;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{DatasetError, Result};
use crate::files::{read_json_lines, visible_paths};
use crate::info::{Info, VERSION};
use crate::paths::{EXTRA_METADATA, FileNumber, TASKS};
use crate::table;
use crate::video_clips::Clip;

/// The columns of v3.0's table of episodes that say where the frames are.
const PLACE_COLUMNS: [&str; 4] = ["episode_index", "length", "data/chunk_index", "data/file_index"];
/// All other columns that follow from an episode's frames or place. A `/` ends a group of them.
const DERIVED_COLUMNS: [&str; 6] =
    ["tasks", "dataset_from_index", "dataset_to_index", "meta/", "stats/", "videos/"];

/// Each task's text, by its number.
pub(crate) type TaskTable = BTreeMap<usize, Arc<str>>;

/// Where one episode is stored.
#[derive(Clone, Debug)]
pub(crate) struct EpisodeEntry {
    /// The episode's number in the folder.
    pub number: usize,
    /// The table that holds its frames.
    pub file: PathBuf,
    /// The number of its stored frames.
    pub length: usize,
    /// Where each video feature's pictures are.
    pub clips: Vec<(String, Clip)>,
    /// The entries of its metadata that showhow does not use.
    pub extra_metadata: Map<String, Value>,
    /// The frames that a view shows, if not all.
    pub kept: Option<Vec<usize>>,
}

/// A dataset's episodes, and the tasks that they name.
#[derive(Clone, Debug, Default)]
pub(crate) struct EpisodeIndex {
    pub entries: Vec<EpisodeEntry>,
    pub tasks: Arc<TaskTable>,
}

impl EpisodeIndex {
    /// Reads the entries of the episodes that `info` counts, in the order of their numbers.
    pub fn read(root: &Path, info: &Info) -> Result<Self> {
        if info.total_episodes == 0 {
            return Ok(Self::default());
        }

        // Read what the metadata lists, which must be at least what is counted.
        let reader = IndexReader { root, info };
        let Self { entries, tasks } =
            if info.codebase_version == VERSION { reader.read_v3()? } else { reader.read_v2()? };
        let mut by_number =
            BTreeMap::from_iter(entries.into_iter().map(|entry| (entry.number, entry)));
        if by_number.len() < info.total_episodes {
            let cause = format!(
                "it lists {} episodes, and info.json says {}",
                by_number.len(),
                info.total_episodes
            );
            return Err(DatasetError::damaged(&root.join("meta"), cause));
        }

        // Add the extra metadata that a copy has carried along.
        let extra_path = root.join(EXTRA_METADATA);
        if extra_path.exists() {
            for line in read_json_lines::<ExtraMetadataLine>(&extra_path)? {
                if let Some(entry) = by_number.get_mut(&line.episode_index) {
                    entry.extra_metadata.extend(line.extra_metadata);
                }
            }
        }

        // Their numbers may have gaps, where episodes were deleted by hand.
        Ok(Self { entries: by_number.into_values().take(info.total_episodes).collect(), tasks })
    }
}

/// One line of the file of extra metadata.
#[derive(Deserialize)]
#[serde(expecting = "struct Noted")]
struct ExtraMetadataLine {
    episode_index: usize,
    #[serde(flatten)]
    extra_metadata: Map<String, Value>,
}

/// One line of v2's `meta/episodes.jsonl`.
#[derive(Deserialize)]
#[serde(expecting = "struct Listed")]
struct EpisodeLine {
    episode_index: usize,
    length: usize,
    /// This is named only to keep it out of the extra metadata.
    #[serde(default, rename = "tasks")]
    _tasks: Value,
    #[serde(flatten)]
    extra_metadata: Map<String, Value>,
}

/// One line of v2's `meta/tasks.jsonl`.
#[derive(Deserialize)]
struct Task {
    task_index: usize,
    task: String,
}

/// Reads the metadata of one folder.
struct IndexReader<'a> {
    root: &'a Path,
    info: &'a Info,
}

impl IndexReader<'_> {
    fn entry(&self, number: usize, length: usize, file: FileNumber) -> EpisodeEntry {
        let file = self.root.join(file.path(&self.info.data_path));
        EpisodeEntry {
            number,
            file,
            length,
            clips: Vec::new(),
            extra_metadata: Map::new(),
            kept: None,
        }
    }

    fn clip(&self, feature: &str, file: FileNumber, start: f64) -> (String, Clip) {
        let template = self.info.video_path.as_deref().unwrap_or_default();
        let path = self.root.join(file.video_path(template, feature));
        (feature.into(), Clip::new(path, start))
    }

    /// Reads the Parquet tables of v3.0.
    fn read_v3(&self) -> Result<EpisodeIndex> {
        let mut entries = Vec::new();
        let chunks = visible_paths(&self.root.join("meta/episodes"))?;
        for chunk in chunks.iter().filter(|path| path.is_dir()) {
            for path in visible_paths(chunk)? {
                if path.extension().is_some_and(|extension| extension == "parquet") {
                    entries.extend(self.read_episode_table(&path)?);
                }
            }
        }
        let tasks = read_task_table(&self.root.join(TASKS))?;
        Ok(EpisodeIndex { entries, tasks: Arc::new(tasks) })
    }

    fn read_episode_table(&self, path: &Path) -> Result<Vec<EpisodeEntry>> {
        let table = table::read(path, |name| {
            PLACE_COLUMNS.contains(&name) || name.starts_with("videos/") || is_extra_column(name)
        })?;
        let indices = |name: &str| table::indices(&table, name, path);

        // Each row says where one episode's frames are.
        let [numbers, lengths, chunks, files] = PLACE_COLUMNS.map(indices);
        let numbers = numbers?;
        let lengths = lengths?;
        let chunks = chunks?;
        let files = files?;
        let mut entries = Vec::new();
        for row in 0..table.num_rows() {
            let file = FileNumber { chunk: chunks[row], file: files[row] };
            entries.push(self.entry(numbers[row], lengths[row], file));
        }

        // Keep the columns that other tools have added.
        for (field, column) in table.schema().fields().iter().zip(table.columns()) {
            if is_extra_column(field.name()) {
                for (row, entry) in entries.iter_mut().enumerate() {
                    entry.extra_metadata.insert(field.name().clone(), table::cell(column, row));
                }
            }
        }

        // Each video feature has columns that say where its pictures are.
        for name in self.info.video_names() {
            let chunks = indices(&format!("videos/{name}/chunk_index"))?;
            let files = indices(&format!("videos/{name}/file_index"))?;
            let start_column = format!("videos/{name}/from_timestamp");
            let starts = table::column(&table, &start_column, &DataType::Float64, path)?;
            for (row, entry) in entries.iter_mut().enumerate() {
                let file = FileNumber { chunk: chunks[row], file: files[row] };
                let start = starts.as_primitive::<Float64Type>().value(row);
                entry.clips.push(self.clip(name, file, start));
            }
        }
        Ok(entries)
    }

    /// Reads the JSON lines of v2.0 and v2.1, where each episode has files of its own.
    fn read_v2(&self) -> Result<EpisodeIndex> {
        let stated_size = self.info.other.get("chunks_size").and_then(Value::as_u64);
        let per_chunk = stated_size.unwrap_or(1000).max(1) as usize;
        let tasks = read_json_lines::<Task>(&self.root.join("meta/tasks.jsonl"))?;
        let tasks = tasks.into_iter().map(|line| (line.task_index, line.task.into())).collect();

        let mut entries = Vec::new();
        for line in read_json_lines::<EpisodeLine>(&self.root.join("meta/episodes.jsonl"))? {
            let number = line.episode_index;
            let file = FileNumber { chunk: number / per_chunk, file: number };
            let clips = self.info.video_names().map(|name| self.clip(name, file, 0.0)).collect();
            entries.push(EpisodeEntry {
                clips,
                extra_metadata: line.extra_metadata,
                ..self.entry(number, line.length, file)
            });
        }
        Ok(EpisodeIndex { entries, tasks: Arc::new(tasks) })
    }
}

/// Tells whether a column of the table of episodes is one that another tool has added.
fn is_extra_column(name: &str) -> bool {
    let is_ours = |own: &&str| name == *own || (own.ends_with('/') && name.starts_with(own));
    !PLACE_COLUMNS.iter().chain(&DERIVED_COLUMNS).any(is_ours)
}

/// Reads v3.0's table of tasks, whose texts are either a named column or pandas's unnamed index.
fn read_task_table(path: &Path) -> Result<TaskTable> {
    let table = table::read(path, |_| true)?;
    let name = if table.column_by_name("task").is_some() { "task" } else { "__index_level_0__" };
    let texts = table::column(&table, name, &DataType::Utf8, path)?;
    let texts = texts.as_string::<i32>().iter().flatten().map(Arc::from);
    let numbers = table::indices(&table, "task_index", path)?;
    Ok(numbers.into_iter().zip(texts).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_that_only_starts_like_one_of_lerobots_is_kept() {
        assert!(["length_m", "tasks_done", "operator"].into_iter().all(is_extra_column));
        assert!(!["length", "tasks", "stats/action/min"].into_iter().any(is_extra_column));
    }
}
