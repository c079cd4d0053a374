//! The table of tasks that a dataset is written with.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, Int64Array, StringArray};
use arrow_schema::DataType;
use serde_json::json;

use crate::episode::Episode;
use crate::error::Result;
use crate::reader::Dataset;
use crate::table;

/// GR00T's columns of this prefix hold numbers into the table of tasks.
const ANNOTATION_PREFIX: &str = "annotation.";

#[derive(Debug, Default)]
pub(crate) struct Tasks {
    /// The texts, in the order of their numbers.
    pub texts: Vec<Arc<str>>,
    numbers: HashMap<Arc<str>, usize>,
}

impl Tasks {
    /// Starts from the whole table of a dataset, so that its tasks keep their numbers.
    pub fn of(dataset: &Dataset) -> Self {
        let texts = Vec::from_iter(dataset.index.tasks.values().cloned());

        // A text that stands twice has the first of its numbers.
        let mut numbers = HashMap::new();
        for (number, text) in texts.iter().enumerate() {
            numbers.entry(text.clone()).or_insert(number);
        }
        Self { texts, numbers }
    }

    /// Gives a text's number, and adds the text if it is new.
    pub fn number(&mut self, text: &Arc<str>) -> usize {
        *self.numbers.entry(text.clone()).or_insert_with(|| {
            self.texts.push(text.clone());
            self.texts.len() - 1
        })
    }

    /// Lists an episode's own tasks, each once.
    pub fn named_by(&mut self, episode: &Episode) -> Vec<Arc<str>> {
        let numbers = BTreeSet::from_iter(episode.tasks.iter().map(|text| self.number(text)));
        numbers.into_iter().map(|number| self.texts[number].clone()).collect()
    }

    /// Gives one of an episode's columns, with any annotation numbered as in this table.
    pub fn renumbered(&mut self, episode: &Episode, name: &str, column: &ArrayRef) -> ArrayRef {
        if name.starts_with(ANNOTATION_PREFIX)
            && let Some(translated) = self.translate(episode, column)
        {
            return translated;
        }
        column.clone()
    }

    /// Turns numbers into the episode's own table into numbers into this one. It gives `None`
    /// unless the column holds whole numbers, or lists of them.
    fn translate(&mut self, episode: &Episode, column: &ArrayRef) -> Option<ArrayRef> {
        // A list keeps its shape, with its items translated.
        let data = column.to_data();
        if let [items] = data.child_data() {
            let items = self.translate(episode, &arrow_array::make_array(items.clone()))?;
            let list = data.into_builder().child_data(vec![items.to_data()]).build().ok()?;
            return Some(arrow_array::make_array(list));
        }
        if !column.data_type().is_integer() {
            return None;
        }

        // A number that names no task stays as it is.
        let numbers = arrow_cast::cast(column, &DataType::Int64).ok()?;
        let text = |number: i64| episode.task_table.get(&usize::try_from(number).ok()?);
        let mut renumber = |number| text(number).map_or(number, |text| self.number(text) as i64);
        let translated = numbers.as_primitive::<Int64Type>().iter().map(|it| it.map(&mut renumber));
        arrow_cast::cast(&Int64Array::from_iter(translated), column.data_type()).ok()
    }

    /// Writes the table as LeRobot v3.0 has it.
    pub fn write(&self, path: &Path) -> Result<()> {
        let texts: ArrayRef = Arc::new(StringArray::from_iter_values(&self.texts));
        let columns = vec![
            ("task_index".into(), table::integers(0..self.texts.len())),
            ("task".into(), texts),
        ];

        // LeRobot looks tasks up by a pandas index of their texts.
        let column = |name, pandas_type, numpy_type| {
            json!({
                "name": name,
                "field_name": name,
                "pandas_type": pandas_type,
                "numpy_type": numpy_type,
                "metadata": null,
            })
        };
        let described =
            [column("task_index", "int64", "int64"), column("task", "unicode", "object")];
        let pandas = json!({"index_columns": ["task"], "column_indexes": [], "columns": described});
        table::write(path, columns, Some(("pandas", pandas.to_string())))
    }
}
