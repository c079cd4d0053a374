//! The hybrid impedance law of Polymetis, with walls, a stop and torque limits. It never allocates.

use nalgebra::{Matrix6, SMatrix, Vector3, Vector6};
use serde::{Deserialize, Serialize};

use crate::{Frames, Inertia, Joints, Motion, RobotError, Setup, pose};

/// A stop slows each joint with this time constant, s.
const BRAKING_TIME: f64 = 0.04;
/// It slows no joint harder than this, rad/s².
const BRAKING_DECELERATION: f64 = 10.0;
/// The arm is held once every joint is slower than this, rad/s, or once a free arm would be.
const BRAKED_SPEED: f64 = 0.05;
/// The target speed at which friction feed-forward is nearly complete, rad/s.
const FRICTION_SPEED: f64 = 0.005;

/// Settings of the torque law. The defaults are Polymetis's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gains {
    /// Kx at the flange: N/m, then Nm/rad.
    pub cartesian_stiffness: [f64; 2],
    /// Dx at the flange: N s/m, then Nm s/rad.
    pub cartesian_damping: [f64; 2],
    /// Kq, Nm/rad.
    pub joint_stiffness: Joints,
    /// Dq, Nm s/rad.
    pub joint_damping: Joints,
    /// Share of the target's speed that is not damped, 0 to 1. More cuts lag, and passes on more jitter.
    pub velocity_feed_forward: f64,
    /// Share of the dry friction that is added along the target's motion, 0 to 1.
    pub friction_feed_forward: f64,
}

impl Default for Gains {
    fn default() -> Self {
        Self {
            cartesian_stiffness: [750.0, 15.0],
            cartesian_damping: [37.0, 2.0],
            joint_stiffness: [40.0, 30.0, 50.0, 25.0, 35.0, 25.0, 10.0].into(),
            joint_damping: [4.0, 6.0, 5.0, 5.0, 3.0, 2.0, 1.0].into(),
            velocity_feed_forward: 0.0,
            friction_feed_forward: 0.0,
        }
    }
}

fn diagonal([linear, angular]: [f64; 2]) -> Vector6<f64> {
    pose::join(Vector3::repeat(linear), Vector3::repeat(angular))
}

impl Gains {
    /// The time by which the tool trails a target that moves steadily: damping over stiffness, s.
    pub fn lag(&self) -> f64 {
        // A joint's gain acts on the tool through a lever of about half a metre.
        let damping = self.cartesian_damping[0] + 4.0 * self.joint_damping.mean();
        let stiffness = self.cartesian_stiffness[0] + 4.0 * self.joint_stiffness.mean();
        (1.0 - self.velocity_feed_forward) * damping / stiffness
    }

