//! Finds the mix of demonstrations that makes the most of a budget, and confirms it.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;
use showhow_analysis::{Estimate, success_over_replicates};
use showhow_base::Seed;
use showhow_base::durable::{self, FolderLock};
use showhow_policy::{Device, TrainOptions};

use crate::data::Pools;
use crate::file::{Amount, DataShare, Origin, Variant};
use crate::halving::{GRID_ROUNDS, MAX_MIXES, Mix, deals, plausible_episodes, rank, schedule};
use crate::run::{MANIFEST, replicate_seed};
use crate::runner::{Job, JobRunner};
use crate::task::Task;
use crate::{Forecast, Watch};

const CONFIRMING_REPLICATES: usize = 5;

/// What to search.
pub struct Search<'a> {
    /// The task.
    pub task: &'a Task<'a>,
    /// What may be mixed.
    pub sources: Vec<Origin>,
    /// What every mix may spend.
    pub budget: Amount,
    /// The budget is dealt out in this many equal parts.
    pub parts: usize,
    /// Replicates of each mix in each round.
    pub repeats: usize,
    /// For each policy of the search.
    pub trials: usize,
    /// Fresh states for each mix that is confirmed.
    pub confirming_trials: usize,
    /// Whether to run the full grid as well, to compare with.
    pub with_grid: bool,
    /// The same for every mix.
    pub policy: TrainOptions,
    /// The root of every random draw.
    pub seed: Seed,
    /// Where the policies train and act.
    pub device: Device,
    /// The folder for the cells.
    pub out: &'a Path,
}

/// A mix, tried again with new demonstrations, training seeds and states.
#[derive(Clone, Debug, Serialize)]
pub struct Confirmed {
    /// Why it was tried.
    pub role: &'static str,
    /// The fresh replicates.
    #[serde(flatten)]
    pub mix: Mix,
    /// In all of them.
    pub trials: usize,
    /// Over the replicates.
    pub success: Estimate,
    /// Its success less that of the recommended mix, paired by replicate.
    pub difference: Estimate,
}

/// The outcome of a search.
#[derive(Clone, Debug, Serialize)]
pub struct SearchResult {
    /// Every mix, with the replicates that the search gave it.
    pub mixes: Vec<Mix>,
    /// For each source, the fewest and the most episodes among the mixes that the search could not tell from the best.
    pub plausible_episodes: Vec<[f64; 2]>,
    /// The gradient steps of the search.
    pub training_steps: usize,
    /// Those of a full grid.
    pub grid_training_steps: usize,
    /// The full grid, if it was run.
    pub grid: Vec<Mix>,
    /// The recommended mix, an even split, and with a grid its best and its worst.
    pub confirmed: Vec<Confirmed>,
    /// Whether any demonstration came from a simulated operator.
    pub simulated_operator: bool,
}

