//! The pace of a stroke, which turns curves in normalised time into writing on one clock.

use serde::{Deserialize, Serialize};

use crate::writing::{FORCE, Point, RATE, Stroke, TIME, Writing, step};

/// No generated pen is faster than this, in mm/s.
const TOP_SPEED: f64 = 300.0;
/// No generated pen in contact presses less than this.
const LIGHTEST: f64 = 0.02;
/// The standard deviation of the filter on a stroke's time, as a share of its phase.
const SMOOTHING: f64 = 0.03;

/// What a stroke is like on average, apart from its shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    /// The median time in the air before the stroke, in s.
    pub pause: f64,
    /// The mean duration, in s.
    pub duration: f64,
    /// The mean force over time.
    pub force: f64,
}

impl Pace {
    /// Tells whether a pace that was read from a file has numbers that can be written with.
    pub(crate) fn is_sound(&self) -> bool {
        [self.pause, self.duration, self.force].iter().all(|value| (0.0..=600.0).contains(value))
    }
}

/// Puts curves on one clock, with time that never falls, and samples them at [`RATE`].
pub(crate) fn assemble(mut curves: Vec<Stroke>, paces: &[Pace]) -> Writing {
    let mut now = 0.0;
    for (curve, pace) in curves.iter_mut().zip(paces) {
        now += pace.pause;
        smooth_time(curve);
        let start = now - curve[0][TIME] * pace.duration;
        let mut previous = curve[0];
        for point in curve {
            // A point comes at its learned time, unless the pen would have to be too fast for it.
            let learned = start + point[TIME] * pace.duration;
            let earliest = now + step(&[previous, *point]) / TOP_SPEED;
            now = learned.max(earliest);
            previous = *point;
            point[FORCE] = point[FORCE].max(LIGHTEST);
            point[TIME] = now;
        }
    }
    Writing(curves).at_rate(RATE)
}

/// Filters a curve's time, since a small ripple in it is a large one in the speed.
fn smooth_time(curve: &mut [Point]) {
    // Mirroring the times at both ends keeps the duration.
    let times = Vec::from_iter(curve.iter().map(|point| point[TIME]));
    let last = curve.len() as isize - 1;
    let mirrored = |index: isize| match index.clamp(0, last) {
        end if end == index => times[index as usize],
        end => 2.0 * times[end as usize] - times[(2 * end - index) as usize],
    };

    // The kernel is a Gaussian, cut off at three standard deviations.
    let deviation = SMOOTHING * last as f64;
    let reach = (3.0 * SMOOTHING * last as f64) as isize;
    let weight = |offset: isize| (-0.5 * (offset as f64 / deviation).powi(2)).exp();
    let kernel = Vec::from_iter((-reach..=reach).map(|offset| (offset, weight(offset))));
    let total: f64 = kernel.iter().map(|(_, weight)| weight).sum();

    for (index, point) in (0..).zip(curve) {
        let terms = kernel.iter().map(|(offset, weight)| weight * mirrored(index + offset));
        point[TIME] = terms.sum::<f64>() / total;
    }
}
