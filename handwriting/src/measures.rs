//! Objective measures of how near generated writing is to people's. None of them is a perceptual score.

use nalgebra::{SVector, Vector2};
use showhow_base::statistics::mean;

use crate::writing::{duration, length, resample, step};
use crate::{FORCE, Point, Stroke, TIME, Writing};

/// Points of an outline.
const POINTS: usize = 64;
/// Both sides of a two-sample test are sampled at this rate, and rounded to these steps. Both are no finer than a
/// recording's, so that its grid does not give it away.
const COMMON_RATE: f64 = 40.0;
const GRID: Point = Point::new(0.25, 0.25, 0.05, 1e-6);
const NEIGHBOURS: usize = 5;

/// A letter's strokes, resampled by arc length. Lifts are left out.
#[derive(Clone, Debug)]
pub struct Outline(Vec<Point>);

/// How far two letters are apart.
#[derive(Clone, Copy, Debug)]
pub struct Gaps {
    /// See [`Outline::distance`].
    pub shape: f64,
    /// Root mean square, between points at the same share of the ink.
    pub force: f64,
    /// The same for the share of the time on the paper that has passed.
    pub timing: f64,
}

impl Outline {
    /// Each stroke gets points in proportion to its length, and at least two.
    pub fn of(writing: &Writing) -> Self {
        let ink = writing.0.iter().map(|stroke| length(stroke)).sum::<f64>().max(1e-9);
        let (whole, mut passed) =
            (writing.0.iter().map(|stroke| duration(stroke)).sum::<f64>().max(1e-9), 0.0);
        let points = |stroke: &Stroke| {
            let mut points = resample(
                stroke,
                ((POINTS as f64 * length(stroke) / ink).round() as usize).max(2),
                step,
            );
            points
                .iter_mut()
                .for_each(|point| point[TIME] = (passed + point[TIME] - stroke[0][TIME]) / whole);
            passed += duration(stroke);
            points
        };
        Self(writing.0.iter().flat_map(points).collect())
    }

    /// The least sum of distances along a dynamic time warping, over the two outlines' mean number of points, mm.
    pub fn distance(&self, other: &Self) -> f64 {
        let mut costs = vec![f64::INFINITY; other.0.len()];
        for (row, point) in self.0.iter().enumerate() {
            let (mut diagonal, mut left) =
                (if row == 0 { 0.0 } else { f64::INFINITY }, f64::INFINITY);
            for (cost, theirs) in costs.iter_mut().zip(&other.0) {
                let above = if *cost < diagonal { *cost } else { diagonal };
                left = (point.xy() - theirs.xy()).norm() + if left < above { left } else { above };
                diagonal = std::mem::replace(cost, left);
            }
        }
        2.0 * costs[costs.len() - 1] / (self.0.len() + other.0.len()) as f64
    }

    /// In shape, force and timing.
    pub fn gaps(&self, other: &Self) -> Gaps {
        let facing = |at: usize| other.0[at * (other.0.len() - 1) / (self.0.len() - 1)];
        let rms = |part: usize| {
            mean(self.0.iter().enumerate().map(|(at, own)| (own - facing(at))[part].powi(2))).sqrt()
        };
        Gaps { shape: self.distance(other), force: rms(FORCE), timing: rms(TIME) }
    }
}

/// What the two-sample test sees of a letter.
pub type Traits = SVector<f64, 10>;

/// Sampled and rounded as every other letter is, whoever wrote it.
pub fn levelled(writing: &Writing) -> Writing {
    writing
        .at_rate(COMMON_RATE)
        .map(|point| point.zip_map(&GRID, |value, step| (value / step).round() * step))
}

