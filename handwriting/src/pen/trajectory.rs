//! The targets of the pen's tip, at 100 Hz: the strokes as they were learned, and a way through the
//! air between them.

use nalgebra::Vector3;
use showhow_robot::trajectory::minimum_jerk;

use super::rig::WritingRig;
use crate::writing::{FORCE, Point, RATE, Writing};

/// The height of the tip over the paper between strokes, in m.
pub const CLEARANCE: f64 = 0.002;
/// The number of actions in which the pen comes straight down onto a stroke's start, or goes
/// straight up from its end.
const LANDING_ACTIONS: usize = 12;
/// The largest mean speed through the air, in m/s.
const TRAVEL_SPEED: f64 = 0.12;
/// The largest acceleration in the air, in m/s². More leaves the arm swinging when it lands.
const TRAVEL_ACCELERATION: f64 = 1.0;
/// A minimum-jerk move's largest acceleration, divided by `distance / time²`.
const MINIMUM_JERK_PEAK_ACCELERATION: f64 = 5.77;

/// What is asked for at the end of one action.
pub struct PenTarget {
    /// Where the tip would be without the paper. Below it, the spring is pressed in.
    pub tip: Vector3<f64>,
    /// The stroke's number, from 1, which its landing and its rise share. It is `None` in the air.
    pub stroke: Option<usize>,
    pub ends_stroke: bool,
}

/// One target for each action.
pub struct PenTrajectory {
    pub targets: Vec<PenTarget>,
}

/// Gives the positions of a minimum-jerk move in so many actions, without its start.
pub fn glide(
    from: Vector3<f64>,
    to: Vector3<f64>,
    actions: usize,
) -> impl Iterator<Item = Vector3<f64>> {
    let phases = (1..=actions).map(move |action| action as f64 / actions as f64);
    phases.map(move |phase| from.lerp(&to, minimum_jerk(phase)))
}

impl PenTrajectory {
    /// Plans from the tip's position `start`, over paper at `height`, and in the end back up.
    pub fn new(rig: &WritingRig, writing: &Writing, start: Vector3<f64>, height: f64) -> Self {
        let over = |point: &Point, z: f64| rig.paper_to_base([point.x, point.y], height + z);
        let pressed = |point: &Point| over(point, -point[FORCE] / rig.stiffness);
        let pauses = std::iter::once(1.0).chain(writing.pauses());

        let mut trajectory = Self { targets: Vec::new() };
        let mut position = start;
        for (index, (stroke, pause)) in writing.0.iter().zip(pauses).enumerate() {
            let first = &stroke[0];
            let last = &stroke[stroke.len() - 1];

            // Fly to the stroke in the learned pause, unless the way is too far for it.
            let above_first = over(first, CLEARANCE);
            trajectory.travel(position, above_first, pause - 2.0 * LANDING_ACTIONS as f64 / RATE);

            // Land, draw, and rise.
            position = over(last, CLEARANCE);
            let landing = glide(above_first, pressed(first), LANDING_ACTIONS);
            let drawing = stroke[1..].iter().map(pressed);
            let rise = glide(pressed(last), position, LANDING_ACTIONS);
            trajectory.extend(landing.chain(drawing).chain(rise), Some(index + 1));
            if let Some(target) = trajectory.targets.last_mut() {
                target.ends_stroke = true;
            }
        }
        trajectory.travel(position, position + Vector3::z() * 0.02, 0.5);
        trajectory
    }

    /// Adds a move through the air that takes `seconds`, or longer where the limits call for it.
    fn travel(&mut self, from: Vector3<f64>, to: Vector3<f64>, seconds: f64) {
        let distance = (to - from).norm();
        let for_speed = distance / TRAVEL_SPEED;
        let for_acceleration =
            (MINIMUM_JERK_PEAK_ACCELERATION * distance / TRAVEL_ACCELERATION).sqrt();
        let seconds = seconds.max(for_speed).max(for_acceleration);
        let actions = (seconds * RATE).ceil() as usize;
        self.extend(glide(from, to, actions), None);
    }

    fn extend(&mut self, tips: impl Iterator<Item = Vector3<f64>>, stroke: Option<usize>) {
        self.targets.extend(tips.map(|tip| PenTarget { tip, stroke, ends_stroke: false }));
    }
}
