//! Objective measures of how near generated writing is to people's. None of them is a perceptual
//! score.

use nalgebra::{SVector, Vector2};
use showhow_base::statistics::mean;

use crate::writing::{FORCE, Point, TIME, Writing, duration, length, resample, step};

/// The number of points in an outline, before rounding.
const POINTS: usize = 64;
/// Both sides of a two-sample test are sampled at this rate, in Hz. It is no finer than a
/// recording's, so that the rate does not give a recording away.
const COMMON_RATE: f64 = 40.0;
/// Both sides are rounded to these steps, which are no finer than a recording's either.
const GRID: Point = Point::new(0.25, 0.25, 0.05, 1e-6);
/// The number of neighbours that vote in a two-sample test.
const NEIGHBOURS: usize = 5;

/// A letter's strokes, resampled by arc length. Lifts are left out.
#[derive(Clone, Debug)]
pub struct Outline(Vec<Point>);

/// How far two letters are apart.
#[derive(Clone, Copy, Debug)]
pub struct Gaps {
    /// The DTW distance, as [`Outline::distance`] gives it.
    pub shape: f64,
    /// The root mean square difference in force, between points at the same share of the ink.
    pub force: f64,
    /// The root mean square difference in the share of the time on the paper that has passed.
    pub timing: f64,
}

impl Outline {
    /// Resamples a letter. Each stroke gets points in proportion to its length, and at least two.
    pub fn of(writing: &Writing) -> Self {
        let total_length = writing.0.iter().map(|stroke| length(stroke)).sum::<f64>().max(1e-9);
        let total_time = writing.0.iter().map(|stroke| duration(stroke)).sum::<f64>().max(1e-9);
        let mut passed = 0.0;
        let mut outline = Vec::new();
        for stroke in &writing.0 {
            let count = (POINTS as f64 * length(stroke) / total_length).round() as usize;
            let mut points = resample(stroke, count.max(2), step);

            // A point's time becomes the share of the time on the paper that has passed.
            for point in &mut points {
                point[TIME] = (passed + point[TIME] - stroke[0][TIME]) / total_time;
            }
            passed += duration(stroke);
            outline.extend(points);
        }
        Self(outline)
    }

    /// Gives the least sum of distances along a dynamic time warping, over the two outlines' mean
    /// number of points, in mm.
    pub fn distance(&self, other: &Self) -> f64 {
        // One row of the table of costs is kept, and overwritten from the left.
        let mut costs = vec![f64::INFINITY; other.0.len()];
        for (row, point) in self.0.iter().enumerate() {
            let mut diagonal = if row == 0 { 0.0 } else { f64::INFINITY };
            let mut left = f64::INFINITY;
            for (cost, theirs) in costs.iter_mut().zip(&other.0) {
                let above = if *cost < diagonal { *cost } else { diagonal };
                left = (point.xy() - theirs.xy()).norm() + if left < above { left } else { above };
                diagonal = std::mem::replace(cost, left);
            }
        }
        2.0 * costs[costs.len() - 1] / (self.0.len() + other.0.len()) as f64
    }

    /// Gives how far two letters are apart in shape, force and timing.
    pub fn gaps(&self, other: &Self) -> Gaps {
        let facing = |index: usize| other.0[index * (other.0.len() - 1) / (self.0.len() - 1)];
        let rms = |channel: usize| {
            let differences = self.0.iter().enumerate().map(|(index, point)| point - facing(index));
            mean(differences.map(|difference| difference[channel].powi(2))).sqrt()
        };
        Gaps { shape: self.distance(other), force: rms(FORCE), timing: rms(TIME) }
    }
}

/// What the two-sample test sees of a letter.
pub type Traits = SVector<f64, 10>;

/// Gives a letter sampled and rounded as every other letter is, whoever wrote it.
pub fn levelled(writing: &Writing) -> Writing {
    let round = |value: f64, step: f64| (value / step).round() * step;
    writing.at_rate(COMMON_RATE).map(|point| point.zip_map(&GRID, round))
}

