//! Where each episode's frames and pictures are, from the metadata of either LeRobot layout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_schema::DataType;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::Result;
use crate::info::{Info, TASKS, VERSION, file_path};
use crate::video_clips::Clip;
use crate::{DatasetError, extras, table};

/// The columns of v3.0's table of episodes that say where the frames are.
const PLACE_COLUMNS: [&str; 4] = ["episode_index", "length", "data/chunk_index", "data/file_index"];
/// The starts of the names of all other columns that follow from an episode's frames or place.
const DERIVED_COLUMNS: [&str; 6] =
    ["tasks", "dataset_from_index", "dataset_to_index", "meta/", "stats/", "videos/"];

/// Each task's text, by its number.
pub(crate) type TaskTable = BTreeMap<usize, Arc<str>>;

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub number: usize,
    pub file: PathBuf,
    pub length: usize,
    pub clips: Vec<(String, Clip)>,
    /// The entries of its metadata that showhow does not use.
    pub notes: Map<String, Value>,
    /// The frames that a view shows, if not all.
    pub kept: Option<Vec<usize>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct EpisodeIndex {
    pub places: Vec<Place>,
    pub tasks: Arc<TaskTable>,
}

impl EpisodeIndex {
    pub fn read(root: &Path, info: &Info) -> Result<Self> {
        if info.total_episodes == 0 {
            return Ok(Self::default());
        }
        let folder = Folder { root, info };
        let Self { places, tasks } =
            if info.codebase_version == VERSION { folder.tables()? } else { folder.lines()? };
        let mut places: BTreeMap<_, _> =
            places.into_iter().map(|place| (place.number, place)).collect();
        if places.len() < info.total_episodes {
            let cause = format!(
                "it lists {} episodes, and info.json says {}",
                places.len(),
                info.total_episodes
            );
            return Err(DatasetError::damaged(&root.join("meta"), cause));
        }
        if root.join(extras::NOTES).exists() {
            for Noted { episode_index, notes } in json_lines(&root.join(extras::NOTES))? {
                places.entry(episode_index).and_modify(|place| place.notes.extend(notes));
            }
        }

        // Their numbers may have gaps, where episodes were deleted by hand.
        Ok(Self { places: places.into_values().take(info.total_episodes).collect(), tasks })
    }
}

/// One line of JSON about an episode.
#[derive(Deserialize)]
struct Noted {
    episode_index: usize,
    #[serde(flatten)]
    notes: Map<String, Value>,
}

struct Folder<'a> {
    root: &'a Path,
    info: &'a Info,
}

impl Folder<'_> {
    fn videos(&self) -> impl Iterator<Item = &String> {
        self.info.features.iter().filter(|(_, it)| it.is_video()).map(|(name, _)| name)
    }

    fn place(&self, [number, length, chunk, file]: [usize; 4]) -> Place {
        let file = self.root.join(file_path(&self.info.data_path, chunk, file));
        Place { number, file, length, clips: Vec::new(), notes: Map::new(), kept: None }
    }

    fn clip(&self, name: &str, [chunk, file]: [usize; 2], start: f64) -> (String, Clip) {
        let path = file_path(self.info.video_path.as_deref().unwrap_or_default(), chunk, file);
        (name.into(), Clip::new(self.root.join(path.replace("{video_key}", name)), start))
    }

    /// v3.0.
    fn tables(&self) -> Result<EpisodeIndex> {
        let mut places = Vec::new();
        for chunk in entries(&self.root.join("meta/episodes"))?.iter().filter(|path| path.is_dir())
        {
            for path in entries(chunk)?
                .iter()
                .filter(|path| path.extension().is_some_and(|it| it == "parquet"))
            {
                places.extend(self.listed_in(path)?);
            }
        }
        let path = &self.root.join(TASKS);
        let table = table::read(path, |_| true)?;
        let name =
            if table.column_by_name("task").is_some() { "task" } else { "__index_level_0__" };
        let texts = table::column(&table, name, &DataType::Utf8, path)?;
        let texts = texts.as_string::<i32>().iter().flatten().map(Arc::from);
        Ok(EpisodeIndex {
            places,
            tasks: Arc::new(
                table::indices(&table, "task_index", path)?.into_iter().zip(texts).collect(),
            ),
        })
    }

    fn listed_in(&self, path: &Path) -> Result<Vec<Place>> {
        let is_note = |name: &str| {
            !PLACE_COLUMNS.iter().chain(&DERIVED_COLUMNS).any(|start| name.starts_with(start))
        };
        let table = table::read(path, |name| {
            PLACE_COLUMNS.contains(&name) || name.starts_with("videos/") || is_note(name)
        })?;
        let columns = PLACE_COLUMNS
            .iter()
            .map(|name| table::indices(&table, name, path))
            .collect::<Result<Vec<_>>>()?;
        let schema = table.schema();
        let noted = Vec::from_iter(
            schema.fields().iter().zip(table.columns()).filter(|(it, _)| is_note(it.name())),
        );
        let place = |row: usize| Place {
            notes: noted
                .iter()
                .map(|(field, column)| (field.name().clone(), table::cell(column, row)))
                .collect(),
            ..self.place(std::array::from_fn(|column| columns[column][row]))
        };
        let mut places: Vec<_> = (0..table.num_rows()).map(place).collect();
        for name in self.videos() {
            let chunks = table::indices(&table, &format!("videos/{name}/chunk_index"), path)?;
            let files = table::indices(&table, &format!("videos/{name}/file_index"), path)?;
            let starts = table::column(
                &table,
                &format!("videos/{name}/from_timestamp"),
                &DataType::Float64,
                path,
            )?;
            for (row, place) in places.iter_mut().enumerate() {
                let start = starts.as_primitive::<Float64Type>().value(row);
                place.clips.push(self.clip(name, [chunks[row], files[row]], start));
            }
        }
        Ok(places)
    }

    /// v2.0 and v2.1.
    fn lines(&self) -> Result<EpisodeIndex> {
        #[derive(Deserialize)]
        struct Listed {
            episode_index: usize,
            length: usize,
            #[serde(default, rename = "tasks")]
            _tasks: Value,
            #[serde(flatten)]
            notes: Map<String, Value>,
        }
        #[derive(Deserialize)]
        struct Task {
            task_index: usize,
            task: String,
        }
        let per_chunk =
            self.info.other.get("chunks_size").and_then(|it| it.as_u64()).unwrap_or(1000).max(1)
                as usize;
        let place = |Listed { episode_index: number, length, notes, .. }| Place {
            notes,
            clips: self
                .videos()
                .map(|name| self.clip(name, [number / per_chunk, number], 0.0))
                .collect(),
            ..self.place([number, length, number / per_chunk, number])
        };
        let tasks = json_lines::<Task>(&self.root.join("meta/tasks.jsonl"))?;
        Ok(EpisodeIndex {
            places: json_lines(&self.root.join("meta/episodes.jsonl"))?
                .into_iter()
                .map(place)
                .collect(),
            tasks: Arc::new(tasks.into_iter().map(|it| (it.task_index, it.task.into())).collect()),
        })
    }
}

pub(crate) fn json_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let bytes = std::fs::read(path).map_err(DatasetError::io(path))?;
    let values = serde_json::Deserializer::from_slice(&bytes).into_iter();
    values.map(|value| value.map_err(|cause| DatasetError::damaged(path, cause))).collect()
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(extras::visible_names(folder)?.iter().map(|name| folder.join(name)).collect())
}
