//! What every method learns a letter from: its demonstrations' strokes, matched up and resampled
//! along a phase.

use std::collections::BTreeMap;

use showhow_base::statistics::{mean, median_high};

use crate::corpus::Demonstration;
use crate::measures::Outline;
use crate::pace::{Pace, assemble};
use crate::settings::{Phase, Settings};
use crate::writing::{FORCE, Point, Stroke, TIME, Writing, duration, resample, step};

/// Arc length grows at this speed even at rest, in mm/s, so that a dot or a dwell has a phase too.
const CREEP: f64 = 6.0;
/// A demonstration this many times as far from the median path as is usual was written another
/// way, such as backward.
const STRAYING: f64 = 4.0;
/// A demonstration is compared with at most this many others, to judge how central it is.
const MOST_COMPARED: usize = 100;
/// The least duration of a stroke, in s.
const SHORTEST_STROKE: f64 = 0.05;

/// One letter's demonstrations that have its usual number, order and direction of strokes.
#[derive(Clone, Debug)]
pub struct TrainingSet {
    /// The character that was written.
    pub character: char,
    /// The writer of each demonstration.
    pub writers: Vec<String>,
    /// The curve of each stroke in each demonstration: [`TrainingSet::POINTS`] at even phases.
    /// Their time runs from 0, in units of the stroke's mean duration.
    pub curves: Vec<Vec<Stroke>>,
    /// The pace of each stroke.
    pub paces: Vec<Pace>,
}

impl TrainingSet {
    /// The number of points in each curve.
    pub const POINTS: usize = 48;

    /// Builds the set from at least one demonstration of one character.
    pub fn new(demonstrations: &[Demonstration], settings: &Settings) -> Self {
        let examples = demonstrations.iter().map(|it| LetterExample::new(it, settings));
        let mut examples = Vec::from_iter(examples);

        // Keep those that were written in the usual way.
        let stroke_count = usual_stroke_count(&examples);
        examples.retain(|example| example.writing.0.len() == stroke_count);
        examples = near_the_median_path(examples);
        if let Some(count) = settings.central {
            examples = most_central(examples, count);
        }

        // Resample each stroke along its phase.
        let mut curves = Vec::new();
        let mut paces = Vec::new();
        for index in 0..stroke_count {
            let pace = pace_of(&examples, index);
            let strokes = examples.iter().map(|example| &example.writing.0[index]);
            curves.push(strokes.map(|stroke| curve_of(stroke, settings.phase, &pace)).collect());
            paces.push(pace);
        }
        let writers = examples.into_iter().map(|example| example.writer).collect();
        Self { character: demonstrations[0].character, writers, curves, paces }
    }

    /// Gives the letter from one curve for each stroke, in the form of [`TrainingSet::curves`].
    pub fn write(&self, curves: Vec<Stroke>) -> Writing {
        assemble(curves, &self.paces)
    }

    /// Gives the baseline: each stroke's curves, averaged point by point.
    pub fn average(&self) -> Writing {
        self.write(self.curves.iter().map(|curves| mean_curve(curves)).collect())
    }
}

/// A demonstration, in the strokes that are learned.
struct LetterExample {
    writer: String,
    writing: Writing,
}

impl LetterExample {
    fn new(demonstration: &Demonstration, settings: &Settings) -> Self {
        let mut writing = demonstration.writing(settings.lift_rule);
        if !settings.splits_strokes {
            writing = Writing(vec![writing.0.concat()]);
        }
        Self { writer: demonstration.writer.clone(), writing }
    }
}

/// Gives the number of strokes that most examples have, and of two such the larger.
fn usual_stroke_count(examples: &[LetterExample]) -> usize {
    let mut counts = BTreeMap::<_, usize>::new();
    for example in examples {
        *counts.entry(example.writing.0.len()).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(strokes, _)| strokes)
}

/// Keeps the examples that stay near the median path. All have the same number of strokes.
fn near_the_median_path(examples: Vec<LetterExample>) -> Vec<LetterExample> {
    // Take the median, point by point, of a coarse path of each.
    let coarse_path = |example: &LetterExample| {
        Vec::from_iter(example.writing.0.iter().flat_map(|stroke| resample(stroke, 12, step)))
    };
    let paths = Vec::from_iter(examples.iter().map(coarse_path));
    let median_point = |index: usize| {
        Point::from_fn(|channel, _| median_high(paths.iter().map(|path| path[index][channel])))
    };
    let median_path = Vec::from_iter((0..paths[0].len()).map(median_point));

    // Drop those that are much further from it than is usual.
    let distance =
        |path: &Stroke| mean(path.iter().zip(&median_path).map(|(a, b)| step(&[*a, *b])));
    let distances = Vec::from_iter(paths.iter().map(distance));
    let limit = STRAYING * median_high(distances.iter().copied());
    let near = examples.into_iter().zip(distances).filter(|&(_, distance)| distance <= limit);
    near.map(|(example, _)| example).collect()
}

/// Keeps the `count` examples with the least mean DTW distance to the others.
fn most_central(examples: Vec<LetterExample>, count: usize) -> Vec<LetterExample> {
    let outlines = Vec::from_iter(examples.iter().map(|example| Outline::of(&example.writing)));
    let remoteness = |outline: &Outline| {
        let others = outlines.iter().step_by(outlines.len().div_ceil(MOST_COMPARED));
        mean(others.map(|other| outline.distance(other)))
    };
    let mut ranked = Vec::from_iter(outlines.iter().map(remoteness).zip(examples));
    ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    ranked.into_iter().take(count.max(1)).map(|(_, example)| example).collect()
}

/// Gives the pace of the stroke at `index`.
fn pace_of(examples: &[LetterExample], index: usize) -> Pace {
    let strokes = || examples.iter().map(|example| &example.writing.0[index]);
    let pause_before = |example: &LetterExample| match index {
        0 => 0.0,
        _ => example.writing.pauses().nth(index - 1).unwrap_or(0.0),
    };
    let mean_force = |stroke: &Stroke| mean(stroke.iter().map(|point| point[FORCE]));
    Pace {
        pause: median_high(examples.iter().map(pause_before)),
        duration: mean(strokes().map(|stroke| duration(stroke))).max(SHORTEST_STROKE),
        force: mean(strokes().map(mean_force)),
    }
}

/// Resamples a stroke at even phases, and normalises its time.
fn curve_of(stroke: &[Point], phase: Phase, pace: &Pace) -> Stroke {
    let arc_length = |pair: &[Point]| step(pair) + CREEP * duration(pair);
    let mut curve = match phase {
        Phase::ArcLength => resample(stroke, TrainingSet::POINTS, arc_length),
        Phase::Time => resample(stroke, TrainingSet::POINTS, duration),
    };
    for point in &mut curve {
        point[TIME] = (point[TIME] - stroke[0][TIME]) / pace.duration;
    }
    curve
}

fn mean_curve(curves: &[Stroke]) -> Stroke {
    let sum_at = |index: usize| curves.iter().map(|curve| curve[index]).sum::<Point>();
    (0..TrainingSet::POINTS).map(|index| sum_at(index) / curves.len() as f64).collect()
}
