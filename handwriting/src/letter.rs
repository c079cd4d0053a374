//! A letter as one Gaussian mixture for each stroke, and the writing that regression draws from them.

use std::f64::consts::PI;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};
use showhow_base::Seed;

use crate::mixture::{Em, Gaussian, Mixture};
use crate::training_set::{Pace, assemble};
use crate::{FORCE, Point, Result, Settings, Stroke, TIME, TrainingSet, Writing};

/// The phase is the first dimension.
const INPUT: [usize; 1] = [0];
/// Phases that are read between two points of a curve. With too few, a component collapses onto one of them.
const BETWEEN: usize = 3;
/// Phases at which a stroke is generated.
const STEPS: usize = 200;
/// EM stops early. Run until it settles, it gives components to single writers, and the letters begin to wobble.
const ITERATIONS: usize = 3;
/// For choosing K.
const CANDIDATES: [usize; 6] = [3, 5, 10, 15, 20, 30];
/// The shares of a varied stroke's variance: one for the whole letter, then for waves of 1, 2 and 3 half turns.
const WAVES: [f64; 4] = [0.45, 0.35, 0.15, 0.05];

/// One character's model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    /// For each stroke: over the phase, x, y, and perhaps the force and then the normalised time.
    pub mixtures: Vec<Mixture>,
    paces: Vec<Pace>,
}

/// Points of one phase stand together, so that most components have no part in a block of columns.
fn matrix(curves: &[&Stroke], channels: usize) -> DMatrix<f64> {
    let phases = BETWEEN * (TrainingSet::POINTS - 1);
    let mut points = DMatrix::zeros(1 + channels, curves.len() * phases);
    for (column, mut point) in points.column_iter_mut().enumerate() {
        let (place, curve) = (
            ((column / curves.len()) as f64 + 0.5) / BETWEEN as f64,
            curves[column % curves.len()],
        );
        let own = curve[place as usize].lerp(&curve[place as usize + 1], place.fract());
        point[0] = place / (TrainingSet::POINTS - 1) as f64;
        point.rows_mut(1, channels).copy_from(&own.rows(0, channels));
    }
    points
}

impl Letter {
    /// Fits a mixture to each stroke.
    pub fn fit(lesson: &TrainingSet, settings: &Settings, seed: Seed) -> Result<Self> {
        let (em, channels) =
            (Em { iterations: ITERATIONS, ..Em::default() }, settings.channels.count());
        let mut writers = Vec::from_iter(&lesson.writers);
        writers.sort();
        writers.dedup();
        let held_out = Vec::from_iter(writers.into_iter().skip(1).step_by(3));
        let fit = |(at, curves): (usize, &Vec<Stroke>)| {
            let seed = seed.at(lesson.character as usize).at(at);
            let part = |is_held_out: bool| {
                let own = curves
                    .iter()
                    .zip(&lesson.writers)
                    .filter(|(_, it)| held_out.contains(it) == is_held_out);
                matrix(&Vec::from_iter(own.map(|(curve, _)| curve)), channels)
            };
            let count = match settings.components {
                Some(count) => count,
                None if held_out.is_empty() => {
                    let cause = format!(
                        "`{}` has only one writer, so none can be held out to choose K",
                        lesson.character
                    );
                    return Err(crate::HandwritingError::Refused(cause));
                }
                None => {
                    em.choose_components(&part(false), &part(true), &CANDIDATES, &INPUT, seed)?
                }
            };
            let points = matrix(&Vec::from_iter(curves), channels);
            Ok(em.fit(em.start(&points, count, &INPUT, seed)?, &points).0)
        };
        Ok(Self {
            mixtures: lesson.curves.iter().enumerate().map(fit).collect::<Result<_>>()?,
            paces: lesson.paces.clone(),
        })
    }

    /// Whether a letter that was read from a file can be written, and within a few minutes.
    pub(crate) fn is_sound(&self) -> bool {
        let is_near =
            |(_, it): &(f64, Gaussian)| it.mean.amax() < 1e4 && it.covariance.amax() < 1e8;
        (1..=100).contains(&self.mixtures.len())
            && self.paces.len() == self.mixtures.len()
            && self
                .mixtures
                .iter()
                .all(|it| (3..=5).contains(&it.dimensions()) && it.components().iter().all(is_near))
            && self
                .paces
                .iter()
                .flat_map(|it| [it.pause, it.duration, it.force])
                .all(|it| (0.0..=600.0).contains(&it))
    }

    /// The conditional mean along each stroke.
    pub fn write(&self) -> Writing {
        self.vary(0.0, Seed(0))
    }

    /// A draw that strays smoothly from that mean. At an `amount` of 1 it has the conditional covariance, and so
    /// varies as much as the demonstrations do.
    pub fn vary(&self, amount: f64, seed: Seed) -> Writing {
        let mut random = seed.random();
        let mut draw = || Point::from_fn(|_, _| random.normal()) * amount;
        let shared = draw();
        let curve = |(mixture, pace): (&Mixture, &Pace)| {
            let (regression, waves) =
                (mixture.regression(&INPUT), [(); 3].map(|()| [draw(), draw()]));
            // Noise at each phase could turn time backward, so the whole stroke is made slower or faster.
            let end = regression.predict(&[1.0]).covariance;
            let tempo = end
                .get((TIME, TIME))
                .map_or(1.0, |variance| (shared[TIME] * variance.sqrt().min(0.5)).exp());
            let point = |at: usize| {
                let phase = at as f64 / (STEPS - 1) as f64;
                let wave = |(turns, [a, b]): (usize, &[Point; 2])| {
                    let (sine, cosine) = (PI * turns as f64 * phase).sin_cos();
                    (a * sine + b * cosine) * WAVES[turns].sqrt()
                };
                let noise = shared * WAVES[0].sqrt() + (1..).zip(&waves).map(wave).sum::<Point>();
                let mut point = Point::new(0.0, 0.0, pace.force, phase);
                let learned = stray(regression.predict(&[phase]), &noise);
                point.rows_mut(0, learned.len()).copy_from(&learned);
                // At the two ends the normalised time is known, and a regression would fall short of it.
                point[TIME] = tempo * if phase.fract() == 0.0 { phase } else { point[TIME] };
                point
            };
            (0..STEPS).map(point).collect()
        };
        assemble(self.mixtures.iter().zip(&self.paces).map(curve).collect(), &self.paces)
    }
}

/// `μ + L z` in position and force, where `L L' = Σ`.
fn stray(Gaussian { mut mean, covariance }: Gaussian, noise: &Point) -> DVector<f64> {
    let size = mean.len().min(TIME);
    if let Some(factor) = covariance.view((0, 0), (size, size)).cholesky() {
        let shift = factor.l() * noise.rows(0, size);
        for (at, (value, shift)) in mean.iter_mut().zip(&shift).enumerate() {
            // A lighter force approaches zero, so that no stroke vanishes.
            *value = if at == FORCE && *shift < 0.0 && *value > 0.0 {
                *value * (shift / *value).exp()
            } else {
                *value + shift
            };
        }
    }
    mean
}
