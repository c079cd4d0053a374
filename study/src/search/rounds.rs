//! The settings of a search, and its rounds of halving and confirming.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;
use showhow_base::Seed;
use showhow_base::durable::{self, FolderLock};
use showhow_policy::{Device, TrainOptions};

use super::halving::{GRID_ROUNDS, MAX_MIXES, Mix, deals, plausible_episodes, rank, schedule};
use super::outcome::{CONFIRMING_REPLICATES, Confirmed, SearchResult};
use crate::cells::MANIFEST;
use crate::file::{Amount, DataShare, Origin, Variant};
use crate::forecast::Forecast;
use crate::job::{Job, replicate_seed};
use crate::pools::Pools;
use crate::probing::count_successes;
use crate::runner::{JobResult, JobRunner};
use crate::task::Task;
use crate::watch::Watch;

/// What to search.
pub struct Search<'a> {
    /// The scenario, on its backend.
    pub task: &'a Task<'a>,
    /// What may be mixed.
    pub sources: Vec<Origin>,
    /// What every mix may spend.
    pub budget: Amount,
    /// The budget is dealt out in this many equal parts.
    pub parts: usize,
    /// The number of replicates of each mix in each round.
    pub repeats: usize,
    /// The number of trials for each policy of the search.
    pub trials: usize,
    /// The number of fresh states for each mix that is confirmed.
    pub confirming_trials: usize,
    /// Whether to run the full grid as well, to compare with.
    pub with_grid: bool,
    /// The training settings, which are the same for every mix.
    pub policy: TrainOptions,
    /// The root of every random draw.
    pub seed: Seed,
    /// Where the policies train and act.
    pub device: Device,
    /// The folder for the cells.
    pub out: &'a Path,
}

/// The mixes that the pools can supply, none of them tried yet.
struct Candidates {
    mixes: Vec<Mix>,
    even_split: Option<Mix>,
}

/// The replicates that each mix gets in one round.
struct Round {
    name: String,
    seeds: Vec<Seed>,
    /// The number of trials for each policy.
    trials: usize,
}

