//! The table of tasks that a dataset is written with.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use crate::{Dataset, Episode};

/// GR00T's columns of this prefix hold numbers into the table of tasks.
const ANNOTATION_PREFIX: &str = "annotation.";

#[derive(Debug, Default)]
pub(crate) struct Tasks {
    /// In the order of their numbers.
    pub texts: Vec<Arc<str>>,
    numbers: HashMap<Arc<str>, usize>,
}

impl Tasks {
    /// With the whole table of a dataset, so that its tasks keep their numbers.
    pub fn of(dataset: &Dataset) -> Self {
        let texts = Vec::from_iter(dataset.catalogue.tasks.values().cloned());
        Self {
            numbers: texts.iter().cloned().enumerate().rev().map(|(at, text)| (text, at)).collect(),
            texts,
        }
    }

    /// A new text is added.
    pub fn number(&mut self, text: &Arc<str>) -> usize {
        *self.numbers.entry(text.clone()).or_insert_with(|| {
            self.texts.push(text.clone());
            self.texts.len() - 1
        })
    }

    /// An episode's own tasks, each once.
    pub fn named_by(&mut self, episode: &Episode) -> Vec<Arc<str>> {
        let numbers = BTreeSet::from_iter(episode.tasks.iter().map(|text| self.number(text)));
        numbers.into_iter().map(|number| self.texts[number].clone()).collect()
    }

    /// One of an episode's columns, with any annotation numbered as in this table.
    pub fn renumbered(&mut self, episode: &Episode, name: &str, column: &ArrayRef) -> ArrayRef {
        let is_annotation = name.starts_with(ANNOTATION_PREFIX);
        is_annotation
            .then(|| self.translate(episode, column))
            .flatten()
            .unwrap_or_else(|| column.clone())
    }

    /// `None` unless the column holds whole numbers, or lists of them.
    fn translate(&mut self, episode: &Episode, column: &ArrayRef) -> Option<ArrayRef> {
        let data = column.to_data();
        if let [items] = data.child_data() {
            let items = self.translate(episode, &arrow_array::make_array(items.clone()))?;
            return data
                .into_builder()
                .child_data(vec![items.to_data()])
                .build()
                .ok()
                .map(arrow_array::make_array);
        }
        let numbers = arrow_cast::cast(column, &DataType::Int64)
            .ok()
            .filter(|_| column.data_type().is_integer())?;
        let text = |number: i64| episode.task_table.get(&usize::try_from(number).ok()?);
        let translated = numbers.as_primitive::<Int64Type>().iter().map(|number| {
            number.map(|number| text(number).map_or(number, |text| self.number(text) as i64))
        });
        arrow_cast::cast(&arrow_array::Int64Array::from_iter(translated), column.data_type()).ok()
    }
}
