//! Takes policies from demonstrations to trials. Finished cells are kept, so a rerun is a resume.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use showhow_base::{Monitor, Seed};
use showhow_policy::{Device, TrainOptions, TrainedPolicy};
use showhow_teach::{InitialState, StateSet, TrialResult, evaluate, trial_states};

use crate::cells::Cell;
use crate::data::{Data, Pools};
use crate::file::Variant;
use crate::task::Task;

/// The protocol probes the last five checkpoints.
const PROBED_CHECKPOINTS: usize = 5;

/// Starts watching a phase, given its name and its units of work.
pub type Watch<'a> = &'a dyn Fn(&str, usize) -> Box<dyn Monitor>;

/// Passes on an interruption, but no progress.
pub struct Silent<'a>(pub &'a dyn Monitor);

impl Monitor for Silent<'_> {
    fn interrupted(&self) -> bool {
        self.0.interrupted()
    }
}

/// One policy to be trained and evaluated.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub task: &'a Task<'a>,
    pub variant: &'a Variant,
    /// Decides its demonstrations, its training and its states.
    pub seed: Seed,
    pub trials: usize,
}

impl Job<'_> {
    /// Tells whether its episodes can be had again from their seeds, at no cost to a person.
    pub fn is_repeatable(&self) -> bool {
        self.task.capabilities.repeatable
    }
}

/// What a policy did.
#[derive(Clone, Serialize, Deserialize)]
pub struct EvalResult {
    /// The step of each checkpoint that was probed, and its successes.
    pub probes: Vec<[usize; 2]>,
    /// The step of the one that was evaluated.
    pub step: usize,
    pub trials: Vec<TrialResult>,
}

/// A finished job.
pub struct JobResult {
    pub data: Data,
    pub checkpoint: Cell,
    pub tried: EvalResult,
}

/// What the jobs of a study or a search share.
pub struct JobRunner<'a> {
    pub out: &'a Path,
    pub device: Device,
    /// Trials for each checkpoint that is probed.
    pub probes: usize,
    pub pools: Pools,
}

