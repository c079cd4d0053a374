//! Crosses each condition with the values of a grid.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use showhow_analysis::metrics::Curation;
use showhow_base::checks::within;
use showhow_dataset::apportion;
use showhow_policy::TrainOptions;
use showhow_scenarios::{Modality, Noise, ReplayMethod};

use super::{Amount, Condition, DataEntry, DataShare, Study, Variant};

/// The most points of a grid, over all conditions.
pub(super) const MAX_VARIANTS: usize = 2000;

/// The values to try on each axis. An empty axis leaves the condition as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grid {
    /// Replaces the modality of each entry.
    pub modality: Vec<Modality>,
    /// Proportions, with one number for each `data` entry.
    pub mix: Vec<Vec<f64>>,
    /// Built-in profiles or files.
    pub operator: Vec<String>,
    /// For conditions with kinesthetic data.
    pub replay: Vec<ReplayMethod>,
    /// Injected while collecting.
    pub noise: Vec<Noise>,
    /// What is kept of the data.
    pub curation: Vec<Curation>,
    /// Settings that replace those of the study's policy.
    pub policy: Vec<toml::Table>,
    /// Totals, split in the entries' proportions.
    pub episodes: Vec<usize>,
    /// Totals of operator time. They are further points on the axis of `episodes`.
    pub seconds: Vec<f64>,
    /// Values of the operator's parameters, tried one at a time.
    pub operator_parameter: BTreeMap<String, Vec<f64>>,
}

impl Amount {
    /// Splits it in proportion to `weights`. A part that gets nothing is `None`.
    pub fn split(self, weights: &[f64]) -> Vec<Option<Self>> {
        let sum: f64 = weights.iter().sum();
        match self {
            Self::Episodes(total) => apportion(total, weights)
                .into_iter()
                .map(|it| (it > 0).then_some(Self::Episodes(it)))
                .collect(),
            Self::Seconds(total) => weights
                .iter()
                .map(|&it| (it > 0.0).then_some(Self::Seconds(total * it / sum)))
                .collect(),
        }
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
    /// Changes each entry that is collected, and tells whether there is one.
    fn set(&mut self, change: impl Fn(&mut DataEntry)) -> bool {
        self.condition.data.iter_mut().filter(|source| source.dataset.is_none()).map(change).count()
            > 0
    }

    fn variant(&self, policy: &TrainOptions) -> Result<Variant, String> {
        let Condition { data, curation, policy: changes, .. } = &self.condition;
        within("the number of `data` entries", data.len(), 1..=10)?;
        let own = |source: &DataEntry| source.episodes.map(|it| it as f64).or(source.seconds);
        let weights = self
            .proportions
            .clone()
            .unwrap_or_else(|| data.iter().map(|it| own(it).unwrap_or(1.0)).collect());
        if weights.len() != data.len()
            || !weights.iter().all(|it| (0.0..1e9).contains(it))
            || weights.iter().all(|&it| it == 0.0)
        {
            return Err(
                "a mix needs one proportion for each `data` entry, none negative and not all zero"
                    .into(),
            );
        }
        let amounts = match self.total {
            Some(total) => total.split(&weights),
            None if self.proportions.is_some() => {
                return Err("the grid's `mix` needs its `episodes` or `seconds`".into());
            }
            None => {
                data.iter().map(|source| source.amount().map(Some)).collect::<Result<_, _>>()?
            }
        };
        let taken = data.iter().zip(amounts).filter_map(|(source, amount)| Some((source, amount?)));
        let supplies = taken
            .map(|(source, amount)| source.origin().map(|origin| DataShare { origin, amount }));
        let supplies = supplies.collect::<Result<_, _>>()?;

        let policy = policy.changed(changes)?;

        let family =
            self.labels[..self.labels.len() - usize::from(self.total.is_some())].join(", ");
        let name = self.labels.join(", ");
        let uncurated = Variant { name, family, supplies, policy, ..Variant::default() };
        if curation.by.is_some() != curation.keep.is_some() {
            return Err("a curation needs both `by` and `keep`, or neither".into());
        }
        within("`keep`", curation.keep.unwrap_or(1), 1..=uncurated.episodes().unwrap_or(100_000))?;
        Ok(Variant { curation: *curation, ..uncurated })
    }
}

/// Each point with each value. `apply` gives the value's label, or `None` where the axis does not concern the point.
fn cross<T>(
    points: &mut Vec<Point>,
    values: &[T],
    apply: impl Fn(&mut Point, &T) -> Option<String>,
) -> Result<(), String> {
    within("the number of points in the grid", points.len() * values.len(), 0..=MAX_VARIANTS)?;
    let vary = |point: Point| {
        let changed = |value| {
            let mut point = point.clone();
            let label = apply(&mut point, value)?;
            point.labels.push(label);
            Some(point)
        };
        let varied: Vec<_> = values.iter().filter_map(changed).collect();
        if varied.is_empty() { vec![point] } else { varied }
    };
    *points = points.drain(..).flat_map(vary).collect();
    Ok(())
}

fn words(parts: impl IntoIterator<Item = Option<String>>, otherwise: &str) -> String {
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if parts.is_empty() { otherwise.into() } else { parts.join(" and ") }
}

impl Grid {
    fn points(&self, condition: &Condition) -> Result<Vec<Point>, String> {
        let labels =
            Some(condition.name.clone()).filter(|name| !name.is_empty()).into_iter().collect();
        let mut points =
            vec![Point { labels, condition: condition.clone(), proportions: None, total: None }];
        if condition.data.is_empty() {
            points[0].condition.data.push(DataEntry::default());
        }
        cross(&mut points, &self.modality, |point, &value| {
            point.set(|it| it.modality = Some(value)).then(|| value.to_string())
        })?;
        cross(&mut points, &self.mix, |point, value| {
            point.proportions = Some(value.clone());
            Some(value.iter().map(f64::to_string).collect::<Vec<_>>().join(":"))
        })?;
        cross(&mut points, &self.operator, |point, value| {
            let label = Path::new(value).file_stem().unwrap_or_default().to_string_lossy();
            point.set(|it| it.operator = Some(value.clone())).then(|| label.into())
        })?;
        cross(&mut points, &self.replay, |point, &value| {
            let is_guided =
                point.condition.data.iter().any(|it| it.modality == Some(Modality::Kinesthetic));
            (is_guided && point.set(|it| it.replay = value)).then(|| format!("{value} replay"))
        })?;
        cross(&mut points, &self.noise, |point, &value| {
            let part = |kind, size: f64| {
                (size != 0.0).then(|| format!("{} mm {kind} noise", (1e3 * size) as f32))
            };
            let label =
                words([part("system", value.system), part("action", value.action)], "no noise");
            point.set(|it| it.noise = value).then_some(label)
        })?;
        cross(&mut points, &self.curation, |point, &value| {
            point.condition.curation = value;
            let chosen = value.keep.zip(value.by).map(|(keep, by)| format!("{keep} by {by}"));
            Some(words([chosen, value.trim.map(|trim| format!("{trim} trimmed"))], "uncurated"))
        })?;
        cross(&mut points, &self.policy, |point, value| {
            point.condition.policy.extend(value.clone());
            Some(words(
                value.iter().map(|(key, value)| Some(format!("{key} = {value}").replace('"', ""))),
                "usual policy",
            ))
        })?;
        let counts = self
            .episodes
            .iter()
            .map(|&it| DataEntry { episodes: Some(it), ..DataEntry::default() });
        let times =
            self.seconds.iter().map(|&it| DataEntry { seconds: Some(it), ..DataEntry::default() });
        let totals = counts.chain(times).map(|it| it.amount()).collect::<Result<Vec<_>, _>>()?;
        cross(&mut points, &totals, |point, &total| {
            point.total = Some(total);
            Some(total.to_string())
        })?;
        Ok(points)
    }

