//! Appends episodes. Each has files of its own, and counts once `meta/info.json` says so.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{ArrayRef, Float32Array, Float64Array, Int64Array};
use serde_json::{Value, json};
use showhow_base::durable::{self, FolderLock};

use crate::error::Result;
use crate::info::{BOOKKEEPING, DATA_PATH, INFO, Info, STATS, TASKS, VIDEO_PATH, file_path};
use crate::layout::is_learned_from;
use crate::provenance::{SIDECAR, provenance_path};
use crate::stats::{Stats, pool_channels, stored_channels};
use crate::tasks::Tasks;
use crate::{Dataset, DatasetError, Description, Episode, Feature, Matrix, Provenance, table};

pub(crate) const FILES_PER_CHUNK: usize = 1000;
/// The timestamps of an episode that starts later than this are counted from its start, s.
const LATEST_START: f64 = 10_000.0;
const EPISODES_PATH: &str = "meta/episodes/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet";

/// The one writer of a dataset.
#[derive(Debug)]
pub struct Writer {
    root: PathBuf,
    description: Description,
    provenance: Vec<Option<Provenance>>,
    frames: usize,
    pub(crate) tasks: Tasks,
    /// How many of them are on the disk.
    written_tasks: usize,
    /// Other tools' keys of `meta/info.json`.
    pub(crate) info_keys: serde_json::Map<String, Value>,
    stats: BTreeMap<String, Stats>,
    /// Those of pictures. Copied ones bring those of their dataset along.
    pub(crate) picture_stats: BTreeMap<String, Value>,
    /// The chunk and file number of each video file that has been copied in.
    videos: BTreeMap<(String, PathBuf), (usize, usize)>,
    _lock: FolderLock,
}

impl Writer {
    /// Starts a dataset in `root`, or goes on with the one there if it has the same description.
    pub fn open(root: &Path, description: Description) -> Result<Self> {
        let _lock = FolderLock::claim(root, SIDECAR)?;
        let mut writer = Self {
            root: root.into(),
            description,
            provenance: Vec::new(),
            frames: 0,
            tasks: Tasks::default(),
            written_tasks: 0,
            info_keys: Default::default(),
            stats: BTreeMap::new(),
            picture_stats: BTreeMap::new(),
            videos: BTreeMap::new(),
            _lock,
        };
        if Dataset::exists(root) {
            writer.resume(&Dataset::open(root)?)?;
        } else if root.join("data").exists() {
            return Err(DatasetError::damaged(
                &root.join(INFO),
                "it is missing, although there are episodes",
            ));
        } else {
            if let Some(sidecar) = &writer.description.sidecar {
                durable::write_json(&root.join(SIDECAR), sidecar)?;
            }
            writer.commit()?;
        }
        Ok(writer)
    }

    /// The provenance of each finished episode.
    pub fn finished(&self) -> &[Option<Provenance>] {
        &self.provenance
    }

    /// Adds an episode, and returns once it is on the disk. After an error, drop the writer and open it again.
    pub fn append(&mut self, episode: &Episode) -> Result<()> {
        self.write_episode(episode)?;
        self.commit()
    }

