//! Appends episodes. Each has files of its own, and counts once `meta/info.json` says so.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{ArrayRef, Float64Array};
use serde_json::{Value, json};
use showhow_base::durable::{self, FolderLock};

use crate::description::Description;
use crate::episode::Episode;
use crate::error::{DatasetError, Result};
use crate::feature::Feature;
use crate::frame_table::{EpisodePosition, frame_columns};
use crate::info::{Info, Totals};
use crate::layout::is_learned_from;
use crate::matrix::Matrix;
use crate::paths::{
    DATA_PATH, EPISODES_PATH, FILES_PER_CHUNK, FileNumber, INFO, STATS, TASKS, VIDEO_PATH,
};
use crate::picture_stats::{pool_channels, stored_channels};
use crate::provenance::{Provenance, SIDECAR, provenance_path};
use crate::reader::Dataset;
use crate::stats::Stats;
use crate::table::{self, integers};
use crate::tasks::Tasks;

/// The one writer of a dataset.
#[derive(Debug)]
pub struct Writer {
    root: PathBuf,
    description: Description,
    provenance: Vec<Option<Provenance>>,
    frames: usize,
    pub(crate) tasks: Tasks,
    /// How many of the tasks are on the disk.
    written_tasks: usize,
    /// Other tools' keys of `meta/info.json`.
    pub(crate) info_keys: serde_json::Map<String, Value>,
    stats: BTreeMap<String, Stats>,
    /// The statistics of pictures. Copied pictures bring those of their dataset along.
    pub(crate) picture_stats: BTreeMap<String, Value>,
    /// The chunk and file number of each video file that has been copied in.
    videos: BTreeMap<(String, PathBuf), FileNumber>,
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

    /// Gives the provenance of each finished episode.
    pub fn finished(&self) -> &[Option<Provenance>] {
        &self.provenance
    }

    /// Adds an episode, and returns once it is on the disk. After an error, drop the writer and
    /// open it again.
    pub fn append(&mut self, episode: &Episode) -> Result<()> {
        self.write_episode(episode)?;
        self.commit()
    }

    /// Writes an episode's own files. It does not count before the next [`Writer::commit`].
    pub(crate) fn write_episode(&mut self, episode: &Episode) -> Result<()> {
        let matrices = self.numbers_of(episode)?;
        self.check_pictures(episode)?;

        // Write its frames, then its row in the table of episodes, then its provenance.
        let index = self.provenance.len();
        let position = EpisodePosition { index, first_frame: self.frames };
        let number = FileNumber { chunk: index / FILES_PER_CHUNK, file: index % FILES_PER_CHUNK };
        let columns = frame_columns(episode, self.description.fps, position, &mut self.tasks);
        table::write(&self.root.join(number.path(DATA_PATH)), columns, None)?;
        let mut row = self.index_row(episode, position, number);
        row.extend(self.copy_clips(episode, number)?);
        table::write(&self.root.join(number.path(EPISODES_PATH)), row, None)?;
        if let Some(provenance) = &episode.provenance {
            durable::write_json(&provenance_path(&self.root, index), provenance)?;
        }

        // Add it to the totals that the next commit writes.
        self.add_to_totals(episode, matrices);
        for (name, added) in &episode.picture_stats {
            let pooled = pool_channels(self.picture_stats.get(name).into_iter().chain([added]));
            self.picture_stats.insert(name.clone(), pooled);
        }
        Ok(())
    }

    /// Fails unless the episode has every picture feature of the description.
    fn check_pictures(&self, episode: &Episode) -> Result<()> {
        for (name, feature) in &self.description.features {
            let is_there = || {
                episode.frames.column_by_name(name).is_some()
                    || episode.clips.iter().any(|(other, _)| other == name)
            };
            if feature.is_visual() && !is_there() {
                let cause = format!("the new episode lacks its pictures `{name}`");
                return Err(DatasetError::unsuitable(&self.root, cause));
            }
        }
        Ok(())
    }

    /// Gives an episode's row in the table of episodes, without the columns about videos.
    fn index_row(
        &mut self,
        episode: &Episode,
        position: EpisodePosition,
        number: FileNumber,
    ) -> Vec<(String, ArrayRef)> {
        let length = episode.frame_count();
        let numbers = [
            ("episode_index", position.index),
            ("length", length),
            ("data/chunk_index", number.chunk),
            ("data/file_index", number.file),
            ("dataset_from_index", position.first_frame),
            ("dataset_to_index", position.first_frame + length),
            ("meta/episodes/chunk_index", number.chunk),
            ("meta/episodes/file_index", number.file),
        ];
        let mut columns =
            numbers.map(|(name, value)| (name.to_owned(), integers([value]))).to_vec();
        let mut tasks = ListBuilder::new(StringBuilder::new());
        tasks.append_value(self.tasks.named_by(episode).iter().map(Some));
        columns.push(("tasks".into(), Arc::new(tasks.finish())));
        columns
    }

