//! Numbered initial states.

use nalgebra::{UnitQuaternion, Vector2, Vector3};
use serde::{Deserialize, Serialize};
use showhow_base::{Random, Seed};
use showhow_robot::Pose;
use showhow_scenarios::{Scenario, Variation};

/// What a state is for. The sets are drawn independently, so they share no state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
pub enum StateSet {
    /// For demonstrations.
    Demonstration,
    /// For choosing among a training's checkpoints, over the demonstrations' range.
    Probe,
    /// For evaluation, over the demonstrations' range.
    InDistribution,
    /// For evaluation, just outside that range.
    OutOfDistribution,
}

/// One arrangement of a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InitialState {
    /// The run's seed.
    pub seed: Seed,
    /// Its set.
    pub set: StateSet,
    /// Its number in the set.
    pub number: usize,
}

impl InitialState {
    /// Gives the state from which demonstration `number` of a run starts.
    pub fn demonstration(seed: Seed, number: usize) -> Self {
        Self { seed, set: StateSet::Demonstration, number }
    }

    /// Gives a seed that belongs to this state alone.
    pub fn own_seed(&self) -> Seed {
        self.seed.named(self.set.into()).at(self.number)
    }

    /// Gives the pose of each of the scenario's bodies, in the base frame.
    pub fn body_poses(&self, scenario: &Scenario) -> Vec<Pose> {
        let mut poses: Vec<Pose> = scenario.bodies.iter().map(|body| body.pose()).collect();
        let mut random = self.own_seed().named("placement").random();

        // Shift each group of bodies, and turn it about its first.
        for variation in &scenario.variations {
            let pivot = poses[scenario.body_index(&variation.bodies[0])].translation.vector;
            let shift = Pose::from(self.shift(variation, &mut random).push(0.0));
            let turn = UnitQuaternion::from_scaled_axis(
                Vector3::z() * variation.yaw_deg.to_radians() * random.symmetric(),
            );
            for index in variation.bodies.iter().map(|name| scenario.body_index(name)) {
                poses[index] = shift * Pose::rotation_wrt_point(turn, pivot.into()) * poses[index];
            }
        }

        // Bring bodies on a parent or on the tool into the base frame.
        for (index, body) in scenario.bodies.iter().enumerate() {
            if let Some(parent) = &body.parent {
                poses[index] = poses[scenario.body_index(parent)] * poses[index];
            } else if body.on_tool {
                poses[index] =
                    scenario.setup().model.frames(&scenario.arm.home).tool * poses[index];
            }
        }
        poses
    }

    fn shift(&self, variation: &Variation, random: &mut Random) -> Vector2<f64> {
        let inner = Vector2::from(variation.shift);
        if self.set != StateSet::OutOfDistribution {
            return inner.map(|half| half * random.symmetric());
        }

        // Draw from the wider rectangle until the shift lies outside the inner one.
        loop {
            let shift = inner.map(|half| (half + variation.beyond) * random.symmetric());
            if (shift.abs() - inner).max() > 0.0 {
                return shift;
            }
        }
    }
}
