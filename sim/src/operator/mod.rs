//! The simulated operator: one plan and one motor model, seen through a modality.
//!
//! It looks at a delayed scene at intervals, predicts where the motion under way will end, and adds a submovement
//! when that is too far from the goal as it perceives it.

mod mechanics;
mod motor;

use std::collections::VecDeque;
use std::f64::consts::TAU;

use mechanics::{Intent, Mechanics};
use motor::Motor;
use nalgebra::Vector3;
use showhow_base::{Random, Seed};
use showhow_robot::{Command, Delta, Gripper, Pose, pose};
use showhow_scenarios::{Goal, Modality, OperatorProfile, Scenario, Setting, Step};
use showhow_teach::{ActionSource, Observation, Operator, TeachError};

use crate::{Handle, Snapshot};

/// An error is corrected once it exceeds this share of the tolerance, plus [`TRUST`] of the motion under way.
const CORRECTION_THRESHOLD: f64 = 0.6;
const TRUST: f64 = 0.2;
/// Fingers that moved less than this between two frames have stopped, m.
const FINGERS_STILL: f64 = 2e-4;

pub(crate) struct SimulatedOperator {
    pub handle: Handle,
    pub profile: OperatorProfile,
}

impl Operator for SimulatedOperator {
    fn is_simulated(&self) -> bool {
        true
    }

    fn demonstrate(
        &mut self,
        modality: Modality,
        seed: Seed,
    ) -> Result<Box<dyn ActionSource>, TeachError> {
        modality.check_works_in(Setting::SimulatedOperator).map_err(TeachError::Refused)?;
        let mut random = seed.random();
        let mut demonstration = Demonstration {
            mechanics: mechanics::of(modality, &self.handle, &self.profile, &mut random),
            pace: (self.profile.pace_spread * random.normal()).exp(),
            tremor_phases: Vector3::from_fn(|_, _| random.symmetric() * TAU),
            handle: self.handle.clone(),
            profile: self.profile.clone(),
            random,
            motor: Motor::default(),
            seen: VecDeque::new(),
            step: 0,
            phase: Phase::Moving,
            misjudgement: Delta::zeros(),
            gripper: Gripper::Open,
            next_look: 0.0,
            next_launch: 0.0,
        };
        demonstration.begin(0);
        Ok(Box::new(demonstration))
    }

    fn hand_work(&self) -> f64 {
        self.handle.hand_work()
    }
}

/// Where the operator is within one step of the plan.
#[derive(Clone, Copy)]
enum Phase {
    Moving,
    /// The fingers should have begun to move by this time.
    Gripping(f64),
    /// Until this time.
    Pausing(f64),
}

struct Demonstration {
    handle: Handle,
    profile: OperatorProfile,
    mechanics: Box<dyn Mechanics>,
    random: Random,
    /// Multiplies every duration.
    pace: f64,
    tremor_phases: Vector3<f64>,
    motor: Motor,
    /// Scenes on their way to the eye, oldest first.
    seen: VecDeque<Snapshot>,
    step: usize,
    phase: Phase,
    /// The error with which this step's goal is perceived.
    misjudgement: Delta,
    gripper: Gripper,
    next_look: f64,
    next_launch: f64,
}

impl ActionSource for Demonstration {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>, TeachError> {
        let blueprint = self.handle.blueprint.clone();
        let (scenario, period) = (&blueprint.scenario, blueprint.setup.action_period);
        let time = observation.step as f64 * period;
        self.seen.push_back(self.handle.scene());
        if self.seen.len() > (self.profile.visual_delay / period).round() as usize + 2 {
            self.seen.pop_front();
        }
        if time >= self.next_look {
            self.next_look += self.profile.look_interval;
            self.follow_plan(scenario, time, period);
        }
        if self.step == scenario.plan.len() && self.motor.is_at_rest() {
            return Ok(None);
        }

        let tremor_at = |time: f64| {
            self.tremor_phases.map(|phase| {
                self.profile.tremor * (TAU * self.profile.tremor_hz * time + phase).sin()
            })
        };
        let (tremor, at_rest) =
            (tremor_at(time + period) - tremor_at(time), self.motor.is_at_rest());
        let intent =
            Intent { step: self.motor.advance(period), tremor, at_rest, gripper: self.gripper };
        Ok(Some(self.mechanics.express(&intent, &observation.robot.pose, &mut self.random)))
    }
}

