//! From device readings to pose targets. Real and simulated devices share this code.

use nalgebra::{UnitQuaternion, Vector3, Vector6};
use showhow_robot::{Command, Delta, Gripper, Pose, SafetyLimits, pose};

/// One sample of a VR controller, along the base frame's axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VrReading {
    /// `None` while tracking is lost.
    pub pose: Option<Pose>,
    /// The grip button.
    pub clutch: bool,
    /// The trigger.
    pub gripper: Gripper,
}

/// While the clutch is held, the target follows the controller's motion since it was pressed.
#[derive(Clone, Debug, Default)]
pub struct VrMapping {
    target: Option<Pose>,
    /// The controller's pose and the tool's when the clutch was pressed.
    anchors: Option<(Pose, Pose)>,
    was_pressed: bool,
    /// For how many more commands the target may go with an arm that is still coasting after a
    /// release.
    coasting: usize,
}

impl VrMapping {
    /// The most commands for which it does.
    const LONGEST_COASTING: usize = 6;
    /// The arm has stopped coasting once it moves less than this between two commands, in m and in
    /// rad.
    const STILL: f64 = 1e-3;

    /// The target returns to the measured pose at each press and release, as in DROID, so that
    /// letting go ends any motion and any press. Lost tracking is a release, and lifts the clutch
    /// until it is pressed again.
    pub fn command(&mut self, reading: &VrReading, measured: &Pose) -> Command {
        let mut target = self.target.unwrap_or(*measured);
        match reading.pose.filter(|pose| reading.clutch && pose::is_valid(pose)) {
            Some(controller) if !self.was_pressed => {
                target = *measured;
                self.coasting = 0;
                self.anchors = Some((controller, target));
            }
            Some(controller) => {
                if let Some((from, anchor)) = &self.anchors {
                    let turn: UnitQuaternion<f64> = controller.rotation * from.rotation.inverse();
                    let shift = controller.translation.vector - from.translation.vector;
                    target = Pose::from_parts(
                        (anchor.translation.vector + shift).into(),
                        turn * anchor.rotation,
                    );
                }
            }
            None if self.anchors.take().is_some() => {
                (target, self.coasting) = (*measured, Self::LONGEST_COASTING)
            }
            // A target that is fixed at once would swing a moving arm back and forth.
            None if self.coasting > 0 => {
                let is_still = pose::difference(measured, &target).amax() < Self::STILL;
                target = *measured;
                self.coasting = if is_still { 0 } else { self.coasting - 1 };
            }
            None => {}
        }
        self.target = Some(target);
        self.was_pressed = reading.clutch;
        Command::target(target, reading.gripper)
    }
}

/// Moves a target in steps, each from the last target and not from the measured pose: friction
/// would swallow small steps, and the arm would droop.
#[derive(Clone, Debug)]
pub struct Stepper {
    limits: SafetyLimits,
    target: Option<Pose>,
}

impl Stepper {
    /// The target stays within these limits, so that it cannot run away from a blocked arm.
    pub fn new(limits: SafetyLimits) -> Self {
        Self { limits, target: None }
    }

    /// The target after one more step.
    pub fn step(&mut self, step: &Delta, measured: &Pose) -> Pose {
        let moved = pose::displace(&self.target.unwrap_or(*measured), step);
        *self.target.insert(self.limits.clamp(&moved, measured))
    }

    /// The target, drawn back to within this distance and this angle of the measured pose.
    fn draw_back(&mut self, distance: f64, angle: f64, measured: &Pose) -> Pose {
        let lead = pose::difference(&self.step(&Delta::zeros(), measured), measured);
        *self.target.insert(pose::displace(measured, &pose::cap(&lead, distance, angle)))
    }
}

/// One sample of a SpaceMouse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpaceMouseReading {
    /// Translation, then rotation, from -1 to 1. x is right, y toward the user and z down.
    pub axes: Vector6<f64>,
    /// Chosen with a button.
    pub gripper: Gripper,
}

/// Deflection sets the target's velocity, for a user who looks along the base's x axis.
#[derive(Clone, Debug)]
pub struct SpaceMouseMapping {
    period: f64,
    stepper: Stepper,
}

impl SpaceMouseMapping {
    /// The velocity at full deflection: m/s, then rad/s.
    pub const FULL_RATE: Vector6<f64> = Vector6::new(0.25, 0.25, 0.25, 1.0, 1.0, 1.0);
    /// Smaller deflections count as none.
    pub const DEAD_ZONE: f64 = 0.05;
    /// How far the target may lead the tool while the puck is at rest, m. It is enough to keep a
    /// press of 25 N.
    pub const RESTING_LEAD: f64 = 0.03;
    /// The same for the rotation, rad.
    const RESTING_TURN: f64 = 0.15;

