//! The demonstrations of one policy: collected or drawn from a pool, counted off, and curated.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde_json::json;
use sha2::{Digest, Sha256};
use showhow_analysis::metrics::curation;
use showhow_base::Monitor;
use showhow_base::hash::short_hash;
use showhow_dataset::{ACTION, Dataset, ENVIRONMENT_STATE, STATE};
use showhow_policy::TrainOptions;
use showhow_scenarios::{Filming, ReplayMethod};
use showhow_teach::{Collection, Summary};

use crate::cells::Cell;
use crate::file::{Amount, Origin};
use crate::runner::Job;

/// While a budget of time is not yet spent, at least this many more episodes are collected at once.
const LEAST_GROWTH: usize = 4;

struct Pool {
    dataset: Dataset,
    /// A hash of the numbers and pictures that are learned from. A person's trials are found again by this one.
    numbers: String,
    /// One that also covers their names, units, rate, tasks and times.
    whole: String,
}

/// The existing datasets that a study draws from.
#[derive(Default)]
pub struct Pools(BTreeMap<PathBuf, Pool>);

impl Pools {
    /// `policies` are all that may learn from them.
    pub fn open<'a>(
        origins: impl IntoIterator<Item = &'a Origin>,
        policies: impl IntoIterator<Item = &'a TrainOptions>,
    ) -> Result<Self> {
        let needs_pictures = policies.into_iter().any(|it| it.filming().is_some());
        let mut pools = BTreeMap::new();
        for origin in origins {
            let Origin::Pool(path) = origin else { continue };
            if pools.contains_key(path) {
                continue;
            }
            let (dataset, mut hasher, features) =
                (Dataset::open(path)?, Sha256::new(), [STATE, ENVIRONMENT_STATE, ACTION]);
            let description = dataset.description();
            let columns = features.map(|feature| description.columns(feature));
            let units = description.sidecar.as_ref().map(|sidecar| &sidecar.units);
            let mut metadata = Sha256::new_with_prefix(
                json!([description.fps, columns, units, description.action_meaning()]).to_string(),
            );
            let mut cameras = dataset.description().cameras();
            cameras.retain(|_| {
                needs_pictures || !description.features.contains_key(ENVIRONMENT_STATE)
            });
            for episode in dataset
                .episodes(|it| features.contains(&it) || cameras.iter().any(|(name, _)| name == it))
            {
                let episode = episode?;
                for (feature, size) in &cameras {
                    hasher.update(json!([feature, size]).to_string());
                    let pictures = dataset.pictures(&episode, feature, Filming::USUAL_SIZE)?;
                    pictures
                        .iter()
                        .for_each(|picture| hasher.update(picture.pixels.as_flattened()));
                }
                hasher.update(
                    json!([episode.frame_count(), episode.provenance.as_ref().map(|it| it.effort)])
                        .to_string(),
                );
                metadata.update(
                    json!([episode.task(), episode.timestamps, episode.provenance]).to_string(),
                );
                let values = features
                    .iter()
                    .filter_map(|feature| episode.matrix(feature))
                    .flat_map(|it| it.values);
                hasher.update(values.flat_map(f32::to_le_bytes).collect::<Vec<_>>());
            }
            let numbers = short_hash(hasher);
            let whole = short_hash(metadata.chain_update(&numbers));
            pools.insert(path.clone(), Pool { dataset, numbers, whole });
        }
        Ok(Self(pools))
    }

    /// The most that a pool can give, in the unit of `like`. `None` for what is collected.
    pub fn capacity(&self, origin: &Origin, like: Amount) -> Result<Option<Amount>> {
        let Origin::Pool(path) = origin else { return Ok(None) };
        let dataset = &self.0[path].dataset;
        Ok(Some(match like {
            Amount::Episodes(_) => Amount::Episodes(dataset.episode_count()),
            Amount::Seconds(_) => Amount::Seconds(seconds_of(dataset)?.iter().sum()),
        }))
    }
}