    /// Maps the wrench that the tool exerts at rest to the target's offset from it: `J (J' Kx J + Kq)⁻¹ J'`.
    pub fn compliance(&self, frames: &Frames) -> Matrix6<f64> {
        let (flange, tool) = (frames.jacobian(&frames.flange), frames.jacobian(&frames.tool));
        let stiffness = flange
            .tr_mul(&(Matrix6::from_diagonal(&diagonal(self.cartesian_stiffness)) * flange))
            + SMatrix::from_diagonal(&self.joint_stiffness);
        stiffness
            .cholesky()
            .map_or(Matrix6::zeros(), |factors| tool * factors.solve(&tool.transpose()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    /// The arm follows the joint target.
    Tracking,
    /// A hand moves the arm, which has no stiffness.
    Guiding,
    /// The first part of a stop: damping without stiffness.
    Braking,
    /// The second part: the arm is held where it came to rest, with that damping still on.
    Holding,
}

/// Turns one command per action period into one torque per control period.
#[derive(Clone, Debug)]
pub struct Controller {
    setup: Setup,
    links: [Inertia; 7],
    mode: Mode,
    /// The joint target moves from `from` to `to` over `duration`.
    from: Joints,
    to: Joints,
    duration: f64,
    elapsed: f64,
    torque: Joints,
}

impl Controller {
    /// A controller that holds the measured `joints`.
    pub fn new(setup: Setup, joints: &Joints) -> Self {
        Self {
            links: setup.model.loaded_links(),
            mode: Mode::Tracking,
            from: *joints,
            to: *joints,
            duration: setup.action_period,
            elapsed: 0.0,
            torque: Joints::zeros(),
            setup,
        }
    }

    /// Starts an action period at the measured `joints`, and returns the motion that will be applied.
    pub fn command(&mut self, motion: Motion, joints: &Joints) -> Result<Motion, RobotError> {
        let (applied, goal) = self.setup.plan(motion, &self.goal(joints), joints)?;
        self.aim(goal, self.setup.action_period, joints);
        Ok(applied)
    }

    /// The joint target that the next command moves on from.
    pub fn goal(&self, joints: &Joints) -> Joints {
        if self.is_stiff() { self.to } else { *joints }
    }

    /// Moves the joint target from where it is now to `goal` in `seconds`. Without a goal, a hand guides the arm.
    pub fn aim(&mut self, goal: Option<Joints>, seconds: f64, joints: &Joints) {
        let progress = self.elapsed / self.duration;
        let is_under_way = self.is_stiff() && progress < 1.0 - 1e-9;
        self.from =
            if is_under_way { self.from.lerp(&self.to, progress) } else { self.goal(joints) };
        self.to = goal.unwrap_or(self.from);
        self.mode = if goal.is_some() { Mode::Tracking } else { Mode::Guiding };
        (self.duration, self.elapsed) = (seconds, 0.0);
    }

    /// Drops the target at once, brakes, and then holds the arm where it has come to rest. So a press ends too.
    pub fn stop(&mut self, speeds: &Joints) {
        if matches!(self.mode, Mode::Tracking | Mode::Guiding) {
            (self.mode, self.elapsed) = (Mode::Braking, 0.0);
            self.duration = speeds.amax() / BRAKING_DECELERATION + 2.0 * BRAKING_TIME;
        }
    }

    /// The torque for the next control period, without gravity, which the arm carries itself.
    ///
    /// `tau = (J' Kx J + Kq)(q_d - q) - (J' Dx J + Dq) dq + coriolis`; guiding leaves out the first two terms.
    /// `frames` are those of `joints`.
    pub fn torque(&mut self, frames: &Frames, joints: &Joints, speeds: &Joints) -> Joints {
        self.elapsed += self.setup.control_period;
        if self.mode == Mode::Braking
            && (speeds.amax() < BRAKED_SPEED || self.elapsed > self.duration)
        {
            (self.mode, self.from, self.to) = (Mode::Holding, *joints, *joints);
        }

        // Add up the terms of this mode.
        let mut torque =
            frames.coriolis(&self.links, speeds) + self.setup.wall_torque(frames, joints, speeds);
        if self.is_stiff() {
            torque += self.impedance(frames, joints, speeds);
        }
        if matches!(self.mode, Mode::Braking | Mode::Holding) {
            torque += self.brake(frames, speeds);
        }

        // Limit the rate of change, then the size.
        let change = self.setup.model.max_torque_rate * self.setup.control_period;
        let smooth =
            torque.sup(&self.torque.add_scalar(-change)).inf(&self.torque.add_scalar(change));
        let rated = self.setup.model.per_joint(|joint| joint.max_torque);
        self.torque = smooth.sup(&-rated).inf(&rated);
        self.torque
    }

    fn is_stiff(&self) -> bool {
        matches!(self.mode, Mode::Tracking | Mode::Holding)
    }

    /// `tau = -M dq / T`. It slows all joints in proportion, so the arm stops along the line that it was moving on.
    fn brake(&self, frames: &Frames, speeds: &Joints) -> Joints {
        let time = BRAKING_TIME.max(speeds.amax() / BRAKING_DECELERATION);
        -self.setup.model.mass_times(frames, &self.links, speeds) / time
    }

    fn impedance(&self, frames: &Frames, joints: &Joints, speeds: &Joints) -> Joints {
        let Setup { model, gains, .. } = &self.setup;
        let progress = self.elapsed / self.duration;
        let target_speeds = if progress < 1.0 + 1e-9 {
            (self.to - self.from) / self.duration
        } else {
            Joints::zeros()
        };
        let error = self.from.lerp(&self.to, progress.min(1.0)) - joints;
        let speed_error = target_speeds * gains.velocity_feed_forward - speeds;

        let jacobian = frames.jacobian(&frames.flange);
        let wrench = diagonal(gains.cartesian_stiffness).component_mul(&(jacobian * error))
            + diagonal(gains.cartesian_damping).component_mul(&(jacobian * speed_error));
        let direction = target_speeds.map(|speed| speed / (speed.abs() + FRICTION_SPEED));
        jacobian.tr_mul(&wrench)
            + gains.joint_stiffness.component_mul(&error)
            + gains.joint_damping.component_mul(&speed_error)
            + model.per_joint(|joint| joint.friction).component_mul(&direction)
                * gains.friction_feed_forward
    }
}