    /// Writes an episode's own files. It does not count before the next [`Writer::commit`].
    pub(crate) fn write_episode(&mut self, episode: &Episode) -> Result<()> {
        let matrices = self.numbers_of(episode)?;
        let has = |name: &String| {
            episode.frames.column_by_name(name).is_some()
                || episode.clips.iter().any(|(other, _)| other == name)
        };
        if let Some((name, _)) =
            self.description.features.iter().find(|(name, it)| it.is_visual() && !has(name))
        {
            return Err(DatasetError::unsuitable(
                &self.root,
                format!("the new episode lacks its pictures `{name}`"),
            ));
        }
        let (index, length) = (self.provenance.len(), episode.frame_count());
        let (chunk, file) = (index / FILES_PER_CHUNK, index % FILES_PER_CHUNK);
        let columns =
            frame_columns(episode, self.description.fps, [index, self.frames], &mut self.tasks);
        table::write(&self.root.join(file_path(DATA_PATH, chunk, file)), columns, None)?;

        let summary = [
            ("episode_index", index),
            ("length", length),
            ("data/chunk_index", chunk),
            ("data/file_index", file),
            ("dataset_from_index", self.frames),
            ("dataset_to_index", self.frames + length),
            ("meta/episodes/chunk_index", chunk),
            ("meta/episodes/file_index", file),
        ];
        let mut columns =
            summary.map(|(name, value)| (name.to_owned(), integers([value]))).to_vec();
        let mut tasks = ListBuilder::new(StringBuilder::new());
        tasks.append_value(self.tasks.named_by(episode).iter().map(Some));
        columns.push(("tasks".into(), Arc::new(tasks.finish())));
        columns.extend(self.copy_clips(episode, (chunk, file))?);
        table::write(&self.root.join(file_path(EPISODES_PATH, chunk, file)), columns, None)?;

        if let Some(provenance) = &episode.provenance {
            durable::write_json(&provenance_path(&self.root, index), provenance)?;
        }
        self.count(episode, matrices);
        for (name, added) in &episode.picture_stats {
            let pooled = pool_channels(self.picture_stats.get(name).into_iter().chain([added]));
            self.picture_stats.insert(name.clone(), pooled);
        }
        Ok(())
    }

    /// Copies in each video file that is not here yet, under `number`, and gives the columns that point into them.
    fn copy_clips(
        &mut self,
        episode: &Episode,
        number: (usize, usize),
    ) -> Result<Vec<(String, ArrayRef)>> {
        let mut columns = Vec::new();
        for (name, clip) in &episode.clips {
            let clip = clip.without_gaps(&self.description, name)?;
            let (chunk, file) = match clip.scratch {
                Some(_) => number,
                None => *self.videos.entry((name.clone(), clip.file.clone())).or_insert(number),
            };
            if (chunk, file) == number {
                durable::copy(
                    &clip.file,
                    &self
                        .root
                        .join(file_path(VIDEO_PATH, chunk, file).replace("{video_key}", name)),
                )?;
            }
            let fps = self.description.fps;
            let length = episode
                .timestamps
                .as_ref()
                .map_or(episode.frame_count() as f64 / fps, |it| it[it.len() - 1] + 1.0 / fps);
            let time = |seconds: f64| -> ArrayRef {
                Arc::new(Float64Array::from(vec![clip.start + seconds]))
            };
            let pointers = [
                ("chunk_index", integers([chunk])),
                ("file_index", integers([file])),
                ("from_timestamp", time(0.0)),
                ("to_timestamp", time(length)),
            ];
            columns.extend(pointers.map(|(part, value)| (format!("videos/{name}/{part}"), value)));
        }
        Ok(columns)
    }

    fn resume(&mut self, dataset: &Dataset) -> Result<()> {
        if dataset.description() != &self.description {
            let origin = |description: &Description| {
                description.sidecar.as_ref().map_or(Value::Null, |it| it.origin.clone())
            };
            let (stored, asked) = (origin(dataset.description()), origin(&self.description));
            let mut names =
                [&stored, &asked].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
            let what = names
                .find(|name| stored[name] != asked[name])
                .map_or("scenario or features", String::as_str);
            let cause = format!(
                "holds a dataset made with another {what}; repeat its settings to add to it, or choose another folder"
            );
            return Err(DatasetError::unsuitable(&self.root, cause));
        }
        if (0..dataset.episode_count()).any(|episode| dataset.stored_number(episode) != episode) {
            return Err(DatasetError::unsuitable(
                &self.root,
                "has gaps in its episodes' numbers; `showhow convert` closes them",
            ));
        }
        self.tasks = Tasks::of(dataset);
        self.written_tasks = self.tasks.texts.len();
        let features = &dataset.description().features;
        for name in features
            .keys()
            .filter(|name| features[*name].is_visual() && dataset.episode_count() > 0)
        {
            self.picture_stats.insert(name.clone(), stored_channels(&self.root, name)?);
        }
        for episode in dataset.episodes(|name| features.get(name).is_some_and(Feature::is_numeric))
        {
            let episode = episode?;
            self.count(&episode, self.numbers_of(&episode)?);
        }
        Ok(())
    }

