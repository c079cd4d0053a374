//! The demonstrations of one policy: collected or drawn from a pool, counted off, and curated.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde_json::json;
use showhow_analysis::metrics::curation;
use showhow_base::Monitor;
use showhow_dataset::Dataset;
use showhow_scenarios::ReplayMethod;
use showhow_teach::{Collection, Summary};

use crate::cells::Cell;
use crate::file::{Amount, Origin};
use crate::job::Job;
use crate::pools::{Pools, operator_seconds};

/// While a budget of time is not yet spent, at least this many more episodes are collected at once.
const LEAST_GROWTH: usize = 4;

/// Where the episodes of one data share come from.
pub enum DataSource<'a> {
    /// They are collected into a cell. The count is not in the cell's hash: a longer collection
    /// starts with the episodes of a shorter one.
    Collected { cell: Cell, collection: Box<Collection> },
    /// They are drawn from an existing dataset.
    Pool { dataset: &'a Dataset, hash: &'a str },
}

impl DataSource<'_> {
    /// Gives the name by which a later cell's settings refer to it.
    fn id(&self) -> &str {
        match self {
            Self::Collected { cell, .. } => &cell.id,
            Self::Pool { hash, .. } => hash,
        }
    }
}

/// A policy's demonstrations.
pub struct TrainingData {
    /// Views of the episodes that it trains on.
    pub datasets: Vec<Dataset>,
    /// How many episodes each data share gave, before any curation.
    pub counts: Vec<usize>,
    /// What the episodes cost, before any curation.
    pub cost: Summary,
}

/// The episodes that earlier shares took from pools, each as its pool's hash and its stored number.
type Drawn<'a> = BTreeSet<(&'a str, usize)>;

