//! Crosses each condition with the values of a grid.

use std::path::Path;

use showhow_analysis::metrics::Curation;
use showhow_base::checks::within;
use showhow_policy::TrainOptions;
use showhow_scenarios::{Modality, Noise};

use super::amount::Amount;
use super::condition::{Condition, Grid};
use super::entry::DataEntry;
use super::variant::{DataShare, Variant};

/// The most points of a grid, over all conditions.
pub(super) const MAX_VARIANTS: usize = 2000;

pub(super) fn check_grid_size(points: usize) -> Result<(), String> {
    within("the number of points in the grid", points, 0..=MAX_VARIANTS)
}

impl Grid {
    /// Gives a variant for each point of the grid, and then those of the operator's sweep.
    pub(super) fn variants(
        &self,
        condition: &Condition,
        policy: &TrainOptions,
    ) -> Result<Vec<Variant>, String> {
        let mut unswept = Vec::new();
        for point in self.points(condition)? {
            unswept.push(point.variant(policy)?);
        }

        // The sweep changes one parameter at a time.
        let value_count: usize = self.operator_parameter.values().map(Vec::len).sum();
        check_grid_size(unswept.len() * value_count)?;
        let mut variants = unswept.clone();
        for (parameter, values) in &self.operator_parameter {
            for &value in values {
                for variant in &unswept {
                    variants.extend(variant.with_parameter(parameter, value)?);
                }
            }
        }
        Ok(variants)
    }

    fn points(&self, condition: &Condition) -> Result<Vec<Point>, String> {
        let mut points = vec![Point::of(condition)];

        // Vary how the demonstrations are given.
        cross(&mut points, &self.modality, |point, &modality| {
            let applies = point.change_collected(|entry| entry.modality = Some(modality));
            applies.then(|| modality.to_string())
        })?;
        cross(&mut points, &self.mix, |point, proportions| {
            point.proportions = Some(proportions.clone());
            Some(Vec::from_iter(proportions.iter().map(f64::to_string)).join(":"))
        })?;
        cross(&mut points, &self.operator, |point, operator| {
            let applies = point.change_collected(|entry| entry.operator = Some(operator.clone()));
            let label = Path::new(operator).file_stem().unwrap_or_default().to_string_lossy();
            applies.then(|| label.into())
        })?;
        cross(&mut points, &self.replay, |point, &replay| {
            let applies =
                point.is_kinesthetic() && point.change_collected(|entry| entry.replay = replay);
            applies.then(|| format!("{replay} replay"))
        })?;
        cross(&mut points, &self.noise, |point, &noise| {
            let applies = point.change_collected(|entry| entry.noise = noise);
            applies.then(|| noise_label(noise))
        })?;

        // Vary what is done with them.
        cross(&mut points, &self.curation, |point, &curation| {
            point.condition.curation = curation;
            Some(curation_label(curation))
        })?;
        cross(&mut points, &self.policy, |point, changes| {
            point.condition.policy.extend(changes.clone());
            Some(policy_label(changes))
        })?;

        // Vary their amount last, since a family's name leaves that label off.
        let counts = self.episodes.iter().copied().map(Amount::Episodes);
        let times = self.seconds.iter().copied().map(Amount::Seconds);
        let totals = counts.chain(times).map(Amount::checked).collect::<Result<Vec<_>, _>>()?;
        cross(&mut points, &totals, |point, &total| {
            point.total = Some(total);
            Some(total.to_string())
        })?;
        Ok(points)
    }
}

/// A condition on its way through the axes.
#[derive(Clone)]
struct Point {
    labels: Vec<String>,
    condition: Condition,
    proportions: Option<Vec<f64>>,
    total: Option<Amount>,
}

impl Point {
    fn of(condition: &Condition) -> Self {
        let mut condition = condition.clone();
        if condition.data.is_empty() {
            condition.data.push(DataEntry::default());
        }
        let labels = if condition.name.is_empty() { vec![] } else { vec![condition.name.clone()] };
        Self { labels, condition, proportions: None, total: None }
    }

    fn is_kinesthetic(&self) -> bool {
        self.condition.data.iter().any(|entry| entry.modality == Some(Modality::Kinesthetic))
    }

