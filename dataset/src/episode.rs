//! One episode in memory. Columns stay in Arrow's form, so that copying an episode keeps every one.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float32Type;
use arrow_array::{Array, ArrayRef, FixedSizeListArray, Float32Array, RecordBatch, UInt64Array};
use arrow_schema::{DataType, Field};

use crate::Provenance;
use crate::episode_index::TaskTable;
use crate::video_clips::Clip;

/// Rows of equal width, one for each frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    /// Numbers in a row.
    pub width: usize,
    /// Row after row.
    pub values: Vec<f32>,
}

impl Matrix {
    /// How many rows there are.
    pub fn height(&self) -> usize {
        self.values.len().checked_div(self.width).unwrap_or(0)
    }

    /// One row.
    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.width..][..self.width]
    }

    /// Every row.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width.max(1))
    }

    fn into_array(self) -> ArrayRef {
        let values = Arc::new(Float32Array::from(self.values));
        if self.width == 1 {
            return values;
        }
        let item = Arc::new(Field::new_list_field(DataType::Float32, true));
        Arc::new(FixedSizeListArray::new(item, self.width as i32, values, None))
    }

    /// Reads a column of numbers or of lists of numbers. Nulls become NaN.
    pub(crate) fn from_array(array: &dyn Array) -> Option<Self> {
        let list = match array.data_type() {
            DataType::FixedSizeList(..) => array.as_fixed_size_list().clone(),
            DataType::List(item) | DataType::LargeList(item) => {
                let lists = arrow_cast::cast(array, &DataType::List(item.clone())).ok()?;
                let width = lists.as_list::<i32>().offsets().lengths().next()?;
                arrow_cast::cast(
                    &lists,
                    &DataType::FixedSizeList(item.clone(), width.try_into().ok()?),
                )
                .ok()?
                .as_fixed_size_list()
                .clone()
            }
            scalar if scalar.is_numeric() || scalar == &DataType::Boolean => {
                let numbers = arrow_cast::cast(array, &DataType::Float32).ok()?;
                let values = numbers
                    .as_primitive::<Float32Type>()
                    .iter()
                    .map(|value| value.unwrap_or(f32::NAN));
                return Some(Self { width: 1, values: values.collect() });
            }
            _ => return None,
        };
        let items = Self::from_array(list.values())?;
        Some(Self { width: items.width * list.value_length() as usize, values: items.values })
    }
}

/// The frames of one episode, with its task and provenance.
#[derive(Clone, Debug, PartialEq)]
pub struct Episode {
    pub(crate) frames: RecordBatch,
    /// The instruction of each frame.
    pub(crate) tasks: Vec<Arc<str>>,
    /// The table that its annotations point into.
    pub(crate) task_table: Arc<TaskTable>,
    /// The entries of its metadata that showhow does not use.
    pub(crate) notes: serde_json::Map<String, serde_json::Value>,
    /// Where each video feature's pictures are.
    pub(crate) clips: Vec<(String, Clip)>,
    /// The statistics of the pictures that were set, and so are in no dataset yet.
    pub(crate) picture_stats: Vec<(String, serde_json::Value)>,
    /// LeRobot's `timestamp` column, unless that is just the frames' numbers over the rate.
    pub timestamps: Option<Vec<f64>>,
    /// Absent from other tools' episodes.
    pub provenance: Option<Provenance>,
}

impl Episode {
    /// An episode of one task.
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
        let (tasks, clips, picture_stats) =
            (vec![task.into(); frames.num_rows()], Vec::new(), Vec::new());
        let (task_table, notes) = Default::default();
        Self {
            frames,
            tasks,
            task_table,
            notes,
            clips,
            picture_stats,
            timestamps: None,
            provenance,
        }
    }

    /// The instruction of its first frame.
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
        Some(self.frames.remove_column(self.frames.schema().index_of(feature).ok()?))
    }

    pub(crate) fn add_column(&mut self, feature: &str, column: ArrayRef) {
        let schema = self.frames.schema();
        let columns = schema
            .fields()
            .iter()
            .map(|it| it.name().as_str())
            .zip(self.frames.columns().iter().cloned());
        let columns = columns.chain([(feature, column)]).map(|(name, array)| (name, array, true));
        self.frames =
            RecordBatch::try_from_iter_with_nullable(columns).expect("columns of one height");
    }

    /// The time of each frame, s.
    pub(crate) fn times(&self, fps: f64) -> Vec<f64> {
        self.timestamps
            .clone()
            .unwrap_or_else(|| (0..self.frame_count()).map(|frame| frame as f64 / fps).collect())
    }

    /// These frames of it, in rising order. They keep their intervals, unless some between them are cut.
    pub(crate) fn only_frames(mut self, kept: &[usize], fps: f64) -> Result<Self, String> {
        let (times, has_gaps) = (self.times(fps), kept[kept.len() - 1] - kept[0] >= kept.len());
        let cut = times[kept[0]] - times[0];
        let kept_times = Vec::from_iter(kept.iter().map(|&frame| times[frame] - cut));
        for (_, clip) in &mut self.clips {
            clip.start += cut;
            clip.picked = has_gaps.then(|| kept_times.clone());
        }
        let timestamps = self.timestamps.take().filter(|_| !has_gaps).map(|_| kept_times);
        let rows = UInt64Array::from_iter_values(kept.iter().map(|&frame| frame as u64));
        if self.frames.num_columns() > 0 {
            self.frames = arrow_select::take::take_record_batch(&self.frames, &rows)
                .map_err(|it| it.to_string())?;
        }
        Ok(Self {
            tasks: kept.iter().map(|&frame| self.tasks[frame].clone()).collect(),
            timestamps,
            ..self
        })
    }

    /// How many frames it has.
    pub fn frame_count(&self) -> usize {
        self.tasks.len()
    }

    /// A feature's numbers, if it is there and numeric.
    pub fn matrix(&self, feature: &str) -> Option<Matrix> {
        let name =
            crate::layout::stored_name(feature, |name| self.frames.column_by_name(name).is_some());
        Matrix::from_array(self.frames.column_by_name(name)?)
    }
}