    /// For one command every `period` seconds.
    pub fn new(period: f64, limits: SafetyLimits) -> Self {
        Self { period, stepper: Stepper::new(limits) }
    }

    /// Converts between the device's axes and the base's, in either direction.
    pub fn swap_axes(vector: &Vector6<f64>) -> Vector6<f64> {
        let swap = |part: Vector3<f64>| -Vector3::new(part.y, part.x, part.z);
        pose::join(swap(pose::linear(vector)), swap(pose::angular(vector)))
    }

    /// At rest the last target holds, unless the arm has fallen so far behind that it would go on
    /// travelling.
    pub fn command(&mut self, reading: &SpaceMouseReading, measured: &Pose) -> Command {
        let live = |axis: f64| {
            axis.signum() * (axis.abs().min(1.0) - Self::DEAD_ZONE).max(0.0)
                / (1.0 - Self::DEAD_ZONE)
        };
        let step: Delta =
            Self::swap_axes(&reading.axes.map(live)).component_mul(&Self::FULL_RATE) * self.period;
        let target = if step == Delta::zeros() {
            self.stepper.draw_back(Self::RESTING_LEAD, Self::RESTING_TURN, measured)
        } else {
            self.stepper.step(&step, measured)
        };
        Command::target(target, reading.gripper)
    }
}

#[cfg(test)]
mod tests {
    use showhow_robot::Motion;

    use super::*;

    fn position(command: Command) -> Vector3<f64> {
        let Motion::Target(target) = command.motion else { panic!("not a target") };
        target.translation.vector
    }

    #[test]
    fn vr_follows_only_under_the_clutch_and_letting_go_returns_the_target_to_the_arm() {
        let mut mapping = VrMapping::default();
        let mut target_x = |hand: Option<f64>, clutch, arm| {
            let pose = hand.map(|x| Pose::translation(x, 0.0, 0.0));
            let reading = VrReading { pose, clutch, gripper: Gripper::Open };
            position(mapping.command(&reading, &Pose::translation(arm, 0.0, 0.0))).x
        };
        assert_eq!([target_x(Some(3.0), true, 0.5), target_x(Some(3.25), true, 0.5)], [0.5, 0.75]);
        // After the release it goes with the arm until that stands still. Then it is fixed, so that
        // the arm does not droop.
        assert_eq!(
            [0.5625, 0.625, 0.625, 0.5].map(|arm| target_x(Some(9.0), false, arm)),
            [0.5625, 0.625, 0.625, 0.625]
        );
        assert_eq!([target_x(Some(1.0), true, 0.5), target_x(Some(1.25), true, 0.5)], [0.5, 0.75]);
        // Lost tracking is a release, and needs a new press.
        assert_eq!([None, Some(5.0), Some(6.0)].map(|hand| target_x(hand, true, 0.5)), [0.5; 3]);
    }

    #[test]
    fn a_puck_that_is_let_go_leaves_a_blocked_arm_only_a_short_lead() {
        let mut mapping = SpaceMouseMapping::new(0.05, SafetyLimits::default());
        let blocked = Pose::translation(0.5, 0.0, 0.3);
        let mut lead = |y| {
            let reading = SpaceMouseReading { axes: Vector6::y() * y, gripper: Gripper::Open };
            position(mapping.command(&reading, &blocked)).x - 0.5
        };
        assert!((([-1.0; 20].map(&mut lead))[19] - 0.075).abs() < 1e-12);
        assert!((lead(0.0) - 0.03).abs() < 1e-12);
    }

    #[test]
    fn a_spacemouse_pushed_away_moves_forward_and_at_rest_holds_the_target() {
        let mut mapping = SpaceMouseMapping::new(0.05, SafetyLimits::default());
        let reading = |y| SpaceMouseReading { axes: Vector6::y() * y, gripper: Gripper::Open };
        let moved = position(mapping.command(&reading(-1.0), &Pose::translation(0.5, 0.0, 0.3)));
        assert!((moved - Vector3::new(0.5125, 0.0, 0.3)).norm() < 1e-12);
        assert!(
            (position(mapping.command(&reading(0.04), &Pose::translation(0.5, 0.0, 0.29))) - moved)
                .norm()
                < 1e-12
        );
    }
}
