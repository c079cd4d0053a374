//! One demonstration by the simulated operator, who follows the scenario's plan by eye.

use std::collections::VecDeque;
use std::f64::consts::TAU;

use nalgebra::Vector3;
use showhow_base::Random;
use showhow_robot::{Command, Delta, Gripper, Pose, pose};
use showhow_scenarios::{Goal, OperatorProfile, Scenario, Step};
use showhow_teach::{ActionSource, Observation, TeachError};

use super::mechanics::{Intent, Mechanics, Reach};
use super::motor::Motor;
use crate::handle::Handle;
use crate::world::Snapshot;

/// An error is corrected once it exceeds this share of the tolerance, plus [`TRUST`] of the motion
/// under way.
const CORRECTION_THRESHOLD: f64 = 0.6;
/// The share of the motion under way by which its predicted end may miss without a correction.
const TRUST: f64 = 0.2;
/// Fingers that moved less than this between two frames have stopped, in m.
const FINGERS_STILL: f64 = 2e-4;

/// Where the operator is within one step of the plan.
#[derive(Clone, Copy)]
enum Phase {
    Moving,
    /// The operator waits for the fingers to stop. They should be seen moving by `due`.
    Gripping {
        due: f64,
    },
    Pausing {
        until: f64,
    },
}

pub struct Demonstration {
    handle: Handle,
    profile: OperatorProfile,
    mechanics: Box<dyn Mechanics>,
    random: Random,
    /// The action period, in s.
    period: f64,
    /// The factor on every duration in this demonstration.
    pace: f64,
    tremor_phases: Vector3<f64>,
    motor: Motor,
    /// The scenes on their way to the eye, oldest first.
    delayed_scenes: VecDeque<Snapshot>,
    /// The index of the plan's step in progress.
    plan_step: usize,
    phase: Phase,
    /// The error with which this step's goal is perceived.
    perception_bias: Delta,
    gripper: Gripper,
    /// The time of the next look at the scene, in s.
    next_look: f64,
    /// The earliest time for the next submovement, in s.
    next_launch: f64,
}

impl ActionSource for Demonstration {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>, TeachError> {
        let sim_model = self.handle.sim_model.clone();
        let scenario = &sim_model.scenario;
        let time = observation.step as f64 * self.period;

        // Look at the scene at intervals, and decide what to do.
        self.delay_scene();
        if time >= self.next_look {
            self.next_look += self.profile.look_interval;
            self.follow_plan(scenario, time);
        }
        let is_at_rest = self.motor.is_at_rest();
        if self.plan_step == scenario.plan.len() && is_at_rest {
            return Ok(None);
        }

        // Move the hand for one period, and let the modality turn that into a command.
        let intent = Intent {
            step: self.motor.advance(self.period),
            tremor: self.tremor_at(time + self.period) - self.tremor_at(time),
            is_at_rest,
            gripper: self.gripper,
        };
        Ok(Some(self.mechanics.command(&intent, &observation.robot.pose, &mut self.random)))
    }
}

impl Demonstration {
    pub fn new(
        handle: &Handle,
        profile: &OperatorProfile,
        mechanics: Box<dyn Mechanics>,
        mut random: Random,
    ) -> Self {
        let pace = (profile.pace_spread * random.normal()).exp();
        let tremor_phases = Vector3::from_fn(|_, _| random.symmetric() * TAU);
        let mut demonstration = Self {
            handle: handle.clone(),
            profile: profile.clone(),
            mechanics,
            random,
            period: handle.setup().action_period,
            pace,
            tremor_phases,
            motor: Motor::default(),
            delayed_scenes: VecDeque::new(),
            plan_step: 0,
            phase: Phase::Moving,
            perception_bias: Delta::zeros(),
            gripper: Gripper::Open,
            next_look: 0.0,
            next_launch: 0.0,
        };
        demonstration.begin_step(0);
        demonstration
    }

    /// Starts a step of the plan, and draws the error with which its goal is perceived.
    fn begin_step(&mut self, plan_step: usize) {
        self.plan_step = plan_step;
        self.phase = Phase::Moving;

        // The operator looks along the base's x axis.
        let OperatorProfile { depth_error, lateral_error, angle_error_deg, .. } = self.profile;
        let position_std = Vector3::new(depth_error, lateral_error, lateral_error);
        let position_bias = self.random.normal3().component_mul(&position_std);
        let rotation_bias = self.random.normal3() * angle_error_deg.to_radians();
        self.perception_bias = pose::join(position_bias, rotation_bias);
    }

    /// Gives the hand's displacement by tremor at `time`, in m.
    fn tremor_at(&self, time: f64) -> Vector3<f64> {
        let angle = TAU * self.profile.tremor_hz * time;
        self.tremor_phases.map(|phase| self.profile.tremor * (angle + phase).sin())
    }

    /// Sends the present scene on its way to the eye. One scene older than the visible one is kept,
    /// to show whether the fingers move.
    fn delay_scene(&mut self) {
        let delay_steps = (self.profile.visual_delay / self.period).round() as usize;
        self.delayed_scenes.push_back(self.handle.scene());
        if self.delayed_scenes.len() > delay_steps + 2 {
            self.delayed_scenes.pop_front();
        }
    }

