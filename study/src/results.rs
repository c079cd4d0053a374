//! What a report needs beyond the trials: the quality of the data, a blind replay, paths and films.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use serde_json::json;
use showhow_analysis::metrics::{Comparison, Divergence, Measure, Motions, action_divergence};
use showhow_analysis::{Estimate, Evaluation};
use showhow_base::{Monitor, durable};
use showhow_dataset::{Dataset, Matrix, STATE};
use showhow_render::animation::{SMALL, animate};
use showhow_scenarios::Scenario;
use showhow_teach::{
    Backend, Observation, TRIAL_GROUP, ToolPath, Trial, TrialResult, evaluate, features,
    replay_blind,
};

use crate::cells::Cell;
use crate::plan::ScenarioPlan;
use crate::report::{ConditionResult, Film, Replicate, ScenarioResult, UsedEpisodes};
use crate::runner::{JobResult, JobRunner};
use crate::watch::{Silent, Watch};

/// This many conditions, from the first on, get their paths drawn and their trials filmed.
const SHOWN_CONDITIONS: usize = 4;

type Quality = BTreeMap<Measure, Estimate>;

/// Gives the success rates and other figures of trials in `scenario`.
pub fn summarise(trials: &[TrialResult], scenario: &Scenario) -> Evaluation {
    Evaluation::of(trials, scenario.stages.iter().map(|stage| stage.name.clone()))
}

