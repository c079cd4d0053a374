//! A policy that takes its time, on an arm that does not wait for it.

use std::time::Duration;

use showhow::base::{Seed, Unwatched};
use showhow::dataset::{ActionMeaning, Matrix};
use showhow::robot::{Command, Joints, Robot, RobotError, RobotState, Setup};
use showhow::scenarios::{OperatorProfile, Scenario};
use showhow::sim::Simulator;
use showhow::teach::{
    Anchor, Backend, Cameras, Chunk, Delayed, ObservationWindow, Operator, Policy, PolicySpec, Rig,
    TeachError, Trial, evaluate, features, trial_states,
};

use crate::conformance::scenario;

/// The wall time of one step.
const STEP: Duration = Duration::from_millis(20);

struct Paced(Box<dyn Robot>);

impl Robot for Paced {
    fn backend(&self) -> &str {
        self.0.backend()
    }
    fn setup(&self) -> &Setup {
        self.0.setup()
    }
    fn observe(&mut self) -> Result<RobotState, RobotError> {
        self.0.observe()
    }
    fn move_home(&mut self, home: &Joints) -> Result<(), RobotError> {
        self.0.move_home(home)
    }
    fn act(&mut self, command: Command) -> Result<Command, RobotError> {
        std::thread::sleep(STEP);
        self.0.act(command)
    }
}

struct Unwaiting(Simulator);

impl Backend for Unwaiting {
    fn scenario(&self) -> &Scenario {
        self.0.scenario()
    }
    fn rig(&self, seed: Seed, noise: f64) -> Result<Rig, TeachError> {
        self.0.rig(seed, noise).map(|rig| Rig { robot: Box::new(Paced(rig.robot)), ..rig })
    }
    fn staffed_rig(
        &self,
        seed: Seed,
        noise: f64,
        profile: &OperatorProfile,
    ) -> Result<(Rig, Box<dyn Operator>), TeachError> {
        self.0.staffed_rig(seed, noise, profile)
    }
    fn cameras(&self) -> &dyn Cameras {
        &self.0
    }
    fn is_physical(&self) -> bool {
        true
    }
}

/// After the first chunk, it thinks for so many steps. Each action's dy tells its chunk's step, in
/// tenths of a millimetre, and its dz tells the step that it is due at.
struct Slow(PolicySpec, u32, usize);

impl Slow {
    fn new(thinking: u32, horizon: usize) -> Self {
        let (inputs, cameras) = Default::default();
        let action = ActionMeaning::PoseDelta;
        let action_names = vec![String::new(); 7];
        let spec = PolicySpec {
            rate_hz: 20.0,
            inputs,
            cameras,
            action_names,
            action,
            observation_steps: 1,
            picture_steps: 1,
            action_steps: 8,
            ensembling: None,
        };
        Self(spec, thinking, horizon)
    }
}

impl Policy for Slow {
    fn spec(&self) -> &PolicySpec {
        &self.0
    }

    fn predict(&self, queries: &[ObservationWindow]) -> Result<Vec<Chunk>, TeachError> {
        let step = queries[0].step;
        std::thread::sleep(STEP * if step == 0 { 0 } else { self.1 });
        let values = (step..step + self.2)
            .flat_map(|due| [0.0, step as f32 * 1e-4, due as f32 * 1e-4, 0.0, 0.0, 0.0, 0.0]);
        Ok(vec![Chunk {
            step,
            actions: Matrix { width: 7, values: values.collect() },
            anchor: Anchor::EachStep,
        }])
    }
}

fn simulator() -> Simulator {
    let mut scenario = scenario();
    scenario.time_limit = 2.0;
    Simulator::new(scenario).unwrap()
}

fn run(backend: &dyn Backend, policy: &dyn Policy) -> Result<Trial, TeachError> {
    Ok(evaluate(backend, policy, &trial_states(Seed(0), 1), &Unwatched, |trial| trial)?.remove(0))
}

/// For each step, the step of the chunk that it came from, and the step that its action was meant
/// for.
fn sources(trajectory: &showhow::teach::Trajectory) -> Vec<[usize; 2]> {
    let deltas = trajectory
        .frames
        .iter()
        .map(|it| features::action_delta(&it.requested, &it.observation.robot.pose));
    deltas.map(|delta| [delta.y, delta.z].map(|it| (it * 1e4).round() as usize)).collect()
}

#[test]
fn the_arm_goes_on_with_the_last_chunk_while_the_policy_thinks_and_expired_actions_are_dropped() {
    let trial = run(&Unwaiting(simulator()), &Slow::new(3, 40)).unwrap();
    let real = sources(&trial.trajectory);
    assert!(
        trial.late_steps == 0 && real.iter().enumerate().all(|(step, &[_, due])| due == step),
        "{real:?}"
    );
    assert!(real[9][0] == 0 && real[39][0] >= 16, "{real:?}");

    // The simulator's latency follows the same schedule, exactly.
    let trial = run(&simulator(), &Delayed(&Slow::new(0, 10), 3)).unwrap();
    assert_eq!(
        sources(&trial.trajectory)[7..13],
        [[0, 7], [0, 8], [0, 9], [0, 0], [8, 11], [8, 12]]
    );
    assert_eq!(trial.late_steps, 4);
}

#[test]
fn a_stalled_policy_leaves_the_arm_where_it_is_and_ends_the_trial() {
    let Err(TeachError::Broken(cause, trajectory)) =
        run(&Unwaiting(simulator()), &Slow::new(150, 16))
    else {
        panic!()
    };
    assert!(cause.to_string().contains("no action for 1 s"));
    assert_eq!(sources(&trajectory)[15..], [vec![[0, 15]], vec![[0, 0]; 20]].concat());
}