    /// Copies in each video file that is not here yet, under `number`, and gives the columns that
    /// point into them.
    fn copy_clips(
        &mut self,
        episode: &Episode,
        number: FileNumber,
    ) -> Result<Vec<(String, ArrayRef)>> {
        let mut columns = Vec::new();
        for (name, clip) in &episode.clips {
            // Episodes that share a video file in their source share its copy too.
            let clip = clip.without_gaps(&self.description, name)?;
            let video = match clip.scratch {
                Some(_) => number,
                None => *self.videos.entry((name.clone(), clip.file.clone())).or_insert(number),
            };
            if video == number {
                durable::copy(&clip.file, &self.root.join(video.video_path(VIDEO_PATH, name)))?;
            }

            // Point at the episode's part of it.
            let fps = self.description.fps;
            let duration = match &episode.timestamps {
                Some(times) => times[times.len() - 1] + 1.0 / fps,
                None => episode.frame_count() as f64 / fps,
            };
            let time = |seconds: f64| -> ArrayRef {
                Arc::new(Float64Array::from(vec![clip.start + seconds]))
            };
            let pointers = [
                ("chunk_index", integers([video.chunk])),
                ("file_index", integers([video.file])),
                ("from_timestamp", time(0.0)),
                ("to_timestamp", time(duration)),
            ];
            columns.extend(pointers.map(|(part, value)| (format!("videos/{name}/{part}"), value)));
        }
        Ok(columns)
    }

    /// Takes up the tasks and the totals of the dataset that is in the folder already.
    fn resume(&mut self, dataset: &Dataset) -> Result<()> {
        // New episodes must be like the old ones, and follow on their numbers.
        if dataset.description() != &self.description {
            let what = differing_setting(dataset.description(), &self.description);
            let cause = format!(
                "holds a dataset made with another {what}; repeat its settings to add to it, or \
                 choose another folder"
            );
            return Err(DatasetError::unsuitable(&self.root, cause));
        }
        if (0..dataset.episode_count()).any(|episode| dataset.stored_number(episode) != episode) {
            let cause = "has gaps in its episodes' numbers; `showhow convert` closes them";
            return Err(DatasetError::unsuitable(&self.root, cause));
        }

        // The tasks and the statistics of pictures are taken as stored.
        self.tasks = Tasks::of(dataset);
        self.written_tasks = self.tasks.texts.len();
        let features = &dataset.description().features;
        for (name, feature) in features {
            if feature.is_visual() && dataset.episode_count() > 0 {
                self.picture_stats.insert(name.clone(), stored_channels(&self.root, name)?);
            }
        }

        // The statistics of numbers are gathered again from the episodes.
        let is_numeric = |name: &str| features.get(name).is_some_and(Feature::is_numeric);
        for episode in dataset.episodes(is_numeric) {
            let episode = episode?;
            self.add_to_totals(&episode, self.numbers_of(&episode)?);
        }
        Ok(())
    }

    /// Gives the numeric features, checked against the description.
    fn numbers_of(&self, episode: &Episode) -> Result<Vec<(String, Matrix)>> {
        let mut matrices = Vec::new();
        for (name, feature) in self.description.features.iter().filter(|(_, it)| it.is_numeric()) {
            let is_sound = |matrix: &Matrix| {
                matrix.width == feature.width()
                    && matrix.height() > 0
                    && (!is_learned_from(name) || matrix.values.iter().all(|it| it.is_finite()))
            };
            let Some(matrix) = episode.matrix(name).filter(is_sound) else {
                let cause = format!(
                    "the new episode's `{name}` is missing, of another size, or not finite"
                );
                return Err(DatasetError::unsuitable(&self.root, cause));
            };
            matrices.push((name.clone(), matrix));
        }
        Ok(matrices)
    }

    fn add_to_totals(&mut self, episode: &Episode, matrices: Vec<(String, Matrix)>) {
        for (name, matrix) in matrices {
            self.stats.entry(name).or_default().add(&matrix);
        }
        self.frames += episode.frame_count();
        self.provenance.push(episode.provenance.clone());
    }

    /// Writes what covers all episodes, and last the count that makes them part of the dataset.
    pub(crate) fn commit(&mut self) -> Result<()> {
        if self.tasks.texts.len() > self.written_tasks {
            self.tasks.write(&self.root.join(TASKS))?;
            self.written_tasks = self.tasks.texts.len();
        }
        if self.frames > 0 {
            let mut stats = self.picture_stats.clone();
            stats.retain(|_, figures| figures["mean"].is_array());
            stats.extend(self.stats.iter().map(|(name, stats)| (name.clone(), stats.to_json())));
            durable::write_json(&self.root.join(STATS), &stats)?;
        }

        // This write is the commit: a crash before it leaves the former count.
        let totals = Totals {
            episodes: self.provenance.len(),
            frames: self.frames,
            tasks: self.written_tasks,
        };
        let mut info = Info::new(&self.description, totals);
        info.other.extend([
            ("data_files_size_in_mb".into(), json!(100)),
            ("video_files_size_in_mb".into(), json!(200)),
        ]);
        info.other.extend(self.info_keys.clone());
        Ok(durable::write_json(&self.root.join(INFO), &info)?)
    }
}

/// Names the first setting in which the origins of two datasets differ.
fn differing_setting(stored: &Description, asked: &Description) -> String {
    let [stored, asked] = [stored, asked].map(|description| {
        description.sidecar.as_ref().map_or(&Value::Null, |sidecar| &sidecar.origin)
    });
    let settings = [stored, asked].into_iter().filter_map(Value::as_object);
    let differing = settings.flat_map(|it| it.keys()).find(|name| stored[name] != asked[name]);
    differing.map_or("scenario or features", String::as_str).into()
}