impl JobRunner<'_> {
    pub fn settings(&self, job: &Job) -> TrainOptions {
        let checkpoints = if self.probes > 0 { PROBED_CHECKPOINTS } else { 1 };
        // Conditions are compared at equal steps, whoever gave their data.
        TrainOptions {
            checkpoints,
            steps: Some(job.variant.policy.steps()),
            ..job.variant.policy.clone()
        }
    }

    /// Those of its training and of its trials.
    pub fn cells(&self, job: &Job) -> [Cell; 2] {
        let data = job.data_cell(self.out, &self.pools);
        // A real study may train on another machine than it evaluates on.
        let device = if job.is_repeatable() { self.device.to_string() } else { String::new() };
        let train =
            job.cell(self.out, "train", json!([data.id, self.settings(job), job.seed, device]));
        let eval = job.cell(
            self.out,
            "eval",
            json!([train.id, &job.task.scenario, self.probes, job.trials]),
        );
        [train, eval]
    }

    /// Runs what is not finished yet, and gives one result for each job.
    pub fn run(&self, name: &str, jobs: &[Job], watch: Watch) -> Result<Vec<JobResult>> {
        let monitor = watch(&format!("{name}: collect"), jobs.len());
        let gather = |job: &Job| {
            let data = job.gather(self.out, &self.pools, &Silent(&*monitor));
            monitor.advance(1);
            data.with_context(|| format!("{}, `{}`", job.task.scenario.name, job.variant.name))
        };
        let data = jobs.iter().map(gather).collect::<Result<Vec<_>>>()?;
        drop(monitor);

        // Jobs with the same data and settings share their cells.
        let cells: Vec<_> = jobs.iter().map(|job| self.cells(job)).collect();
        let mut distinct = BTreeMap::<&Cell, Vec<usize>>::new();
        cells
            .iter()
            .enumerate()
            .for_each(|(at, [train, _])| distinct.entry(train).or_default().push(at));
        let mut distinct = Vec::from_iter(distinct.into_values());
        distinct.sort();
        let monitor = &*watch(
            &format!("{name}: train and evaluate"),
            distinct.iter().map(|it| jobs[it[0]].variant.policy.steps()).sum(),
        );
        let finish = |sharing: Vec<usize>| {
            let finish = |(turn, at): (usize, usize)| {
                let monitor = if turn == 0 { monitor } else { &Silent(monitor) };
                Ok((at, self.finish(&jobs[at], &data[at], &cells[at], monitor)?))
            };
            sharing.into_iter().enumerate().map(finish).collect::<Result<Vec<_>>>()
        };
        // A bridge gives each thread one job at a time, and lets idle threads help with the last ones.
        // A GPU takes the jobs one by one, since each needs its memory.
        let finished: Result<Vec<_>> = match self.device {
            Device::Cpu => distinct.into_iter().par_bridge().map(finish).collect(),
            _ => distinct.into_iter().map(finish).collect(),
        };
        let tried = BTreeMap::from_iter(finished?.into_iter().flatten());
        let done = data.into_iter().zip(cells).zip(tried.into_values());
        Ok(done
            .map(|((data, [checkpoint, _]), tried)| JobResult { data, checkpoint, tried })
            .collect())
    }

    fn finish(
        &self,
        job: &Job,
        data: &Data,
        [train, eval]: &[Cell; 2],
        monitor: &dyn Monitor,
    ) -> Result<EvalResult> {
        let (settings, _) = showhow_policy::resolve(&data.datasets, &self.settings(job))?;
        if eval.has_result() {
            monitor.resume(settings.steps());
        }
        eval.result(|| {
            monitor.check()?;
            let backend = job.task.repeatable_backend();
            let backend = backend.context("trials are missing; run the study with --phase eval")?;
            showhow_policy::train(
                &data.datasets,
                &settings,
                job.seed,
                self.device,
                &train.folder,
                monitor,
            )?;
            let run = |step: usize, states: &[InitialState]| -> Result<Vec<TrialResult>> {
                let policy = TrainedPolicy::load_step(&train.folder, Some(step), self.device)?;
                Ok(evaluate(backend, &policy, states, &Silent(monitor), TrialResult::from)?)
            };
            let states = probe_states(job.seed, self.probes);
            let successes =
                |step| Ok(run(step, &states)?.iter().filter(|trial| trial.success).count());
            let (step, probes) = choose(&settings.checkpoint_steps(), self.probes, successes)?;
            Ok(EvalResult { probes, step, trials: run(step, &trial_states(job.seed, job.trials))? })
        })
    }
}

pub fn probe_states(seed: Seed, count: usize) -> Vec<InitialState> {
    (0..count).map(|number| InitialState { seed, set: StateSet::Probe, number }).collect()
}

/// The best of `steps`, which are the latest first, and the probes that show it. A tie goes to the later checkpoint,
/// so one that never fails ends the probing.
pub fn choose(
    steps: &[usize],
    trials: usize,
    successes: impl Fn(usize) -> Result<usize>,
) -> Result<(usize, Vec<[usize; 2]>)> {
    let mut probes: Vec<[usize; 2]> = Vec::new();
    for &step in steps.iter().filter(|_| trials > 0) {
        if probes.iter().all(|&[_, successes]| successes < trials) {
            probes.push([step, successes(step)?]);
        }
    }
    Ok((
        probes
            .iter()
            .max_by_key(|&&[step, successes]| (successes, step))
            .map_or(steps[0], |best| best[0]),
        probes,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_probed_checkpoint_is_chosen_and_the_later_among_equals() {
        let chosen =
            |successes: [usize; 4]| choose(&[3, 2, 1, 0], 20, |step| Ok(successes[step])).unwrap();
        assert_eq!(chosen([19, 19, 12, 18]), (1, vec![[3, 18], [2, 12], [1, 19], [0, 19]]));
        assert_eq!(chosen([20, 20, 20, 19]), (2, vec![[3, 19], [2, 20]]));
        assert_eq!(choose(&[7], 0, |_| unreachable!()).unwrap(), (7, Vec::new()));
    }
}
