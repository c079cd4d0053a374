//! One attempt by a policy, and the states from which attempts start.

use showhow_base::Seed;
use showhow_robot::RobotError;

use crate::backend::Backend;
use crate::env::Env;
use crate::error::{Result, TeachError};
use crate::initial_state::{InitialState, StateSet};
use crate::observation::Trajectory;
use crate::policy::{ObservationWindow, Policy, PolicySource};

/// A step that takes more than this many action periods is late.
const OVERRUN: f64 = 1.5;

/// One attempt by a policy.
pub struct Trial {
    /// Where it began.
    pub state: InitialState,
    /// What happened, up to success, failure or the time limit.
    pub trajectory: Trajectory,
    /// The steps for which no action had come, or that took half a period too long.
    pub late_steps: usize,
    /// What ended it early, if that was not a reflex: a person's stop, or a policy that stalled or
    /// went wrong.
    pub cut_short: Option<String>,
}

/// Lists the evaluation states for `seed`. They are in and out of distribution by turns, and the
/// same for every policy.
pub fn trial_states(seed: Seed, trials: usize) -> Vec<InitialState> {
    let sets = [StateSet::InDistribution, StateSet::OutOfDistribution];
    (0..trials)
        .map(|trial| InitialState { seed, set: sets[trial % 2], number: trial / 2 })
        .collect()
}

/// Fails, naming the cause, unless the policy can drive this backend's arm. Nothing moves.
pub fn check_fit(backend: &dyn Backend, policy: &dyn Policy) -> Result<()> {
    let spec = policy.spec();
    let env = backend.env(Seed(0))?;
    if policy.latency_steps() > spec.action_steps {
        return Err(TeachError::Refused(format!(
            "the latency may be at most the {} steps between two chunks",
            spec.action_steps
        )));
    }
    spec.check_fit(&env, backend.cameras())
}

/// Makes the environment for the trial that starts from `state`.
pub(super) fn env_for(backend: &dyn Backend, state: &InitialState) -> Result<Env> {
    backend.env(state.own_seed().named("rig"))
}

/// A trial in progress.
pub(super) struct RunningTrial<'a> {
    pub env: Env,
    pub source: PolicySource<'a>,
    state: InitialState,
}

impl<'a> RunningTrial<'a> {
    pub fn start(
        backend: &'a dyn Backend,
        policy: &'a dyn Policy,
        state: InitialState,
    ) -> Result<Self> {
        let mut env = env_for(backend, &state)?;
        env.reset(&state)?;
        Ok(Self { env, source: PolicySource::new(policy, backend, &state), state })
    }

    pub fn is_running(&self) -> bool {
        !self.env.is_over() && !self.env.outcome().success
    }

    /// Shows the source the newest observation, and gives the window if a chunk is due.
    pub fn observe(&mut self) -> Result<Option<ObservationWindow>> {
        self.source.observe(self.env.observation())
    }

    pub fn step(&mut self) -> Result<()> {
        self.env.step(self.source.command()?).map(drop)
    }

    /// Gives a failed trial without a step, which stands for this one until it ends.
    pub fn placeholder(&self) -> Trial {
        let trajectory = Trajectory {
            frames: Vec::new(),
            last: self.env.observation().clone(),
            outcome: Default::default(),
            fault: None,
        };
        let cut_short = Some("showhow was killed".into());
        Trial { state: self.state, trajectory, late_steps: 0, cut_short }
    }

    /// Gives the trial, and the error that broke it off if one did. Such a trial has failed.
    pub fn finish(mut self, ended: Result<()>) -> Result<(Trial, Option<TeachError>)> {
        let (trajectory, cause) = match self.env.finish(ended) {
            Err(TeachError::Broken(cause, trajectory)) => (*trajectory, Some(*cause)),
            whole => (whole?, None),
        };
        let cut_short = match &cause {
            None | Some(TeachError::Robot(RobotError::Reflex(_))) => None,
            Some(TeachError::Stopped | TeachError::Interrupted) => {
                Some("the person stopped it".into())
            }
            Some(other) => Some(other.to_string()),
        };
        let rate = self.env.scenario().rate_hz.into();
        let late_steps = self.source.late_steps() + overruns(&trajectory, rate);
        Ok((Trial { state: self.state, trajectory, late_steps, cut_short }, cause))
    }
}

/// Counts the steps that took too long. The first also waits for the first chunk, with the arm at
/// rest, and so does not count.
fn overruns(trajectory: &Trajectory, rate: f64) -> usize {
    let times = Vec::from_iter(trajectory.observations().skip(1).map(|seen| seen.robot.time));
    times.array_windows().filter(|[before, after]| (after - before) * rate > OVERRUN).count()
}
