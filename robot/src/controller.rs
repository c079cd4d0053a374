//! The hybrid impedance law of Polymetis, with soft walls and torque limits. It never allocates.

use nalgebra::{Matrix6, SMatrix, Vector3, Vector6};
use serde::{Deserialize, Serialize};

use crate::{Frames, Inertia, Joints, Motion, RobotError, Setup, pose};

/// A joint wall's stiffness (Nm/rad) and damping (Nm s/rad), for each Nm of the joint's rated torque.
const JOINT_WALL: [f64; 2] = [10.0, 0.2];
/// The speed wall starts at this share of a joint's rated speed.
const SPEED_WALL_START: f64 = 0.9;
/// Its damping, for each Nm of rated torque.
const SPEED_WALL_DAMPING: f64 = 1.5;
/// N/m.
const WORKSPACE_WALL: f64 = 1500.0;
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
    /// Maps the wrench that the tool exerts at rest to the target's offset from it: `J (J' Kx J + Kq)⁻¹ J'`.
    pub fn compliance(&self, frames: &Frames) -> Matrix6<f64> {
        let (flange, tool) = (frames.jacobian(&frames.flange), frames.jacobian(&frames.tool));
        let stiffness = flange.tr_mul(&(Matrix6::from_diagonal(&diagonal(self.cartesian_stiffness)) * flange))
            + SMatrix::from_diagonal(&self.joint_stiffness);
        stiffness.cholesky().map_or(Matrix6::zeros(), |factors| tool * factors.solve(&tool.transpose()))
    }
}

/// Turns one command per action period into one torque per control period.
#[derive(Clone, Debug)]
pub struct Controller {
    setup: Setup,
    links: [Inertia; 7],
    guiding: bool,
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
        let (links, duration, torque) = (setup.model.loaded_links(), setup.action_period, Joints::zeros());
        Self { setup, links, guiding: false, from: *joints, to: *joints, duration, elapsed: 0.0, torque }
    }

    /// Starts an action period at the measured `joints`, and returns the motion that will be applied.
    pub fn command(&mut self, motion: Motion, joints: &Joints) -> Result<Motion, RobotError> {
        let (applied, goal) = self.setup.plan(motion, &self.goal(joints), joints)?;
        self.aim(goal, self.setup.action_period, joints);
        Ok(applied)
    }

    /// The joint target that the next command moves on from.
    pub fn goal(&self, joints: &Joints) -> Joints {
        if self.guiding { *joints } else { self.to }
    }

    /// Moves the joint target from where it is now to `goal` in `seconds`. Without a goal, a hand guides the arm.
    pub fn aim(&mut self, goal: Option<Joints>, seconds: f64, joints: &Joints) {
        let progress = self.elapsed / self.duration;
        let is_under_way = !self.guiding && progress < 1.0 - 1e-9;
        self.from = if is_under_way { self.from.lerp(&self.to, progress) } else { self.goal(joints) };
        (self.to, self.guiding) = (goal.unwrap_or(self.from), goal.is_none());
        (self.duration, self.elapsed) = (seconds, 0.0);
    }

    /// The torque for the next control period, without gravity, which the arm carries itself.
    ///
    /// `tau = (J' Kx J + Kq)(q_d - q) - (J' Dx J + Dq) dq + coriolis`; guiding leaves out the first two terms.
    /// `frames` are those of `joints`.
    pub fn torque(&mut self, frames: &Frames, joints: &Joints, speeds: &Joints) -> Joints {
        let mut torque = frames.coriolis(&self.links, speeds) + self.walls(frames, joints, speeds);
        self.elapsed += self.setup.control_period;
        if !self.guiding {
            torque += self.impedance(frames, joints, speeds);
        }

        let rated = self.setup.model.per_joint(|joint| joint.max_torque);
        let change = self.setup.model.max_torque_rate * self.setup.control_period;
        self.torque =
            torque.sup(&self.torque.add_scalar(-change)).inf(&self.torque.add_scalar(change)).sup(&-rated).inf(&rated);
        self.torque
    }

    fn impedance(&self, frames: &Frames, joints: &Joints, speeds: &Joints) -> Joints {
        let Setup { model, gains, .. } = &self.setup;
        let progress = self.elapsed / self.duration;
        let target_speeds = if progress < 1.0 + 1e-9 { (self.to - self.from) / self.duration } else { Joints::zeros() };
        let error = self.from.lerp(&self.to, progress.min(1.0)) - joints;
        let speed_error = target_speeds * gains.velocity_feed_forward - speeds;

        let jacobian = frames.jacobian(&frames.flange);
        let wrench = diagonal(gains.cartesian_stiffness).component_mul(&(jacobian * error))
            + diagonal(gains.cartesian_damping).component_mul(&(jacobian * speed_error));
        let direction = target_speeds.map(|speed| speed / (speed.abs() + FRICTION_SPEED));
        jacobian.tr_mul(&wrench)
            + gains.joint_stiffness.component_mul(&error)
            + gains.joint_damping.component_mul(&speed_error)
            + model.per_joint(|joint| joint.friction).component_mul(&direction) * gains.friction_feed_forward
    }

    /// Pushes back before a joint limit, a speed limit and the edge of the workspace.
    fn walls(&self, frames: &Frames, joints: &Joints, speeds: &Joints) -> Joints {
        let Setup { model, limits, .. } = &self.setup;
        let intrusion = model.limit_intrusion(joints, limits.joint_margin);
        let mut torque = Joints::from_fn(|i, _| {
            let allowed = model.joints[i].max_speed * SPEED_WALL_START;
            let excess = speeds[i] - speeds[i].clamp(-allowed, allowed);
            let inward_speed = if intrusion[i] * speeds[i] > 0.0 { speeds[i] } else { 0.0 };
            -model.joints[i].max_torque
                * (JOINT_WALL[0] * intrusion[i] + JOINT_WALL[1] * inward_speed + SPEED_WALL_DAMPING * excess)
        });
        let excursion = limits.excursion(&frames.tool);
        if excursion != Vector3::zeros() {
            torque -= frames.jacobian(&frames.tool).tr_mul(&pose::join(excursion * WORKSPACE_WALL, Vector3::zeros()));
        }
        torque
    }
}
