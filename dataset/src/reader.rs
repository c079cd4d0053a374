//! Reads any LeRobot v3.0 or v2 folder, whole or in part.

use std::path::{Path, PathBuf};

use showhow_base::durable;

use crate::columns::Columns;
use crate::data_file::DataFile;
use crate::description::Description;
use crate::episode::Episode;
use crate::episode_index::{EpisodeEntry, EpisodeIndex};
use crate::error::{DatasetError, Result};
use crate::info::{BOOKKEEPING, Info};
use crate::layout::{ACTION, ActionMeaning, STATE, StatesAndActions};
use crate::paths::INFO;
use crate::provenance::{FORMAT_VERSION, Provenance, SIDECAR, Sidecar, provenance_path};

/// The number of episodes that a guess about the actions is checked against.
const SAMPLED_EPISODES: usize = 8;

/// An open dataset. Frames are read one file at a time, when asked for.
#[derive(Clone, Debug)]
pub struct Dataset {
    root: PathBuf,
    description: Description,
    pub(crate) index: EpisodeIndex,
}

impl Dataset {
    /// Tells whether `root` has a dataset's `meta/info.json`.
    pub fn exists(root: &Path) -> bool {
        root.join(INFO).is_file()
    }

    /// Reads the metadata. Episodes beyond the count in `meta/info.json` were never finished, and
    /// are ignored.
    pub fn open(root: &Path) -> Result<Self> {
        if !Self::exists(root) {
            return Err(DatasetError::Missing(root.into()));
        }
        let mut info = Info::read(&root.join(INFO))?;
        info.features.retain(|name, _| !BOOKKEEPING.contains(&name.as_str()));
        let sidecar_path = root.join(SIDECAR);
        let sidecar = if sidecar_path.exists() {
            Some(durable::read_versioned(&sidecar_path, FORMAT_VERSION)?)
        } else {
            None
        };
        let index = EpisodeIndex::read(root, &info)?;
        let fps = info.fps.as_f64().unwrap_or_default();
        let description =
            Description { fps, robot_type: info.robot_type, features: info.features, sidecar };
        let mut dataset = Self { root: root.into(), description, index };
        dataset.check_implied_targets();
        Ok(dataset)
    }

    /// Deltas often have the same names as the state. Unless somebody has declared the actions to
    /// be targets, as `convert` does along with their units, that guess must agree with the
    /// numbers.
    fn check_implied_targets(&mut self) {
        let sidecar = self.description.sidecar_or_implied();
        let width = |feature| self.description.columns(feature).map_or(0, |names| names.len());
        let is_guess = matches!(sidecar.action, ActionMeaning::StateTarget { .. })
            && !sidecar.units.contains_key(ACTION);
        if !is_guess || !sidecar.action.fits(width(STATE), width(ACTION)) {
            return;
        }

        // Find the action's quaternion, whose columns have no vote.
        let sample = self.sample_states_and_actions();
        let actions = Vec::from_iter(sample.iter().map(|episode| &episode.actions));
        let names = self.description.columns(ACTION).unwrap_or_default();
        let rotation = Columns::find(&names, &actions).rotation;
        let quaternion = if rotation.len() == 4 { &rotation[..] } else { &[] };

        // Withdraw the guess if the numbers contradict it.
        if !sidecar.action.agrees_with(&sample, quaternion) {
            self.description.sidecar =
                Some(Sidecar { action: ActionMeaning::Undeclared, ..sidecar });
        }
    }

    /// Reads the first few episodes, and passes over any that cannot be read.
    fn sample_states_and_actions(&self) -> Vec<StatesAndActions> {
        let episodes = self.episodes(|name| name == STATE || name == ACTION);
        let mut sample = Vec::new();
        for episode in episodes.take(SAMPLED_EPISODES).flatten() {
            if let Some(states) = episode.matrix(STATE)
                && let Some(actions) = episode.matrix(ACTION)
            {
                sample.push(StatesAndActions { states, actions });
            }
        }
        sample
    }

    /// Gives a view without the features whose pictures are in video files.
    pub fn without_videos(mut self) -> Self {
        self.description.features.retain(|_, feature| !feature.is_video());
        for entry in &mut self.index.entries {
            entry.clips.clear();
        }
        self
    }

    /// Counts the episodes in `root`, which are none if it holds no dataset yet.
    pub fn episodes_in(root: &Path) -> Result<usize> {
        Ok(if Self::exists(root) { Info::read(&root.join(INFO))?.total_episodes } else { 0 })
    }

