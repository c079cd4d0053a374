//! Whether the ranking of the conditions survives other values of the operator's parameters.

use serde::Serialize;
use showhow_analysis::Estimate;
use showhow_analysis::metrics::Measure;
use showhow_analysis::statistics::{CONFIDENCE, Scatter, holm};
use showhow_base::statistics::mean;

use super::condition::ConditionResult;
use super::study::ScenarioResult;
use crate::file::Swept;

/// Two conditions that change places.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Flip {
    /// The operator's parameter that was changed.
    pub parameter: String,
    /// The value at which they change places.
    pub value: f64,
    /// The condition that is behind at the profile's own value, and ahead at this one.
    pub ahead: String,
    /// The condition that it overtakes.
    pub behind: String,
    /// By how much it is ahead, with an interval from the scatter between replicates, pooled over
    /// all conditions.
    pub lead: Estimate,
    /// Whether that lead is significant, with Holm's correction over every pair at every value.
    pub is_significant: bool,
}

/// What a sweep of the operator's parameters found on one task.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Dependence {
    /// The scenario's name.
    pub scenario: String,
    /// The changes of places, in the order of the parameters.
    pub flips: Vec<Flip>,
    /// Where the operator could not give the demonstrations.
    pub impossible: Vec<Swept>,
    /// The finding in words, which name the parameters.
    pub statement: String,
}

/// The conditions at one value of one of the operator's parameters.
pub(super) struct SweepPoint<'a> {
    pub parameter: &'a str,
    pub value: f64,
    /// What takes the place of each unswept condition, or `None` where the operator gave up.
    pub conditions: Vec<Option<&'a ConditionResult>>,
}

impl ScenarioResult {
    /// Tells how the ranking depends on the operator model. It gives `None` if no parameter was
    /// swept, or there is no ranking to flip.
    pub fn dependence(&self) -> Option<Dependence> {
        let sweep = self.sweep();
        if self.unswept().count() < 2 || sweep.is_empty() {
            return None;
        }
        let flips = self.flips(&sweep);
        Some(Dependence {
            scenario: self.name.clone(),
            statement: statement(&flips, &self.impossible),
            flips,
            impossible: self.impossible.clone(),
        })
    }

    /// Lists each value of each parameter that was swept, in order.
    pub(super) fn sweep(&self) -> Vec<SweepPoint<'_>> {
        let possible = self.conditions.iter().flat_map(|condition| &condition.swept);
        let mut settings = Vec::from_iter(possible.chain(&self.impossible));
        settings.sort_by(|a, b| a.parameter.cmp(&b.parameter).then(a.value.total_cmp(&b.value)));
        settings.dedup_by(|a, b| a.parameter == b.parameter && a.value == b.value);

        let mut points = Vec::new();
        for setting in settings {
            let conditions = self.unswept().map(|base| self.stand_in(base, setting)).collect();
            points.push(SweepPoint {
                parameter: &setting.parameter,
                value: setting.value,
                conditions,
            });
        }
        points
    }

    /// Gives what takes the place of `base` at a setting. A condition that does not use the
    /// parameter stands for itself.
    fn stand_in<'a>(
        &'a self,
        base: &'a ConditionResult,
        setting: &Swept,
    ) -> Option<&'a ConditionResult> {
        let swept = Swept { from: base.name.clone(), ..setting.clone() };
        if self.impossible.contains(&swept) {
            return None;
        }
        let changed = self.conditions.iter().find(|other| other.swept.as_ref() == Some(&swept));
        Some(changed.unwrap_or(base))
    }

    fn flips(&self, sweep: &[SweepPoint]) -> Vec<Flip> {
        let rates =
            |condition: &ConditionResult| condition.values(Measure::Success).unwrap_or_default();
        let scatter = Scatter::pooled(self.conditions.iter().map(rates));

        // Test each condition against each that it trails, wherever the sweep changes either.
        let mut flips = Vec::new();
        let mut p_values = Vec::new();
        for point in sweep {
            let with_stand_ins = || self.unswept().zip(&point.conditions);
            for (trailing, swept_trailing) in with_stand_ins() {
                for (leading, swept_leading) in with_stand_ins() {
                    if let Some(first) = swept_trailing
                        && let Some(second) = swept_leading
                        && (first.swept.is_some() || second.swept.is_some())
                        && mean(rates(trailing)) + 1e-9 < mean(rates(leading))
                    {
                        p_values.push(scatter.p_value(&rates(first), &rates(second)));
                        flips.push(Flip {
                            parameter: point.parameter.into(),
                            value: point.value,
                            ahead: trailing.name.clone(),
                            behind: leading.name.clone(),
                            lead: scatter.difference(&rates(first), &rates(second)),
                            is_significant: false,
                        });
                    }
                }
            }
        }

        // Correct over all those tests, and only then keep the pairs that did change places.
        for (flip, p_value) in flips.iter_mut().zip(holm(&p_values)) {
            flip.is_significant = p_value < 1.0 - CONFIDENCE;
        }
        flips.retain(|flip| flip.lead.value > 1e-9);
        flips
    }
}

/// Puts the flips and the impossible values into words.
fn statement(flips: &[Flip], impossible: &[Swept]) -> String {
    let all = parameter_names(flips.iter());
    let significant = parameter_names(flips.iter().filter(|flip| flip.is_significant));
    let mut statement = if all.is_empty() && impossible.is_empty() {
        "The ranking is the same at every value of the operator's parameters that was tried.".into()
    } else if all.is_empty() {
        "The ranking depends on the operator model.".into()
    } else if significant.is_empty() {
        format!(
            "The ranking depends on the operator model: it flips with {all}. No flip is larger \
             than the scatter between replicates can explain, so any of them may be chance."
        )
    } else {
        format!(
            "The ranking depends on the operator model: it flips with {all}. The flips with \
             {significant} are larger than the scatter between replicates can explain."
        )
    };
    for Swept { from, parameter, value } in impossible {
        statement += &format!(
            " With {parameter} = {value}, the operator gave up on “{from}”, failing at one state \
             every time."
        );
    }
    statement
}

fn parameter_names<'a>(flips: impl Iterator<Item = &'a Flip>) -> String {
    let mut names = Vec::from_iter(flips.map(|flip| flip.parameter.as_str()));
    names.dedup();
    names.join(", ")
}
