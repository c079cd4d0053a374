//! The numbers of one feature over an episode, and their form as an Arrow column.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float32Type;
use arrow_array::{Array, ArrayRef, FixedSizeListArray, Float32Array};
use arrow_schema::{DataType, Field};

/// Rows of equal width, one for each frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    /// The count of numbers in a row.
    pub width: usize,
    /// The numbers, row after row.
    pub values: Vec<f32>,
}

impl Matrix {
    /// Counts the rows.
    pub fn height(&self) -> usize {
        self.values.len().checked_div(self.width).unwrap_or(0)
    }

    /// Gives one row.
    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.width..][..self.width]
    }

    /// Gives every row in order.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width.max(1))
    }

    /// Makes a column of lists, or of plain numbers if a row has only one.
    pub(crate) fn into_array(self) -> ArrayRef {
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
                let fixed_size = DataType::FixedSizeList(item.clone(), width.try_into().ok()?);
                arrow_cast::cast(&lists, &fixed_size).ok()?.as_fixed_size_list().clone()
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

        // The items may be lists themselves, which are flattened into one row.
        let items = Self::from_array(list.values())?;
        Some(Self { width: items.width * list.value_length() as usize, values: items.values })
    }
}
