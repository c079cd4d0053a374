//! A letter as one Gaussian mixture for each stroke, and the writing that regression draws from
//! them.

use std::collections::BTreeSet;
use std::f64::consts::PI;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};
use showhow_base::Seed;

use crate::error::{HandwritingError, Result};
use crate::mixture::{Em, Gaussian, Mixture, Regression};
use crate::pace::{Pace, assemble};
use crate::settings::Settings;
use crate::training_set::TrainingSet;
use crate::writing::{FORCE, Point, Stroke, TIME, Writing};

/// The phase is the first dimension.
const INPUT: [usize; 1] = [0];
/// The number of phases that are read between two points of a curve. With too few, a component
/// collapses onto one of them.
const PHASES_PER_SEGMENT: usize = 3;
/// The number of phases at which a stroke is generated.
const STEPS: usize = 200;
/// EM stops early. Run until it converges, it gives components to single writers, and the letters
/// begin to wobble.
const ITERATIONS: usize = 3;
/// The numbers of components among which K is chosen.
const CANDIDATES: [usize; 6] = [3, 5, 10, 15, 20, 30];
/// The share of a varied stroke's variance that is one offset for the whole letter.
const OFFSET_SHARE: f64 = 0.45;
/// The shares of that variance in waves of 1, 2 and 3 half turns along the stroke.
const WAVE_SHARES: [f64; 3] = [0.35, 0.15, 0.05];

/// One character's model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    /// One mixture for each stroke, over the phase, x, y, and perhaps the force and then the
    /// normalised time.
    pub mixtures: Vec<Mixture>,
    paces: Vec<Pace>,
}

impl Letter {
    /// Fits a mixture to each stroke.
    pub fn fit(training_set: &TrainingSet, settings: &Settings, seed: Seed) -> Result<Self> {
        let em = Em { iterations: ITERATIONS, ..Em::default() };
        let channels = settings.channels.count();
        let mut mixtures = Vec::new();
        for (stroke, curves) in training_set.curves.iter().enumerate() {
            let seed = seed.at(training_set.character as usize).at(stroke);
            let count = match settings.components {
                Some(count) => count,
                None => choose_components(&em, training_set, curves, channels, seed)?,
            };
            let points = point_matrix(&Vec::from_iter(curves), channels);
            let start = em.start(&points, count, &INPUT, seed)?;
            let (mixture, _) = em.fit(start, &points);
            mixtures.push(mixture);
        }
        Ok(Self { mixtures, paces: training_set.paces.clone() })
    }

    /// Tells whether a letter that was read from a file can be written, and within a few minutes.
    pub(crate) fn is_sound(&self) -> bool {
        let is_near = |(_, gaussian): &(f64, Gaussian)| {
            gaussian.mean.amax() < 1e4 && gaussian.covariance.amax() < 1e8
        };
        let is_sound = |mixture: &Mixture| {
            (3..=5).contains(&mixture.dimensions()) && mixture.components().iter().all(is_near)
        };
        (1..=100).contains(&self.mixtures.len())
            && self.paces.len() == self.mixtures.len()
            && self.mixtures.iter().all(is_sound)
            && self.paces.iter().all(Pace::is_sound)
    }

    /// Gives the conditional mean along each stroke.
    pub fn write(&self) -> Writing {
        self.vary(0.0, Seed(0))
    }

    /// Gives a draw that strays smoothly from the conditional mean. At an `amount` of 1 it has the
    /// conditional covariance, and so varies as much as the demonstrations do.
    pub fn vary(&self, amount: f64, seed: Seed) -> Writing {
        let mut random = seed.random();
        let mut draw = || Point::from_fn(|_, _| random.normal()) * amount;

        // The strokes share one offset, and each has waves of its own.
        let offset = draw();
        let mut curves = Vec::new();
        for (mixture, pace) in self.mixtures.iter().zip(&self.paces) {
            let waves = std::array::from_fn(|_| Wave { sine: draw(), cosine: draw() });
            let noise = StrokeNoise { offset, waves };
            curves.push(generate_curve(&mixture.regression(&INPUT), pace, &noise));
        }
        assemble(curves, &self.paces)
    }
}

