//! How long the unfinished jobs should take, from a few training steps and one demonstration timed
//! on this machine.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use serde::Serialize;
use showhow_base::{Described, Seed};
use showhow_dataset::{Dataset, ENVIRONMENT_STATE, STATE};
use showhow_policy::{Device, TrainOptions};
use showhow_scenarios::{Filming, Modality, OperatorProfile, Scenario};
use showhow_teach::{InitialState, Sensors, features, run_episode};

use crate::cells::Cell;
use crate::data::DataSource;
use crate::effort::EffortEstimate;
use crate::file::Amount;
use crate::job::Job;
use crate::probing::PROBED_CHECKPOINTS;
use crate::runner::JobRunner;
use crate::task::Task;

/// The longer forecast has this share of the trials run to the time limit.
const FAILING: f64 = 0.3;
/// A guided demonstration, with its replays, takes this many times as long as another.
const GUIDED_FACTOR: f64 = 2.5;
/// An action is a translation, a rotation vector and the gripper.
const ACTION_SIZE: usize = 7;

/// The bounds of an expected time, in seconds. It is stored as `[least, most]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(into = "[f64; 2]")]
pub struct RunTime {
    /// The time if every trial succeeds.
    pub least: f64,
    /// The time if many trials fail, and so run long.
    pub most: f64,
}

impl From<RunTime> for [f64; 2] {
    fn from(time: RunTime) -> Self {
        [time.least, time.most]
    }
}

/// The work that is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Forecast {
    /// The number of policies in all.
    pub policies: usize,
    /// The number of policies that an earlier run finished.
    pub finished: usize,
    /// The computer's time.
    pub seconds: RunTime,
    /// The person's part on a real rig. The computer's time is then that of the training alone.
    #[serde(rename = "labour")]
    pub effort: Option<EffortEstimate>,
}

impl std::fmt::Display for Forecast {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(effort) = &self.effort {
            writeln!(out, "{effort}")?;
        }
        let left = self.policies - self.finished;
        write!(out, "{left} of {} policies are left to train. Expected run time: ", self.policies)?;

        // Use the largest unit of which there are more than three.
        let (unit, size) = [("days", 86_400.0), ("hours", 3600.0)]
            .into_iter()
            .find(|(_, size)| self.seconds.most > 3.0 * size)
            .unwrap_or(("minutes", 60.0));
        let least = self.seconds.least / size;
        let most = self.seconds.most / size;
        if most < 1.0 {
            write!(out, "under a minute.")
        } else {
            write!(out, "{:.0} to {:.0} {unit}.", least.floor(), most.ceil())
        }
    }
}

/// What one scenario costs on this machine.
#[derive(Clone, Copy, Default)]
struct Pace {
    /// A demonstration's duration, in seconds.
    episode_seconds: f64,
    /// The seconds of one core that simulating a second takes.
    simulation_cost: f64,
    /// The seconds of one core that drawing a simulated second's pictures takes.
    rendering_cost: f64,
    /// The count of numbers in the robot's state.
    robot_inputs: usize,
    /// The count of numbers in the objects' state.
    object_inputs: usize,
}

impl Pace {
    fn measure(task: &Task) -> Result<Self> {
        let scenario = &task.scenario;
        let sensors =
            Sensors { object_poses: task.capabilities.object_poses, ..Sensors::default() };
        let width =
            |feature| features::columns(feature, scenario, &sensors).map_or(0, |names| names.len());
        let robot_inputs = width(STATE);
        let object_inputs = width(ENVIRONMENT_STATE);
        let Some(backend) = task.repeatable_backend() else {
            // A person's time is forecast apart from the computer's.
            return Ok(Self { robot_inputs, object_inputs, ..Self::default() });
        };

        // Time one demonstration.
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
        let episode_seconds = attempt.seconds().max(1.0);
        let simulation_cost = started.elapsed().as_secs_f64() / episode_seconds;

        // Time the pictures of its first and last frames, and take the faster.
        let mut rendering_cost = f64::INFINITY;
        for observation in [attempt.observations().next().unwrap_or(&attempt.last), &attempt.last] {
            let started = Instant::now();
            for name in backend.cameras().names() {
                backend.cameras().picture(&name, observation, Filming::DEFAULT_SIZE)?.png();
            }
            let cost = started.elapsed().as_secs_f64() * f64::from(scenario.rate_hz);
            rendering_cost = rendering_cost.min(cost);
        }
        Ok(Self { episode_seconds, simulation_cost, rendering_cost, robot_inputs, object_inputs })
    }

    /// Leaves out what a policy does not see: either the objects' state or the pictures.
    fn for_policy(self, policy: &TrainOptions) -> Self {
        match policy.filming() {
            Some(_) => Self { object_inputs: 0, ..self },
            None => Self { rendering_cost: 0.0, ..self },
        }
    }
}

