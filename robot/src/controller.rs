//! The hybrid impedance law of Polymetis, with walls, a stop and torque limits. It never allocates.

use crate::command::Motion;
use crate::error::RobotError;
use crate::gains::diagonal;
use crate::inertia::Inertia;
use crate::kinematics::Frames;
use crate::model::Joints;
use crate::setup::Setup;

/// The time constant with which a stop slows each joint, in s.
const BRAKING_TIME: f64 = 0.04;
/// The hardest that a stop slows any joint, in rad/s².
const BRAKING_DECELERATION: f64 = 10.0;
/// The arm is held once every joint is slower than this, in rad/s, or once a free arm would be.
const BRAKED_SPEED: f64 = 0.05;
/// The target speed at which friction feed-forward is nearly complete, in rad/s.
const FRICTION_SPEED: f64 = 0.005;
/// The rounding that is forgiven in telling whether the joint target has arrived.
const PROGRESS_SLACK: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    /// The arm follows the joint target.
    Tracking,
    /// A hand moves the arm, which has no stiffness.
    Guiding,
    /// The arm is damped and has no stiffness. A stop begins with this.
    Braking,
    /// The arm is held where it came to rest, and is still damped. A stop ends with this.
    Holding,
}

/// Turns one command per action period into one torque per control period.
#[derive(Clone, Debug)]
pub struct Controller {
    setup: Setup,
    /// The links' inertias, with the hand's added to the last.
    links: [Inertia; 7],
    mode: Mode,
    /// Where the joint target starts its move.
    from: Joints,
    /// Where the joint target ends its move.
    to: Joints,
    /// How long the move takes, or how long the braking may take, in s.
    duration: f64,
    /// The time since the move or the braking began, in s.
    elapsed: f64,
    /// The torque of the previous control period, in Nm.
    last_torque: Joints,
}

impl Controller {
    /// Makes a controller that holds the measured `joints`.
    pub fn new(setup: Setup, joints: &Joints) -> Self {
        Self {
            links: setup.model.loaded_links(),
            mode: Mode::Tracking,
            from: *joints,
            to: *joints,
            duration: setup.action_period,
            elapsed: 0.0,
            last_torque: Joints::zeros(),
            setup,
        }
    }

    /// Starts an action period at the measured `joints`, and gives the motion that will be applied.
    pub fn command(&mut self, motion: Motion, joints: &Joints) -> Result<Motion, RobotError> {
        let (applied, goal) = self.setup.plan(motion, &self.goal(joints), joints)?;
        self.set_joint_target(goal, self.setup.action_period, joints);
        Ok(applied)
    }

    /// Gives the joint target that the next command moves on from.
    pub fn goal(&self, joints: &Joints) -> Joints {
        if self.is_stiff() { self.to } else { *joints }
    }

    /// Moves the joint target from where it is now to `goal` in `seconds`. Without a goal, a hand
    /// guides the arm.
    pub fn set_joint_target(&mut self, goal: Option<Joints>, seconds: f64, joints: &Joints) {
        // A move that is cut short is left where it has got to, so that the target does not jump.
        let progress = self.progress();
        let is_under_way = self.is_stiff() && progress < 1.0 - PROGRESS_SLACK;
        self.from =
            if is_under_way { self.from.lerp(&self.to, progress) } else { self.goal(joints) };

        // Begin the next move.
        self.to = goal.unwrap_or(self.from);
        self.mode = if goal.is_some() { Mode::Tracking } else { Mode::Guiding };
        self.duration = seconds;
        self.elapsed = 0.0;
    }

    /// Drops the target at once, brakes, and then holds the arm where it has come to rest. An arm
    /// that presses on something therefore stops pressing.
    pub fn stop(&mut self, velocities: &Joints) {
        if !self.is_stopping() {
            self.mode = Mode::Braking;
            self.duration = velocities.amax() / BRAKING_DECELERATION + 2.0 * BRAKING_TIME;
            self.elapsed = 0.0;
        }
    }

