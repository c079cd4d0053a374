//! Shared by the simulator's tests.

use showhow_base::{Described, Seed};
use showhow_scenarios::{Modality, OperatorProfile, Scenario};
use showhow_sim::Simulator;
use showhow_teach::{Backend, InitialState, StateSet, Trajectory, run_episode};

pub fn simulator(name: &str) -> Simulator {
    Simulator::new(Scenario::load(name).unwrap()).unwrap()
}

pub fn state(number: usize) -> InitialState {
    InitialState { seed: Seed(7), set: StateSet::Demonstration, number }
}

/// One attempt by a built-in operator.
pub fn attempt(
    simulator: &Simulator,
    profile: &str,
    modality: Modality,
    number: usize,
) -> Trajectory {
    attempt_by(simulator, &OperatorProfile::load(profile).unwrap(), modality, number)
}

pub fn attempt_by(
    simulator: &Simulator,
    profile: &OperatorProfile,
    modality: Modality,
    number: usize,
) -> Trajectory {
    let seed = state(number).own_seed();
    let (mut rig, mut operator) = simulator.staffed_rig(seed, 0.0, profile).unwrap();
    run_episode(
        &mut rig,
        simulator.scenario(),
        &state(number),
        &mut *operator.demonstrate(modality, seed).unwrap(),
    )
    .unwrap()
}
