//! Reads any LeRobot v3.0 folder.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;
use serde::Deserialize;

use crate::error::Result;
use crate::info::{BOOKKEEPING, INFO, Info, TASKS, VERSION, file_path};
use crate::provenance::{SIDECAR, provenance_path};
use crate::{DatasetError, Description, Episode, FORMAT_VERSION, Matrix, Provenance, durable, table};

const EPISODES_PATH: &str = "meta/episodes";

/// Where an episode's frames are.
#[derive(Clone, Debug)]
struct Place {
    file: PathBuf,
    length: usize,
}

/// An open dataset. Frames are read one file at a time, when asked for.
#[derive(Clone, Debug)]
pub struct Dataset {
    root: PathBuf,
    description: Description,
    places: Vec<Place>,
    pub(crate) tasks: BTreeMap<usize, Arc<str>>,
}

impl Dataset {
    /// Whether `root` has a dataset's `meta/info.json`.
    pub fn exists(root: &Path) -> bool {
        root.join(INFO).is_file()
    }

    /// Reads the metadata. Episodes beyond the count in `meta/info.json` were never finished, and are ignored.
    pub fn open(root: &Path) -> Result<Self> {
        if !Self::exists(root) {
            return Err(DatasetError::Missing(root.into()));
        }
        let mut info = read_info(&root.join(INFO))?;
        info.features.retain(|name, _| !BOOKKEEPING.contains(&name.as_str()));
        let sidecar = root.join(SIDECAR);
        let sidecar = sidecar.exists().then(|| durable::read_versioned(&sidecar, FORMAT_VERSION)).transpose()?;
        let (places, tasks) = match info.total_episodes {
            0 => Default::default(),
            _ => (read_places(root, &info)?, read_tasks(&root.join(TASKS))?),
        };
        let fps = info.fps.as_f64().unwrap_or_default();
        let description = Description { fps, robot_type: info.robot_type, features: info.features, sidecar };
        Ok(Self { root: root.into(), description, places, tasks })
    }

    /// Its folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Its rate, features and sidecar.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// How many episodes it has.
    pub fn episode_count(&self) -> usize {
        self.places.len()
    }

    /// Where an episode came from, if showhow made it.
    pub fn provenance(&self, episode: usize) -> Result<Option<Provenance>> {
        let path = provenance_path(&self.root, episode);
        path.exists().then(|| durable::read_json(&path)).transpose()
    }

    /// Every episode in order, with the `wanted` features. A NaN or an infinity in one of them is an error.
    pub fn episodes<'a>(&'a self, wanted: impl Fn(&str) -> bool + 'a) -> impl Iterator<Item = Result<Episode>> + 'a {
        let mut open: Option<DataFile> = None;
        self.places.iter().enumerate().map(move |(index, place)| {
            let file = match open.take().filter(|file| file.path == place.file) {
                Some(file) => file,
                None => DataFile::read(&place.file, &wanted)?,
            };
            self.episode(index, open.insert(file), &wanted)
        })
    }

    fn episode(&self, index: usize, file: &DataFile, wanted: impl Fn(&str) -> bool) -> Result<Episode> {
        let damaged = |cause: String| DatasetError::damaged(&file.path, format!("episode {index} {cause}"));
        let (rows, length) = (file.rows_of(index), self.places[index].length);
        if rows.len() != length || length == 0 {
            return Err(damaged(format!("has {} frames, and its metadata says {length}", rows.len())));
        }
        let task =
            |at: &usize| self.tasks.get(at).cloned().ok_or_else(|| damaged(format!("names the unknown task {at}")));
        let tasks = file.task_indices[rows.clone()].iter().map(task).collect::<Result<_>>()?;
        let frames = file.frames.slice(rows.start, length);

        let numeric = self.description.features.iter().filter(|(name, it)| wanted(name) && it.is_numeric());
        for (name, feature) in numeric {
            let matrix = frames.column_by_name(name).and_then(|column| Matrix::from_array(column));
            let Some(matrix) = matrix.filter(|matrix| matrix.width == feature.width()) else {
                return Err(damaged(format!("lacks `{name}` with {} numbers a frame", feature.width())));
            };
            if let Some(at) = matrix.values.iter().position(|value| !value.is_finite()) {
                let (frame, column, value) = (at / matrix.width, at % matrix.width, matrix.values[at]);
                let cause = format!(
                    "`{name}` is not finite ({value}) in episode {index}, frame {frame}, column {column}; repair or remove that episode"
                );
                return Err(DatasetError::unsuitable(&file.path, cause));
            }
        }
        Ok(Episode { frames, tasks, provenance: self.provenance(index)? })
    }
}

