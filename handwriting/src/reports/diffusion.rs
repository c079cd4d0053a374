//! Our diffusion policy on the strokes that the mixtures get: its chunk is a whole stroke, and it
//! observes which one.

use std::convert::Infallible;

use anyhow::Result;
use showhow_base::{Monitor, Seed};
use showhow_policy::networks::{CameraShape, Network, Observed};
use showhow_policy::{Batch, Device, Normaliser, TrainOptions, Trainer};

use crate::comparison::{GeneratedLetters, SAMPLES};
use crate::corpus::Corpus;
use crate::settings::Settings;
use crate::training_set::TrainingSet;
use crate::writing::{Point, Stroke};

/// The number of values in a point.
const WIDTH: usize = 4;
/// The number of values in a chunk, which is one curve.
const CHUNK_LENGTH: usize = TrainingSet::POINTS * WIDTH;

/// Trains for so many steps, and samples each letter several times.
pub fn write(
    corpus: &Corpus,
    steps: usize,
    device: Device,
    seed: Seed,
    monitor: &dyn Monitor,
) -> Result<GeneratedLetters> {
    // Make each curve of each stroke one example.
    let letter_settings = Settings::default();
    let sets = corpus.by_character().map(|group| TrainingSet::new(group, &letter_settings));
    let sets = Vec::from_iter(sets);
    let examples = StrokeExamples::new(&sets);

    // Train on examples that are drawn at random.
    let options = TrainOptions {
        horizon: Some(TrainingSet::POINTS),
        observation_steps: Some(1),
        steps: Some(steps),
        ..TrainOptions::default()
    };
    let network = Network::new(&options, examples.stroke_count, WIDTH, CameraShape::default());
    let mut trainer = Trainer::new(network.clone(), options.clone(), seed, &device.open()?);
    let example_seed = seed.named("examples");
    for _ in 0..steps {
        monitor.check()?;
        let Ok(_loss) =
            trainer.step(|numbers| Ok::<_, Infallible>(examples.batch(numbers, example_seed)));
        monitor.advance(1);
    }

    // Sample all strokes at once, and deal them out to their letters.
    let bounds = Normaliser::bounds(&examples.chunks, CHUNK_LENGTH);
    let strokes = Vec::from_iter(0..examples.stroke_count);
    let mut written = GeneratedLetters::new();
    for sample in 0..SAMPLES {
        let sample_seed = seed.named("sample").at(sample);
        let mut randoms = Vec::from_iter(strokes.iter().map(|&it| sample_seed.at(it).random()));
        let observed = examples.observe(&strokes);
        let mut values = network.sample(trainer.ema(), &options, observed, &bounds, &mut randoms);
        examples.normaliser.restore(&mut values);

        let (chunks, _) = values.as_chunks::<CHUNK_LENGTH>();
        let mut curves = chunks.iter().map(curve_of);
        for set in &sets {
            let writing = set.write(curves.by_ref().take(set.curves.len()).collect());
            written.entry(set.character).or_default().push(writing);
        }
    }
    Ok(written)
}

/// The curves of all letters, as the policy learns them.
struct StrokeExamples {
    /// The number of strokes in all letters together.
    stroke_count: usize,
    /// The index of each example's stroke among those.
    strokes: Vec<usize>,
    /// The standardised chunks, one after another.
    chunks: Vec<f32>,
    normaliser: Normaliser,
}

impl StrokeExamples {
    fn new(sets: &[TrainingSet]) -> Self {
        let mut stroke_count = 0;
        let mut strokes = Vec::new();
        let mut chunks = Vec::new();
        for curves in sets.iter().flat_map(|set| &set.curves) {
            strokes.extend(std::iter::repeat_n(stroke_count, curves.len()));
            chunks.extend(curves.iter().flatten().flatten().map(|&value| value as f32));
            stroke_count += 1;
        }
        let normaliser = Normaliser::fit(&chunks, &[0.0; CHUNK_LENGTH]);
        normaliser.standardise(&mut chunks);
        Self { stroke_count, strokes, chunks, normaliser }
    }

    /// Encodes each stroke's index as one-hot, with the variance of a standardised input.
    fn observe(&self, strokes: &[usize]) -> Observed {
        let scale = (self.stroke_count as f32).sqrt();
        let mut states = Vec::with_capacity(strokes.len() * self.stroke_count);
        for &stroke in strokes {
            states.extend((0..self.stroke_count).map(|index| f32::from(index == stroke) * scale));
        }
        Observed { states, pictures: Vec::new() }
    }

    /// Draws one example for each of the trainer's `numbers`.
    fn batch(&self, numbers: impl Iterator<Item = usize>, seed: Seed) -> Batch {
        let mut strokes = Vec::new();
        let mut chunks = Vec::new();
        for number in numbers {
            let example = seed.at(number).random().below(self.strokes.len());
            strokes.push(self.strokes[example]);
            chunks.extend_from_slice(&self.chunks[example * CHUNK_LENGTH..][..CHUNK_LENGTH]);
        }
        Batch { observed: self.observe(&strokes), chunks }
    }
}

fn curve_of(chunk: &[f32; CHUNK_LENGTH]) -> Stroke {
    let (points, _) = chunk.as_chunks::<WIDTH>();
    points.iter().map(|point| Point::from(point.map(f64::from))).collect()
}