    /// Gives the torque for the next control period, without gravity, which the arm carries itself.
    ///
    /// `tau = (J' Kx J + Kq)(q_d - q) - (J' Dx J + Dq) dq + coriolis`; guiding leaves out the first
    /// two terms. `frames` are those of `joints`.
    pub fn torque(&mut self, frames: &Frames, joints: &Joints, velocities: &Joints) -> Joints {
        self.elapsed += self.setup.control_period;
        self.hold_once_braked(joints, velocities);

        // Add up the terms of this mode.
        let coriolis = frames.coriolis(&self.links, velocities);
        let walls = self.setup.wall_torque(frames, joints, velocities);
        let mut torque = coriolis + walls;
        if self.is_stiff() {
            torque += self.impedance_torque(frames, joints, velocities);
        }
        if self.is_stopping() {
            torque += self.braking_torque(frames, velocities);
        }

        // Limit the rate of change, then the size.
        let torque = self.clamp_torque_rate(&torque);
        let torque = self.clamp_torque_size(&torque);
        self.last_torque = torque;
        torque
    }

    /// Keeps each joint's torque within one control period's change of the previous torque.
    fn clamp_torque_rate(&self, torque: &Joints) -> Joints {
        let max_change = self.setup.model.max_torque_rate * self.setup.control_period;
        let lowest = self.last_torque.add_scalar(-max_change);
        let highest = self.last_torque.add_scalar(max_change);
        torque.sup(&lowest).inf(&highest)
    }

    /// Keeps each joint's torque within its rating.
    fn clamp_torque_size(&self, torque: &Joints) -> Joints {
        let rated = self.setup.model.per_joint(|joint| joint.max_torque);
        torque.sup(&-rated).inf(&rated)
    }

    /// Tells whether the arm is pulled toward the joint target.
    fn is_stiff(&self) -> bool {
        matches!(self.mode, Mode::Tracking | Mode::Holding)
    }

    /// Tells whether a stop is in force.
    fn is_stopping(&self) -> bool {
        matches!(self.mode, Mode::Braking | Mode::Holding)
    }

    /// Gives the share of the move's time that has passed. It goes on rising beyond 1.
    fn progress(&self) -> f64 {
        self.elapsed / self.duration
    }

    /// Holds a braking arm where it is, once it is slow or its time is up.
    fn hold_once_braked(&mut self, joints: &Joints, velocities: &Joints) {
        if self.mode == Mode::Braking
            && (velocities.amax() < BRAKED_SPEED || self.elapsed > self.duration)
        {
            self.mode = Mode::Holding;
            self.from = *joints;
            self.to = *joints;
        }
    }

    /// Gives `tau = -M dq / T`. It slows all joints in proportion, so the arm stops along the line
    /// that it was moving on.
    fn braking_torque(&self, frames: &Frames, velocities: &Joints) -> Joints {
        let time_constant = BRAKING_TIME.max(velocities.amax() / BRAKING_DECELERATION);
        let momentum = self.setup.model.mass_times(frames, &self.links, velocities);
        -momentum / time_constant
    }

    /// Gives the torque of the springs and dampers that pull the arm toward the joint target.
    fn impedance_torque(&self, frames: &Frames, joints: &Joints, velocities: &Joints) -> Joints {
        let Setup { model, gains, .. } = &self.setup;

        // Compare the arm with the target, which moves steadily and then rests.
        let progress = self.progress();
        let target = self.from.lerp(&self.to, progress.min(1.0));
        let target_velocities = if progress < 1.0 + PROGRESS_SLACK {
            (self.to - self.from) / self.duration
        } else {
            Joints::zeros()
        };
        let error = target - joints;
        let velocity_error = target_velocities * gains.velocity_feed_forward - velocities;

        // Pull with a spring and a damper at the flange.
        let jacobian = frames.jacobian(&frames.flange);
        let spring = diagonal(gains.cartesian_stiffness).component_mul(&(jacobian * error));
        let damper = diagonal(gains.cartesian_damping).component_mul(&(jacobian * velocity_error));
        let cartesian = jacobian.tr_mul(&(spring + damper));

        // Pull with a spring and a damper at each joint.
        let joint_spring = gains.joint_stiffness.component_mul(&error);
        let joint_damper = gains.joint_damping.component_mul(&velocity_error);

        // Make up for dry friction along the target's motion, with a sign that is smooth at rest.
        let sign = target_velocities.map(|velocity| velocity / (velocity.abs() + FRICTION_SPEED));
        let friction = model.per_joint(|joint| joint.friction).component_mul(&sign);

        cartesian + joint_spring + joint_damper + friction * gains.friction_feed_forward
    }
}
