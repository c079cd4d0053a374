//! Whether the ranking of the conditions survives other values of the operator's parameters.

use serde::Serialize;
use showhow_scenarios::Measure;

use super::{ConditionResult, ScenarioResult};
use crate::Estimate;
use crate::statistics::{CONFIDENCE, Scatter, holm, mean};

/// Two conditions that change places.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Flip {
    /// Of the operator.
    pub parameter: String,
    /// At which they do.
    pub value: f64,
    /// The one that is behind at the profile's own value, and ahead at this one.
    pub ahead: String,
    /// The other.
    pub behind: String,
    /// By how much it is ahead, with an interval from the scatter between replicates, pooled over all conditions.
    pub lead: Estimate,
    /// Whether that lead is significant, with Holm's correction over every pair at every value.
    pub is_significant: bool,
}

/// What a sweep of the operator's parameters found on one task.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Dependence {
    /// The task.
    pub scenario: String,
    /// In the order of the parameters.
    pub flips: Vec<Flip>,
    /// The same in words, naming the parameters.
    pub statement: String,
}

impl ScenarioResult {
    /// Each value of each parameter, with what takes the place of each unswept condition there.
    pub(super) fn sweeps(&self) -> Vec<(&str, f64, Vec<&ConditionResult>)> {
        let mut settings: Vec<_> =
            self.conditions.iter().flat_map(|it| &it.swept).map(|it| (it.parameter.as_str(), it.value)).collect();
        settings.sort_by(|a, b| a.0.cmp(b.0).then(a.1.total_cmp(&b.1)));
        settings.dedup();
        let swept = |base: &ConditionResult, setting| {
            let is_it = |it: &&ConditionResult| {
                it.swept.as_ref().is_some_and(|it| it.from == base.name && (&*it.parameter, it.value) == setting)
            };
            self.conditions.iter().find(is_it)
        };
        settings
            .into_iter()
            .map(|it| (it.0, it.1, self.unswept().map(|base| swept(base, it).unwrap_or(base)).collect()))
            .collect()
    }

    /// `None` if no parameter was swept, or there is no ranking to flip.
    pub fn dependence(&self) -> Option<Dependence> {
        let (bases, sweeps) = (Vec::from_iter(self.unswept()), self.sweeps());
        (bases.len() > 1 && !sweeps.is_empty()).then_some(())?;
        let rates = |condition: &ConditionResult| condition.values(Measure::Success).unwrap_or_default();
        let scatter = Scatter::pooled(self.conditions.iter().map(rates));
        let (mut p_values, mut flips) = (Vec::new(), Vec::new());
        for (parameter, value, swept) in sweeps {
            for (a, b) in (0..bases.len()).flat_map(|a| (0..bases.len()).map(move |b| (a, b))) {
                let is_changed = swept[a].swept.is_some() || swept[b].swept.is_some();
                if is_changed && mean(&rates(bases[a])) + 1e-9 < mean(&rates(bases[b])) {
                    let lead = scatter.difference(&rates(swept[a]), &rates(swept[b]));
                    let (ahead, behind) = (bases[a].name.clone(), bases[b].name.clone());
                    p_values.push(scatter.p_value(&rates(swept[a]), &rates(swept[b])));
                    flips.push(Flip { parameter: parameter.into(), value, ahead, behind, lead, is_significant: false });
                }
            }
        }
        flips
            .iter_mut()
            .zip(holm(&p_values))
            .for_each(|(flip, p_value)| flip.is_significant = p_value < 1.0 - CONFIDENCE);
        flips.retain(|flip| flip.lead.value > 1e-9);

        let named = |only_significant: bool| {
            let mut names: Vec<_> =
                flips.iter().filter(|it| it.is_significant || !only_significant).map(|it| &*it.parameter).collect();
            names.dedup();
            names.join(", ")
        };
        let statement = match (named(false).as_str(), named(true).as_str()) {
            ("", _) => "The ranking is the same at every value of the operator's parameters that was tried.".into(),
            (all, clear) => format!(
                "The ranking depends on the operator model: it flips with {all}. {}",
                match clear {
                    "" => "No flip is larger than the scatter between replicates can explain, so any of them may be chance.".into(),
                    _ => format!("The flips with {clear} are larger than the scatter between replicates can explain."),
                }
            ),
        };
        Some(Dependence { scenario: self.name.clone(), flips, statement })
    }
}