impl Search<'_> {
    /// Tells how long [`Search::execute`] should take. The first mixes stand in for those that will
    /// win.
    pub fn forecast(&self) -> Result<Forecast> {
        let (runner, Candidates { mixes, .. }) = self.prepare()?;
        let variants = Vec::from_iter(mixes.iter().map(|mix| self.variant(&mix.shares)));
        let counts =
            if self.with_grid { vec![mixes.len(); GRID_ROUNDS] } else { schedule(mixes.len()) };
        let mut jobs = Vec::new();
        for (round, &count) in counts.iter().enumerate() {
            jobs.extend(self.jobs(&variants[..count], &self.halving_round(round)));
        }
        let confirmed = mixes.len().min(if self.with_grid { 4 } else { 2 });
        jobs.extend(self.jobs(&variants[..confirmed], &self.confirming_round()));
        runner.forecast(&jobs)
    }

    /// Searches, and confirms. An interrupted search goes on where it stopped.
    pub fn execute(&self, watch: Watch) -> Result<SearchResult> {
        let (runner, Candidates { mixes: untried, even_split }) = self.prepare()?;
        let _lock = self.claim()?;

        // Gives the mixes at `places` one more round of replicates.
        let mut simulated_operator = false;
        let mut play = |round: &Round, mixes: &mut [Mix], places: &[usize]| -> Result<()> {
            let variants = Vec::from_iter(places.iter().map(|&at| self.variant(&mixes[at].shares)));
            let results = runner.run(&round.name, &self.jobs(&variants, round), watch)?;
            for (index, result) in results.iter().enumerate() {
                self.add_replicate(&mut mixes[places[index / round.seeds.len()]], result);
                simulated_operator |= result.data.cost.simulated_operator;
            }
            Ok(())
        };

        // Halve the field round by round.
        let mut mixes = untried.clone();
        let mut leaders = Vec::from_iter(0..mixes.len());
        let counts = schedule(mixes.len());
        for (round, &count) in counts.iter().enumerate() {
            leaders.truncate(count);
            play(&self.halving_round(round), &mut mixes, &leaders)?;
            rank(&mut leaders, &mixes);
        }
        let best = leaders[0];
        let mut finalists = vec![("recommended", untried[best].clone())];
        finalists.extend(even_split.map(|mix| ("even split", mix)));

        // Run the full grid, to compare with.
        let mut grid = Vec::new();
        if self.with_grid {
            grid = untried.clone();
            let mut ranking = Vec::from_iter(0..grid.len());
            play(&self.grid_round(), &mut grid, &ranking)?;
            rank(&mut ranking, &grid);
            finalists.push(("best of the grid", untried[ranking[0]].clone()));
            finalists.push(("worst of the grid", untried[ranking[ranking.len() - 1]].clone()));
        }

        // Confirm on fresh seeds, since the winner was partly lucky on the old ones.
        let (roles, mut fresh): (Vec<_>, Vec<_>) = finalists.into_iter().unzip();
        let round = self.confirming_round();
        play(&round, &mut fresh, &Vec::from_iter(0..roles.len()))?;
        let confirm = |(role, mix)| Confirmed::of(role, mix, &fresh[0], round.trials);

        let steps_each = self.repeats * self.policy.steps();
        Ok(SearchResult {
            plausible_episodes: plausible_episodes(&mixes, &mixes[best]),
            training_steps: steps_each * counts.iter().sum::<usize>(),
            grid_training_steps: steps_each * GRID_ROUNDS * mixes.len(),
            confirmed: roles.into_iter().zip(&fresh).map(confirm).collect(),
            mixes,
            grid,
            simulated_operator,
        })
    }

    /// Checks the settings, opens the pools and lists the mixes.
    fn prepare(&self) -> Result<(JobRunner<'_>, Candidates)> {
        self.validate()?;
        let pools = Pools::open(&self.sources, [&self.policy])?;
        let candidates = self.candidates(&pools)?;
        Ok((JobRunner { out: self.out, device: self.device, probes: 0, pools }, candidates))
    }

    fn validate(&self) -> Result<()> {
        let sources = self.sources.len();
        ensure!(
            (2..=6).contains(&sources),
            "a search needs from 2 to 6 sources, and has {sources}"
        );
        let are_distinct = (1..sources).all(|at| !self.sources[..at].contains(&self.sources[at]));
        ensure!(are_distinct, "a source is given twice");

        // There are (parts + sources - 1) choose (sources - 1) mixes.
        let count =
            (1..sources).fold(1, |count: usize, at| count.saturating_mul(self.parts + at) / at);
        ensure!(
            count <= MAX_MIXES,
            "{count} mixes are past the limit of {MAX_MIXES}; use fewer parts or sources"
        );
        self.policy.validate().map_err(anyhow::Error::msg)
    }

    fn candidates(&self, pools: &Pools) -> Result<Candidates> {
        // A mix is feasible if no pool is asked for more than it holds.
        let capacities = self.sources.iter().map(|origin| pools.capacity(origin, self.budget));
        let capacities = capacities.collect::<Result<Vec<_>>>()?;
        let feasible_mix = |shares: Vec<f64>| {
            let amounts = self.budget.split(&shares);
            let fits = amounts
                .iter()
                .zip(&capacities)
                .all(|(asked, most)| most.is_none() || asked <= most);
            fits.then(|| Mix { shares, ..Mix::default() })
        };

        let sources = self.sources.len();
        let mut mixes = Vec::new();
        for deal in deals(self.parts, sources) {
            let shares = deal.iter().map(|&parts| parts as f64 / self.parts as f64);
            mixes.extend(feasible_mix(shares.collect()));
        }
        ensure!(
            mixes.len() > 1,
            "the pools can fill {} in fewer than two ways; lower the budget, or use more parts",
            self.budget
        );
        Ok(Candidates { mixes, even_split: feasible_mix(vec![1.0 / sources as f64; sources]) })
    }

    /// Locks the search's folder, and writes its manifest.
    fn claim(&self) -> Result<FolderLock> {
        let lock = FolderLock::claim_to_replace(self.out, MANIFEST, &["search", "seed"])?;
        let scenario = &self.task.scenario.name;
        let search = json!({"scenario": scenario, "sources": self.sources, "budget": self.budget});
        let manifest = json!({"search": search, "seed": self.seed});
        durable::write_json(&self.out.join(MANIFEST), &manifest)?;
        Ok(lock)
    }

    fn halving_round(&self, round: usize) -> Round {
        let replicates = round * self.repeats..(round + 1) * self.repeats;
        let seeds = replicates.map(|replicate| replicate_seed(self.seed, replicate)).collect();
        Round { name: format!("round {}", round + 1), seeds, trials: self.trials }
    }

    /// Gives the grid the seeds of the halving rounds, so that it reuses their cells.
    fn grid_round(&self) -> Round {
        let seeds = (0..GRID_ROUNDS).flat_map(|round| self.halving_round(round).seeds).collect();
        Round { name: "grid".into(), seeds, trials: self.trials }
    }

    fn confirming_round(&self) -> Round {
        let seed = self.seed.named("confirm");
        Round {
            name: "confirm".into(),
            seeds: (1..=CONFIRMING_REPLICATES).map(|at| replicate_seed(seed, at)).collect(),
            trials: self.confirming_trials.div_ceil(CONFIRMING_REPLICATES),
        }
    }

    /// Gives the variant that spends the budget in these shares.
    fn variant(&self, shares: &[f64]) -> Variant {
        let mut supplies = Vec::new();
        for (origin, amount) in self.sources.iter().zip(self.budget.split(shares)) {
            if let Some(amount) = amount {
                supplies.push(DataShare { origin: origin.clone(), amount });
            }
        }
        let percentages = shares.iter().map(|share| format!("{:.0}%", 100.0 * share));
        let name = Vec::from_iter(percentages).join(" : ");
        Variant { name, supplies, policy: self.policy.clone(), ..Variant::default() }
    }

    /// Gives a round's jobs: each variant's replicates in turn.
    fn jobs<'v>(&'v self, variants: &'v [Variant], round: &Round) -> Vec<Job<'v>> {
        let mut jobs = Vec::new();
        for variant in variants {
            for &seed in &round.seeds {
                jobs.push(Job { task: self.task, variant, seed, trials: round.trials });
            }
        }
        jobs
    }

    /// Adds a finished job's episodes and success rate to its mix.
    fn add_replicate(&self, mix: &mut Mix, result: &JobResult) {
        // The job has counts only for the sources that got a part of the budget.
        let mut counts = result.data.counts.iter().copied();
        let mut episodes = Vec::new();
        for amount in self.budget.split(&mix.shares) {
            episodes.push(if amount.is_some() { counts.next().unwrap_or(0) } else { 0 });
        }
        mix.episodes.push(episodes);
        mix.successes.push(count_successes(&result.eval.trials) as f64 / result.job.trials as f64);
    }
}
