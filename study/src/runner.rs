//! Takes policies from demonstrations to trials. Finished cells are kept, so a rerun is a resume.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use showhow_base::Monitor;
use showhow_policy::{Device, TrainOptions, TrainedPolicy};
use showhow_teach::{InitialState, TrialResult, evaluate};

use crate::cells::Cell;
use crate::data::TrainingData;
use crate::job::Job;
use crate::pools::Pools;
use crate::probing::{
    ChosenCheckpoint, PROBED_CHECKPOINTS, Probe, choose_checkpoint, count_successes, probe_states,
};
use crate::watch::{Silent, Watch};

/// The cells that a job fills after its data.
pub struct JobCells {
    /// The cell of the training's checkpoints.
    pub train: Cell,
    /// The cell of the [`EvalResult`].
    pub eval: Cell,
}

/// How a policy did.
#[derive(Clone, Serialize, Deserialize)]
pub struct EvalResult {
    /// The checkpoints that were probed, the latest first.
    pub probes: Vec<Probe>,
    /// The step of the checkpoint that was evaluated.
    pub step: usize,
    pub trials: Vec<TrialResult>,
}

/// A finished job.
pub struct JobResult<'a> {
    pub job: Job<'a>,
    pub data: TrainingData,
    pub cells: JobCells,
    pub eval: EvalResult,
}

/// What the jobs of a study or a search share.
pub struct JobRunner<'a> {
    pub out: &'a Path,
    pub device: Device,
    /// The number of trials for each checkpoint that is probed.
    pub probes: usize,
    pub pools: Pools,
}

impl JobRunner<'_> {
    /// Gives the settings with which a job trains.
    pub fn settings(&self, job: &Job) -> TrainOptions {
        let policy = &job.variant.policy;
        let checkpoints = if self.probes > 0 { PROBED_CHECKPOINTS } else { 1 };
        // Conditions are compared at equal steps, whoever gave their data.
        TrainOptions { checkpoints, steps: Some(policy.steps()), ..policy.clone() }
    }

    /// Names the cells of a job's training and of its trials.
    pub fn cells(&self, job: &Job) -> JobCells {
        let data = job.data_cell(self.out, &self.pools);
        // A real study may train on another machine than it evaluates on.
        let device = if job.is_repeatable() { self.device.to_string() } else { String::new() };
        let train_settings = json!([data.id, self.settings(job), job.seed, device]);
        let train = job.cell(self.out, "train", train_settings);
        let eval_settings = json!([train.id, &job.task.scenario, self.probes, job.trials]);
        let eval = job.cell(self.out, "eval", eval_settings);
        JobCells { train, eval }
    }

    /// Loads the checkpoint that a training wrote at `step`.
    pub fn load_policy(&self, train: &Cell, step: usize) -> Result<TrainedPolicy> {
        Ok(TrainedPolicy::load_step(&train.folder, Some(step), self.device)?)
    }

    /// Runs what is not finished yet, and gives one result for each job.
    pub fn run<'j>(
        &self,
        name: &str,
        jobs: &[Job<'j>],
        watch: Watch,
    ) -> Result<Vec<JobResult<'j>>> {
        let data = self.gather_all(name, jobs, watch)?;
        let cells = Vec::from_iter(jobs.iter().map(|job| self.cells(job)));

        // Jobs that share a training run one after another, and only the first shows progress.
        let groups = group_by_training(&cells);
        let steps = groups.iter().map(|group| jobs[group[0]].variant.policy.steps()).sum();
        let monitor = &*watch(&format!("{name}: training {} policies", groups.len()), steps);
        let run_group = |group: Vec<usize>| {
            let mut evals = Vec::new();
            for (turn, at) in group.into_iter().enumerate() {
                let monitor = if turn == 0 { monitor } else { &Silent(monitor) };
                let eval = self.train_and_evaluate(&jobs[at], &data[at], &cells[at], monitor)?;
                evals.push((at, eval));
            }
            Ok(evals)
        };

        // A bridge gives each thread one job at a time, and lets idle threads help with the last
        // ones. A GPU takes the jobs one by one, since each needs its memory.
        let evals: Result<Vec<_>> = match self.device {
            Device::Cpu => groups.into_iter().par_bridge().map(run_group).collect(),
            _ => groups.into_iter().map(run_group).collect(),
        };

        // Put the results back into the jobs' order.
        let evals = BTreeMap::from_iter(evals?.into_iter().flatten());
        let mut results = Vec::new();
        for ((data, cells), (at, eval)) in data.into_iter().zip(cells).zip(evals) {
            results.push(JobResult { job: jobs[at], data, cells, eval });
        }
        Ok(results)
    }

    fn gather_all(&self, name: &str, jobs: &[Job], watch: Watch) -> Result<Vec<TrainingData>> {
        let monitor = watch(&format!("{name}: collecting"), jobs.len());
        let gather = |job: &Job| {
            let data = job.gather(self.out, &self.pools, &Silent(&*monitor));
            monitor.advance(1);
            data.with_context(|| format!("{}, `{}`", job.task.scenario.name, job.variant.name))
        };
        jobs.iter().map(gather).collect()
    }

    fn train_and_evaluate(
        &self,
        job: &Job,
        data: &TrainingData,
        cells: &JobCells,
        monitor: &dyn Monitor,
    ) -> Result<EvalResult> {
        let (settings, _) = showhow_policy::resolve(&data.datasets, &self.settings(job))?;
        if cells.eval.has_result() {
            monitor.resume(settings.steps());
        }
        cells.eval.result(|| {
            monitor.check()?;
            let backend = job.task.repeatable_backend();
            let backend = backend.context("trials are missing; run the study with --phase eval")?;

            // Train, or go on from the last checkpoint.
            let folder = &cells.train.folder;
            showhow_policy::train(
                &data.datasets,
                &settings,
                job.seed,
                self.device,
                folder,
                monitor,
            )?;

            // Probe the last checkpoints, and evaluate the best.
            let run_trials = |step: usize, states: &[InitialState]| -> Result<Vec<TrialResult>> {
                let policy = self.load_policy(&cells.train, step)?;
                Ok(evaluate(backend, &policy, states, &Silent(monitor), TrialResult::from)?)
            };
            let states = probe_states(job.seed, self.probes);
            let successes_at = |step| Ok(count_successes(&run_trials(step, &states)?));
            let ChosenCheckpoint { step, probes } =
                choose_checkpoint(&settings.checkpoint_steps(), self.probes, successes_at)?;
            let trials = run_trials(step, &job.trial_states())?;
            Ok(EvalResult { probes, step, trials })
        })
    }
}

/// Groups the indices of jobs that have the same data and settings, in the order of the jobs.
fn group_by_training(cells: &[JobCells]) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<&Cell, Vec<usize>>::new();
    for (at, cells) in cells.iter().enumerate() {
        groups.entry(&cells.train).or_default().push(at);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort();
    groups
}