    /// Changes each entry that is collected, and tells whether there is one.
    fn change_collected(&mut self, change: impl Fn(&mut DataEntry)) -> bool {
        let mut has_changed = false;
        for entry in self.condition.data.iter_mut().filter(|entry| entry.dataset.is_none()) {
            change(entry);
            has_changed = true;
        }
        has_changed
    }

    fn variant(&self, policy: &TrainOptions) -> Result<Variant, String> {
        // An entry that gets nothing of the total is left out.
        let mut supplies = Vec::new();
        for (entry, amount) in self.condition.data.iter().zip(self.amounts()?) {
            if let Some(amount) = amount {
                supplies.push(DataShare { origin: entry.origin()?, amount });
            }
        }

        let family_labels = self.labels.len() - usize::from(self.total.is_some());
        let uncurated = Variant {
            name: self.labels.join(", "),
            family: self.labels[..family_labels].join(", "),
            supplies,
            policy: policy.changed(&self.condition.policy)?,
            ..Variant::default()
        };

        // A curation cannot keep more episodes than there are.
        let curation = self.condition.curation;
        if curation.by.is_some() != curation.keep.is_some() {
            return Err("a curation needs both `by` and `keep`, or neither".into());
        }
        within("`keep`", curation.keep.unwrap_or(1), 1..=uncurated.episodes().unwrap_or(100_000))?;
        Ok(Variant { curation, ..uncurated })
    }

    /// Gives each entry's part of the grid's total, or without a total its own amount.
    fn amounts(&self) -> Result<Vec<Option<Amount>>, String> {
        let entries = &self.condition.data;
        within("the number of `data` entries", entries.len(), 1..=10)?;
        let weights = match &self.proportions {
            Some(proportions) => proportions.clone(),
            None => entries.iter().map(DataEntry::weight).collect(),
        };
        let are_valid = weights.len() == entries.len()
            && weights.iter().all(|weight| (0.0..1e9).contains(weight))
            && weights.iter().any(|&weight| weight != 0.0);
        if !are_valid {
            return Err(
                "a mix needs one proportion for each `data` entry, none negative and not all zero"
                    .into(),
            );
        }
        match self.total {
            Some(total) => Ok(total.split(&weights)),
            None if self.proportions.is_some() => {
                Err("the grid's `mix` needs its `episodes` or `seconds`".into())
            }
            None => entries.iter().map(|entry| entry.amount().map(Some)).collect(),
        }
    }
}

/// Crosses each point with each value. `apply` gives the value's label, or `None` where the axis
/// does not concern the point.
fn cross<T>(
    points: &mut Vec<Point>,
    values: &[T],
    apply: impl Fn(&mut Point, &T) -> Option<String>,
) -> Result<(), String> {
    check_grid_size(points.len() * values.len())?;
    for point in std::mem::take(points) {
        let count_before = points.len();
        for value in values {
            let mut varied = point.clone();
            if let Some(label) = apply(&mut varied, value) {
                varied.labels.push(label);
                points.push(varied);
            }
        }
        // A point that the axis does not concern stays as it is.
        if points.len() == count_before {
            points.push(point);
        }
    }
    Ok(())
}

fn noise_label(noise: Noise) -> String {
    let parts = [("system", noise.system), ("action", noise.action)]
        .into_iter()
        .filter(|&(_, size)| size != 0.0)
        .map(|(kind, size)| format!("{} mm {kind} noise", (1e3 * size) as f32));
    join_or(parts, "no noise")
}

fn curation_label(curation: Curation) -> String {
    let kept = curation.keep.zip(curation.by).map(|(keep, by)| format!("{keep} by {by}"));
    let trimmed = curation.trim.map(|trim| format!("{trim} trimmed"));
    join_or(kept.into_iter().chain(trimmed), "uncurated")
}

fn policy_label(changes: &toml::Table) -> String {
    let parts = changes.iter().map(|(key, value)| format!("{key} = {value}").replace('"', ""));
    join_or(parts, "usual policy")
}

/// Joins the parts by "and", or gives `otherwise` if there are none.
fn join_or(parts: impl Iterator<Item = String>, otherwise: &str) -> String {
    let parts = Vec::from_iter(parts);
    if parts.is_empty() { otherwise.into() } else { parts.join(" and ") }
}