    /// Gives the scene as it reaches the eye now.
    fn visible_scene(&self) -> &Snapshot {
        &self.delayed_scenes[1.min(self.delayed_scenes.len() - 1)]
    }

    fn sees_fingers_moving(&self) -> bool {
        let earlier_width = self.delayed_scenes[0].gripper_width;
        (self.visible_scene().gripper_width - earlier_width).abs() > FINGERS_STILL
    }

    /// Goes through the plan as far as what is seen allows. Each step is a move, then a gripper
    /// command, then a pause.
    fn follow_plan(&mut self, scenario: &Scenario, time: f64) {
        while let Some(step) = scenario.plan.get(self.plan_step) {
            let pause = Phase::Pausing { until: time + step.pause * self.pace };
            match self.phase {
                Phase::Moving => {
                    if let Some(goal) = &step.move_to
                        && !self.pursue(scenario, step, goal, time)
                    {
                        return;
                    }
                    match step.gripper {
                        Some(gripper) if gripper != self.gripper => self.grip(gripper, step, time),
                        _ => self.phase = pause,
                    }
                }
                Phase::Gripping { due } if time < due || self.sees_fingers_moving() => return,
                Phase::Gripping { .. } => self.phase = pause,
                Phase::Pausing { until } if time < until => return,
                Phase::Pausing { .. } => self.begin_step(self.plan_step + 1),
            }
        }
    }

    /// Commands the gripper. The operator waits for the fingers only in a step that stops.
    fn grip(&mut self, gripper: Gripper, step: &Step, time: f64) {
        self.gripper = gripper;
        self.phase = if step.stop {
            let latency = self.handle.setup().model.hand.latency;
            Phase::Gripping { due: time + latency + self.profile.visual_delay + self.period }
        } else {
            Phase::Pausing { until: time }
        };
    }

    /// Gives the tool's target as it looks now.
    fn perceive_target(&mut self, scenario: &Scenario, goal: &Goal) -> Pose {
        let scene = self.visible_scene();
        let pose_of = |name: &str| scene.bodies[scenario.body_index(name)].pose;

        // When a body is carried, it is the body that must arrive at the goal.
        let mut target = goal.pose(&pose_of(&goal.body));
        if let Some(carried) = &goal.carry {
            let carried_in_tool = scene.tool.inverse() * pose_of(carried);
            target.translation.vector -= target.rotation * carried_in_tool.translation.vector;
        }

        // Add this step's bias, and noise that grows with the distance.
        let distance = (target.translation.vector - scene.tool.translation.vector).norm();
        let noise = self.random.normal3() * self.profile.distance_error * distance;
        pose::displace(&target, &(self.perception_bias + pose::join(noise, Vector3::zeros())))
    }

    /// Takes one look during a move, and corrects if need be. Tells whether the move is over.
    fn pursue(&mut self, scenario: &Scenario, step: &Step, goal: &Goal, time: f64) -> bool {
        let target = self.perceive_target(scenario, goal);

        // Predict where the tool is, and where it will stop, from the motion that is not yet seen.
        let unseen_time = self.profile.visual_delay + self.mechanics.lag();
        let unseen = self.motor.recent(unseen_time / self.period);
        let remaining = self.motor.remaining();
        let tool_now = pose::displace(&self.visible_scene().tool, &unseen);
        let final_miss = pose::difference(&target, &pose::displace(&tool_now, &remaining));
        let size = |delta: &Delta| in_tolerances(delta, step);

        // A move ends at its target, unless the step gives conditions to end on.
        if step.until.is_empty() {
            let is_near = size(&pose::difference(&target, &tool_now)) <= 1.0;
            let has_settled = size(&(unseen + remaining)).max(size(&final_miss)) <= 1.0;
            if is_near && (!step.stop || has_settled) {
                return true;
            }
        } else if step.until.iter().all(|check| self.visible_scene().satisfies(check, scenario)) {
            self.motor.halt();
            return true;
        }

        // Correct a miss that is too large, once the refractory period is over.
        if time >= self.next_launch
            && size(&final_miss) > CORRECTION_THRESHOLD + TRUST * size(&remaining)
            && let Some(reach) =
                self.mechanics.feasible_reach(final_miss, &remaining, &mut self.random)
        {
            self.launch(reach);
            self.next_launch = time + self.mechanics.refractory_period();
        }
        false
    }

    /// Starts a submovement whose duration grows with the root of its size, and whose error grows
    /// with its size.
    fn launch(&mut self, Reach { amplitude, min_duration }: Reach) {
        let OperatorProfile { shortest_move, move_time, turn_length, motor_noise, .. } =
            self.profile;
        let distance = pose::linear(&amplitude).norm();
        let arc_length = pose::angular(&amplitude).norm() * turn_length;
        let size = distance.hypot(arc_length);
        let duration = (shortest_move + move_time * size.sqrt()) * self.pace;

        let noisy = amplitude.map(|part| part * (1.0 + motor_noise * self.random.normal()));
        self.motor.launch(noisy, duration.max(min_duration));
    }
}

/// Gives the size of `delta` in units of the step's tolerances: the larger of distance and angle.
fn in_tolerances(delta: &Delta, step: &Step) -> f64 {
    let distance = pose::linear(delta).norm() / step.tolerance;
    let angle = pose::angular(delta).norm() / step.tolerance_deg.to_radians();
    distance.max(angle)
}
