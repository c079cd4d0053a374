//! Reads any LeRobot v3.0 or v2 folder, whole or in part.

use std::ops::Range;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_schema::DataType;
use showhow_base::durable;

use crate::episode_index::{EpisodeIndex, Place};
use crate::error::Result;
use crate::info::{BOOKKEEPING, INFO, Info};
use crate::layout::is_learned_from;
use crate::provenance::{SIDECAR, provenance_path};
use crate::{
    ACTION, ActionMeaning, DatasetError, Description, Episode, FORMAT_VERSION, Matrix, Provenance,
    STATE, Sidecar, table,
};

/// The episodes that a guess about the actions is checked against.
const SAMPLED_EPISODES: usize = 8;

/// An open dataset. Frames are read one file at a time, when asked for.
#[derive(Clone, Debug)]
pub struct Dataset {
    root: PathBuf,
    description: Description,
    pub(crate) catalogue: EpisodeIndex,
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
        let mut info = Info::read(&root.join(INFO))?;
        info.features.retain(|name, _| !BOOKKEEPING.contains(&name.as_str()));
        let sidecar = root.join(SIDECAR);
        let sidecar = sidecar
            .exists()
            .then(|| durable::read_versioned(&sidecar, FORMAT_VERSION))
            .transpose()?;
        let catalogue = EpisodeIndex::read(root, &info)?;
        let fps = info.fps.as_f64().unwrap_or_default();
        let description =
            Description { fps, robot_type: info.robot_type, features: info.features, sidecar };
        let mut dataset = Self { root: root.into(), description, catalogue };
        dataset.check_implied_targets();
        Ok(dataset)
    }

    /// Deltas often have the same names as the state. Unless somebody has declared the actions to be targets, as
    /// `convert` does along with their units, that guess must agree with the numbers.
    fn check_implied_targets(&mut self) {
        let sidecar = self.description.sidecar_or_implied();
        let [state, action] =
            [STATE, ACTION].map(|it| self.description.columns(it).map_or(0, |names| names.len()));
        let is_guess = matches!(sidecar.action, ActionMeaning::StateTarget { .. })
            && !sidecar.units.contains_key(ACTION);
        if is_guess && sidecar.action.fits(state, action) {
            let episodes =
                self.episodes(|it| it == STATE || it == ACTION).take(SAMPLED_EPISODES).flatten();
            let sample =
                Vec::from_iter(episodes.filter_map(|it| it.matrix(STATE).zip(it.matrix(ACTION))));
            let actions = Vec::from_iter(sample.iter().map(|(_, actions)| actions));
            let names = self.description.columns(ACTION).unwrap_or_default();
            let rotation = crate::Columns::find(&names, &actions).rotation;
            let quaternion = if rotation.len() == 4 { &rotation[..] } else { &[] };
            if !sidecar.action.agrees_with(&sample, quaternion) {
                self.description.sidecar =
                    Some(Sidecar { action: ActionMeaning::Undeclared, ..sidecar });
            }
        }
    }

    /// A view without the features whose pictures are in video files.
    pub fn without_videos(mut self) -> Self {
        self.description.features.retain(|_, feature| !feature.is_video());
        self.catalogue.places.iter_mut().for_each(|place| place.clips.clear());
        self
    }

    /// How many episodes `root` holds, which is none if it holds no dataset yet.
    pub fn episodes_in(root: &Path) -> Result<usize> {
        Ok(if Self::exists(root) { Info::read(&root.join(INFO))?.total_episodes } else { 0 })
    }

    /// Its folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The last part of that folder's path.
    pub fn name(&self) -> String {
        self.root.file_name().unwrap_or(self.root.as_os_str()).to_string_lossy().into()
    }

    /// Its rate, features and sidecar.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// How many episodes it has.
    pub fn episode_count(&self) -> usize {
        self.catalogue.places.len()
    }

    /// How many frames an episode has.
    pub fn frame_count(&self, episode: usize) -> usize {
        let place = &self.catalogue.places[episode];
        place.kept.as_ref().map_or(place.length, Vec::len)
    }

    /// An episode's number in the folder. It differs from `episode` after [`Dataset::select`], and past a gap.
    pub fn stored_number(&self, episode: usize) -> usize {
        self.catalogue.places[episode].number
    }

    /// A view of these episodes alone. Nothing is copied.
    ///
    /// # Panics
    /// If one is past the last.
    pub fn select(&self, episodes: impl IntoIterator<Item = usize>) -> Self {
        let places =
            episodes.into_iter().map(|episode| self.catalogue.places[episode].clone()).collect();
        let catalogue = EpisodeIndex { places, tasks: self.catalogue.tasks.clone() };
        Self { root: self.root.clone(), description: self.description.clone(), catalogue }
    }

    /// Narrows this view of an episode to some of its frames.
    ///
    /// # Panics
    /// If there are none, or one is past the last.
    pub fn keep_frames(&mut self, episode: usize, frames: &[usize]) {
        assert!(
            frames.iter().max().is_some_and(|&last| last < self.frame_count(episode)),
            "frames of the episode"
        );
        if let Some(sidecar) = &mut self.description.sidecar {
            sidecar.pauses_cut |= frames.windows(2).any(|pair| pair[1] != pair[0] + 1);
        }
        let kept = &mut self.catalogue.places[episode].kept;
        *kept = Some(
            frames.iter().map(|&frame| kept.as_ref().map_or(frame, |kept| kept[frame])).collect(),
        );
    }

    /// Where an episode came from, if showhow made it.
    pub fn provenance(&self, episode: usize) -> Result<Option<Provenance>> {
        let path = provenance_path(&self.root, self.stored_number(episode));
        Ok(path.exists().then(|| durable::read_json(&path)).transpose()?)
    }

    /// Whether any of its episodes came from a simulated operator.
    pub fn is_simulated(&self) -> Result<bool> {
        let provenance = (0..self.episode_count()).map(|episode| self.provenance(episode));
        Ok(provenance.collect::<Result<Vec<_>>>()?.iter().flatten().any(|it| it.simulated_operator))
    }

    /// Every episode in order, with the `wanted` features. A NaN or an infinity in a state or an action is an error.
    pub fn episodes<'a>(
        &'a self,
        wanted: impl Fn(&str) -> bool + 'a,
    ) -> impl Iterator<Item = Result<Episode>> + 'a {
        let wanted = move |name: &str| self.description.is_wanted(name, &wanted);
        let mut open: Option<DataFile> = None;
        self.catalogue.places.iter().enumerate().map(move |(index, place)| {
            let file = match open.take().filter(|file| file.path == place.file) {
                Some(file) => file,
                None => DataFile::read(&place.file, &wanted)?,
            };
            let episode = Episode {
                provenance: self.provenance(index)?,
                ..self.episode(place, open.insert(file), &wanted)?
            };
            place.kept.iter().try_fold(episode, |episode, kept| {
                episode
                    .only_frames(kept, self.description.fps)
                    .map_err(|cause| DatasetError::unsuitable(&self.root, cause))
            })
        })
    }

    fn episode(
        &self,
        place: &Place,
        file: &DataFile,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Episode> {
        let (index, length) = (place.number, place.length);
        let damaged =
            |cause: String| DatasetError::damaged(&file.path, format!("episode {index} {cause}"));
        let rows = file.rows_of(index);
        if rows.len() != length || length == 0 {
            return Err(damaged(format!(
                "has {} frames, and its metadata says {length}",
                rows.len()
            )));
        }
        let task = |at: &usize| {
            self.catalogue
                .tasks
                .get(at)
                .cloned()
                .ok_or_else(|| damaged(format!("names the unknown task {at}")))
        };
        let tasks = file.task_indices[rows.clone()].iter().map(task).collect::<Result<_>>()?;
        let frames = file.frames.slice(rows.start, length);

        let numeric =
            self.description.features.iter().filter(|(name, it)| wanted(name) && it.is_numeric());
        for (name, feature) in numeric {
            let matrix = frames.column_by_name(name).and_then(|column| Matrix::from_array(column));
            let Some(matrix) = matrix.filter(|matrix| matrix.width == feature.width()) else {
                return Err(damaged(format!(
                    "lacks `{name}` with {} numbers a frame",
                    feature.width()
                )));
            };
            if let Some(at) = matrix
                .values
                .iter()
                .position(|value| !value.is_finite())
                .filter(|_| is_learned_from(name))
            {
                let (frame, column, value) =
                    (at / matrix.width, at % matrix.width, matrix.values[at]);
                let cause = format!(
                    "`{name}` is not finite ({value}) in episode {index}, frame {frame}, column {column}; repair it, or leave it out with `showhow curate --drop {index}`"
                );
                return Err(DatasetError::unsuitable(&file.path, cause));
            }
        }
        let clips = place.clips.iter().filter(|(name, _)| wanted(name)).cloned().collect();
        let timestamps = file.timestamps.as_ref().map(|times| &times[rows]).filter(|times| {
            let is_nominal = |(frame, &time): (usize, &f64)| {
                time as f32 == (frame as f64 / self.description.fps) as f32
            };
            times.iter().all(|time| time.is_finite()) && !times.iter().enumerate().all(is_nominal)
        });
        Ok(Episode {
            task_table: self.catalogue.tasks.clone(),
            notes: place.notes.clone(),
            timestamps: timestamps.map(Vec::from),
            picture_stats: Vec::new(),
            provenance: None,
            frames,
            tasks,
            clips,
        })
    }
}

struct DataFile {
    path: PathBuf,
    frames: RecordBatch,
    episode_indices: Vec<usize>,
    task_indices: Vec<usize>,
    timestamps: Option<Vec<f64>>,
}

impl DataFile {
    fn read(path: &Path, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        const SET_APART: [&str; 3] = ["episode_index", "task_index", "timestamp"];
        let mut frames = table::read(path, |name| {
            SET_APART.contains(&name) || (wanted(name) && !BOOKKEEPING.contains(&name))
        })?;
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

    fn rows_of(&self, episode: usize) -> Range<usize> {
        let start = self.episode_indices.partition_point(|&index| index < episode);
        start
            ..start
                + self.episode_indices[start..]
                    .iter()
                    .take_while(|&&index| index == episode)
                    .count()
    }
}