    /// The numeric features, checked against the description.
    fn numbers_of(&self, episode: &Episode) -> Result<Vec<(String, Matrix)>> {
        let numeric = self.description.features.iter().filter(|(_, it)| it.is_numeric());
        numeric
            .map(|(name, feature)| {
                let is_sound = |it: &Matrix| {
                    it.width == feature.width()
                        && it.height() > 0
                        && (!is_learned_from(name)
                            || it.values.iter().all(|value| value.is_finite()))
                };
                let unsound = || {
                    DatasetError::unsuitable(
                        &self.root,
                        format!(
                            "the new episode's `{name}` is missing, of another size, or not finite"
                        ),
                    )
                };
                Ok((name.clone(), episode.matrix(name).filter(is_sound).ok_or_else(unsound)?))
            })
            .collect()
    }

    fn count(&mut self, episode: &Episode, matrices: Vec<(String, Matrix)>) {
        for (name, matrix) in matrices {
            self.stats.entry(name).or_default().add(&matrix);
        }
        self.frames += episode.frame_count();
        self.provenance.push(episode.provenance.clone());
    }

    fn write_tasks(&self) -> Result<()> {
        let texts = Arc::new(arrow_array::StringArray::from_iter_values(&self.tasks.texts));
        let columns = vec![
            ("task_index".into(), integers(0..self.tasks.texts.len())),
            ("task".into(), texts as ArrayRef),
        ];
        // LeRobot looks tasks up by a pandas index of their texts.
        let column = |name, pandas, numpy| json!({"name": name, "field_name": name, "pandas_type": pandas, "numpy_type": numpy, "metadata": null});
        let described =
            [column("task_index", "int64", "int64"), column("task", "unicode", "object")];
        let pandas = json!({"index_columns": ["task"], "column_indexes": [], "columns": described});
        table::write(&self.root.join(TASKS), columns, Some(("pandas", pandas.to_string())))
    }

    /// Writes what covers all episodes, and last the count that makes them part of the dataset.
    pub(crate) fn commit(&mut self) -> Result<()> {
        if self.tasks.texts.len() > self.written_tasks {
            self.write_tasks()?;
            self.written_tasks = self.tasks.texts.len();
        }
        if self.frames > 0 {
            let mut stats = self.picture_stats.clone();
            stats.retain(|_, figures| figures["mean"].is_array());
            stats.extend(self.stats.iter().map(|(name, stats)| (name.clone(), stats.to_json())));
            durable::write_json(&self.root.join(STATS), &stats)?;
        }
        let mut info =
            Info::new(&self.description, [self.provenance.len(), self.frames, self.written_tasks]);
        info.other.extend([
            ("data_files_size_in_mb".into(), json!(100)),
            ("video_files_size_in_mb".into(), json!(200)),
        ]);
        info.other.extend(self.info_keys.clone());
        Ok(durable::write_json(&self.root.join(INFO), &info)?)
    }
}

/// The table of episode `index`, which follows `before` frames. Its new tasks are added to `tasks`.
pub(crate) fn frame_columns(
    episode: &Episode,
    fps: f64,
    [index, before]: [usize; 2],
    tasks: &mut Tasks,
) -> Vec<(String, ArrayRef)> {
    // LeRobot's timestamps have 32 bits, which cannot hold a calendar's clock.
    let (times, length) = (episode.times(fps), episode.frame_count());
    let origin = if times[0].abs() > LATEST_START { times[0] } else { 0.0 };
    let bookkeeping = [
        Arc::new(Float32Array::from_iter_values(times.iter().map(|time| (time - origin) as f32))),
        integers(0..length),
        integers(std::iter::repeat_n(index, length)),
        integers(before..before + length),
        integers(episode.tasks.iter().map(|task| tasks.number(task))),
    ];
    let schema = episode.frames.schema();
    let own = schema.fields().iter().zip(episode.frames.columns());
    let own = own.map(|(field, column)| {
        (field.name().clone(), tasks.renumbered(episode, field.name(), column))
    });
    own.chain(BOOKKEEPING.map(String::from).into_iter().zip(bookkeeping)).collect()
}

fn integers(values: impl IntoIterator<Item = usize>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values.into_iter().map(|value| value as i64)))
}