impl Job<'_> {
    /// Gives the source of each data share, with the amount that is taken from it.
    pub(crate) fn sources<'a>(
        &self,
        out: &Path,
        pools: &'a Pools,
    ) -> Vec<(DataSource<'a>, Amount)> {
        let shares = self.variant.supplies.iter();
        shares.map(|share| (self.source(&share.origin, out, pools), share.amount)).collect()
    }

    fn source<'a>(&self, origin: &Origin, out: &Path, pools: &'a Pools) -> DataSource<'a> {
        match *origin {
            Origin::Pool(ref path) => {
                let pool = pools.get(path);
                let hash = if self.is_repeatable() { &pool.full_hash } else { &pool.content_hash };
                DataSource::Pool { dataset: &pool.dataset, hash }
            }
            Origin::Collected { modality, ref operator, replay, noise } => {
                let scenario = &self.task.scenario;
                let mut collection = Box::new(Collection {
                    modality,
                    operator: None,
                    replay: replay.into(),
                    noise,
                    pictures: None,
                    seed: self.seed,
                });
                let cell = if self.task.capabilities.simulated_operator {
                    collection.operator = Some(operator.as_ref().clone());
                    collection.pictures = self.variant.policy.filming();
                    Cell::new(out, "collect", json!([scenario, collection.origin()]))
                } else {
                    // A person's cell is named by little, so that their work outlives changes to
                    // the study.
                    let replay = modality.is_guided().then_some(replay);
                    let identity = json!([scenario.name, replay, noise.action, self.seed]);
                    Cell::lasting(out, &format!("human-{modality}"), identity)
                };
                DataSource::Collected { cell, collection }
            }
        }
    }

    /// Gives the cell that stands for its data, and holds the choices of its curation.
    pub(crate) fn data_cell(&self, out: &Path, pools: &Pools) -> Cell {
        let sources = self.sources(out, pools);
        let shares = Vec::from_iter(sources.iter().map(|(source, amount)| (source.id(), amount)));
        self.cell(out, "data", json!([shares, self.variant.curation, self.seed]))
    }

    /// Gives its demonstrations, and collects those that are missing.
    pub(crate) fn gather(
        &self,
        out: &Path,
        pools: &Pools,
        monitor: &dyn Monitor,
    ) -> Result<TrainingData> {
        let datasets = self.take_shares(&self.sources(out, pools), monitor)?;
        let cost = cost_of(&datasets)?;
        ensure!(cost.episodes > 0, "`{}`: not one episode fits into its time", self.variant.name);

        // Curate. Only a real curation is worth storing.
        let curate = || Ok(curation::curate(&datasets, &self.variant.curation, self.seed)?);
        let is_curated = self.variant.curation != Default::default();
        let choices =
            if is_curated { self.data_cell(out, pools).result(curate)? } else { curate()? };
        Ok(TrainingData {
            counts: datasets.iter().map(Dataset::episode_count).collect(),
            datasets: curation::apply(&datasets, &choices),
            cost,
        })
    }

    /// Takes each share's episodes. A share goes on from the state at which the last one stopped,
    /// so that a mix covers as many states as a pure set. Time that one leaves unspent passes to
    /// the next.
    fn take_shares(
        &self,
        sources: &[(DataSource, Amount)],
        monitor: &dyn Monitor,
    ) -> Result<Vec<Dataset>> {
        let mut datasets = Vec::new();
        let mut seconds_left = 0.0;
        let mut drawn = Drawn::new();
        for (source, amount) in sources {
            // Find how many of the source's next episodes the share takes.
            let start = datasets.iter().map(Dataset::episode_count).sum();
            let offer = |count| self.next_episodes(source, start, count, &drawn, monitor);
            let (offered, count) = match *amount {
                Amount::Episodes(count) => (offer(count)?, count),
                Amount::Seconds(seconds) => {
                    seconds_left += seconds;
                    within_budget(offer, &mut seconds_left)?
                }
            };
            ensure!(
                count <= offered.episode_count(),
                "{}: has {} episodes to give, and {count} were asked for",
                offered.root().display(),
                offered.episode_count()
            );

            // Take them in their stored order, and keep later shares from drawing them again.
            let mut episodes = Vec::from_iter(0..count);
            episodes.sort_by_key(|&episode| offered.stored_number(episode));
            let taken = offered.select(episodes);
            if let DataSource::Pool { hash, .. } = source {
                drawn.extend((0..count).map(|episode| (*hash, taken.stored_number(episode))));
            }
            datasets.push(taken);
        }
        Ok(datasets)
    }

    /// Gives a source's episodes from `start` on: at least `count`, unless a pool runs out.
    fn next_episodes(
        &self,
        source: &DataSource,
        start: usize,
        count: usize,
        drawn: &Drawn,
        monitor: &dyn Monitor,
    ) -> Result<Dataset> {
        match source {
            DataSource::Collected { cell, collection } => {
                let dataset = self.collect(cell, collection, start + count, monitor)?;
                Ok(dataset.select(start..dataset.episode_count()))
            }
            DataSource::Pool { dataset, hash } => {
                // Pools of one size share their order, and often their states. So each goes on
                // where the last share stopped, and wraps round.
                let size = dataset.episode_count();
                let mut order = self.seed.named("pool").random().permutation(size);
                order.rotate_left(start.checked_rem(size).unwrap_or(0));
                order.retain(|&episode| !drawn.contains(&(*hash, dataset.stored_number(episode))));
                Ok(dataset.select(order))
            }
        }
    }

    /// Gives the dataset in `cell`, after filling it up to `episodes`.
    fn collect(
        &self,
        cell: &Cell,
        collection: &Collection,
        episodes: usize,
        monitor: &dyn Monitor,
    ) -> Result<Dataset> {
        if Dataset::exists(&cell.folder) {
            let stored = Dataset::open(&cell.folder)?;
            if stored.episode_count() >= episodes {
                return Ok(stored);
            }
        }
        let Some(backend) = self.task.repeatable_backend() else {
            bail!(
                "demonstrations by {} are missing; run the study with --phase collect",
                collection.modality
            );
        };

        // The force replay needs a sensor at the wrist.
        let needs_sensor = collection.replay.method == ReplayMethod::Force;
        let with_sensor = if needs_sensor { backend.fit_wrist_sensor() } else { None };
        let backend = with_sensor.as_deref().unwrap_or(backend);
        collection.run(backend, episodes, &cell.folder, monitor)?;
        Ok(Dataset::open(&cell.folder)?)
    }
}

/// Sums up what the episodes cost. Those without a provenance count with their duration.
fn cost_of(datasets: &[Dataset]) -> Result<Summary> {
    let mut seconds = Vec::new();
    let mut provenances = Vec::new();
    for dataset in datasets {
        seconds.extend(operator_seconds(dataset)?);
        for episode in 0..dataset.episode_count() {
            provenances.extend(dataset.provenance(episode)?);
        }
    }
    let recorded = Summary::of(provenances.iter());
    Ok(Summary { episodes: seconds.len(), simulated_seconds: seconds.iter().sum(), ..recorded })
}

/// Gives what `offer` gives, and how many of its first episodes fit into `budget`. Their time is
/// taken off the budget.
fn within_budget(
    offer: impl Fn(usize) -> Result<Dataset>,
    budget: &mut f64,
) -> Result<(Dataset, usize)> {
    let mut asked = LEAST_GROWTH;
    loop {
        // Count off episodes until one does not fit.
        let offered = offer(asked)?;
        let mut left = *budget;
        let mut count = 0;
        for seconds in operator_seconds(&offered)? {
            if seconds > left + 1e-9 {
                break;
            }
            left -= seconds;
            count += 1;
        }

        // Stop if the time or the source has run out.
        if count < offered.episode_count() || count < asked {
            *budget = left;
            return Ok((offered, count));
        }

        // Ask for as many more as should fit at the pace so far.
        let expected = left * count as f64 / (*budget - left);
        asked = count + LEAST_GROWTH.max(expected as usize);
    }
}
