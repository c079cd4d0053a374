//! An action source of your own: a controller that picks the cube up, from the pose that the workcell reports.

use showhow::nalgebra::Vector3;
use showhow::robot::{Command, Gripper, Pose, pose};
use showhow::scenarios::{Described, Scenario};
use showhow::sim::Simulator;
use showhow::teach::{
    ActionSource, Backend, InitialState, Observation, Seed, TeachError, run_episode,
};

struct Picker {
    cube: usize,
    /// Where the cube stood, with the fingers pointing down on it.
    grasp: Option<Pose>,
}

impl ActionSource for Picker {
    fn next_command(&mut self, seen: &Observation) -> Result<Option<Command>, TeachError> {
        let objects = seen
            .objects
            .as_ref()
            .ok_or_else(|| TeachError::Refused("this rig sees no objects".into()))?;
        let grasp = *self.grasp.get_or_insert(
            objects[self.cube].pose * Pose::rotation(Vector3::x() * std::f64::consts::PI),
        );
        let (height, gripper) = match seen.step {
            0..60 => (0.08, Gripper::Open),
            60..90 => (0.0, Gripper::Open),
            90..110 => (0.0, Gripper::Closed),
            110..150 => (0.14, Gripper::Closed),
            _ => return Ok(None),
        };
        // Targets are absolute. This one stays near the tool, so that the arm moves gently.
        let way =
            pose::difference(&(Pose::translation(0.0, 0.0, height) * grasp), &seen.robot.pose);
        Ok(Some(Command::target(
            pose::displace(&seen.robot.pose, &pose::cap(&way, 0.03, 0.15)),
            gripper,
        )))
    }
}

fn main() -> anyhow::Result<()> {
    let simulator = Simulator::new(Scenario::load("lift-cube")?)?;
    for number in 0..3 {
        let (state, scenario) =
            (InitialState::demonstration(Seed(0), number), simulator.scenario());
        let mut picker = Picker { cube: scenario.body_index("cube"), grasp: None };
        let trajectory =
            run_episode(&mut simulator.rig(state.own_seed(), 0.0)?, scenario, &state, &mut picker)?;
        anyhow::ensure!(trajectory.outcome.success, "state {number}: {:?}", trajectory.outcome);
        println!("State {number}: lifted.");
    }
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