    fn variants(
        &self,
        condition: &Condition,
        policy: &TrainOptions,
    ) -> Result<Vec<Variant>, String> {
        let plain = self
            .points(condition)?
            .iter()
            .map(|point| point.variant(policy))
            .collect::<Result<Vec<_>, _>>()?;
        let values = self
            .operator_parameter
            .iter()
            .flat_map(|(name, values)| values.iter().map(move |&it| (name, it)));
        within(
            "the number of points in the grid",
            plain.len() * values.clone().count(),
            0..=MAX_VARIANTS,
        )?;
        let swept = values.flat_map(|(name, value)| {
            plain.iter().filter_map(move |it| it.swept(name, value).transpose())
        });
        plain.iter().cloned().map(Ok).chain(swept).collect()
    }
}

impl std::fmt::Display for Amount {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Episodes(count) => write!(out, "{count} episodes"),
            Self::Seconds(seconds) => write!(out, "{seconds} s"),
        }
    }
}

impl Study {
    /// Every condition that runs on this entry of `scenarios`, at every point of its grid.
    pub fn variants(&self, scenario: &str) -> Result<Vec<Variant>, String> {
        let policy = self
            .policy
            .changed(self.scenario_policy.get(scenario).unwrap_or(&toml::Table::new()))?;
        let (unnamed, mut variants) = ([Condition::default()], Vec::new());
        let conditions = if self.conditions.is_empty() { &unnamed[..] } else { &self.conditions };
        for condition in conditions
            .iter()
            .filter(|it| it.scenarios.is_empty() || it.scenarios.iter().any(|it| it == scenario))
        {
            let crossed =
                condition.grid.as_ref().unwrap_or(&self.grid).variants(condition, &policy);
            variants.extend(crossed.map_err(|cause| match condition.name.as_str() {
                "" => cause,
                name => format!("condition `{name}`: {cause}"),
            })?);
            within("the number of points in the grid", variants.len(), 0..=MAX_VARIANTS)?;
        }
        Ok(variants)
    }
}