impl Search<'_> {
    fn variant(&self, shares: &[f64]) -> Variant {
        let supply = |(origin, amount): (&Origin, Option<Amount>)| {
            Some(DataShare { origin: origin.clone(), amount: amount? })
        };
        let supplies =
            self.sources.iter().zip(self.budget.split(shares)).filter_map(supply).collect();
        let name = shares
            .iter()
            .map(|share| format!("{:.0}%", 100.0 * share))
            .collect::<Vec<_>>()
            .join(" : ");
        Variant { name, supplies, policy: self.policy.clone(), ..Variant::default() }
    }

    /// The workshop, the mixes that the pools can supply, and an even split if they can supply that.
    fn prepare(&self) -> Result<(JobRunner<'_>, Vec<Mix>, Option<Mix>)> {
        let sources = self.sources.len();
        ensure!(
            (2..=6).contains(&sources),
            "a search needs from 2 to 6 sources, and has {sources}"
        );
        ensure!(
            (1..sources).all(|at| !self.sources[..at].contains(&self.sources[at])),
            "a source is given twice"
        );
        let count =
            (1..sources).fold(1, |count: usize, at| count.saturating_mul(self.parts + at) / at);
        ensure!(
            count <= MAX_MIXES,
            "{count} mixes are past the limit of {MAX_MIXES}; use fewer parts or sources"
        );
        self.policy.validate().map_err(anyhow::Error::msg)?;
        let runner = JobRunner {
            out: self.out,
            device: self.device,
            probes: 0,
            pools: Pools::open(&self.sources, [&self.policy])?,
        };
        let capacities = self
            .sources
            .iter()
            .map(|it| runner.pools.capacity(it, self.budget))
            .collect::<Result<Vec<_>>>()?;
        let feasible = |shares: Vec<f64>| {
            let fits = self
                .budget
                .split(&shares)
                .iter()
                .zip(&capacities)
                .all(|(asked, most)| most.is_none() || asked <= most);
            fits.then(|| Mix { shares, ..Mix::default() })
        };
        let shares = deals(self.parts, sources)
            .into_iter()
            .map(|deal| deal.iter().map(|&it| it as f64 / self.parts as f64).collect());
        let mixes: Vec<_> = shares.filter_map(feasible).collect();
        ensure!(
            mixes.len() > 1,
            "the pools can fill {} in fewer than two ways; lower the budget, or use more parts",
            self.budget
        );
        let even = feasible(vec![1.0 / sources as f64; sources]);
        Ok((runner, mixes, even))
    }

    fn seeds(&self, round: usize) -> Vec<Seed> {
        (round * self.repeats..(round + 1) * self.repeats)
            .map(|replicate| replicate_seed(self.seed, replicate))
            .collect()
    }

    fn fresh(&self) -> (Vec<Seed>, usize) {
        let seeds = (1..=CONFIRMING_REPLICATES)
            .map(|replicate| replicate_seed(self.seed.named("confirm"), replicate));
        (seeds.collect(), self.confirming_trials.div_ceil(CONFIRMING_REPLICATES))
    }

    fn jobs<'v>(
        &'v self,
        variants: &'v [Variant],
        (seeds, trials): (Vec<Seed>, usize),
    ) -> Vec<Job<'v>> {
        let job = |variant, &seed| Job { task: self.task, variant, seed, trials };
        variants
            .iter()
            .flat_map(|variant| seeds.iter().map(move |seed| job(variant, seed)))
            .collect()
    }

    /// How long [`Search::execute`] should take. The first mixes stand in for those that will win.
    pub fn forecast(&self) -> Result<Forecast> {
        let (runner, mixes, _) = self.prepare()?;
        let variants: Vec<_> = mixes.iter().map(|mix| self.variant(&mix.shares)).collect();
        let (rounds, confirmed) = if self.with_grid {
            (vec![mixes.len(); GRID_ROUNDS], 4)
        } else {
            (schedule(mixes.len()), 2)
        };
        let searching = rounds.iter().enumerate().flat_map(|(round, &count)| {
            self.jobs(&variants[..count], (self.seeds(round), self.trials))
        });
        runner.forecast(
            &searching
                .chain(self.jobs(&variants[..confirmed.min(mixes.len())], self.fresh()))
                .collect::<Vec<_>>(),
        )
    }

    /// Searches, and confirms. An interrupted search goes on where it stopped.
    pub fn execute(&self, watch: Watch) -> Result<SearchResult> {
        let (runner, untried, even) = self.prepare()?;
        let _lock = FolderLock::claim_to_replace(self.out, MANIFEST, &["search", "seed"])?;
        let settings = json!({"scenario": self.task.scenario.name, "sources": self.sources, "budget": self.budget});
        durable::write_json(
            &self.out.join(MANIFEST),
            &json!({"search": settings, "seed": self.seed}),
        )?;
        let mut simulated_operator = false;
        let mut play = |name: String,
                        mixes: &mut [Mix],
                        places: &[usize],
                        (seeds, trials): (Vec<Seed>, usize)|
         -> Result<()> {
            let variants: Vec<_> =
                places.iter().map(|&at| self.variant(&mixes[at].shares)).collect();
            let repeats = seeds.len();
            for (index, done) in runner
                .run(&name, &self.jobs(&variants, (seeds, trials)), watch)?
                .into_iter()
                .enumerate()
            {
                let (mix, mut counts) =
                    (&mut mixes[places[index / repeats]], done.data.counts.into_iter());
                mix.episodes.push(
                    self.budget
                        .split(&mix.shares)
                        .iter()
                        .map(|it| it.and_then(|_| counts.next()).unwrap_or(0))
                        .collect(),
                );
                mix.successes.push(
                    done.tried.trials.iter().filter(|trial| trial.success).count() as f64
                        / trials as f64,
                );
                simulated_operator |= done.data.cost.simulated_operator;
            }
            Ok(())
        };

        let (mut mixes, mut leaders, rounds) =
            (untried.clone(), Vec::from_iter(0..untried.len()), schedule(untried.len()));
        for (round, &count) in rounds.iter().enumerate() {
            leaders.truncate(count);
            play(
                format!("round {}", round + 1),
                &mut mixes,
                &leaders,
                (self.seeds(round), self.trials),
            )?;
            rank(&mut leaders, &mixes);
        }
        let mut roles = vec![("recommended", untried[leaders[0]].clone())];
        roles.extend(even.map(|mix| ("even split", mix)));

        let mut grid = if self.with_grid { untried.clone() } else { Vec::new() };
        if self.with_grid {
            let mut all = Vec::from_iter(0..grid.len());
            play(
                "grid".into(),
                &mut grid,
                &all,
                ((0..GRID_ROUNDS).flat_map(|round| self.seeds(round)).collect(), self.trials),
            )?;
            rank(&mut all, &grid);
            roles.extend(
                [("best of the grid", all[0]), ("worst of the grid", all[all.len() - 1])]
                    .map(|(role, at)| (role, untried[at].clone())),
            );
        }
        let (roles, mut fresh): (Vec<_>, Vec<_>) = roles.into_iter().unzip();
        play("confirm".into(), &mut fresh, &Vec::from_iter(0..roles.len()), self.fresh())?;

        let trials = self.fresh().1;
        let confirm = |(role, mix): (&'static str, &Mix)| {
            let differences: Vec<_> = mix
                .successes
                .iter()
                .zip(&fresh[0].successes)
                .map(|(own, best)| own - best)
                .collect();
            let (success, difference) =
                (success_over_replicates(&mix.successes, trials), Estimate::of_mean(&differences));
            Confirmed {
                role,
                mix: mix.clone(),
                trials: trials * CONFIRMING_REPLICATES,
                success,
                difference,
            }
        };
        let steps = self.repeats * self.policy.steps();
        Ok(SearchResult {
            plausible_episodes: plausible_episodes(&mixes, &mixes[leaders[0]]),
            training_steps: steps * rounds.iter().sum::<usize>(),
            grid_training_steps: steps * GRID_ROUNDS * mixes.len(),
            confirmed: roles.into_iter().zip(&fresh).map(confirm).collect(),
            mixes,
            grid,
            simulated_operator,
        })
    }
}
