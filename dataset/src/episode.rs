//! One episode in memory. Columns stay in Arrow's form, so that copying an episode keeps every one.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, UInt64Array};

use crate::episode_index::TaskTable;
use crate::layout::stored_name;
use crate::matrix::Matrix;
use crate::provenance::Provenance;
use crate::video_clips::Clip;

/// The frames of one episode, with its task and provenance.
#[derive(Clone, Debug, PartialEq)]
pub struct Episode {
    pub(crate) frames: RecordBatch,
    /// The instruction of each frame.
    pub(crate) tasks: Vec<Arc<str>>,
    /// The table that its annotations point into.
    pub(crate) task_table: Arc<TaskTable>,
    /// The entries of its metadata that showhow does not use.
    pub(crate) extra_metadata: serde_json::Map<String, serde_json::Value>,
    /// Where each video feature's pictures are.
    pub(crate) clips: Vec<(String, Clip)>,
    /// The statistics of the pictures that were set, and so are in no dataset yet.
    pub(crate) picture_stats: Vec<(String, serde_json::Value)>,
    /// LeRobot's `timestamp` column, unless that is just the frames' numbers over the rate.
    pub timestamps: Option<Vec<f64>>,
    /// Where it came from, which is absent from other tools' episodes.
    pub provenance: Option<Provenance>,
}

impl Episode {
    /// Makes an episode of one task.
    ///
    /// # Panics
    /// If there are no columns, or their heights differ.
    pub fn new(
        task: &str,
        columns: impl IntoIterator<Item = (String, Matrix)>,
        provenance: Option<Provenance>,
    ) -> Self {
        let columns = columns.into_iter().map(|(name, matrix)| (name, matrix.into_array(), true));
        let frames =
            RecordBatch::try_from_iter_with_nullable(columns).expect("columns of one height");
        Self {
            tasks: vec![task.into(); frames.num_rows()],
            frames,
            task_table: Arc::default(),
            extra_metadata: serde_json::Map::new(),
            clips: Vec::new(),
            picture_stats: Vec::new(),
            timestamps: None,
            provenance,
        }
    }

    /// Gives the instruction of its first frame.
    pub fn task(&self) -> &str {
        self.tasks.first().map_or("", |task| task)
    }

    /// Sets a feature. One that had its name is kept under `former_name`.
    ///
    /// # Panics
    /// If the height is not the episode's.
    pub fn replace(&mut self, feature: &str, matrix: Matrix, former_name: &str) {
        if let Some(former) = self.remove(feature) {
            self.add_column(former_name, former);
        }
        self.add_column(feature, matrix.into_array());
    }

    /// Takes a feature out, and returns its column if it had one.
    pub(crate) fn remove(&mut self, feature: &str) -> Option<ArrayRef> {
        self.clips.retain(|(name, _)| name != feature);
        self.picture_stats.retain(|(name, _)| name != feature);
        let column = self.frames.schema().index_of(feature).ok()?;
        Some(self.frames.remove_column(column))
    }

    /// Adds a column after the others.
    pub(crate) fn add_column(&mut self, feature: &str, column: ArrayRef) {
        let schema = self.frames.schema();
        let names = schema.fields().iter().map(|field| field.name().as_str());
        let columns = names.zip(self.frames.columns().iter().cloned());
        let columns = columns.chain([(feature, column)]).map(|(name, array)| (name, array, true));
        self.frames =
            RecordBatch::try_from_iter_with_nullable(columns).expect("columns of one height");
    }

    /// Gives the time of each frame, in s.
    pub(crate) fn times(&self, fps: f64) -> Vec<f64> {
        self.timestamps
            .clone()
            .unwrap_or_else(|| (0..self.frame_count()).map(|frame| frame as f64 / fps).collect())
    }

    /// Keeps only these frames, which are in rising order. They keep their intervals, unless some
    /// between them are cut.
    pub(crate) fn only_frames(mut self, kept: &[usize], fps: f64) -> Result<Self, String> {
        let times = self.times(fps);
        let has_gaps = kept[kept.len() - 1] - kept[0] >= kept.len();

        // Move the times back by what is cut from the start, and the clips' starts on by as much.
        let cut = times[kept[0]] - times[0];
        let kept_times = Vec::from_iter(kept.iter().map(|&frame| times[frame] - cut));
        for (_, clip) in &mut self.clips {
            clip.start += cut;
            clip.picked = has_gaps.then(|| kept_times.clone());
        }
        let keeps_timestamps = self.timestamps.is_some() && !has_gaps;
        self.timestamps = keeps_timestamps.then_some(kept_times);

        // Take the kept rows.
        let rows = UInt64Array::from_iter_values(kept.iter().map(|&frame| frame as u64));
        if self.frames.num_columns() > 0 {
            self.frames = arrow_select::take::take_record_batch(&self.frames, &rows)
                .map_err(|error| error.to_string())?;
        }
        self.tasks = kept.iter().map(|&frame| self.tasks[frame].clone()).collect();
        Ok(self)
    }

    /// Counts its frames.
    pub fn frame_count(&self) -> usize {
        self.tasks.len()
    }

    /// Gives a feature's numbers, if it is there and numeric.
    pub fn matrix(&self, feature: &str) -> Option<Matrix> {
        let name = stored_name(feature, |name| self.frames.column_by_name(name).is_some());
        Matrix::from_array(self.frames.column_by_name(name)?)
    }
}
