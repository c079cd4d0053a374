//! From an OpenXR controller's state to readings along the robot's axes.

use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use showhow_robot::{Gripper, Pose, pose};
use showhow_teach::VrReading;

/// No hand moves this far between two readings, m.
const JUMP_DISTANCE: f64 = 0.15;
/// No hand turns this far between two readings, rad.
const JUMP_ANGLE: f64 = 1.0;
/// A grip or a trigger counts as pressed once it is above this.
const PRESS_THRESHOLD: f32 = 0.6;
/// A pressed grip or trigger counts as let go once it is down to this.
const RELEASE_THRESHOLD: f32 = 0.4;
/// A controller that points almost straight up or down gives no direction: this is the cosine of
/// its pitch.
const LEAST_LEVEL: f64 = 0.2;

/// The right controller at one moment. What the runtime does not know is `None`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    /// The grip pose, in OpenXR's axes: x right, y up and z backward.
    pub pose: Option<Pose>,
    /// The aim pose, in the same axes.
    pub aim: Option<Pose>,
    pub squeeze: Option<f32>,
    pub trigger: Option<f32>,
    /// Whether the A button is down.
    pub sets_forward: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Tracker {
    /// The turn about the vertical, from the headset's forward to the robot's x.
    heading: UnitQuaternion<f64>,
    last: Option<Pose>,
    is_squeezed: bool,
    is_triggered: bool,
}

impl Tracker {
    /// Turns a sample into a reading. A jump or a new forward direction reads as lost tracking,
    /// which lifts the clutch. While the buttons are unknown they stay as they were, so that the
    /// fingers keep their hold and the clutch needs a real new press.
    pub fn reading(&mut self, sample: &Sample) -> VrReading {
        // Turn OpenXR's axes into x forward, y left and z up.
        let upright = UnitQuaternion::new_normalize(Quaternion::new(1.0, 1.0, -1.0, -1.0));
        let seen = sample.pose.filter(pose::is_valid).map(|pose| upright * pose);

        // While A is down, the direction of pointing becomes the robot's x.
        let aim = sample.aim.filter(|aim| sample.sets_forward && pose::is_valid(aim));
        let pointing = aim.map(|aim| upright * aim.rotation * -Vector3::z());
        if let Some(pointing) = pointing
            && pointing.xy().norm() > LEAST_LEVEL
        {
            self.heading =
                UnitQuaternion::from_scaled_axis(Vector3::z() * -pointing.y.atan2(pointing.x));
        }

        // Trust the pose only if it follows on from the last one.
        let last = std::mem::replace(&mut self.last, seen);
        let has_jumped = seen.zip(last).is_some_and(|(now, last)| is_jump(&now, &last));
        let tracked = seen.filter(|_| !has_jumped && !sample.sets_forward);

        self.is_squeezed = is_pressed(self.is_squeezed, sample.squeeze);
        self.is_triggered = is_pressed(self.is_triggered, sample.trigger);
        VrReading {
            pose: tracked.map(|pose| self.heading * pose),
            clutch: self.is_squeezed,
            gripper: if self.is_triggered { Gripper::Closed } else { Gripper::Open },
        }
    }
}

/// Tells whether two successive poses are too far apart for a hand's motion.
fn is_jump(now: &Pose, last: &Pose) -> bool {
    let step = pose::difference(now, last);
    pose::linear(&step).norm() > JUMP_DISTANCE || pose::angular(&step).norm() > JUMP_ANGLE
}

/// Tells whether an analogue button is pressed, with hysteresis. An unknown value changes nothing.
fn is_pressed(was_pressed: bool, value: Option<f32>) -> bool {
    let threshold = if was_pressed { RELEASE_THRESHOLD } else { PRESS_THRESHOLD };
    value.map_or(was_pressed, |value| value > threshold)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(position: [f64; 3]) -> Sample {
        Sample {
            pose: Some(Pose::from(position)),
            squeeze: Some(1.0),
            trigger: Some(1.0),
            ..Sample::default()
        }
    }

    #[test]
    fn forward_is_where_the_controller_points_and_not_along_its_grip() {
        // It points to the left, while its handle stands upright.
        let quarter_turn =
            |axis: Vector3<f64>| Some(Pose::rotation(axis * std::f64::consts::FRAC_PI_2));
        let pose = quarter_turn(Vector3::x());
        let aim = quarter_turn(Vector3::y());
        let mut tracker = Tracker::default();
        tracker.reading(&Sample { pose, aim, sets_forward: true, ..Sample::default() });
        let moved = tracker.reading(&Sample {
            pose: pose.map(|pose| Pose::translation(-0.1, 0.0, 0.0) * pose),
            ..at([0.0; 3])
        });
        assert!((moved.pose.unwrap().translation.vector - Vector3::x() * 0.1).norm() < 1e-12);
    }

    #[test]
    fn a_jump_and_a_zero_quaternion_are_lost_tracking_and_unknown_buttons_stay_pressed() {
        let mut tracker = Tracker::default();
        let mut zero = at([0.3, 0.0, 0.0]);
        zero.pose.as_mut().unwrap().rotation =
            UnitQuaternion::new_unchecked(Quaternion::new(0.0, 0.0, 0.0, 0.0));
        let samples = [
            at([0.0; 3]),
            at([0.1, 0.0, 0.0]),
            at([0.3, 0.0, 0.0]),
            at([0.3, 0.0, 0.0]),
            zero,
            Sample::default(),
        ];
        let readings = samples.map(|sample| tracker.reading(&sample));
        assert_eq!(
            readings.map(|reading| reading.pose.is_some()),
            [true, true, false, true, false, false]
        );
        assert!(
            readings.iter().all(|reading| reading.clutch && reading.gripper == Gripper::Closed)
        );
    }
}
