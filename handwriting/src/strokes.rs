//! Finds the pen lifts in a recording that does not mark them.

use showhow_base::choice;

use crate::writing::step;
use crate::{FORCE, Point, TIME, Writing};

/// In the released code, a lift is a jump longer than this, mm, onto a force below this, N.
const JUMP: [f64; 2] = [5.0, 0.75];
/// The paper gives neither weights nor threshold. Ours weighs a millimetre, a newton and a second alike.
const THRESHOLD: f64 = 3.5;
/// A gap of more than this many usual steps within a stroke is a loss of contact, and no time spent writing.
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
            Self::Jump => step(pair) > JUMP[0] && pair[1][FORCE] < JUMP[1],
            Self::Distance => (pair[1] - pair[0]).norm() > THRESHOLD,
        }
    }

    /// The strokes in at least one point. Time that runs backward stands still, and losses of contact are cut short.
    pub fn split(self, points: &[Point]) -> Writing {
        let gaps = points.windows(2).map(|pair| (pair[1][TIME] - pair[0][TIME]).max(0.0));
        let (mut strokes, mut time) = (vec![vec![points[0]]], points[0][TIME]);
        let usual = if points.len() > 1 {
            showhow_base::statistics::median_high(gaps.clone())
        } else {
            0.0
        };
        for (pair, gap) in points.windows(2).zip(gaps) {
            let is_lift = self.is_lift(pair);
            time += if is_lift { gap } else { gap.min(LONGEST_GAP * usual) };
            strokes.extend(is_lift.then(Vec::new));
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
            let times = rule
                .split(&points)
                .0
                .into_iter()
                .map(|it| Vec::from_iter(it.iter().map(|point| point[TIME])));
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