/// Chooses K for one stroke's `curves`, with every third writer held out.
fn choose_components(
    em: &Em,
    training_set: &TrainingSet,
    curves: &[Stroke],
    channels: usize,
    seed: Seed,
) -> Result<usize> {
    let writers = BTreeSet::from_iter(&training_set.writers);
    let held_out_writers = Vec::from_iter(writers.into_iter().skip(1).step_by(3));
    if held_out_writers.is_empty() {
        return Err(HandwritingError::Refused(format!(
            "`{}` has only one writer, so none can be held out to choose K",
            training_set.character
        )));
    }

    let mut training = Vec::new();
    let mut held_out = Vec::new();
    for (curve, writer) in curves.iter().zip(&training_set.writers) {
        if held_out_writers.contains(&writer) {
            held_out.push(curve);
        } else {
            training.push(curve);
        }
    }
    let training = point_matrix(&training, channels);
    let held_out = point_matrix(&held_out, channels);
    em.choose_components(&training, &held_out, &CANDIDATES, &INPUT, seed)
}

/// Gives one column for each phase of each curve: the phase, then the `channels`. Points of one
/// phase stand together, so that most components have no part in a block of columns.
fn point_matrix(curves: &[&Stroke], channels: usize) -> DMatrix<f64> {
    let segments = TrainingSet::POINTS - 1;
    let mut points = DMatrix::zeros(1 + channels, curves.len() * PHASES_PER_SEGMENT * segments);
    for (column, mut point) in points.column_iter_mut().enumerate() {
        let curve = curves[column % curves.len()];
        let position = ((column / curves.len()) as f64 + 0.5) / PHASES_PER_SEGMENT as f64;
        let segment = position as usize;
        let sample = curve[segment].lerp(&curve[segment + 1], position.fract());
        point[0] = position / segments as f64;
        point.rows_mut(1, channels).copy_from(&sample.rows(0, channels));
    }
    points
}

/// The amplitudes of one wave of noise.
struct Wave {
    sine: Point,
    cosine: Point,
}

/// Normal noise that changes smoothly along a stroke.
struct StrokeNoise {
    offset: Point,
    waves: [Wave; WAVE_SHARES.len()],
}

impl StrokeNoise {
    fn at(&self, phase: f64) -> Point {
        let value = |(index, wave): (usize, &Wave)| {
            let half_turns = (index + 1) as f64;
            let (sine, cosine) = (PI * half_turns * phase).sin_cos();
            (wave.sine * sine + wave.cosine * cosine) * WAVE_SHARES[index].sqrt()
        };
        let waves: Point = self.waves.iter().enumerate().map(value).sum();
        self.offset * OFFSET_SHARE.sqrt() + waves
    }
}

/// Gives one stroke at even phases, with its time normalised.
fn generate_curve(regression: &Regression, pace: &Pace, noise: &StrokeNoise) -> Stroke {
    // Noise at each phase could turn time backward, so the whole stroke is made slower or faster.
    let covariance_at_end = regression.predict(&[1.0]).covariance;
    let tempo = match covariance_at_end.get((TIME, TIME)) {
        Some(variance) => (noise.offset[TIME] * variance.sqrt().min(0.5)).exp(),
        None => 1.0,
    };

    let point = |step: usize| {
        // What was not learned stays at the stroke's mean force and at an even speed.
        let phase = step as f64 / (STEPS - 1) as f64;
        let mut point = Point::new(0.0, 0.0, pace.force, phase);
        let learned = perturb(regression.predict(&[phase]), &noise.at(phase));
        point.rows_mut(0, learned.len()).copy_from(&learned);

        // At the two ends the normalised time is known, and a regression would fall short of it.
        let time = if phase.fract() == 0.0 { phase } else { point[TIME] };
        point[TIME] = tempo * time;
        point
    };
    (0..STEPS).map(point).collect()
}

/// Gives `μ + L z` in position and force, where `L L' = Σ`.
fn perturb(Gaussian { mut mean, covariance }: Gaussian, noise: &Point) -> DVector<f64> {
    let size = mean.len().min(TIME);
    if let Some(factor) = covariance.view((0, 0), (size, size)).cholesky() {
        let shift = factor.l() * noise.rows(0, size);
        for (channel, (value, shift)) in mean.iter_mut().zip(&shift).enumerate() {
            // A lighter force approaches zero, so that no stroke vanishes.
            *value = if channel == FORCE && *shift < 0.0 && *value > 0.0 {
                *value * (shift / *value).exp()
            } else {
                *value + shift
            };
        }
    }
    mean
}
