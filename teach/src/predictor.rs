//! Policies that give chunks of actions, and how a chunk becomes commands.

use serde::{Deserialize, Serialize};
use showhow_dataset::{
    ACTION, ActionMeaning, CAMERA_PREFIX, Dataset, DatasetError, ENVIRONMENT_STATE, Image, Matrix, STATE,
};
use showhow_robot::{Command, Delta, Gripper, Pose, pose};
use showhow_scenarios::Scenario;

use crate::cameras::camera_of;
use crate::episode::look;
use crate::error::Result;
use crate::{Backend, Cameras, Observation, Seed, TeachError, features};

/// What a policy takes and gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interface {
    /// Actions each second.
    pub rate_hz: f64,
    /// Each input feature, with the names of its columns.
    pub inputs: Vec<(String, Vec<String>)>,
    /// Each camera's feature, with the width and height of the pictures that it learned from.
    pub cameras: Vec<(String, [usize; 2])>,
    /// The names of the action's columns.
    pub action_names: Vec<String>,
    /// What they mean.
    pub action: ActionMeaning,
    /// Observations in a query.
    pub observation_steps: usize,
    /// How many of the newest come with their pictures.
    pub picture_steps: usize,
    /// Actions of a chunk that are executed before the next query.
    pub action_steps: usize,
    /// If given, a target is the mean over all chunks that cover its step, with the weight `exp(-m i)` for the
    /// `i`th oldest. This is `m`.
    #[serde(default)]
    pub ensembling: Option<f64>,
}

impl Interface {
    /// For a policy of which nothing is known: the newest of all that a backend's rigs observe, with its cameras at
    /// `pictures` if that is given, and our own actions. Nothing moves.
    pub fn offered_by(backend: &dyn Backend, pictures: Option<[usize; 2]>) -> Result<Self> {
        let (scenario, seen) = (backend.scenario(), look(&mut backend.rig(Seed(0), 0.0)?, 0, Gripper::Open)?);
        let input = |feature: &str| Some((feature.into(), features::names(feature, scenario, &seen)?));
        let camera = |name| Some((format!("{CAMERA_PREFIX}{name}"), pictures?));
        Ok(Self {
            rate_hz: scenario.rate_hz.into(),
            inputs: [STATE, ENVIRONMENT_STATE].into_iter().filter_map(input).collect(),
            cameras: backend.cameras().names().into_iter().filter_map(camera).collect(),
            action_names: features::pose_labels()[1].iter().map(|(name, _)| name.clone()).collect(),
            action: ActionMeaning::PoseDelta,
            observation_steps: 1,
            picture_steps: 1,
            action_steps: 8,
            ensembling: None,
        })
    }

    /// Whether the policy learns from this feature.
    pub fn uses(&self, feature: &str) -> bool {
        feature == ACTION
            || self.inputs.iter().any(|(name, _)| name == feature)
            || self.cameras.iter().any(|(name, _)| name == feature)
    }

    /// Fails, naming the difference, unless the dataset's frames are like those that the policy learned from.
    pub fn check_dataset(&self, dataset: &Dataset) -> Result<()> {
        let (description, action) = (dataset.description(), (ACTION.to_owned(), self.action_names.clone()));
        let differs =
            |(feature, columns): &&(String, Vec<String>)| description.columns(feature).as_ref() != Some(columns);
        let is_unseen = |(feature, _): &&(String, _)| !description.cameras().iter().any(|(name, _)| name == feature);
        let missing = self.inputs.iter().chain([&action]).find(differs).map(|(feature, _)| feature);
        let cause = match missing.or(self.cameras.iter().find(is_unseen).map(|(feature, _)| feature)) {
            Some(feature) => format!("`{feature}` is missing or has other columns"),
            None if description.fps != self.rate_hz => {
                format!("it has {} frames a second, against {}", description.fps, self.rate_hz)
            }
            None if description.action_meaning() != self.action => "its actions mean something else".into(),
            None => return Ok(()),
        };
        Err(DatasetError::unsuitable(dataset.root(), format!("does not fit the policy: {cause}")).into())
    }

    /// Fails, naming the difference, unless the policy can drive the arm in `scenario` from observations like this.
    pub fn check_fit(&self, scenario: &Scenario, cameras: &dyn Cameras, observation: &Observation) -> Result<()> {
        let misfit = |(feature, columns): &(String, Vec<String>)| match features::names(feature, scenario, observation)
        {
            None if feature == ENVIRONMENT_STATE && observation.objects.is_none() => {
                Some("it needs the poses of objects, and this rig sees only through cameras".into())
            }
            None => Some(format!("it needs `{feature}`, which is not given here")),
            Some(given) if &given != columns => {
                Some(format!("its `{feature}` is [{}], and here it is [{}]", columns.join(", "), given.join(", ")))
            }
            Some(_) => None,
        };
        let cause = if self.action != ActionMeaning::PoseDelta || self.action_names.len() != 7 {
            "its actions are not declared as tool pose deltas, so it may not move an arm".into()
        } else if self.rate_hz != f64::from(scenario.rate_hz) {
            format!("it acts at {} Hz, and the scenario at {} Hz", self.rate_hz, scenario.rate_hz)
        } else if let Some(cause) = self.inputs.iter().find_map(misfit) {
            cause
        } else if let Some((feature, _)) = self.cameras.iter().find(|(it, _)| camera_of(it, cameras).is_none()) {
            format!("it needs `{feature}`, and the cameras here are {}", cameras.names().join(" and "))
        } else {
            return Ok(());
        };
        Err(TeachError::Refused(format!(
            "the policy does not fit the scenario `{}`: {cause}; train one on that scenario's demonstrations",
            scenario.name
        )))
    }
}