/// Gives a letter's strokes and time in the air; the mean, standard deviation and roughness of its
/// speed and force; its rests and its turning.
pub fn traits(writing: &Writing) -> Traits {
    let writing = levelled(writing);
    let over_windows = |width, measure: &dyn Fn(&[Point]) -> f64| {
        let windows = writing.0.iter().flat_map(|stroke| stroke.windows(width));
        Vec::from_iter(windows.map(measure))
    };

    // Motion is measured on chords of three steps, and its change on two such chords in a row.
    let speeds = over_windows(4, &|window| chord(window).norm());
    let rests = over_windows(4, &|window| f64::from(chord(window).norm() == 0.0));
    let accelerations =
        over_windows(7, &|window| (chord(&window[3..]) - chord(&window[..4])).norm());
    let turns = over_windows(7, &|window| chord(&window[3..]).angle(&chord(&window[..4])));
    let forces = over_windows(1, &|window| window[0][FORCE]);
    let force_ripples =
        over_windows(7, &|window| (window[0] - 2.0 * window[3] + window[6])[FORCE].abs());
    Traits::from([
        writing.0.len() as f64,
        writing.pauses().sum(),
        mean_or_zero(&speeds),
        deviation_or_zero(&speeds),
        mean_or_zero(&accelerations),
        mean_or_zero(&rests),
        mean_or_zero(&turns),
        mean_or_zero(&forces),
        deviation_or_zero(&forces),
        mean_or_zero(&force_ripples),
    ])
}

fn chord(points: &[Point]) -> Vector2<f64> {
    points[points.len() - 1].xy() - points[0].xy()
}

fn mean_or_zero(values: &[f64]) -> f64 {
    if values.is_empty() { 0.0 } else { mean(values) }
}

fn deviation_or_zero(values: &[f64]) -> f64 {
    let squares = Vec::from_iter(values.iter().map(|value| value * value));
    (mean_or_zero(&squares) - mean_or_zero(values).powi(2)).max(0.0).sqrt()
}

/// One piece of writing in a two-sample test.
struct TestSample {
    letter: usize,
    /// This is 0 for people's writing, and 1 for generated writing.
    side: usize,
    traits: Traits,
}

/// Runs a classifier two-sample test. For each letter's `[people's, generated]` samples, it gives
/// the share that a nearest-neighbour vote, among the other letters' samples, assigns to the right
/// side. One half is chance.
pub fn told_apart(letters: &[[Vec<Traits>; 2]]) -> Vec<f64> {
    let samples = standardised_samples(letters);
    if samples.iter().all(|sample| sample.letter == samples[0].letter) {
        return Vec::new();
    }
    let score = |sample: &TestSample| f64::from(is_classified_rightly(sample, &samples));
    let by_letter = samples.chunk_by(|a, b| a.letter == b.letter);
    by_letter.map(|of_letter| mean(of_letter.iter().map(score))).collect()
}

fn standardised_samples(letters: &[[Vec<Traits>; 2]]) -> Vec<TestSample> {
    // Each letter is centred, so that what it is does not hide who wrote it.
    let mut samples = Vec::new();
    for (letter, sides) in letters.iter().enumerate() {
        let centre = sides.iter().flatten().sum::<Traits>() / sides.iter().flatten().count() as f64;
        for (side, of_side) in sides.iter().enumerate() {
            for traits in of_side {
                samples.push(TestSample { letter, side, traits: traits - centre });
            }
        }
    }

    // Each trait is scaled to unit variance, so that all count alike.
    let variance = |index: usize| mean(samples.iter().map(|sample| sample.traits[index].powi(2)));
    let deviations = Traits::from_fn(|index, _| variance(index).sqrt().max(1e-9));
    for sample in &mut samples {
        sample.traits.component_div_assign(&deviations);
    }
    samples
}

/// Tells whether most of a sample's nearest neighbours among other letters are on its side.
fn is_classified_rightly(sample: &TestSample, samples: &[TestSample]) -> bool {
    let mut neighbours = Vec::new();
    for other in samples.iter().filter(|other| other.letter != sample.letter) {
        let distance = (other.traits - sample.traits).norm_squared();
        neighbours.push((distance, other.side == sample.side));
    }
    let voters = NEIGHBOURS.min(neighbours.len());
    neighbours.select_nth_unstable_by(voters - 1, |(a, _), (b, _)| a.total_cmp(b));
    let votes = neighbours[..voters].iter().filter(|(_, is_same_side)| *is_same_side).count();
    2 * votes > voters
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
