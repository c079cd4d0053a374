//! What a report needs beyond the trials: the quality of the data, a blind replay, paths and films.

use std::collections::BTreeMap;
use std::path::{Path as FilePath, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use serde_json::json;
use showhow_analysis::metrics::{Comparison, Divergence, Motions, action_divergence};
use showhow_analysis::study::{ConditionResult, Film, Replicate, ScenarioResult};
use showhow_analysis::{Estimate, Path, TrialResult};
use showhow_dataset::{Dataset, STATE, durable};
use showhow_policy::Policy;
use showhow_scenarios::Measure;
use showhow_teach::{
    Backend, Monitor, Observation, TRIAL_GROUP, Trial, evaluate, features, replay_blind, trial_states,
};

use super::cells::Cell;
use super::workshop::{Done, Silent};
use super::{Job, Plan, Run, Watch, summarise};
use crate::animation::{SMALL, animate};

/// This many conditions, from the first on, get their paths drawn and their trials filmed.
const SHOWN_CONDITIONS: usize = 4;

type Quality = BTreeMap<Measure, Estimate>;

impl Run<'_> {
    /// Relative to the study's folder, so that it can be moved; absolute if it lies elsewhere.
    fn relative(&self, path: &FilePath) -> Result<PathBuf> {
        let path = std::path::absolute(path)?;
        Ok(path.strip_prefix(std::path::absolute(self.workshop.out)?).unwrap_or(&path).into())
    }

    /// `jobs` and `done` hold each variant's replicates in turn.
    pub(super) fn results(&self, plan: &Plan, jobs: &[Job], done: &[Done], watch: Watch) -> Result<ScenarioResult> {
        let (scenario, replicates) = (plan.simulator.scenario(), self.study.replicates);
        let watcher = watch(&format!("{}: measure", scenario.name), replicates + jobs.len() / replicates);
        let monitor = &Silent(&*watcher);
        let mut qualities = Vec::new();
        for replicate in 0..replicates {
            monitor.check()?;
            qualities.push(self.quality(&Vec::from_iter(jobs.iter().zip(done).skip(replicate).step_by(replicates)))?);
            watcher.advance(1);
        }

        let mut conditions = Vec::new();
        for (index, (jobs, done)) in jobs.chunks(replicates).zip(done.chunks(replicates)).enumerate() {
            let replicate = |at: usize| {
                monitor.check()?;
                let (Done { data, checkpoint, tried }, next) = (&done[at], (at + 1) % replicates);
                let mut quality = qualities[at][index].clone();
                if next != at {
                    quality.extend(
                        self.divergence((&jobs[at], &done[at]), (&jobs[next], &done[next]))?
                            .iter()
                            .flat_map(Divergence::measures),
                    );
                }
                let used = |it: &Dataset| {
                    let episodes = (0..it.episode_count()).map(|episode| it.stored_number(episode));
                    Ok((self.relative(it.root())?, episodes.collect()))
                };
                Ok(Replicate {
                    seed: jobs[at].seed.0,
                    evaluation: summarise(&tried.trials, scenario),
                    outcomes: tried.trials.iter().map(|trial| trial.success).collect(),
                    data: data.cost.clone(),
                    datasets: data.datasets.iter().map(used).collect::<Result<_>>()?,
                    quality,
                    checkpoint: self.relative(&checkpoint.folder)?,
                    step: tried.step,
                    probes: tried.probes.clone(),
                })
            };
            let replicates = (0..replicates).into_par_iter().map(replicate).collect::<Result<_>>()?;
            let variant = jobs[0].variant;
            let mut condition = ConditionResult {
                name: variant.name.clone(),
                family: variant.family.clone(),
                swept: variant.swept.clone(),
                replicates,
                ..ConditionResult::default()
            };
            if index < SHOWN_CONDITIONS && variant.swept.is_none() {
                (condition.demonstrations, condition.trials) =
                    (paths(&done[0].data.datasets)?, done[0].tried.trials.clone());
                let films = [true, false]
                    .par_iter()
                    .filter(|_| !jobs[0].is_real)
                    .map(|&success| self.film(jobs, done, success, monitor));
                condition.films = films.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
            }
            conditions.push(condition);
            watcher.advance(1);
        }

        let (first, states) = (&done[0].data.datasets[0], trial_states(jobs[0].seed, jobs[0].trials));
        let blind = Cell::new(self.workshop.out, "blind", json!(self.workshop.cells(&jobs[0])[1].id));
        let blind = || blind.result(|| Ok(replay_blind(&plan.simulator, first, &states, monitor, TrialResult::from)?));
        let blind = (!jobs[0].is_real).then(blind).transpose()?;
        let scenes = first
            .episodes(|it| [STATE, features::JOINTS, features::SCENE].contains(&it))
            .next()
            .transpose()?
            .as_ref()
            .and_then(features::scene_states);
        let scenes = scenes.filter(|scenes| scenes[0].bodies.len() == scenario.bodies.len());
        Ok(ScenarioResult {
            entry: plan.entry.clone(),
            name: scenario.name.clone(),
            instruction: scenario.instruction.clone(),
            animation: scenes.map(|scenes| animate(scenario, &scenes, SMALL)).transpose()?,
            conditions,
            impossible: Vec::new(),
            blind: blind.map(|trials| summarise(&trials, scenario)),
        })
    }

    /// The metrics of one replicate's datasets, under one normalisation.
    fn quality(&self, replicate: &[(&Job, &Done)]) -> Result<Vec<Quality>> {
        let (out, pools) = (self.workshop.out, &self.workshop.pools);
        Cell::new(out, "metrics", replicate.iter().map(|(job, _)| job.data_cell(out, pools).id).collect()).result(
            || {
                let sets = replicate.par_iter().map(|(_, done)| Motions::of_datasets("", &done.data.datasets));
                let comparison = Comparison { equal_counts: false, ..Comparison::default() };
                Ok(comparison.run(&sets.collect::<Result<Vec<_>, _>>()?).iter().map(|it| it.measures()).collect())
            },
        )
    }

    fn policy(&self, done: &Done) -> Result<Policy> {
        Ok(Policy::load_step(&done.checkpoint.folder, Some(done.tried.step), self.workshop.device)?)
    }

    /// A policy's error on the demonstrations of another replicate.
    fn divergence(&self, (job, done): (&Job, &Done), (other, held_out): (&Job, &Done)) -> Result<Option<Divergence>> {
        let (out, datasets) = (self.workshop.out, &held_out.data.datasets);
        let settings = json!([self.workshop.cells(job)[1].id, other.data_cell(out, &self.workshop.pools).id]);
        Cell::new(out, "divergence", settings).result(|| {
            let (policy, layout) =
                (self.policy(done)?, Motions::of_datasets("", &[datasets[0].select([0])])?.action_columns);
            Ok(action_divergence(datasets, &layout.unwrap_or_default(), &policy, |episode| {
                policy.was_trained_on(episode)
            })?)
        })
    }

    /// The first trial of any replicate that ended this way. It is run again in its own group, so it is the same trial.
    fn film(&self, jobs: &[Job], done: &[Done], success: bool, monitor: &dyn Monitor) -> Result<Option<Film>> {
        let first = |(job, done): (&'_ Job, &Done)| {
            done.tried.trials.iter().position(|it| it.success == success).map(|at| (job.seed, at))
        };
        let Some((replicate, (seed, at))) =
            jobs.iter().zip(done).map(first).enumerate().find_map(|(at, it)| Some((at, it?)))
        else {
            return Ok(None);
        };
        let (job, done) = (&jobs[replicate], &done[replicate]);
        let path = self.workshop.cells(job)[1].folder.join(format!("trial-{at}.gif"));
        if !path.exists() {
            let (states, start) = (trial_states(seed, job.trials), at - at % TRIAL_GROUP);
            let scenes =
                |trial: Trial| trial.trajectory.observations().filter_map(Observation::scene_state).collect::<Vec<_>>();
            let group = evaluate(
                job.simulator,
                &self.policy(done)?,
                &states[start..states.len().min(start + TRIAL_GROUP)],
                monitor,
                scenes,
            )?;
            durable::write(&path, &animate(job.simulator.scenario(), &group[at - start], SMALL)?)?;
        }
        Ok(Some(Film { trial: done.tried.trials[at].clone(), gif: std::fs::read(&path)? }))
    }
}

fn paths(datasets: &[Dataset]) -> Result<Vec<Path>> {
    let path = |states: showhow_dataset::Matrix| {
        showhow_analysis::thin(states.rows().filter_map(<[f32]>::first_chunk).copied().collect())
    };
    let episodes = datasets.iter().flat_map(|dataset| dataset.episodes(|feature| feature == STATE));
    episodes.map(|episode| Ok(episode?.matrix(STATE).map(path).unwrap_or_default())).collect()
}
