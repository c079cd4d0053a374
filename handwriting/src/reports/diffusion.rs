//! Our diffusion policy on the strokes that the mixtures get: its chunk is a whole stroke, and it observes which one.

use std::convert::Infallible;

use anyhow::Result;
use showhow_base::{Monitor, Seed};
use showhow_policy::networks::{CameraShape, Network, Observed};
use showhow_policy::{Batch, Device, Normaliser, TrainOptions, Trainer};

use crate::comparison::{SAMPLES, Written};
use crate::{Corpus, Point, Settings, TrainingSet};

/// The numbers of a point.
const WIDTH: usize = 4;

/// Trains for so many steps, and samples each letter several times.
pub fn write(
    corpus: &Corpus,
    steps: usize,
    device: Device,
    seed: Seed,
    monitor: &dyn Monitor,
) -> Result<Written> {
    let lessons = Vec::from_iter(
        corpus.by_character().map(|shown| TrainingSet::new(shown, &Settings::default())),
    );
    let (mut kinds, mut chunks, mut count) = (Vec::new(), Vec::new(), 0);
    for curves in lessons.iter().flat_map(|lesson| &lesson.curves) {
        kinds.extend(curves.iter().map(|_| count));
        chunks.extend(curves.iter().flatten().flatten().map(|&value| value as f32));
        count += 1;
    }
    let length = TrainingSet::POINTS * WIDTH;
    let scaling = Normaliser::fit(&chunks, &vec![0.0; length]);
    scaling.standardise(&mut chunks);
    let observe = |kinds: &[usize]| {
        // One-hot, with the variance of a standardised input.
        let states = kinds.iter().flat_map(|&kind| {
            (0..count).map(move |at| f32::from(at == kind) * (count as f32).sqrt())
        });
        Observed { states: states.collect(), pictures: Vec::new() }
    };

    let settings = TrainOptions {
        horizon: Some(TrainingSet::POINTS),
        observation_steps: Some(1),
        steps: Some(steps),
        ..TrainOptions::default()
    };
    let network = Network::new(&settings, count, WIDTH, CameraShape::default());
    let (mut learner, draw) = (
        Trainer::new(network.clone(), settings.clone(), seed, &device.open()?),
        seed.named("examples"),
    );
    for _ in 0..steps {
        monitor.check()?;
        let Ok(_loss) = learner.step(|numbers| {
            let drawn =
                Vec::from_iter(numbers.map(|number| draw.at(number).random().below(kinds.len())));
            let chunks =
                drawn.iter().flat_map(|at| &chunks[at * length..][..length]).copied().collect();
            Ok::<_, Infallible>(Batch {
                observed: observe(&Vec::from_iter(drawn.iter().map(|&at| kinds[at]))),
                chunks,
            })
        });
        monitor.advance(1);
    }

    let (bounds, all) = (Normaliser::bounds(&chunks, length), Vec::from_iter(0..count));
    let mut written = Written::new();
    for sample in 0..SAMPLES {
        let mut randoms = Vec::from_iter(
            all.iter().map(|&kind| seed.named("sample").at(sample).at(kind).random()),
        );
        let mut values =
            network.sample(learner.ema(), &settings, observe(&all), &bounds, &mut randoms);
        scaling.restore(&mut values);
        let point = |numbers: &[f32]| Point::from_iterator(numbers.iter().map(|&it| it.into()));
        let mut curves =
            values.chunks_exact(length).map(|chunk| chunk.chunks_exact(WIDTH).map(point).collect());
        for lesson in &lessons {
            written
                .entry(lesson.character)
                .or_default()
                .push(lesson.write(curves.by_ref().take(lesson.curves.len()).collect()));
        }
    }
    Ok(written)
}