/// One request for a chunk.
#[derive(Clone, Debug)]
pub struct Query {
    /// The step of the newest observation.
    pub step: usize,
    /// For each observation, oldest first, the input features in the interface's order.
    pub inputs: Vec<f32>,
    /// For each of the interface's cameras, its pictures, oldest first.
    pub pictures: Vec<Vec<Image>>,
    /// For the policy's own randomness.
    pub seed: Seed,
}

/// The pose from which a chunk's deltas count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// The pose measured at the chunk's own step, so that its targets are absolute.
    ChunkStart,
    /// The pose measured when each action is due.
    EachStep,
}

/// Actions from one step on, in the dataset's units.
#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    /// The step of its observation, at which the first action is due.
    pub step: usize,
    /// One row for each step.
    pub actions: Matrix,
    /// For pose deltas.
    pub anchor: Anchor,
}

impl Chunk {
    /// The command that is due at `now`, given the pose at the chunk's step. `None` once every entry has expired.
    pub fn command(&self, start: &Pose, now: &Observation) -> Option<Command> {
        let action = self.actions.rows().nth(now.step.checked_sub(self.step)?)?;
        stored_command(if self.anchor == Anchor::ChunkStart { start } else { &now.robot.pose }, action)
    }
}

/// The command that a stored action stands for, counted from `from`. `None` if it has too few numbers.
pub fn stored_command(from: &Pose, action: &[f32]) -> Option<Command> {
    let delta = nalgebra::Vector6::from_row_slice(action.get(..6)?).cast();
    Some(Command::target(pose::displace(from, &delta), Gripper::from_value(*action.get(6)?)))
}

/// Temporal ensembling: the mean of absolute targets near `measured`, oldest first, with the weights `exp(-decay i)`.
pub(crate) fn ensemble(commands: &[Command], decay: f64, measured: &Pose) -> Option<Command> {
    let [_, _, ..] = commands else { return commands.first().copied() };
    let (mut offset, mut closure, mut total) = (Delta::zeros(), 0.0, 0.0);
    for (at, command) in commands.iter().enumerate() {
        let weight = (-decay * at as f64).exp();
        offset += features::action_delta(command, measured) * weight;
        (closure, total) = (closure + command.gripper.value() * weight, total + weight);
    }
    Some(Command::target(pose::displace(measured, &(offset / total)), Gripper::from_value((closure / total) as f32)))
}

/// A policy.
pub trait ChunkPredictor: Sync {
    /// What it takes and gives.
    fn interface(&self) -> &Interface;
    /// One chunk for each query.
    fn predict(&self, queries: &[Query]) -> Result<Vec<Chunk>>;
    /// The steps that a simulated arm goes on for while it waits for a chunk.
    fn latency_steps(&self) -> usize {
        0
    }
}

/// A policy whose chunks take this many steps to reach a simulated arm.
pub struct Delayed<'a>(pub &'a dyn ChunkPredictor, pub usize);

impl ChunkPredictor for Delayed<'_> {
    fn interface(&self) -> &Interface {
        self.0.interface()
    }

    fn predict(&self, queries: &[Query]) -> Result<Vec<Chunk>> {
        self.0.predict(queries)
    }

    fn latency_steps(&self) -> usize {
        self.1
    }
}

/// A policy that is shown plain grey in place of its pictures, to see how much it relies on them.
pub struct Blindfolded<'a>(pub &'a dyn ChunkPredictor);

impl ChunkPredictor for Blindfolded<'_> {
    fn interface(&self) -> &Interface {
        self.0.interface()
    }

    fn predict(&self, queries: &[Query]) -> Result<Vec<Chunk>> {
        let mut queries = queries.to_vec();
        queries.iter_mut().flat_map(|query| &mut query.pictures).flatten().for_each(|it| it.pixels.fill([128; 3]));
        self.0.predict(&queries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ensemble_weighs_the_oldest_target_most() {
        let commands = [(0.1, Gripper::Closed), (0.4, Gripper::Open)]
            .map(|(x, it)| Command::target(Pose::translation(x, 0.0, 0.0), it));
        let mean = ensemble(&commands, 2f64.ln(), &Pose::translation(1.0, 2.0, 3.0)).unwrap();
        assert!(
            (features::action_delta(&mean, &Pose::identity()) - Delta::x() * 0.2).norm() < 1e-12
                && mean.gripper == Gripper::Closed
        );
    }
}