/// The work in one collection.
struct CollectionLoad {
    /// The most episodes that any job needs of it.
    episodes: f64,
    /// The seconds of one core that an episode takes.
    cost_each: f64,
}

impl JobRunner<'_> {
    /// Forecasts these jobs, on the threads of the current pool.
    pub fn forecast(&self, jobs: &[Job]) -> Result<Forecast> {
        let device = self.device.open()?;
        let threads = rayon::current_num_threads();
        let left = Vec::from_iter(jobs.iter().filter(|job| !self.is_computed(job)));

        let mut paces = BTreeMap::new();
        let mut step_times = BTreeMap::new();
        let mut collections = BTreeMap::new();
        let mut training = 0.0;
        let mut trials = RunTime::default();
        for job in &left {
            // Time each scenario once.
            let name = &job.task.scenario.name;
            let policy = &job.variant.policy;
            if !paces.contains_key(name) {
                paces.insert(name, Pace::measure(job.task)?);
            }
            let pace = paces[name].for_policy(policy);

            // Time a training step once for each shape of network.
            let inputs = pace.robot_inputs + pace.object_inputs;
            let shape = format!("{:?}", (inputs, TrainOptions { steps: None, ..policy.clone() }));
            let step_seconds = *step_times.entry(shape).or_insert_with(|| {
                showhow_policy::time_step(
                    policy,
                    [inputs, ACTION_SIZE],
                    camera_count(policy),
                    &device,
                )
            });

            // On a CPU, trainings run side by side, and each takes its share of the busy threads.
            let share = if matches!(self.device, Device::Cpu) && job.is_repeatable() {
                let busy_threads = threads.min(policy.shards * left.len());
                policy.shards.min(threads) as f64 / busy_threads as f64
            } else {
                1.0
            };
            training += policy.steps() as f64 * step_seconds * share;

            // In simulation, the computer also collects and runs the trials.
            if job.is_repeatable() {
                let time = self.trial_time(job, pace);
                trials.least += time.least;
                trials.most += time.most;
                self.add_collections(job, pace, &mut collections);
            }
        }

        // Collecting and trials spread over all threads.
        let missing_cost = |(cell, load): (&Cell, &CollectionLoad)| {
            let stored = Dataset::episodes_in(&cell.folder).unwrap_or(0) as f64;
            (load.episodes - stored).max(0.0) * load.cost_each
        };
        let collecting: f64 = collections.iter().map(missing_cost).sum();
        let total = |trials: f64| training + (collecting + trials) / threads as f64;
        Ok(Forecast {
            policies: jobs.len(),
            finished: jobs.len() - left.len(),
            seconds: RunTime { least: total(trials.least), most: total(trials.most) },
            effort: None,
        })
    }

    /// Tells whether the computer's part of a job is done.
    fn is_computed(&self, job: &Job) -> bool {
        if job.is_repeatable() { self.cells(job).eval.has_result() } else { self.is_trained(job) }
    }

    /// Gives the time of one core that a job's probes and trials take.
    fn trial_time(&self, job: &Job, pace: Pace) -> RunTime {
        let policy = &job.variant.policy;
        let rendering =
            pace.rendering_cost * policy.picture_steps as f64 / policy.action_steps() as f64;
        let cost = pace.simulation_cost + rendering;
        let long_seconds =
            (1.0 - FAILING) * pace.episode_seconds + FAILING * job.task.scenario.time_limit;
        RunTime {
            least: (job.trials + self.probes) as f64 * pace.episode_seconds * cost,
            most: (job.trials + PROBED_CHECKPOINTS * self.probes) as f64 * long_seconds * cost,
        }
    }

    /// Raises each collection that a job draws from to the episodes that the job needs.
    fn add_collections(&self, job: &Job, pace: Pace, loads: &mut BTreeMap<Cell, CollectionLoad>) {
        let mut episodes = 0.0;
        for (source, amount) in job.sources(self.out, &self.pools) {
            let DataSource::Collected { cell, collection } = source else { continue };
            let factor = if collection.modality.is_guided() { GUIDED_FACTOR } else { 1.0 };
            let seconds_each = pace.episode_seconds * factor;
            episodes += match amount {
                Amount::Episodes(count) => count as f64,
                Amount::Seconds(seconds) => seconds / seconds_each,
            };
            let cost_each =
                seconds_each * pace.simulation_cost + pace.episode_seconds * pace.rendering_cost;
            let load = loads.entry(cell).or_insert(CollectionLoad { episodes, cost_each });
            load.episodes = episodes.max(load.episodes);
        }
    }
}

/// Gives the number of cameras that a policy sees.
fn camera_count(policy: &TrainOptions) -> usize {
    match policy.filming() {
        Some(_) if policy.cameras.is_empty() => Scenario::CAMERAS.len(),
        Some(_) => policy.cameras.len(),
        None => 0,
    }
}
