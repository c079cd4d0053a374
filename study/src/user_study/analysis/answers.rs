//! What participants answered, as a table with one row for each participant and modality.

use std::collections::BTreeMap;
use std::path::Path;

use showhow_dataset::{CsvTable, DatasetError, to_csv};

/// The column of the time until a participant felt ready, s.
pub const PRACTICE: &str = "practice_seconds";
/// Each scale of NASA-TLX, from 1 to 7: its column and its question. A higher `performance` is a better one.
pub const TLX: [(&str, &str); 6] = [
    ("mental", "How much thinking and attention did it take? 1 is very little and 7 very much."),
    ("physical", "How much bodily effort did it take? 1 is very little and 7 very much."),
    ("temporal", "How hurried did you feel? 1 is not at all and 7 very."),
    ("performance", "How well did you do? 1 is very badly and 7 very well."),
    ("effort", "How hard did you have to work for that? 1 is not at all and 7 very."),
    ("frustration", "How irritated or discouraged did you feel? 1 is not at all and 7 very."),
];
/// The final questions: each one's column, which names a modality, and its words.
pub const PREFERENCES: [(&str, &str); 2] = [
    ("prefers_for_control", "Which would you choose to get one task done with the arm?"),
    ("prefers_for_collection", "Which would you choose to collect hundreds of demonstrations?"),
];
const KEYS: [&str; 3] = ["participant", "modality", "expertise"];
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

/// One person's answers so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Participant {
    /// With robots, by their own rating from 1 to 7.
    pub expertise: Option<f64>,
    /// Each modality in their order, with the practice time and the scales by their columns.
    pub rows: Vec<(String, BTreeMap<&'static str, f64>)>,
    /// The modality that they chose, by its question's column.
    pub preferences: BTreeMap<&'static str, String>,
}

fn numeric() -> impl Iterator<Item = &'static str> {
    [PRACTICE].into_iter().chain(TLX.map(|it| it.0))
}

fn columns() -> Vec<&'static str> {
    KEYS.into_iter().chain(numeric()).chain(PREFERENCES.map(|it| it.0)).collect()
}

impl Participant {
    pub(super) fn value(&self, modality: &str, measure: &str) -> Option<f64> {
        // A vote counts for or against every modality, also one that they have no row for.
        let vote = self.preferences.get(measure).map(|chosen| f64::from(chosen == modality));
        vote.or_else(|| self.rows.iter().find(|(own, _)| own == modality)?.1.get(measure).copied())
    }

    /// As [`Answers::read`] reads it.
    pub fn csv(&self, id: &str) -> Vec<u8> {
        let shown = |value: Option<&f64>| value.map(f64::to_string).unwrap_or_default();
        let row = |(modality, values): &(String, BTreeMap<_, _>)| {
            let keys = [id.into(), modality.clone(), shown(self.expertise.as_ref())].into_iter();
            let preferences = PREFERENCES
                .map(|(column, _)| self.preferences.get(column).cloned().unwrap_or_default());
            keys.chain(numeric().map(|column| shown(values.get(column))))
                .chain(preferences)
                .collect()
        };
        to_csv(columns(), self.rows.iter().map(row))
    }
}

/// Each participant, by their id.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answers(pub BTreeMap<String, Participant>);

impl Answers {
    /// Adds a file's rows. Any cell but the participant and the modality may be empty, and any such column left out.
    /// It gives the headings of the columns that it does not know.
    pub fn read(&mut self, path: &Path) -> Result<Vec<String>, DatasetError> {
        let sheet = CsvTable::read_with_other_names(path, &columns(), &OTHER_NAMES)?;
        let texts =
            |column| sheet.texts(column).map_or(vec![""; sheet.row_count()], Vec::from_iter);
        let ([ids, modalities, _], preferences) =
            (KEYS.map(texts), PREFERENCES.map(|(column, _)| (column, texts(column))));
        let numbers = [KEYS[2]]
            .into_iter()
            .chain(numeric())
            .map(|column| Ok((column, sheet.numbers_or_gaps(column)?)));
        let numbers = numbers.collect::<Result<Vec<_>, DatasetError>>()?;
        let known =
            std::collections::BTreeSet::from_iter(modalities.iter().map(|it| it.to_lowercase()));
        if known.len() > MOST_MODALITIES {
            return Err(DatasetError::unsuitable(
                path,
                format!("names more than the limit of {MOST_MODALITIES} modalities"),
            ));
        }
        for row in 0..sheet.row_count() {
            let (id, modality, refuse) =
                (ids[row], modalities[row].to_lowercase(), |cause: String| {
                    Err(sheet.error(row, cause))
                });
            let participant = self.0.entry(id.into()).or_default();
            if id.is_empty() || modality.is_empty() {
                return refuse("each row needs a `participant` and a `modality`".into());
            } else if participant.rows.iter().any(|(other, _)| *other == modality) {
                return refuse(format!("participant {id} has a row for `{modality}` already"));
            }
            let mut values = BTreeMap::from_iter(
                numbers.iter().filter_map(|(column, cells)| Some((*column, cells.as_ref()?[row]?))),
            );
            for (&column, value) in &values {
                let range = if column == PRACTICE { 0.0..=1e6 } else { 1.0..=7.0 };
                if !range.contains(value) {
                    return refuse(format!(
                        "`{column}` is {value}, and must be from {} to {}",
                        range.start(),
                        range.end()
                    ));
                }
            }
            if values
                .remove(KEYS[2])
                .is_some_and(|given| *participant.expertise.get_or_insert(given) != given)
            {
                return refuse(format!(
                    "participant {id} has another `expertise` in an earlier row"
                ));
            }
            for (column, chosen) in preferences
                .iter()
                .map(|(column, cells)| (column, cells[row].to_lowercase()))
                .filter(|it| !CsvTable::is_gap(&it.1))
            {
                if !known.contains(&chosen) {
                    return refuse(format!(
                        "`{column}` is {chosen:?}, which no row has as its `modality`"
                    ));
                } else if *participant.preferences.entry(column).or_insert(chosen.clone()) != chosen
                {
                    return refuse(format!(
                        "participant {id} has another `{column}` in an earlier row"
                    ));
                }
            }
            participant.rows.push((modality, values));
        }
        Ok(sheet.ignored().into())
    }
}