    /// Gives the dataset's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Gives the last part of the folder's path.
    pub fn name(&self) -> String {
        self.root.file_name().unwrap_or(self.root.as_os_str()).to_string_lossy().into()
    }

    /// Gives the dataset's rate, features and sidecar.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// Counts the episodes.
    pub fn episode_count(&self) -> usize {
        self.index.entries.len()
    }

    /// Counts an episode's frames.
    pub fn frame_count(&self, episode: usize) -> usize {
        let entry = &self.index.entries[episode];
        entry.kept.as_ref().map_or(entry.length, Vec::len)
    }

    /// Gives an episode's number in the folder. It differs from `episode` after
    /// [`Dataset::select`], and past a gap.
    pub fn stored_number(&self, episode: usize) -> usize {
        self.index.entries[episode].number
    }

    /// Gives a view of these episodes alone. Nothing is copied.
    ///
    /// # Panics
    /// If one is past the last.
    pub fn select(&self, episodes: impl IntoIterator<Item = usize>) -> Self {
        let entries = episodes.into_iter().map(|episode| self.index.entries[episode].clone());
        let index = EpisodeIndex { entries: entries.collect(), tasks: self.index.tasks.clone() };
        Self { root: self.root.clone(), description: self.description.clone(), index }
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

        // The frames are numbered as in this view, which may be narrowed already.
        let entry = &mut self.index.entries[episode];
        let stored_frame = |&frame: &usize| entry.kept.as_ref().map_or(frame, |kept| kept[frame]);
        entry.kept = Some(frames.iter().map(stored_frame).collect());
    }

    /// Tells where an episode came from, if showhow made it.
    pub fn provenance(&self, episode: usize) -> Result<Option<Provenance>> {
        let path = provenance_path(&self.root, self.stored_number(episode));
        Ok(if path.exists() { Some(durable::read_json(&path)?) } else { None })
    }

    /// Tells whether any of its episodes came from a simulated operator.
    pub fn is_simulated(&self) -> Result<bool> {
        let mut is_simulated = false;
        for episode in 0..self.episode_count() {
            if let Some(provenance) = self.provenance(episode)? {
                is_simulated |= provenance.simulated_operator;
            }
        }
        Ok(is_simulated)
    }

    /// Reads every episode in order, with the `wanted` features. A NaN or an infinity in a state or
    /// an action is an error.
    pub fn episodes<'a>(
        &'a self,
        wanted: impl Fn(&str) -> bool + 'a,
    ) -> impl Iterator<Item = Result<Episode>> + 'a {
        let wanted = move |name: &str| self.description.is_wanted(name, &wanted);
        let mut open_file: Option<DataFile> = None;
        self.index.entries.iter().enumerate().map(move |(position, entry)| {
            // Neighbouring episodes often share a file, which is then read only once.
            let file = match open_file.take().filter(|file| file.path == entry.file) {
                Some(file) => file,
                None => DataFile::read(&entry.file, &wanted)?,
            };
            let provenance = self.provenance(position)?;
            let mut episode = self.read_episode(entry, open_file.insert(file), &wanted)?;
            episode.provenance = provenance;

            // Leave out the frames that this view hides.
            let Some(kept) = &entry.kept else { return Ok(episode) };
            let narrowed = episode.only_frames(kept, self.description.fps);
            narrowed.map_err(|cause| DatasetError::unsuitable(&self.root, cause))
        })
    }

    /// Takes one whole episode out of its file, and checks it against the metadata.
    fn read_episode(
        &self,
        entry: &EpisodeEntry,
        file: &DataFile,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Episode> {
        let rows = file.rows_of(entry)?;
        let tasks = rows.tasks(&self.index.tasks)?;
        for (name, feature) in &self.description.features {
            if wanted(name) && feature.is_numeric() {
                rows.check_numbers(name, feature)?;
            }
        }
        Ok(Episode {
            tasks,
            task_table: self.index.tasks.clone(),
            extra_metadata: entry.extra_metadata.clone(),
            clips: entry.clips.iter().filter(|(name, _)| wanted(name)).cloned().collect(),
            picture_stats: Vec::new(),
            timestamps: rows.measured_timestamps(self.description.fps),
            provenance: None,
            frames: rows.frames,
        })
    }
}
