//! What a report needs beyond the trials: the quality of the data, a blind replay, paths and films.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use serde_json::json;
use showhow_analysis::Estimate;
use showhow_analysis::metrics::{Comparison, Divergence, Measure, Motions, action_divergence};
use showhow_base::{Monitor, durable};
use showhow_dataset::{Dataset, STATE};
use showhow_policy::TrainedPolicy;
use showhow_render::animation::{SMALL, animate};
use showhow_teach::{
    Backend, Observation, TRIAL_GROUP, ToolPath, Trial, TrialResult, evaluate, features,
    replay_blind, trial_states,
};

use crate::cells::Cell;
use crate::report::{ConditionResult, Film, Replicate, ScenarioResult};
use crate::run::Plan;
use crate::runner::{Job, JobResult, Silent};
use crate::{StudyRun, Watch, summarise};

/// This many conditions, from the first on, get their paths drawn and their trials filmed.
const SHOWN_CONDITIONS: usize = 4;

type Quality = BTreeMap<Measure, Estimate>;

impl StudyRun<'_> {
    /// Relative to the study's folder, so that it can be moved; absolute if it lies elsewhere.
    fn relative(&self, path: &Path) -> Result<PathBuf> {
        let path = std::path::absolute(path)?;
        Ok(path.strip_prefix(std::path::absolute(self.runner.out)?).unwrap_or(&path).into())
    }

    /// `jobs` and `done` hold each variant's replicates in turn.
    pub(super) fn results(
        &self,
        plan: &Plan,
        jobs: &[Job],
        done: &[JobResult],
        watch: Watch,
    ) -> Result<ScenarioResult> {
        let (scenario, replicates) = (&plan.task.scenario, self.study.replicates);
        let watcher =
            watch(&format!("{}: measure", scenario.name), replicates + jobs.len() / replicates);
        let monitor = &Silent(&*watcher);
        let mut qualities = Vec::new();
        for replicate in 0..replicates {
            monitor.check()?;
            qualities.push(self.quality(&Vec::from_iter(
                jobs.iter().zip(done).skip(replicate).step_by(replicates),
            ))?);
            watcher.advance(1);
        }

        let mut conditions = Vec::new();
        for (index, (jobs, done)) in
            jobs.chunks(replicates).zip(done.chunks(replicates)).enumerate()
        {
            let replicate = |at: usize| {
                monitor.check()?;
                let (JobResult { data, checkpoint, tried }, next) =
                    (&done[at], (at + 1) % replicates);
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
            let replicates =
                (0..replicates).into_par_iter().map(replicate).collect::<Result<_>>()?;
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
                    .filter_map(|&success| Some((plan.task.repeatable_backend()?, success)))
                    .map(|(backend, success)| self.film(backend, jobs, done, success, monitor));
                condition.films =
                    films.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
            }
            conditions.push(condition);
            watcher.advance(1);
        }

        let (first, states) =
            (&done[0].data.datasets[0], trial_states(jobs[0].seed, jobs[0].trials));
        let blind = Cell::new(self.runner.out, "blind", json!(self.runner.cells(&jobs[0])[1].id));
        let blind = |backend| {
            blind.result(|| Ok(replay_blind(backend, first, &states, monitor, TrialResult::from)?))
        };
        let blind = plan.task.repeatable_backend().map(blind).transpose()?;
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
    fn quality(&self, replicate: &[(&Job, &JobResult)]) -> Result<Vec<Quality>> {
        let (out, pools) = (self.runner.out, &self.runner.pools);
        Cell::new(
            out,
            "metrics",
            replicate.iter().map(|(job, _)| job.data_cell(out, pools).id).collect(),
        )
        .result(|| {
            let sets =
                replicate.par_iter().map(|(_, done)| Motions::of_datasets("", &done.data.datasets));
            let comparison = Comparison { equal_counts: false, ..Comparison::default() };
            Ok(comparison
                .run(&sets.collect::<Result<Vec<_>, _>>()?)
                .iter()
                .map(|it| it.measures())
                .collect())
        })
    }

    fn policy(&self, done: &JobResult) -> Result<TrainedPolicy> {
        Ok(TrainedPolicy::load_step(
            &done.checkpoint.folder,
            Some(done.tried.step),
            self.runner.device,
        )?)
    }

    /// A policy's error on the demonstrations of another replicate.
    fn divergence(
        &self,
        (job, done): (&Job, &JobResult),
        (other, held_out): (&Job, &JobResult),
    ) -> Result<Option<Divergence>> {
        let (out, datasets) = (self.runner.out, &held_out.data.datasets);
        let settings =
            json!([self.runner.cells(job)[1].id, other.data_cell(out, &self.runner.pools).id]);
        Cell::new(out, "divergence", settings).result(|| {
            let (policy, layout) = (
                self.policy(done)?,
                Motions::of_datasets("", &[datasets[0].select([0])])?.action_columns,
            );
            Ok(action_divergence(datasets, &layout.unwrap_or_default(), &policy, |episode| {
                policy.was_trained_on(episode)
            })?)
        })
    }

    /// The first trial of any replicate that ended this way. It is run again in its own group, so it is the same trial.
    fn film(
        &self,
        backend: &dyn Backend,
        jobs: &[Job],
        done: &[JobResult],
        success: bool,
        monitor: &dyn Monitor,
    ) -> Result<Option<Film>> {
        let first = |(job, done): (&'_ Job, &JobResult)| {
            done.tried.trials.iter().position(|it| it.success == success).map(|at| (job.seed, at))
        };
        let Some((replicate, (seed, at))) =
            jobs.iter().zip(done).map(first).enumerate().find_map(|(at, it)| Some((at, it?)))
        else {
            return Ok(None);
        };
        let (job, done) = (&jobs[replicate], &done[replicate]);
        let path = self.runner.cells(job)[1].folder.join(format!("trial-{at}.gif"));
        if !path.exists() {
            let (states, start) = (trial_states(seed, job.trials), at - at % TRIAL_GROUP);
            let scenes = |trial: Trial| {
                trial
                    .trajectory
                    .observations()
                    .filter_map(Observation::scene_state)
                    .collect::<Vec<_>>()
            };
            let group = evaluate(
                backend,
                &self.policy(done)?,
                &states[start..states.len().min(start + TRIAL_GROUP)],
                monitor,
                scenes,
            )?;
            durable::write(&path, &animate(&job.task.scenario, &group[at - start], SMALL)?)?;
        }
        Ok(Some(Film { trial: done.tried.trials[at].clone(), gif: std::fs::read(&path)? }))
    }
}

fn paths(datasets: &[Dataset]) -> Result<Vec<ToolPath>> {
    let path = |states: showhow_dataset::Matrix| {
        showhow_teach::thin(states.rows().filter_map(<[f32]>::first_chunk).copied().collect())
    };
    let episodes = datasets.iter().flat_map(|dataset| dataset.episodes(|feature| feature == STATE));
    episodes.map(|episode| Ok(episode?.matrix(STATE).map(path).unwrap_or_default())).collect()
}