impl JobRunner<'_> {
    /// Measures a scenario's finished jobs. `results` holds each variant's replicates in turn.
    pub(crate) fn scenario_result(
        &self,
        plan: &ScenarioPlan,
        results: &[JobResult],
        replicates: usize,
        watch: Watch,
    ) -> Result<ScenarioResult> {
        let scenario = &plan.task.scenario;
        let units = replicates + results.len() / replicates;
        let progress = watch(&format!("{}: measuring quality", scenario.name), units);
        let monitor = &Silent(&*progress);

        // Measure the data replicate by replicate, so that the conditions share a normalisation.
        let mut qualities = Vec::new();
        for replicate in 0..replicates {
            monitor.check()?;
            let results = Vec::from_iter(results.iter().skip(replicate).step_by(replicates));
            qualities.push(self.quality(&results)?);
            progress.advance(1);
        }

        // Sum up each condition, and illustrate the first few.
        let mut conditions = Vec::new();
        for (index, results) in results.chunks(replicates).enumerate() {
            let qualities = Vec::from_iter(qualities.iter().map(|replicate| &replicate[index]));
            let mut condition = self.condition_result(results, &qualities, monitor)?;
            if index < SHOWN_CONDITIONS && condition.swept.is_none() {
                condition.demonstrations = tool_paths(&results[0].data.datasets)?;
                condition.trials = results[0].eval.trials.clone();
                condition.films = self.films(results, monitor)?;
            }
            conditions.push(condition);
            progress.advance(1);
        }

        let blind = self.blind_replay(&results[0], monitor)?;
        Ok(ScenarioResult {
            entry: plan.entry.clone(),
            name: scenario.name.clone(),
            instruction: scenario.instruction.clone(),
            animation: animate_first_episode(&results[0].data.datasets[0], scenario)?,
            conditions,
            impossible: Vec::new(),
            blind,
        })
    }

    /// Sums up one condition, given the result and the data's quality of each replicate.
    fn condition_result(
        &self,
        results: &[JobResult],
        qualities: &[&Quality],
        monitor: &dyn Monitor,
    ) -> Result<ConditionResult> {
        let replicate = |at: usize| {
            monitor.check()?;
            // The next replicate's demonstrations are this policy's held-out data.
            let mut quality = qualities[at].clone();
            let next = (at + 1) % results.len();
            if next != at
                && let Some(divergence) = self.divergence(&results[at], &results[next])?
            {
                quality.extend(divergence.measures());
            }
            self.replicate(&results[at], quality)
        };
        let variant = results[0].job.variant;
        Ok(ConditionResult {
            name: variant.name.clone(),
            family: variant.family.clone(),
            swept: variant.swept.clone(),
            replicates: (0..results.len()).into_par_iter().map(replicate).collect::<Result<_>>()?,
            ..ConditionResult::default()
        })
    }

    fn replicate(&self, result: &JobResult, quality: Quality) -> Result<Replicate> {
        let JobResult { job, data, cells, eval } = result;
        let mut datasets = Vec::new();
        for dataset in &data.datasets {
            let episodes = (0..dataset.episode_count()).map(|at| dataset.stored_number(at));
            let folder = self.relative(dataset.root())?;
            datasets.push(UsedEpisodes { folder, episodes: episodes.collect() });
        }
        Ok(Replicate {
            seed: job.seed.0,
            evaluation: summarise(&eval.trials, &job.task.scenario),
            outcomes: eval.trials.iter().map(|trial| trial.success).collect(),
            data: data.cost.clone(),
            datasets,
            quality,
            checkpoint: self.relative(&cells.train.folder)?,
            step: eval.step,
            probes: eval.probes.clone(),
        })
    }

    /// Makes a path relative to the study's folder, so that the folder can be moved. A path that
    /// lies elsewhere becomes absolute.
    fn relative(&self, path: &Path) -> Result<PathBuf> {
        let path = std::path::absolute(path)?;
        let out = std::path::absolute(self.out)?;
        Ok(path.strip_prefix(out).unwrap_or(&path).into())
    }

    /// Gives the metrics of one replicate's datasets, under one normalisation.
    fn quality(&self, results: &[&JobResult]) -> Result<Vec<Quality>> {
        let data_ids = results.iter().map(|result| result.job.data_cell(self.out, &self.pools).id);
        Cell::new(self.out, "metrics", data_ids.collect()).result(|| {
            let sets =
                results.par_iter().map(|result| Motions::of_datasets("", &result.data.datasets));
            let sets = sets.collect::<Result<Vec<_>, _>>()?;
            let comparison = Comparison { equal_counts: false, ..Comparison::default() };
            Ok(comparison.run(&sets).iter().map(|metrics| metrics.measures()).collect())
        })
    }

    /// Gives a policy's error on the demonstrations of another replicate.
    fn divergence(&self, result: &JobResult, held_out: &JobResult) -> Result<Option<Divergence>> {
        let held_out_id = held_out.job.data_cell(self.out, &self.pools).id;
        Cell::new(self.out, "divergence", json!([result.cells.eval.id, held_out_id])).result(|| {
            let policy = self.load_policy(&result.cells.train, result.eval.step)?;
            let datasets = &held_out.data.datasets;
            let first_episode = Motions::of_datasets("", &[datasets[0].select([0])])?;
            let layout = first_episode.action_columns.unwrap_or_default();
            Ok(action_divergence(datasets, &layout, &policy, |episode| {
                policy.was_trained_on(episode)
            })?)
        })
    }

    /// Replays a job's demonstrations from its trials' states, without looking. A real rig is
    /// spared this.
    fn blind_replay(
        &self,
        result: &JobResult,
        monitor: &dyn Monitor,
    ) -> Result<Option<Evaluation>> {
        let task = result.job.task;
        let Some(backend) = task.repeatable_backend() else { return Ok(None) };
        let dataset = &result.data.datasets[0];
        let states = result.job.trial_states();
        let cell = Cell::new(self.out, "blind", json!(result.cells.eval.id));
        let trials = cell
            .result(|| Ok(replay_blind(backend, dataset, &states, monitor, TrialResult::from)?))?;
        Ok(Some(summarise(&trials, &task.scenario)))
    }

    /// Films a condition's first success and its first failure, if trials can be run again.
    fn films(&self, results: &[JobResult], monitor: &dyn Monitor) -> Result<Vec<Film>> {
        let Some(backend) = results[0].job.task.repeatable_backend() else { return Ok(Vec::new()) };
        let film_first = |success: bool| {
            for result in results {
                let trials = &result.eval.trials;
                if let Some(at) = trials.iter().position(|trial| trial.success == success) {
                    return Some(self.film(backend, result, at, monitor));
                }
            }
            None
        };
        [true, false].into_par_iter().filter_map(film_first).collect()
    }

    /// Films the trial `at`. It is run again in its own group, so it is the same trial.
    fn film(
        &self,
        backend: &dyn Backend,
        result: &JobResult,
        at: usize,
        monitor: &dyn Monitor,
    ) -> Result<Film> {
        let JobResult { job, cells, eval, .. } = result;
        let path = cells.eval.folder.join(format!("trial-{at}.gif"));
        if !path.exists() {
            let states = job.trial_states();
            let start = at - at % TRIAL_GROUP;
            let end = states.len().min(start + TRIAL_GROUP);
            let scenes_of = |trial: Trial| {
                Vec::from_iter(trial.trajectory.observations().filter_map(Observation::scene_state))
            };
            let policy = self.load_policy(&cells.train, eval.step)?;
            let group = evaluate(backend, &policy, &states[start..end], monitor, scenes_of)?;
            durable::write(&path, &animate(&job.task.scenario, &group[at - start], SMALL)?)?;
        }
        Ok(Film { trial: eval.trials[at].clone(), gif: std::fs::read(&path)? })
    }
}

/// Gives a GIF of a dataset's first episode, if that holds the scenario's scene.
fn animate_first_episode(dataset: &Dataset, scenario: &Scenario) -> Result<Option<Vec<u8>>> {
    let is_wanted = |feature: &str| [STATE, features::JOINTS, features::SCENE].contains(&feature);
    if let Some(episode) = dataset.episodes(is_wanted).next()
        && let Some(scenes) = features::scene_states(&episode?)
        && scenes[0].bodies.len() == scenario.bodies.len()
    {
        return Ok(Some(animate(scenario, &scenes, SMALL)?));
    }
    Ok(None)
}

/// Gives the tool's path in each episode, thinned for drawing.
fn tool_paths(datasets: &[Dataset]) -> Result<Vec<ToolPath>> {
    let path_of = |states: Matrix| {
        let positions = states.rows().filter_map(<[f32]>::first_chunk);
        showhow_teach::thin(positions.copied().collect())
    };
    let episodes = datasets.iter().flat_map(|dataset| dataset.episodes(|feature| feature == STATE));
    episodes.map(|episode| Ok(episode?.matrix(STATE).map(path_of).unwrap_or_default())).collect()
}
