//! What every method learns a letter from: its demonstrations' strokes, matched up and resampled along a phase.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use showhow_base::choice;
use showhow_base::statistics::{mean, median_high};

use crate::measures::Outline;
use crate::writing::{duration, resample, step};
use crate::{Demonstration, FORCE, LiftRule, Point, RATE, Stroke, TIME, Writing};

/// Arc length grows by this much each second even at rest, mm, so that a dot or a dwell has a phase too.
const CREEP: f64 = 6.0;
/// No generated pen is faster, mm/s, and none in contact presses less.
const TOP_SPEED: f64 = 300.0;
const LIGHTEST: f64 = 0.02;
/// A demonstration this many times as far from the median path as is usual was written another way, such as backward.
const STRAYING: f64 = 4.0;
/// How central a demonstration is, is judged against this many at most.
const MOST_COMPARED: usize = 100;
const SHORTEST_STROKE: f64 = 0.05;
/// The deviation of the filter on a stroke's time, as a share of its phase.
const SMOOTHING: f64 = 0.03;

choice! {
    /// The input of the regression, from 0 to 1 along a stroke.
    #[derive(Default)]
    Phase {
        /// As in the authors' code.
        #[default]
        ArcLength,
        /// As in their text.
        Time,
    }
}

choice! {
    /// What is learned along a stroke. What is not, is held at the stroke's mean: the force, and the speed.
    #[derive(Default)]
    Channels {
        /// x and y.
        Position,
        /// Those and the force.
        Force,
        /// Those and the time.
        #[default]
        Time,
    }
}

impl Channels {
    /// How many of a point's numbers they are.
    pub fn count(self) -> usize {
        2 + self as usize
    }
}

/// How letters are learned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The input of the regression.
    pub phase: Phase,
    /// For recordings that do not mark their lifts.
    pub lift_rule: LiftRule,
    /// Its outputs.
    pub channels: Channels,
    /// False learns a letter as one stroke.
    pub splits_strokes: bool,
    /// K, for each stroke. `None` chooses it on held-out writers.
    pub components: Option<usize>,
    /// Learns from only so many of the most central demonstrations. The authors' code takes 10.
    pub central: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        let (phase, lift_rule, channels) = Default::default();
        Self {
            phase,
            lift_rule,
            channels,
            splits_strokes: true,
            components: Some(20),
            central: None,
        }
    }
}

/// What a stroke is like on average, apart from its shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    /// The median time in the air before it, s.
    pub pause: f64,
    /// s.
    pub duration: f64,
    /// Over time.
    pub force: f64,
}

/// One letter's demonstrations that have its usual number, order and direction of strokes.
#[derive(Clone, Debug)]
pub struct TrainingSet {
    /// The letter.
    pub character: char,
    /// Of each demonstration.
    pub writers: Vec<String>,
    /// For each stroke and demonstration, [`TrainingSet::POINTS`] at even phases. Their time runs from 0, in units of the
    /// stroke's mean duration.
    pub curves: Vec<Vec<Stroke>>,
    /// Of each stroke.
    pub paces: Vec<Pace>,
}

/// The number of strokes that most of `writings` have, and of two such the larger.
pub(crate) fn usual_strokes<'a>(writings: impl Iterator<Item = &'a Writing>) -> usize {
    let mut counts = BTreeMap::<_, usize>::new();
    writings.for_each(|writing| *counts.entry(writing.0.len()).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(strokes, _)| strokes)
}

/// For writings of one number of strokes, whether each keeps near their median path.
fn follow_the_usual_way(shown: &[(String, Writing)]) -> Vec<bool> {
    let path = |(_, it): &(_, Writing)| {
        Vec::from_iter(it.0.iter().flat_map(|stroke| resample(stroke, 12, step)))
    };
    let paths = Vec::from_iter(shown.iter().map(path));
    let middle = Vec::from_iter(
        (0..paths[0].len())
            .map(|at| Point::from_fn(|part, _| median_high(paths.iter().map(|it| it[at][part])))),
    );
    let gaps = Vec::from_iter(
        paths.iter().map(|path| mean(path.iter().zip(&middle).map(|(a, b)| step(&[*a, *b])))),
    );
    let usual = median_high(gaps.iter().copied());
    gaps.iter().map(|&gap| gap <= STRAYING * usual).collect()
}

impl TrainingSet {
    /// In each curve.
    pub const POINTS: usize = 48;

