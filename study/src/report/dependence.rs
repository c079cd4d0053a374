//! Whether the ranking of the conditions survives other values of the operator's parameters.

use serde::Serialize;
use showhow_analysis::Estimate;
use showhow_analysis::metrics::Measure;
use showhow_analysis::statistics::{CONFIDENCE, Scatter, holm};
use showhow_base::statistics::mean;

use super::{ConditionResult, ScenarioResult};
use crate::file::Swept;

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
    /// Where the operator could not give the demonstrations.
    pub impossible: Vec<Swept>,
    /// The same in words, naming the parameters.
    pub statement: String,
}

impl ScenarioResult {
    /// Each value of each parameter, with what takes the place of each unswept condition there, unless it is impossible.
    pub(super) fn sweeps<'a>(&'a self) -> Vec<(&'a str, f64, Vec<Option<&'a ConditionResult>>)> {
        let all = self.conditions.iter().flat_map(|it| &it.swept).chain(&self.impossible);
        let mut settings: Vec<_> = all.map(|it| (it.parameter.as_str(), it.value)).collect();
        settings.sort_by(|a, b| a.0.cmp(b.0).then(a.1.total_cmp(&b.1)));
        settings.dedup();
        let at = |parameter: &str, value| {
            let stand_in = |base: &'a ConditionResult| {
                let swept = Swept { from: base.name.clone(), parameter: parameter.into(), value };
                let found = self.conditions.iter().find(|it| it.swept.as_ref() == Some(&swept));
                (!self.impossible.contains(&swept)).then(|| found.unwrap_or(base))
            };
            self.unswept().map(stand_in).collect()
        };
        settings
            .into_iter()
            .map(|(parameter, value)| (parameter, value, at(parameter, value)))
            .collect()
    }

    /// `None` if no parameter was swept, or there is no ranking to flip.
    pub fn dependence(&self) -> Option<Dependence> {
        let (bases, sweeps) = (Vec::from_iter(self.unswept()), self.sweeps());
        (bases.len() > 1 && !sweeps.is_empty()).then_some(())?;
        let rates =
            |condition: &ConditionResult| condition.values(Measure::Success).unwrap_or_default();
        let scatter = Scatter::pooled(self.conditions.iter().map(rates));
        let (mut p_values, mut flips) = (Vec::new(), Vec::new());
        for (parameter, value, swept) in sweeps {
            for (a, b) in (0..bases.len()).flat_map(|a| (0..bases.len()).map(move |b| (a, b))) {
                let Some((first, second)) = swept[a].zip(swept[b]) else { continue };
                let is_changed = first.swept.is_some() || second.swept.is_some();
                if is_changed && mean(&rates(bases[a])) + 1e-9 < mean(&rates(bases[b])) {
                    let lead = scatter.difference(&rates(first), &rates(second));
                    let (ahead, behind) = (bases[a].name.clone(), bases[b].name.clone());
                    p_values.push(scatter.p_value(&rates(first), &rates(second)));
                    flips.push(Flip {
                        parameter: parameter.into(),
                        value,
                        ahead,
                        behind,
                        lead,
                        is_significant: false,
                    });
                }
            }
        }
        flips
            .iter_mut()
            .zip(holm(&p_values))
            .for_each(|(flip, p_value)| flip.is_significant = p_value < 1.0 - CONFIDENCE);
        flips.retain(|flip| flip.lead.value > 1e-9);

        let named = |only_significant: bool| {
            let mut names: Vec<_> = flips
                .iter()
                .filter(|it| it.is_significant || !only_significant)
                .map(|it| &*it.parameter)
                .collect();
            names.dedup();
            names.join(", ")
        };
        let mut statement = match (named(false).as_str(), named(true).as_str()) {
            ("", _) if !self.impossible.is_empty() => "The ranking depends on the operator model.".into(),
            ("", _) => "The ranking is the same at every value of the operator's parameters that was tried.".into(),
            (all, clear) => format!(
                "The ranking depends on the operator model: it flips with {all}. {}",
                match clear {
                    "" => "No flip is larger than the scatter between replicates can explain, so any of them may be chance.".into(),
                    _ => format!("The flips with {clear} are larger than the scatter between replicates can explain."),
                }
            ),
        };
        for Swept { from, parameter, value } in &self.impossible {
            statement += &format!(
                " With {parameter} = {value}, the operator gave up on “{from}”, failing at one state every time."
            );
        }
        Some(Dependence {
            scenario: self.name.clone(),
            flips,
            impossible: self.impossible.clone(),
            statement,
        })
    }
}