/// What each episode cost the operator. Without a record of that, it is the episode's duration.
fn seconds_of(dataset: &Dataset) -> Result<Vec<f64>> {
    let duration = |episode| dataset.frame_count(episode) as f64 / dataset.description().fps;
    let seconds = |episode| {
        Ok(dataset.provenance(episode)?.map_or(duration(episode), |it| it.effort.seconds()))
    };
    (0..dataset.episode_count()).map(seconds).collect()
}

/// Where one supply's episodes come from.
pub enum DataSource<'a> {
    /// The count is not in the cell's hash: a longer collection starts with the episodes of a shorter one.
    Collected(Cell, Box<Collection>),
    Pool(&'a Dataset, &'a str),
}

/// A policy's demonstrations.
pub struct Data {
    /// Views of what it trains on.
    pub datasets: Vec<Dataset>,
    /// How many episodes each supply gave, before any curation.
    pub counts: Vec<usize>,
    /// What those cost.
    pub cost: Summary,
}

impl Job<'_> {
    pub(super) fn wells<'a>(&self, out: &Path, pools: &'a Pools) -> Vec<DataSource<'a>> {
        let well = |origin: &Origin| match origin.clone() {
            Origin::Collected { modality, replay, noise, .. }
                if !self.task.capabilities.simulated_operator =>
            {
                let collection = Collection {
                    modality,
                    operator: None,
                    replay: replay.into(),
                    noise,
                    pictures: None,
                    seed: self.seed,
                };
                let identity = json!([
                    self.task.scenario.name,
                    modality.is_guided().then_some(replay),
                    noise.action,
                    self.seed
                ]);
                DataSource::Collected(
                    Cell::lasting(out, &format!("human-{modality}"), identity),
                    collection.into(),
                )
            }
            Origin::Collected { modality, operator, replay, noise } => {
                let (operator, pictures) = (Some(*operator), self.variant.policy.filming());
                let collection = Collection {
                    modality,
                    operator,
                    replay: replay.into(),
                    noise,
                    pictures,
                    seed: self.seed,
                };
                let cell =
                    Cell::new(out, "collect", json!([&self.task.scenario, collection.origin()]));
                DataSource::Collected(cell, collection.into())
            }
            Origin::Pool(path) => {
                let pool = &pools.0[&path];
                DataSource::Pool(
                    &pool.dataset,
                    if self.is_repeatable() { &pool.whole } else { &pool.numbers },
                )
            }
        };
        self.variant.supplies.iter().map(|supply| well(&supply.origin)).collect()
    }

    /// On a real rig, everything that a person's trials build on has to last as they do.
    pub(super) fn cell(&self, out: &Path, kind: &str, settings: serde_json::Value) -> Cell {
        if self.is_repeatable() {
            Cell::new(out, kind, settings)
        } else {
            Cell::lasting(out, kind, settings)
        }
    }

    pub(super) fn data_cell(&self, out: &Path, pools: &Pools) -> Cell {
        let name = |well: &DataSource| match well {
            DataSource::Collected(cell, _) => cell.id.clone(),
            DataSource::Pool(_, hash) => (*hash).to_owned(),
        };
        let amounts = self.variant.supplies.iter().map(|supply| supply.amount);
        let supplies: Vec<_> = self.wells(out, pools).iter().map(name).zip(amounts).collect();
        self.cell(out, "data", json!([supplies, self.variant.curation, self.seed]))
    }

    /// Collects what is missing. Each supply goes on from the state at which the last stopped, so that a mix covers as
    /// many states as a pure set, and time that one leaves unspent passes to the next.
    pub(super) fn gather(&self, out: &Path, pools: &Pools, monitor: &dyn Monitor) -> Result<Data> {
        let (mut datasets, mut seconds, mut budget) = (Vec::<Dataset>::new(), Vec::new(), 0.0);
        let mut drawn = BTreeSet::<(&str, usize)>::new();
        for (well, supply) in self.wells(out, pools).iter().zip(&self.variant.supplies) {
            let start = datasets.iter().map(Dataset::episode_count).sum();
            // The episodes that it can give next: at least `count`, unless a pool runs out.
            let offer = |count: usize| -> Result<Dataset> {
                Ok(match well {
                    DataSource::Collected(cell, collection) => {
                        let dataset = self.collected(cell, collection, start + count, monitor)?;
                        dataset.select(start..dataset.episode_count())
                    }
                    DataSource::Pool(dataset, hash) => {
                        // Pools of one size share their order, and often their states. So each goes on where the last
                        // supply stopped, and wraps round.
                        let mut order =
                            self.seed.named("pool").random().permutation(dataset.episode_count());
                        order.rotate_left(start.checked_rem(dataset.episode_count()).unwrap_or(0));
                        order.retain(|&episode| {
                            !drawn.contains(&(*hash, dataset.stored_number(episode)))
                        });
                        dataset.select(order)
                    }
                })
            };
            let (offered, count) = match supply.amount {
                Amount::Episodes(count) => (offer(count)?, count),
                Amount::Seconds(more) => {
                    budget += more;
                    within_budget(offer, &mut budget)?
                }
            };
            if count > offered.episode_count() {
                bail!(
                    "{}: has {} episodes to give, and {count} were asked for",
                    offered.root().display(),
                    offered.episode_count()
                );
            }
            let mut taken = Vec::from_iter(0..count);
            taken.sort_by_key(|&episode| offered.stored_number(episode));
            let taken = offered.select(taken);
            seconds.extend(seconds_of(&taken)?);
            if let DataSource::Pool(_, hash) = well {
                drawn.extend((0..count).map(|episode| (*hash, taken.stored_number(episode))));
            }
            datasets.push(taken);
        }
        ensure!(!seconds.is_empty(), "`{}`: not one episode fits into its time", self.variant.name);

        let provenance = datasets
            .iter()
            .flat_map(|it| (0..it.episode_count()).map(|episode| it.provenance(episode)));
        let recorded = Summary::of(provenance.collect::<Result<Vec<_>, _>>()?.iter().flatten());
        let curate = || Ok(curation::curate(&datasets, &self.variant.curation, self.seed)?);
        let is_curated = self.variant.curation != Default::default();
        let choices =
            if is_curated { self.data_cell(out, pools).result(curate)? } else { curate()? };
        Ok(Data {
            counts: datasets.iter().map(Dataset::episode_count).collect(),
            datasets: curation::apply(&datasets, &choices),
            cost: Summary {
                episodes: seconds.len(),
                simulated_seconds: seconds.iter().sum(),
                ..recorded
            },
        })
    }

    fn collected(
        &self,
        cell: &Cell,
        collection: &Collection,
        episodes: usize,
        monitor: &dyn Monitor,
    ) -> Result<Dataset> {
        let stored =
            Dataset::exists(&cell.folder).then(|| Dataset::open(&cell.folder)).transpose()?;
        if let Some(dataset) = stored.filter(|it| it.episode_count() >= episodes) {
            return Ok(dataset);
        }
        let Some(backend) = self.task.repeatable_backend() else {
            bail!(
                "demonstrations by {} are missing; run the study with --phase collect",
                collection.modality
            );
        };
        let needs_sensor = collection.replay.method == ReplayMethod::Force;
        let with_sensor = needs_sensor.then(|| backend.fit_wrist_sensor()).flatten();
        collection.run(
            with_sensor.as_deref().unwrap_or(backend),
            episodes,
            &cell.folder,
            monitor,
        )?;
        Ok(Dataset::open(&cell.folder)?)
    }
}

/// What `offer` gives, and how many of its first episodes fit into `budget`. Their time is taken off it.
fn within_budget(
    offer: impl Fn(usize) -> Result<Dataset>,
    budget: &mut f64,
) -> Result<(Dataset, usize)> {
    let mut asked = LEAST_GROWTH;
    loop {
        let offered = offer(asked)?;
        let (mut left, mut count) = (*budget, 0);
        for seconds in seconds_of(&offered)? {
            if seconds > left + 1e-9 {
                break;
            }
            (left, count) = (left - seconds, count + 1);
        }
        if count < offered.episode_count() || count < asked {
            *budget = left;
            return Ok((offered, count));
        }
        asked = count + LEAST_GROWTH.max((left * count as f64 / (*budget - left)) as usize);
    }
}