struct DataFile {
    path: PathBuf,
    frames: RecordBatch,
    episode_indices: Vec<usize>,
    task_indices: Vec<usize>,
}

impl DataFile {
    fn read(path: &Path, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        const INDICES: [&str; 2] = ["episode_index", "task_index"];
        let mut frames =
            table::read(path, |name| INDICES.contains(&name) || (wanted(name) && !BOOKKEEPING.contains(&name)))?;
        let [episode_indices, task_indices] = INDICES.map(|name| table::indices(&frames, name, path));
        for name in INDICES {
            if let Ok(column) = frames.schema().index_of(name) {
                frames.remove_column(column);
            }
        }
        Ok(Self { path: path.into(), frames, episode_indices: episode_indices?, task_indices: task_indices? })
    }

    fn rows_of(&self, episode: usize) -> Range<usize> {
        let start = self.episode_indices.partition_point(|&index| index < episode);
        start..start + self.episode_indices[start..].iter().take_while(|&&index| index == episode).count()
    }
}

fn read_info(path: &Path) -> Result<Info> {
    let value: serde_json::Value = durable::read_json(path)?;
    if let Some(version) = value["codebase_version"].as_str().filter(|&version| version != VERSION) {
        let cause = format!("this is LeRobot {version}, and showhow reads {VERSION}; convert it with LeRobot");
        return Err(DatasetError::unsuitable(path, cause));
    }
    let info = Info::deserialize(value).map_err(|cause| DatasetError::damaged(path, cause))?;
    if !info.fps.as_f64().is_some_and(|fps| fps > 0.0) {
        return Err(DatasetError::damaged(path, "`fps` is not positive"));
    }
    if !Path::new(&info.data_path).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(DatasetError::damaged(path, "`data_path` leads out of the dataset"));
    }
    Ok(info)
}

fn read_tasks(path: &Path) -> Result<BTreeMap<usize, Arc<str>>> {
    let table = table::read(path, |_| true)?;
    let name = if table.column_by_name("task").is_some() { "task" } else { "__index_level_0__" };
    let texts = table::column(&table, name, &DataType::Utf8, path)?;
    Ok(table::indices(&table, "task_index", path)?
        .into_iter()
        .zip(texts.as_string::<i32>().iter().flatten().map(Arc::from))
        .collect())
}

fn read_places(root: &Path, info: &Info) -> Result<Vec<Place>> {
    const COLUMNS: [&str; 4] = ["episode_index", "length", "data/chunk_index", "data/file_index"];
    let mut places = BTreeMap::new();
    for chunk in entries(&root.join(EPISODES_PATH))?.iter().filter(|path| path.is_dir()) {
        for path in entries(chunk)?.iter().filter(|path| path.extension().is_some_and(|it| it == "parquet")) {
            let table = table::read(path, |name| COLUMNS.contains(&name))?;
            let columns = COLUMNS.iter().map(|name| table::indices(&table, name, path)).collect::<Result<Vec<_>>>()?;
            let row = |row: usize| std::array::from_fn(|column| columns[column][row]);
            for [episode, length, chunk, file] in (0..table.num_rows()).map(row) {
                places.insert(episode, Place { file: root.join(file_path(&info.data_path, chunk, file)), length });
            }
        }
    }
    let missing = |index| {
        DatasetError::damaged(
            &root.join(EPISODES_PATH),
            format!("episode {index} of {} is not listed", info.total_episodes),
        )
    };
    (0..info.total_episodes).map(|index| places.remove(&index).ok_or_else(|| missing(index))).collect()
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    entries.map_err(DatasetError::io(folder))
}
