//! A policy as an action source, against the batched evaluation.

use showhow::dataset::Matrix;
use showhow::scenarios::{Described, Scenario};
use showhow::sim::Simulator;
use showhow::teach::{
    Anchor, Backend, Chunk, Delayed, ObservationWindow, Policy, PolicySource, PolicySpec, Seed,
    TeachError, Unwatched, evaluate, trial_states,
};

/// Moves up, and sideways by an amount that it draws for each chunk.
struct Wanderer(PolicySpec);

impl Policy for Wanderer {
    fn spec(&self) -> &PolicySpec {
        &self.0
    }

    fn predict(&self, windows: &[ObservationWindow]) -> Result<Vec<Chunk>, TeachError> {
        let chunk = |window: &ObservationWindow| {
            let sideways = 0.02 * window.seed.random().symmetric() as f32;
            let values = [0.0, sideways, 0.02, 0.0, 0.0, 0.0, 0.0].repeat(16);
            let actions = Matrix { width: 7, values };
            Chunk { step: window.step, actions, anchor: Anchor::ChunkStart }
        };
        Ok(windows.iter().map(chunk).collect())
    }
}

#[test]
fn a_policy_source_gives_the_trial_that_the_evaluation_gives() {
    let mut scenario = Scenario::load("lift-cube").unwrap();
    scenario.time_limit = 2.0;
    let simulator = Simulator::new(scenario).unwrap();
    let wanderer = Wanderer(PolicySpec::offered_by(&simulator, None).unwrap());
    let states = trial_states(Seed(4), 2);
    for latency in [0, 3] {
        let policy = Delayed(&wanderer, latency);
        let batched = evaluate(&simulator, &policy, &states, &Unwatched, |it| it.trajectory);
        for (state, expected) in states.iter().zip(batched.unwrap()) {
            let mut env = simulator.env(state.own_seed().named("rig")).unwrap();
            let alone = env.run(state, &mut PolicySource::new(&policy, &simulator, state)).unwrap();
            let start = &alone.frames[0].observation.robot.pose;
            assert!(alone.last.robot.pose.translation.z > start.translation.z + 0.03);
            assert!(alone == expected, "latency {latency}");
        }
    }
}
