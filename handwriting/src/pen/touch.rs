//! Finds the paper with the arm's own wrench estimate, which is biased and noisy, and so is used only in differences.

use nalgebra::Vector3;
use showhow_base::statistics::mean;

use super::Hand;
use super::trajectory::{CLEARANCE, glide};
use crate::{HandwritingError, RATE, Result};

/// How far from the scenario's height the paper may be, m.
pub const SEARCH_DEPTH: f64 = 0.025;
/// m/s.
const SPEED: f64 = 0.012;
/// The pen has touched once the force has risen by this much, N.
const TOUCH: f64 = 1.5;
/// Actions over which the force is averaged: on the way down, and at rest.
const WINDOW: usize = 10;
const REST: usize = 80;

impl Hand<'_> {
    /// The means, over the later half of these actions, of the downward force and of the unloaded tip's height.
    fn feel(&mut self, places: impl Iterator<Item = Vector3<f64>>) -> Result<[f64; 2]> {
        let tip = self.desk.tip.into();
        let felt = places.map(|place| {
            self.go(place)
                .map(|seen| [-seen.robot.wrench.z, seen.robot.pose.transform_point(&tip).z])
        });
        let felt = felt.collect::<Result<Vec<_>>>()?;
        Ok([0, 1].map(|part| mean(felt[felt.len() / 2..].iter().map(|it| it[part]))))
    }

    fn rest(&mut self) -> Result<[f64; 2]> {
        self.feel(std::iter::repeat_n(self.at, REST))
    }
}

/// The height of the paper under the pen: `z + (F_pressed - F_free) / k`. The pen ends just above it.
pub fn find_paper(hand: &mut Hand) -> Result<f64> {
    let (start, [free, _], lowest) =
        (hand.at, hand.rest()?, hand.desk.centre.z - SEARCH_DEPTH - TOUCH / hand.desk.stiffness);
    loop {
        let from = hand.at;
        if hand.feel((1..=WINDOW).map(|at| from - Vector3::z() * SPEED * at as f64 / RATE))?[0]
            - free
            > TOUCH
        {
            break;
        } else if hand.at.z < lowest {
            hand.feel(glide(hand.at, start, 2 * RATE as usize))?;
            let cause = format!(
                "the pen felt no paper down to a height of {lowest:.3} m; lay it under the pen, or give its height"
            );
            return Err(HandwritingError::Refused(cause));
        }
    }
    let [pressed, depth] = hand.rest()?;
    let above = hand.at
        + Vector3::z() * ((pressed - free).max(TOUCH) / hand.desk.stiffness + 2.0 * CLEARANCE);
    hand.feel(glide(hand.at, above, REST / 2))?;
    Ok(depth + (pressed - hand.rest()?[0]) / hand.desk.stiffness)
}