/// Its strokes and time in the air; the level, spread and roughness of its speed and force; its rests and its turning.
pub fn traits(writing: &Writing) -> Traits {
    let writing = levelled(writing);
    let each = |width, figure: &dyn Fn(&[Point]) -> f64| {
        Vec::from_iter(writing.0.iter().flat_map(|it| it.windows(width)).map(figure))
    };
    let level = |values: &[f64]| if values.is_empty() { 0.0 } else { mean(values.iter().copied()) };
    let spread = |values: &[f64]| {
        (level(&Vec::from_iter(values.iter().map(|it| it * it))) - level(values).powi(2))
            .max(0.0)
            .sqrt()
    };
    let chord =
        |points: &[Point]| -> Vector2<f64> { points[points.len() - 1].xy() - points[0].xy() };
    let (speeds, forces) = (each(4, &|it| chord(it).norm()), each(1, &|it| it[0][FORCE]));
    Traits::from([
        writing.0.len() as f64,
        writing.pauses().sum(),
        level(&speeds),
        spread(&speeds),
        level(&each(7, &|it| (chord(&it[3..]) - chord(&it[..4])).norm())),
        level(&each(4, &|it| f64::from(chord(it).norm() == 0.0))),
        level(&each(7, &|it| chord(&it[3..]).angle(&chord(&it[..4])))),
        level(&forces),
        spread(&forces),
        level(&each(7, &|it| (it[0] - 2.0 * it[3] + it[6])[FORCE].abs())),
    ])
}

/// A classifier two-sample test. For each letter's `[people's, generated]` samples, it gives the share that a
/// nearest-neighbour vote, among the other letters' samples, assigns to the right side. One half is chance.
pub fn told_apart(letters: &[[Vec<Traits>; 2]]) -> Vec<f64> {
    // Each letter is centred, so that what it is does not hide who wrote it.
    let mut samples = Vec::new();
    for (letter, sides) in letters.iter().enumerate() {
        let centre = sides.iter().flatten().sum::<Traits>() / sides.iter().flatten().count() as f64;
        samples.extend(
            (0..2).flat_map(|side| sides[side].iter().map(move |it| (letter, side, it - centre))),
        );
    }
    let spread =
        Traits::from_fn(|at, _| mean(samples.iter().map(|it| it.2[at].powi(2))).sqrt().max(1e-9));
    samples.iter_mut().for_each(|it| it.2.component_div_assign(&spread));
    let is_right = |(letter, side, own): &(usize, usize, Traits)| {
        let others = samples.iter().filter(|it| it.0 != *letter);
        let mut others =
            Vec::from_iter(others.map(|it| ((it.2 - own).norm_squared(), it.1 == *side)));
        let voters = NEIGHBOURS.min(others.len());
        others.select_nth_unstable_by(voters - 1, |a, b| a.0.total_cmp(&b.0));
        f64::from(2 * others[..voters].iter().filter(|it| it.1).count() > voters)
    };
    match letters.len() {
        0 | 1 => Vec::new(),
        _ => {
            samples.chunk_by(|a, b| a.0 == b.0).map(|own| mean(own.iter().map(is_right))).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use showhow_base::Seed;

    use super::*;

    #[test]
    fn the_distance_is_that_between_parallel_lines_whatever_their_speeds() {
        let line = |y, power| {
            Writing(vec![
                (0..=30)
                    .map(|at| Point::new((at as f64 / 30.0).powi(power) * 20.0, y, y, at as f64))
                    .collect(),
            ])
        };
        let gaps = Outline::of(&line(0.0, 1)).gaps(&Outline::of(&line(2.0, 3)));
        assert!(
            (gaps.shape - 2.0).abs() < 1e-9 && (gaps.force - 2.0).abs() < 1e-9 && gaps.timing > 0.2,
            "{gaps:?}"
        );
    }

    #[test]
    fn one_distribution_is_at_chance_and_two_are_told_apart() {
        let mut random = Seed(0).random();
        let mut accuracy = |shift: f64| {
            let mut side =
                |shift| (0..10).map(|_| Traits::from_fn(|_, _| random.normal() + shift)).collect();
            mean(told_apart(&Vec::from_iter((0..50).map(|_| [side(0.0), side(shift)]))))
        };
        assert!((accuracy(0.0) - 0.5).abs() < 0.05 && accuracy(2.0) > 0.98);
    }
}