    /// From at least one demonstration of one character.
    pub fn new(demonstrations: &[Demonstration], settings: &Settings) -> Self {
        let read = |it: &Demonstration| match it.writing(settings.lift_rule) {
            writing if settings.splits_strokes => (it.writer.clone(), writing),
            writing => (it.writer.clone(), Writing(vec![writing.0.concat()])),
        };
        let mut shown = Vec::from_iter(demonstrations.iter().map(read));
        let strokes = usual_strokes(shown.iter().map(|(_, writing)| writing));
        shown.retain(|(_, writing)| writing.0.len() == strokes);
        let mut is_usual = follow_the_usual_way(&shown).into_iter();
        shown.retain(|_| is_usual.next() == Some(true));
        if let Some(count) = settings.central {
            let outlines = Vec::from_iter(shown.iter().map(|(_, writing)| Outline::of(writing)));
            let others = || outlines.iter().step_by(outlines.len().div_ceil(MOST_COMPARED));
            let remoteness =
                outlines.iter().map(|own| mean(others().map(|other| own.distance(other))));
            let mut ranked = Vec::from_iter(remoteness.zip(shown));
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            shown = ranked.into_iter().take(count.max(1)).map(|(_, it)| it).collect();
        }

        let of_stroke = |at: usize| {
            let own = || shown.iter().map(|(_, writing)| &writing.0[at]);
            let pause = |(_, it): &(_, Writing)| {
                at.checked_sub(1).and_then(|lift| it.pauses().nth(lift)).unwrap_or(0.0)
            };
            let pace = Pace {
                pause: median_high(shown.iter().map(pause)),
                duration: mean(own().map(|stroke| duration(stroke))).max(SHORTEST_STROKE),
                force: mean(own().map(|stroke| mean(stroke.iter().map(|point| point[FORCE])))),
            };
            let curve = |stroke: &Stroke| {
                let mut curve = match settings.phase {
                    Phase::ArcLength => {
                        resample(stroke, Self::POINTS, |pair| step(pair) + CREEP * duration(pair))
                    }
                    Phase::Time => resample(stroke, Self::POINTS, duration),
                };
                curve.iter_mut().for_each(|point| {
                    point[TIME] = (point[TIME] - stroke[0][TIME]) / pace.duration
                });
                curve
            };
            (own().map(curve).collect(), pace)
        };
        let (curves, paces) = (0..strokes).map(of_stroke).unzip();
        Self {
            character: demonstrations[0].character,
            writers: shown.into_iter().map(|(it, _)| it).collect(),
            curves,
            paces,
        }
    }

    /// The letter from one curve for each stroke, in the form of [`TrainingSet::curves`].
    pub fn write(&self, curves: Vec<Stroke>) -> Writing {
        assemble(curves, &self.paces)
    }

    /// The baseline: each stroke's curves, averaged point by point.
    pub fn average(&self) -> Writing {
        let average = |curves: &Vec<Stroke>| {
            (0..Self::POINTS)
                .map(|at| curves.iter().map(|curve| curve[at]).sum::<Point>() / curves.len() as f64)
                .collect()
        };
        self.write(self.curves.iter().map(average).collect())
    }
}

/// A small ripple in the time is a large one in the speed, so it is filtered. Mirroring at the ends keeps the duration.
fn smooth_time(curve: &mut [Point]) {
    let (times, last) =
        (Vec::from_iter(curve.iter().map(|point| point[TIME])), curve.len() as isize - 1);
    let mirrored = |at: isize| match at.clamp(0, last) {
        end if end == at => times[at as usize],
        end => 2.0 * times[end as usize] - times[(2 * end - at) as usize],
    };
    let reach = (3.0 * SMOOTHING * last as f64) as isize;
    let weights = Vec::from_iter(
        (-reach..=reach)
            .map(|away| (away, (-0.5 * (away as f64 / (SMOOTHING * last as f64)).powi(2)).exp())),
    );
    let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
    for (at, point) in (0..).zip(curve) {
        point[TIME] =
            weights.iter().map(|(away, weight)| weight * mirrored(at + away)).sum::<f64>() / total;
    }
}

/// Puts curves on one clock, with time that never falls, and samples them at [`RATE`].
pub(crate) fn assemble(mut curves: Vec<Stroke>, paces: &[Pace]) -> Writing {
    let mut now = 0.0;
    for (curve, pace) in curves.iter_mut().zip(paces) {
        now += pace.pause;
        smooth_time(curve);
        let (start, mut last) = (now - curve[0][TIME] * pace.duration, curve[0]);
        for point in curve {
            now =
                (start + point[TIME] * pace.duration).max(now + step(&[last, *point]) / TOP_SPEED);
            (point[FORCE], point[TIME], last) = (point[FORCE].max(LIGHTEST), now, *point);
        }
    }
    Writing(curves).at_rate(RATE)
}
