//! From an OpenXR controller's state to readings along the robot's axes.

use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use showhow_robot::{Gripper, Pose, pose};
use showhow_teach::VrReading;

/// No hand moves this far between two readings: m, then rad.
const JUMP: [f64; 2] = [0.15, 1.0];
/// A grip or a trigger counts as let go below the first, and as pressed above the second.
const THRESHOLDS: [f32; 2] = [0.4, 0.6];
/// A controller that points almost straight up or down gives no direction: this is the cosine of its pitch.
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
    /// The A button.
    pub sets_forward: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Tracker {
    /// About the vertical, from the headset's forward to the robot's x.
    heading: UnitQuaternion<f64>,
    last: Option<Pose>,
    is_squeezed: bool,
    is_triggered: bool,
}

impl Tracker {
    /// A jump or a new forward direction reads as lost tracking, which lifts the clutch. While the buttons are unknown
    /// they stay as they were, so that the fingers keep their hold and the clutch needs a real new press.
    pub fn reading(&mut self, sample: &Sample) -> VrReading {
        let upright = UnitQuaternion::new_normalize(Quaternion::new(1.0, 1.0, -1.0, -1.0));
        let seen = sample.pose.filter(pose::is_valid).map(|pose| upright * pose);
        let aim = sample.aim.filter(|aim| sample.sets_forward && pose::is_valid(aim));
        let pointing = aim.map(|aim| upright * aim.rotation * -Vector3::z());
        if let Some(pointing) = pointing.filter(|pointing| pointing.xy().norm() > LEAST_LEVEL) {
            self.heading =
                UnitQuaternion::from_scaled_axis(Vector3::z() * -pointing.y.atan2(pointing.x));
        }
        let step = seen
            .zip(std::mem::replace(&mut self.last, seen))
            .map(|(now, last)| pose::difference(&now, &last));
        let has_jumped = step.is_some_and(|it| {
            pose::linear(&it).norm() > JUMP[0] || pose::angular(&it).norm() > JUMP[1]
        });
        for (is_pressed, value) in
            [(&mut self.is_squeezed, sample.squeeze), (&mut self.is_triggered, sample.trigger)]
        {
            *is_pressed =
                value.map_or(*is_pressed, |value| value > THRESHOLDS[usize::from(!*is_pressed)]);
        }
        VrReading {
            pose: seen
                .filter(|_| !has_jumped && !sample.sets_forward)
                .map(|pose| self.heading * pose),
            clutch: self.is_squeezed,
            gripper: if self.is_triggered { Gripper::Closed } else { Gripper::Open },
        }
    }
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
        let (pose, aim) = (quarter_turn(Vector3::x()), quarter_turn(Vector3::y()));
        let mut tracker = Tracker::default();
        tracker.reading(&Sample { pose, aim, sets_forward: true, ..Sample::default() });
        let moved = tracker.reading(&Sample {
            pose: pose.map(|it| Pose::translation(-0.1, 0.0, 0.0) * it),
            ..at([0.0; 3])
        });
        assert!((moved.pose.unwrap().translation.vector - Vector3::x() * 0.1).norm() < 1e-12);
    }

    #[test]
    fn a_jump_and_a_zero_quaternion_are_lost_tracking_and_unknown_buttons_stay_pressed() {
        let (mut tracker, mut zero) = (Tracker::default(), at([0.3, 0.0, 0.0]));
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
        assert_eq!(readings.map(|it| it.pose.is_some()), [true, true, false, true, false, false]);
        assert!(readings.iter().all(|it| it.clutch && it.gripper == Gripper::Closed));
    }
}
