//! Summaries and tests of the participants' answers.

use std::collections::BTreeMap;

use serde::Serialize;
use showhow_analysis::Estimate;
use showhow_analysis::metrics::Measure;
use showhow_analysis::ranks::{Friedman, SignedRank};
use showhow_analysis::statistics::holm;
use showhow_base::statistics::{mean, median};

use super::answers::{Answers, Participant};
use super::questions::{is_preference, numeric_columns, preference_columns};

/// The paper sets kinesthetic teaching against the mean of these two.
const TELEOPERATION: [&str; 2] = ["vr", "spacemouse"];

/// One measure under one modality.
#[derive(Clone, Debug, Serialize)]
pub struct ModalitySummary {
    /// The modality's name.
    pub modality: String,
    /// The value of each participant who has one.
    pub values: Vec<f64>,
    /// The median of the values.
    pub median: f64,
    /// The mean of the values, with Student's interval.
    pub mean: Estimate,
}

/// Two modalities on one measure, over the participants who have both.
#[derive(Clone, Debug, Serialize)]
pub struct Pair {
    /// The two modalities. A positive effect means that the first is higher.
    pub modalities: [String; 2],
    /// The number of participants who have both.
    pub participants: usize,
    /// Wilcoxon's signed-rank test.
    #[serde(flatten)]
    pub test: SignedRank,
    /// The p-value, corrected by Holm's method over the pairs of all measures.
    pub corrected_p_value: f64,
}

/// The practice time, a scale of NASA-TLX, or a preference as 1 for the chosen modality and 0 for
/// the others.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    /// The measure's column.
    pub measure: &'static str,
    /// A summary for each modality that has the measure.
    pub levels: Vec<ModalitySummary>,
    /// Friedman's test over all modalities, from the participants who have them all. It is not
    /// corrected.
    pub friedman: Option<Friedman>,
    /// A test for each two modalities.
    pub pairs: Vec<Pair>,
}

/// One participant's demonstrations of one task with one modality.
#[derive(Clone, Debug, Serialize)]
pub struct Quality {
    /// The participant's id.
    pub participant: String,
    /// The scenario's name.
    pub task: String,
    /// The modality.
    pub modality: String,
    /// The number of successful demonstrations.
    pub episodes: usize,
    /// The metrics, under one normalisation for each task.
    pub measures: BTreeMap<Measure, Estimate>,
    /// Whether a simulated operator stood in for them.
    pub simulated_operator: bool,
}

/// All results of a user study.
#[derive(Clone, Debug, Serialize)]
pub struct Analysis {
    /// Each id, with their own rating of their expertise.
    pub participants: BTreeMap<String, Option<f64>>,
    /// The modalities, in the order of their first appearance.
    pub modalities: Vec<String>,
    /// An outcome for each measure that anybody has.
    pub outcomes: Vec<Outcome>,
    /// The quality of each set of demonstrations that there is.
    pub quality: Vec<Quality>,
    /// Whether a simulated operator stood in for anybody.
    pub simulated_operator: bool,
    /// The headings of the answers' columns that were not read.
    pub ignored_columns: Vec<String>,
}

impl Analysis {
    /// Analyses the answers. One that is missing leaves its participant out of the tests that need
    /// it.
    pub fn of(Answers(participants): &Answers, quality: Vec<Quality>) -> Self {
        let mut modalities = Vec::new();
        for row in participants.values().flat_map(|participant| &participant.rows) {
            if !modalities.contains(&row.modality) {
                modalities.push(row.modality.clone());
            }
        }

        // Summarise and test each measure.
        let names = Vec::from_iter(modalities.iter().map(String::as_str));
        let mut outcomes = Vec::new();
        for measure in numeric_columns().chain(preference_columns()) {
            outcomes.extend(MeasureAnswers { participants, measure }.outcome(&names));
        }

        // Correct over the pairs of all measures at once.
        let pairs = Vec::from_iter(outcomes.iter_mut().flat_map(|outcome| &mut outcome.pairs));
        let p_values = Vec::from_iter(pairs.iter().map(|pair| pair.test.p_value));
        for (pair, corrected) in pairs.into_iter().zip(holm(&p_values)) {
            pair.corrected_p_value = corrected;
        }

        let expertise = participants.iter().map(|(id, answers)| (id.clone(), answers.expertise));
        Self {
            ignored_columns: Vec::new(),
            participants: expertise.collect(),
            modalities,
            outcomes,
            simulated_operator: quality.iter().any(|quality| quality.simulated_operator),
            quality,
        }
    }
}

/// Everybody's answers on one measure.
struct MeasureAnswers<'a> {
    participants: &'a BTreeMap<String, Participant>,
    measure: &'static str,
}

impl MeasureAnswers<'_> {
    /// Gives `None` if nobody has the measure.
    fn outcome(&self, modalities: &[&str]) -> Option<Outcome> {
        let levels = Vec::from_iter(modalities.iter().filter_map(|name| self.summary(name)));
        if levels.is_empty() {
            return None;
        }

        // Test each two modalities, and then the paper's own contrast.
        let mut pairs = Vec::new();
        for (at, first) in modalities.iter().enumerate() {
            for second in &modalities[at + 1..] {
                pairs.extend(self.pair(first, second, &[second]));
            }
        }
        pairs.extend(self.pair("kinesthetic", "teleoperation", &TELEOPERATION));

        let friedman = Friedman::of(&self.complete_rows(modalities));
        Some(Outcome { measure: self.measure, levels, friedman, pairs })
    }

    /// Gives each participant's values under these modalities, if they have them all.
    fn complete_rows(&self, modalities: &[&str]) -> Vec<Vec<f64>> {
        let row_of = |participant: &Participant| -> Option<Vec<f64>> {
            modalities.iter().map(|modality| participant.value(modality, self.measure)).collect()
        };
        self.participants.values().filter_map(row_of).collect()
    }

    fn summary(&self, modality: &str) -> Option<ModalitySummary> {
        let values = self.complete_rows(&[modality]).concat();
        if values.is_empty() {
            return None;
        }
        Some(ModalitySummary {
            modality: modality.into(),
            median: median(values.iter().copied()),
            mean: Estimate::of_mean(&values),
            values,
        })
    }

    /// Tests the modality `first` against the modalities `others`, which together are called
    /// `second`.
    fn pair(&self, first: &str, second: &str, others: &[&str]) -> Option<Pair> {
        // Preferring either kind of teleoperation is preferring teleoperation.
        let pool = |values: &[f64]| {
            if is_preference(self.measure) { values.iter().sum() } else { mean(values) }
        };
        let rows = self.complete_rows(&[&[first], others].concat());
        let differences = Vec::from_iter(rows.iter().map(|row| row[0] - pool(&row[1..])));
        let test = SignedRank::of(&differences)?;
        Some(Pair {
            modalities: [first.into(), second.into()],
            participants: differences.len(),
            test,
            corrected_p_value: test.p_value,
        })
    }
}