impl Demonstration {
    fn begin(&mut self, step: usize) {
        // The operator looks along the base's x axis.
        let OperatorProfile { depth_error, lateral_error, angle_error_deg, .. } = self.profile;
        let shift = self.random.normal3().component_mul(&Vector3::new(
            depth_error,
            lateral_error,
            lateral_error,
        ));
        self.misjudgement = pose::join(shift, self.random.normal3() * angle_error_deg.to_radians());
        (self.step, self.phase) = (step, Phase::Moving);
    }

    /// The scene as it reaches the eye now.
    fn sight(&self) -> &Snapshot {
        &self.seen[1.min(self.seen.len() - 1)]
    }

    /// Goes through the plan as far as what is seen allows.
    fn follow_plan(&mut self, scenario: &Scenario, time: f64, period: f64) {
        while let Some(step) = scenario.plan.get(self.step) {
            if let (Phase::Moving, Some(goal)) = (self.phase, &step.move_to)
                && !self.pursue(scenario, step, goal, time, period)
            {
                return;
            }
            match self.phase {
                Phase::Moving if step.gripper.is_some_and(|gripper| gripper != self.gripper) => {
                    self.gripper = step.gripper.unwrap_or_default();
                    let latency = self.handle.blueprint.setup.model.hand.latency;
                    self.phase = if step.stop {
                        Phase::Gripping(time + latency + self.profile.visual_delay + period)
                    } else {
                        Phase::Pausing(time)
                    };
                }
                Phase::Gripping(due)
                    if time < due
                        || (self.sight().gripper_width - self.seen[0].gripper_width).abs()
                            > FINGERS_STILL =>
                {
                    return;
                }
                Phase::Moving | Phase::Gripping(_) => {
                    self.phase = Phase::Pausing(time + step.pause * self.pace)
                }
                Phase::Pausing(end) if time < end => return,
                Phase::Pausing(_) => self.begin(self.step + 1),
            }
        }
    }

    /// The tool's goal as it looks now.
    fn perceive(&mut self, scenario: &Scenario, goal: &Goal) -> Pose {
        let sight = self.sight();
        let position_of = |name: &str| sight.bodies[scenario.body_index(name)].pose;
        let mut target = goal.pose(&position_of(&goal.body));
        if let Some(carried) = &goal.carry {
            let in_hand = sight.tool.inverse() * position_of(carried);
            target.translation.vector -= target.rotation * in_hand.translation.vector;
        }
        let distance = (target.translation.vector - sight.tool.translation.vector).norm();
        let blur = self.random.normal3() * self.profile.distance_error * distance;
        pose::displace(&target, &(self.misjudgement + pose::join(blur, Vector3::zeros())))
    }

    /// Takes one look during a move, and corrects if need be. True once the move is over.
    fn pursue(
        &mut self,
        scenario: &Scenario,
        step: &Step,
        goal: &Goal,
        time: f64,
        period: f64,
    ) -> bool {
        let target = self.perceive(scenario, goal);
        let unseen = self.motor.recent((self.profile.visual_delay + self.mechanics.lag()) / period);
        let (now, remaining) =
            (pose::displace(&self.sight().tool, &unseen), self.motor.remaining());
        let miss = pose::difference(&target, &pose::displace(&now, &remaining));
        let in_tolerances = |delta: &Delta| {
            (pose::linear(delta).norm() / step.tolerance)
                .max(pose::angular(delta).norm() / step.tolerance_deg.to_radians())
        };

        if !step.until.is_empty() {
            if step.until.iter().all(|check| self.sight().satisfies(check, scenario)) {
                self.motor.halt();
                return true;
            }
        } else if in_tolerances(&pose::difference(&target, &now)) <= 1.0
            && (!step.stop || in_tolerances(&(unseen + remaining)).max(in_tolerances(&miss)) <= 1.0)
        {
            return true;
        }

        if time >= self.next_launch
            && in_tolerances(&miss) > CORRECTION_THRESHOLD + TRUST * in_tolerances(&remaining)
            && let Some((amplitude, least_time)) =
                self.mechanics.feasible(miss, &remaining, &mut self.random)
        {
            self.launch(amplitude, least_time);
            self.next_launch = time + self.mechanics.refractory();
        }
        false
    }

    /// Starts a submovement whose duration grows with the root of its size, and whose error grows with its size.
    fn launch(&mut self, amplitude: Delta, least_time: f64) {
        let OperatorProfile { shortest_move, move_time, turn_length, motor_noise, .. } =
            self.profile;
        let size =
            pose::linear(&amplitude).norm().hypot(pose::angular(&amplitude).norm() * turn_length);
        let noisy = amplitude.map(|part| part * (1.0 + motor_noise * self.random.normal()));
        self.motor
            .launch(noisy, ((shortest_move + move_time * size.sqrt()) * self.pace).max(least_time));
    }
}
