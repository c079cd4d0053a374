//! What participants answered, as a table with one row for each participant and modality.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use showhow_dataset::{CsvTable, DatasetError, to_csv};

use super::questions::{PRACTICE, PREFERENCES, numeric_columns, preference_columns};

const PARTICIPANT: &str = "participant";
const MODALITY: &str = "modality";
const EXPERTISE: &str = "expertise";
/// The titles that NASA-TLX itself gives its scales.
const OTHER_NAMES: [(&str, &str); 6] = [
    ("mental demand", "mental"),
    ("physical demand", "physical"),
    ("temporal demand", "temporal"),
    ("own performance", "performance"),
    ("overall performance", "performance"),
    ("frustration level", "frustration"),
];
const MOST_MODALITIES: usize = 12;

/// One person's answers about one modality.
#[derive(Clone, Debug, PartialEq)]
pub struct ModalityAnswers {
    /// The modality's name.
    pub modality: String,
    /// The practice time and the scales, by their columns.
    pub values: BTreeMap<&'static str, f64>,
}

/// One person's answers so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Participant {
    /// Their expertise with robots, by their own rating from 1 to 7.
    pub expertise: Option<f64>,
    /// Their answers about each modality, in their order.
    pub rows: Vec<ModalityAnswers>,
    /// The modality that they chose, by its question's column.
    pub preferences: BTreeMap<&'static str, String>,
}

fn columns() -> Vec<&'static str> {
    let keys = [PARTICIPANT, MODALITY, EXPERTISE].into_iter();
    keys.chain(numeric_columns()).chain(preference_columns()).collect()
}

impl Participant {
    pub(crate) fn row(&self, modality: &str) -> Option<&ModalityAnswers> {
        self.rows.iter().find(|row| row.modality == modality)
    }

    /// Tells whether they have answered the final questions.
    pub(crate) fn is_finished(&self) -> bool {
        self.preferences.len() == PREFERENCES.len()
    }

    /// Gives their answer on a measure. A preference is 1 for the chosen modality and 0 for the
    /// others.
    pub(super) fn value(&self, modality: &str, measure: &str) -> Option<f64> {
        // A vote counts for or against every modality, also one that they have no row for.
        if let Some(chosen) = self.preferences.get(measure) {
            return Some(f64::from(chosen == modality));
        }
        self.row(modality)?.values.get(measure).copied()
    }

    /// Gives their answers as the file that [`Answers::read`] reads.
    pub fn csv(&self, id: &str) -> Vec<u8> {
        let shown = |value: Option<&f64>| value.map(f64::to_string).unwrap_or_default();
        let preference = |column| self.preferences.get(column).cloned().unwrap_or_default();
        let cells_of = |row: &ModalityAnswers| {
            let mut cells = vec![id.into(), row.modality.clone(), shown(self.expertise.as_ref())];
            cells.extend(numeric_columns().map(|column| shown(row.values.get(column))));
            cells.extend(preference_columns().map(preference));
            cells
        };
        to_csv(columns(), self.rows.iter().map(cells_of))
    }
}

/// One row of a file of answers, without its empty cells. Modalities are in lower case.
struct FileRow<'a> {
    id: &'a str,
    modality: String,
    numbers: BTreeMap<&'static str, f64>,
    preferences: Vec<(&'static str, String)>,
}

impl<'a> FileRow<'a> {
    fn all_in(table: &'a CsvTable) -> Result<Vec<Self>, DatasetError> {
        // A column that is left out counts as empty.
        let texts =
            |column| table.texts(column).map_or(vec![""; table.row_count()], Vec::from_iter);
        let mut rows = Vec::new();
        for (id, modality) in texts(PARTICIPANT).into_iter().zip(texts(MODALITY)) {
            let modality = modality.to_lowercase();
            rows.push(Self { id, modality, numbers: BTreeMap::new(), preferences: Vec::new() });
        }

        // Fill in the numbers, and then the preferences.
        for column in [EXPERTISE].into_iter().chain(numeric_columns()) {
            let cells = table.numbers_or_gaps(column)?.unwrap_or_default();
            for (row, cell) in rows.iter_mut().zip(cells) {
                if let Some(number) = cell {
                    row.numbers.insert(column, number);
                }
            }
        }
        for column in preference_columns() {
            for (row, cell) in rows.iter_mut().zip(texts(column)) {
                let chosen = cell.to_lowercase();
                if !CsvTable::is_gap(&chosen) {
                    row.preferences.push((column, chosen));
                }
            }
        }
        Ok(rows)
    }
}

/// Each participant, by their id.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answers(pub BTreeMap<String, Participant>);

impl Answers {
    /// Adds a file's rows. Any cell but the participant and the modality may be empty, and any such
    /// column left out. It gives the headings of the columns that it does not know.
    pub fn read(&mut self, path: &Path) -> Result<Vec<String>, DatasetError> {
        let table = CsvTable::read_with_other_names(path, &columns(), &OTHER_NAMES)?;
        let rows = FileRow::all_in(&table)?;
        let modalities = BTreeSet::from_iter(rows.iter().map(|row| row.modality.clone()));
        if modalities.len() > MOST_MODALITIES {
            let cause = format!("names more than the limit of {MOST_MODALITIES} modalities");
            return Err(DatasetError::unsuitable(path, cause));
        }
        for (at, row) in rows.into_iter().enumerate() {
            self.add(row, &modalities).map_err(|cause| table.error(at, cause))?;
        }
        Ok(table.ignored().into())
    }

    /// Checks a row, and adds it to its participant. `modalities` are all that its file has rows
    /// for.
    fn add(&mut self, row: FileRow, modalities: &BTreeSet<String>) -> Result<(), String> {
        let FileRow { id, modality, mut numbers, preferences } = row;
        let participant = self.0.entry(id.into()).or_default();
        if id.is_empty() || modality.is_empty() {
            return Err("each row needs a `participant` and a `modality`".into());
        }
        if participant.row(&modality).is_some() {
            return Err(format!("participant {id} has a row for `{modality}` already"));
        }

        // Every number but the practice time is a rating.
        for (&column, value) in &numbers {
            let [low, high] = if column == PRACTICE { [0.0, 1e6] } else { [1.0, 7.0] };
            if !(low..=high).contains(value) {
                return Err(format!("`{column}` is {value}, and must be from {low} to {high}"));
            }
        }

        // The expertise and the preferences belong to the person, so their rows must agree.
        if let Some(expertise) = numbers.remove(EXPERTISE) {
            let first = *participant.expertise.get_or_insert(expertise);
            if first != expertise {
                return Err(format!("participant {id} has another `expertise` in an earlier row"));
            }
        }
        for (column, chosen) in preferences {
            if !modalities.contains(&chosen) {
                return Err(format!(
                    "`{column}` is {chosen:?}, which no row has as its `modality`"
                ));
            }
            let first = participant.preferences.entry(column).or_insert_with(|| chosen.clone());
            if *first != chosen {
                return Err(format!("participant {id} has another `{column}` in an earlier row"));
            }
        }
        participant.rows.push(ModalityAnswers { modality, values: numbers });
        Ok(())
    }
}
