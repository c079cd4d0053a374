//! The targets of the pen's tip, at 100 Hz: the strokes as they were learned, and a way through the air between them.

use nalgebra::Vector3;
use showhow_robot::trajectory::minimum_jerk;

use super::WritingRig;
use crate::{FORCE, Point, RATE, Writing};

/// The height of the tip over the paper between strokes, m.
pub const CLEARANCE: f64 = 0.002;
/// Actions in which the pen comes straight down onto a stroke's start, or goes straight up from its end.
const LANDING: usize = 12;
/// The mean speed through the air, at most, m/s.
const TRAVEL_SPEED: f64 = 0.12;
/// The largest acceleration there, m/s². More leaves the arm swinging when it lands.
const TRAVEL_ACCELERATION: f64 = 1.0;
/// A minimum-jerk move's largest acceleration, over `distance / time²`.
const PEAK: f64 = 5.77;

/// What is asked for at the end of one action.
pub struct Target {
    /// Where the tip would be without the paper. Below it, the spring is pressed in.
    pub tip: Vector3<f64>,
    /// The stroke, from 1, with its landing and its rise. `None` in the air.
    pub stroke: Option<usize>,
    pub ends_stroke: bool,
}

pub struct PenTrajectory(pub Vec<Target>);

/// The places of a minimum-jerk move in so many actions, without its start.
pub fn glide(
    from: Vector3<f64>,
    to: Vector3<f64>,
    actions: usize,
) -> impl Iterator<Item = Vector3<f64>> {
    let shares = (1..=actions).map(move |at| at as f64 / actions as f64);
    shares.map(move |share| from.lerp(&to, minimum_jerk(share)))
}

impl PenTrajectory {
    /// From the tip's place `start` over paper at `height`, and in the end back up.
    pub fn new(desk: &WritingRig, writing: &Writing, start: Vector3<f64>, height: f64) -> Self {
        let place = |point: &Point, z: f64| desk.to_base([point.x, point.y], height + z);
        let pressed = |point: &Point| place(point, -point[FORCE] / desk.stiffness);
        let (mut course, mut at) = (Self(Vec::new()), start);
        for ((number, stroke), pause) in
            (1..).zip(&writing.0).zip([1.0].into_iter().chain(writing.pauses()))
        {
            let (first, last) = (&stroke[0], &stroke[stroke.len() - 1]);
            // The learned pause, unless the way is too far for it.
            course.travel(at, place(first, CLEARANCE), pause - 2.0 * LANDING as f64 / RATE);
            at = place(last, CLEARANCE);
            let (down, up) = (
                glide(place(first, CLEARANCE), pressed(first), LANDING),
                glide(pressed(last), at, LANDING),
            );
            let tips = down.chain(stroke[1..].iter().map(pressed)).chain(up);
            course.0.extend(tips.map(|tip| Target {
                tip,
                stroke: Some(number),
                ends_stroke: false,
            }));
            course.0.last_mut().into_iter().for_each(|it| it.ends_stroke = true);
        }
        course.travel(at, at + Vector3::z() * 0.02, 0.5);
        course
    }

    fn travel(&mut self, from: Vector3<f64>, to: Vector3<f64>, seconds: f64) {
        let distance = (to - from).norm();
        let seconds = seconds
            .max(distance / TRAVEL_SPEED)
            .max((PEAK * distance / TRAVEL_ACCELERATION).sqrt());
        let actions = (seconds * RATE).ceil() as usize;
        self.0.extend(glide(from, to, actions).map(|tip| Target {
            tip,
            stroke: None,
            ends_stroke: false,
        }));
    }
}
