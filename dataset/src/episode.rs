//! One episode in memory. Columns stay in Arrow's form, so that copying an episode keeps every one.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float32Type;
use arrow_array::{Array, ArrayRef, FixedSizeListArray, Float32Array, RecordBatch};
use arrow_schema::{DataType, Field};

use crate::Provenance;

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
                arrow_cast::cast(&lists, &DataType::FixedSizeList(item.clone(), width.try_into().ok()?))
                    .ok()?
                    .as_fixed_size_list()
                    .clone()
            }
            scalar if scalar.is_numeric() || scalar == &DataType::Boolean => {
                let numbers = arrow_cast::cast(array, &DataType::Float32).ok()?;
                let values = numbers.as_primitive::<Float32Type>().iter().map(|value| value.unwrap_or(f32::NAN));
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
        let frames = RecordBatch::try_from_iter_with_nullable(columns).expect("columns of one height");
        Self { tasks: vec![task.into(); frames.num_rows()], frames, provenance }
    }

    /// How many frames it has.
    pub fn frame_count(&self) -> usize {
        self.frames.num_rows()
    }

    /// A feature's numbers, if it is there and numeric.
    pub fn matrix(&self, feature: &str) -> Option<Matrix> {
        Matrix::from_array(self.frames.column_by_name(feature)?)
    }
}
