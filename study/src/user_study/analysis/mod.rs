//! A user study: its participants' answers, their analysis, and the report.

mod answers;
mod report;

use std::collections::BTreeMap;

pub use answers::{Answers, PRACTICE, PREFERENCES, Participant, TLX};
use serde::Serialize;
use showhow_analysis::Estimate;
use showhow_analysis::metrics::Measure;
use showhow_analysis::ranks::{Friedman, SignedRank};
use showhow_analysis::statistics::holm;
use showhow_base::statistics::{mean, median};

/// The paper sets kinesthetic teaching against the mean of these two.
const TELEOPERATION: [&str; 2] = ["vr", "spacemouse"];

/// One measure under one modality.
#[derive(Clone, Debug, Serialize)]
pub struct Level {
    /// Which.
    pub modality: String,
    /// One for each participant who has it.
    pub values: Vec<f64>,
    /// Of those.
    pub median: f64,
    /// With Student's interval.
    pub mean: Estimate,
}

/// Two modalities on one measure, over the participants who have both.
#[derive(Clone, Debug, Serialize)]
pub struct Pair {
    /// A positive effect means that the first is higher.
    pub modalities: [String; 2],
    /// How many.
    pub participants: usize,
    /// The test.
    #[serde(flatten)]
    pub test: SignedRank,
    /// By Holm's method, over the pairs of all measures.
    pub corrected_p_value: f64,
}

/// The practice time, a scale of NASA-TLX, or a preference as 1 for the chosen modality and 0 for the others.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    /// Its column.
    pub measure: &'static str,
    /// For each modality that has it.
    pub levels: Vec<Level>,
    /// Over all modalities at once, from the participants who have them all. It is not corrected.
    pub friedman: Option<Friedman>,
    /// Each two modalities.
    pub pairs: Vec<Pair>,
}

/// One participant's demonstrations of one task with one modality.
#[derive(Clone, Debug, Serialize)]
pub struct Quality {
    /// Their id.
    pub participant: String,
    /// The scenario.
    pub task: String,
    /// The modality.
    pub modality: String,
    /// Successful ones.
    pub episodes: usize,
    /// Under one normalisation for each task.
    pub measures: BTreeMap<Measure, Estimate>,
    /// Whether a simulated operator stood in for them.
    pub simulated_operator: bool,
}

/// All results.
#[derive(Clone, Debug, Serialize)]
pub struct Analysis {
    /// Each id, with their own rating of their expertise.
    pub participants: BTreeMap<String, Option<f64>>,
    /// In the order of their first appearance.
    pub modalities: Vec<String>,
    /// For each measure that anybody has.
    pub outcomes: Vec<Outcome>,
    /// Where there are demonstrations.
    pub quality: Vec<Quality>,
    /// Whether a simulated operator stood in for anybody.
    pub simulated_operator: bool,
    /// The headings of the answers' columns that were not read.
    pub ignored_columns: Vec<String>,
}

impl Analysis {
    /// An answer that is missing leaves its participant out of the tests that need it.
    pub fn of(Answers(participants): &Answers, quality: Vec<Quality>) -> Self {
        let mut modalities = Vec::<String>::new();
        for (modality, _) in participants.values().flat_map(|it| &it.rows) {
            modalities.extend((!modalities.contains(modality)).then(|| modality.clone()));
        }
        let singles = Vec::from_iter(modalities.iter().map(|it| (it.as_str(), vec![it.as_str()])));
        let mut sides = Vec::from_iter(
            (0..singles.len())
                .flat_map(|a| (a + 1..singles.len()).map(move |b| [a, b]))
                .map(|it| it.map(|at| singles[at].clone())),
        );
        sides.push([("kinesthetic", vec!["kinesthetic"]), ("teleoperation", TELEOPERATION.into())]);

        let outcome = |measure: &'static str| {
            // Each participant's values under these modalities, if they have them all.
            let rows = |of: &[&str]| {
                Vec::from_iter(participants.values().filter_map(|it| {
                    of.iter().map(|of| it.value(of, measure)).collect::<Option<Vec<_>>>()
                }))
            };
            let level = |modality: &String| {
                let values = Some(rows(&[modality]).concat()).filter(|it| !it.is_empty())?;
                Some(Level {
                    modality: modality.clone(),
                    median: median(values.clone()),
                    mean: Estimate::of_mean(&values),
                    values,
                })
            };
            let pair = |[(first, own), (second, others)]: &[(&str, Vec<&str>); 2]| {
                // Preferring either kind of teleoperation is preferring teleoperation.
                let pool = |values: &[f64]| {
                    if PREFERENCES.iter().any(|it| it.0 == measure) {
                        values.iter().sum()
                    } else {
                        mean(values)
                    }
                };
                let differences = Vec::from_iter(
                    rows(&[&own[..], others].concat()).iter().map(|row| row[0] - pool(&row[1..])),
                );
                let (test, modalities) =
                    (SignedRank::of(&differences)?, [first, second].map(|it| it.to_string()));
                Some(Pair {
                    modalities,
                    participants: differences.len(),
                    test,
                    corrected_p_value: test.p_value,
                })
            };
            let (levels, all) = (
                Vec::from_iter(modalities.iter().filter_map(level)),
                Vec::from_iter(singles.iter().map(|it| it.0)),
            );
            (!levels.is_empty()).then(|| Outcome {
                measure,
                levels,
                friedman: Friedman::of(&rows(&all)),
                pairs: sides.iter().filter_map(pair).collect(),
            })
        };
        let measures = [PRACTICE].into_iter().chain(TLX.iter().chain(&PREFERENCES).map(|it| it.0));
        let mut outcomes = Vec::from_iter(measures.filter_map(outcome));
        let corrected = holm(&Vec::from_iter(
            outcomes.iter().flat_map(|it| &it.pairs).map(|it| it.test.p_value),
        ));
        outcomes
            .iter_mut()
            .flat_map(|it| &mut it.pairs)
            .zip(corrected)
            .for_each(|(pair, p)| pair.corrected_p_value = p);
        Self {
            ignored_columns: Vec::new(),
            participants: participants.iter().map(|(id, it)| (id.clone(), it.expertise)).collect(),
            modalities,
            outcomes,
            simulated_operator: quality.iter().any(|it| it.simulated_operator),
            quality,
        }
    }
}
