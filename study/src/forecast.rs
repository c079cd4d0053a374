//! How long the unfinished jobs should take, from a few training steps and one demonstration timed on this machine.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use serde::Serialize;
use showhow_base::{Described, Seed};
use showhow_dataset::{Dataset, ENVIRONMENT_STATE, STATE};
use showhow_policy::{Device, TrainOptions};
use showhow_scenarios::{Filming, Modality, OperatorProfile, Scenario};
use showhow_teach::{InitialState, Sensors, features, run_episode};

use crate::EffortEstimate;
use crate::data::DataSource;
use crate::file::Amount;
use crate::runner::{Job, JobRunner};
use crate::task::Task;

/// The longer forecast has this share of the trials run to the time limit.
const FAILING: f64 = 0.3;

/// The work that is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Forecast {
    /// Policies in all.
    pub policies: usize,
    /// Those that an earlier run finished.
    pub finished: usize,
    /// If every trial succeeds, and if many fail and so run long.
    pub seconds: [f64; 2],
    /// On a real rig, the person's part. The rest is then the training alone.
    pub labour: Option<EffortEstimate>,
}

impl std::fmt::Display for Forecast {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.labour.iter().try_for_each(|labour| writeln!(out, "{labour}"))?;
        let larger = [("days", 86_400.0), ("hours", 3600.0)]
            .into_iter()
            .find(|(_, size)| self.seconds[1] > 3.0 * size);
        let (unit, size) = larger.unwrap_or(("minutes", 60.0));
        let [least, most] = self.seconds.map(|seconds| seconds / size);
        write!(
            out,
            "{} of {} policies are left to train. Expected run time: ",
            self.policies - self.finished,
            self.policies
        )?;
        if most < 1.0 {
            write!(out, "under a minute.")
        } else {
            write!(out, "{:.0} to {:.0} {unit}.", least.floor(), most.ceil())
        }
    }
}

/// What one scenario costs.
#[derive(Clone, Copy)]
struct Pace {
    /// A demonstration's duration, s.
    episode: f64,
    /// Of one core for each simulated second.
    cost: f64,
    /// Numbers in the robot's state, and in that of the objects.
    inputs: [usize; 2],
    /// Of one core, to draw a simulated second's pictures.
    filming: f64,
}

impl Pace {
    fn of(task: &Task) -> Result<Self> {
        let scenario = &task.scenario;
        let sensors =
            Sensors { object_poses: task.capabilities.object_poses, ..Sensors::default() };
        let inputs = [STATE, ENVIRONMENT_STATE]
            .map(|it| features::columns(it, scenario, &sensors).map_or(0, |it| it.len()));
        let Some(backend) = task.repeatable_backend() else {
            // A person's time is forecast apart from the computer's.
            return Ok(Self { episode: 0.0, cost: 0.0, inputs, filming: 0.0 });
        };

        let state = InitialState::demonstration(Seed(0), 0);
        let started = Instant::now();
        let (mut rig, mut operator) =
            backend.staffed_rig(state.seed, 0.0, &OperatorProfile::load("expert")?)?;
        let attempt = run_episode(
            &mut rig,
            scenario,
            &state,
            &mut *operator.demonstrate(Modality::Vr, state.seed)?,
        )?;
        let episode = attempt.seconds().max(1.0);
        let cost = started.elapsed().as_secs_f64() / episode;
        let mut filming = f64::INFINITY;
        for seen in [attempt.observations().next().unwrap_or(&attempt.last), &attempt.last] {
            let started = Instant::now();
            for name in backend.cameras().names() {
                backend.cameras().picture(&name, seen, Filming::USUAL_SIZE)?.png();
            }
            filming = filming.min(started.elapsed().as_secs_f64() * f64::from(scenario.rate_hz));
        }
        Ok(Self { episode, cost, inputs, filming })
    }
}

impl JobRunner<'_> {
    /// For these jobs, on the threads of the current pool.
    pub fn forecast(&self, jobs: &[Job]) -> Result<Forecast> {
        let (device, threads) = (self.device.open()?, rayon::current_num_threads());
        let left: Vec<_> = jobs
            .iter()
            .filter(|job| {
                if job.is_repeatable() {
                    !self.cells(job)[1].has_result()
                } else {
                    !self.is_trained(job)
                }
            })
            .collect();
        let (mut paces, mut step_times, mut collections) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        let (mut training, mut trials) = (0.0, [0.0; 2]);
        for job in &left {
            let (scenario, settings) = (&job.task.scenario, &job.variant.policy);
            if !paces.contains_key(&scenario.name) {
                paces.insert(&scenario.name, Pace::of(job.task)?);
            }
            let pace = paces[&scenario.name];
            let (inputs, cameras, filming) = match settings.filming() {
                Some(_) if settings.cameras.is_empty() => {
                    (pace.inputs[0], Scenario::CAMERAS.len(), pace.filming)
                }
                Some(_) => (pace.inputs[0], settings.cameras.len(), pace.filming),
                None => (pace.inputs.iter().sum(), 0, 0.0),
            };
            let shape = format!("{:?}", (inputs, TrainOptions { steps: None, ..settings.clone() }));
            let step = *step_times.entry(shape).or_insert_with(|| {
                showhow_policy::time_step(settings, [inputs, 7], cameras, &device)
            });
            let busy = match self.device {
                Device::Cpu if job.is_repeatable() => {
                    settings.shards.min(threads) as f64
                        / threads.min(settings.shards * left.len()) as f64
                }
                _ => 1.0,
            };
            training += settings.steps() as f64 * step * busy;
            if !job.is_repeatable() {
                continue;
            }

            let failing = (1.0 - FAILING) * pace.episode + FAILING * scenario.time_limit;
            let cost = pace.cost
                + filming * settings.picture_steps as f64 / settings.action_steps() as f64;
            trials[0] += (job.trials + self.probes) as f64 * pace.episode * cost;
            trials[1] += (job.trials + 5 * self.probes) as f64 * failing * cost;

            let mut end = 0.0;
            for (well, supply) in
                job.wells(self.out, &self.pools).into_iter().zip(&job.variant.supplies)
            {
                let DataSource::Collected(cell, collection) = well else { continue };
                let each = pace.episode * if collection.modality.is_guided() { 2.5 } else { 1.0 };
                end += match supply.amount {
                    Amount::Episodes(count) => count as f64,
                    Amount::Seconds(seconds) => seconds / each,
                };
                let (most, _) = collections
                    .entry(cell)
                    .or_insert((end, each * pace.cost + pace.episode * filming));
                *most = end.max(*most);
            }
        }
        let stored = |folder| Dataset::episodes_in(folder).unwrap_or(0) as f64;
        let collecting: f64 = collections
            .iter()
            .map(|(cell, (most, cost))| (most - stored(&cell.folder)).max(0.0) * cost)
            .sum();
        let seconds = trials.map(|trials| training + (collecting + trials) / threads as f64);
        Ok(Forecast {
            policies: jobs.len(),
            finished: jobs.len() - left.len(),
            seconds,
            labour: None,
        })
    }
}
