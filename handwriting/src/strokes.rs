//! Finds the pen lifts in a recording that does not mark them.

use showhow_base::choice;
use showhow_base::statistics::median_high;

use crate::writing::{FORCE, Point, TIME, Writing, step};

/// In the released code, a lift is a jump longer than this, in mm, onto a light touch.
const JUMP_LENGTH: f64 = 5.0;
/// A touch is light below this force, in N.
const JUMP_FORCE: f64 = 0.75;
/// The paper gives neither weights nor threshold. Ours weighs a millimetre, a newton and a second
/// alike.
const THRESHOLD: f64 = 3.5;
/// A gap of more than this many usual steps within a stroke is a loss of contact, and no time spent
/// writing.
const LONGEST_GAP: f64 = 2.0;

choice! {
    /// What counts as a pen lift.
    #[derive(Default)]
    LiftRule {
        /// A jump onto a light touch, as in the authors' code.
        #[default]
        Jump,
        /// A weighted distance over position, force and time, as in their text.
        Distance,
    }
}

impl LiftRule {
    fn is_lift(self, pair: &[Point]) -> bool {
        match self {
            Self::Jump => step(pair) > JUMP_LENGTH && pair[1][FORCE] < JUMP_FORCE,
            Self::Distance => (pair[1] - pair[0]).norm() > THRESHOLD,
        }
    }

    /// Splits at least one point into strokes. Time that runs backward stands still, and losses of
    /// contact are cut short.
    pub fn split(self, points: &[Point]) -> Writing {
        let gaps = points.windows(2).map(|pair| (pair[1][TIME] - pair[0][TIME]).max(0.0));
        let usual = if points.len() > 1 { median_high(gaps.clone()) } else { 0.0 };
        let mut strokes = vec![vec![points[0]]];
        let mut time = points[0][TIME];
        for (pair, gap) in points.windows(2).zip(gaps) {
            if self.is_lift(pair) {
                time += gap;
                strokes.push(Vec::new());
            } else {
                time += gap.min(LONGEST_GAP * usual);
            }
            strokes.last_mut().expect("it began with one").push(pair[1].xyz().push(time));
        }
        Writing(strokes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lift_splits_while_a_loss_of_contact_and_a_backward_stamp_only_lose_their_time() {
        let rows = [
            (0.0, 0.0),
            (1.0, 0.25),
            (2.0, 0.5),
            (2.0, 2.5),
            (3.0, 2.25),
            (9.0, 3.25),
            (10.0, 3.5),
            (11.0, 3.75),
        ];
        let points = rows.map(|(x, time)| Point::new(x, 0.0, 0.5, time));
        for rule in [LiftRule::Jump, LiftRule::Distance] {
            let strokes = rule.split(&points).0;
            let times =
                strokes.iter().map(|stroke| Vec::from_iter(stroke.iter().map(|point| point[TIME])));
            assert_eq!(
                Vec::from_iter(times),
                [vec![0.0, 0.25, 0.5, 1.0, 1.0], vec![2.0, 2.25, 2.5]]
            );
        }
        let firm = points.map(|point| point + Point::z());
        assert_eq!(
            [LiftRule::Jump, LiftRule::Distance].map(|rule| rule.split(&firm).0.len()),
            [1, 2]
        );
    }
}
