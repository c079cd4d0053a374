//! The training loop, which joins a [`Trainer`], a training set and a checkpoint folder.

use std::path::Path;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::Serialize;
use showhow_base::{Monitor, Seed};
use showhow_dataset::Dataset;
use showhow_teach::TeachError;

use crate::checkpoint::{CheckpointFolder, Config, Measurement};
use crate::device::Device;
use crate::error::{PolicyError, Result};
use crate::networks::Network;
use crate::options::TrainOptions;
use crate::trainer::Trainer;
use crate::training_set::TrainingSet;

/// The most parameters of a network. Training needs about 50 bytes for each.
const MAX_PARAMETERS: usize = 400_000_000;
/// The time between two saves, which is the most training that a kill loses.
const SAVE_INTERVAL: Duration = Duration::from_secs(30);
/// The number of measurements after the one at step 0.
const MEASUREMENTS: usize = 5;
/// The most held-out frames that one measurement samples a chunk for.
const MEASURED_FRAMES: usize = 512;
/// The number of those frames that one thread samples together.
const MEASURED_BATCH: usize = 64;

/// The summary of a finished training.
#[derive(Clone, Debug, Serialize)]
pub struct Trained {
    /// The number of gradient steps, those of earlier runs included.
    pub steps: usize,
    /// The step from which this run went on.
    pub resumed_from: usize,
    /// The count of learned numbers.
    pub parameters: usize,
    /// The features that the policy observes.
    pub inputs: Vec<String>,
    /// The number of frames trained on.
    pub frames: usize,
    /// The number of frames held out.
    pub held_out_frames: usize,
    /// Whether any demonstration came from a simulated operator.
    pub simulated_operator: bool,
    /// The measurements, from step 0 to the last.
    pub history: Vec<Measurement>,
}

/// Trains a policy into the checkpoint folder `out`, going on from what is there.
/// An interrupted run ends with the same weights as one that was not.
pub fn train(
    datasets: &[Dataset],
    settings: &TrainOptions,
    seed: Seed,
    device: Device,
    out: &Path,
    monitor: &dyn Monitor,
) -> Result<Trained> {
    // Read the examples, which decide the settings that were left out.
    let device = device.open()?;
    let data = TrainingSet::prepare(datasets, settings, seed, out, monitor)?;
    let settings = &data.config.settings;
    let network = build_network(&data.config)?;

    // Go on from what the folder holds, or start afresh.
    let folder = CheckpointFolder::claim(out, &data.config)?;
    let mut trainer = Trainer::new(network, settings.clone(), seed, &device);
    let mut history = match folder.resume(&mut trainer, &device)? {
        Some(history) => history,
        None => vec![measure(&trainer, &data, None)?],
    };
    let resumed_from = trainer.steps_taken();
    monitor.resume(resumed_from);

    // Train, and save what was reached even after an interruption.
    take_steps(&mut trainer, &data, &folder, &mut history, monitor)?;
    if trainer.steps_taken() > resumed_from || !folder.has_weights() {
        folder.save(&trainer, &history)?;
    }
    if !trainer.is_finished() {
        return Err(TeachError::Interrupted.into());
    }
    Ok(summarise(&trainer, &data, resumed_from, history))
}

/// Builds the network, unless it is too large to train.
fn build_network(config: &Config) -> Result<Network> {
    let network = config.network();
    let parameters = network.layout.parameter_count();
    if parameters > MAX_PARAMETERS {
        return Err(PolicyError::Refused(format!(
            "{parameters} parameters are past the limit of {MAX_PARAMETERS}; lower the widths"
        )));
    }
    Ok(network)
}

/// Steps the trainer to its end or to an interruption, and measures and saves on the way.
fn take_steps(
    trainer: &mut Trainer,
    data: &TrainingSet,
    folder: &CheckpointFolder,
    history: &mut Vec<Measurement>,
    monitor: &dyn Monitor,
) -> Result<()> {
    let settings = &data.config.settings;
    let kept_steps = settings.checkpoint_steps();
    let earlier_kept_steps = &kept_steps[1..];
    let mut saved_at = Instant::now();
    while !trainer.is_finished() && !monitor.interrupted() {
        let loss = trainer.step(|numbers| data.draw_batch(numbers))?;
        let step = trainer.steps_taken();
        if !loss.is_finite() {
            let cause = format!("training diverged at step {step}; lower the learning rate");
            return Err(PolicyError::Refused(cause));
        }

        if (1..=MEASUREMENTS).any(|part| step == settings.steps() * part / MEASUREMENTS) {
            history.push(measure(trainer, data, Some(loss))?);
        }
        if earlier_kept_steps.contains(&step) {
            folder.keep_step(trainer, history)?;
        }
        if saved_at.elapsed() > SAVE_INTERVAL {
            folder.save(trainer, history)?;
            saved_at = Instant::now();
        }
        monitor.advance(1);
    }
    Ok(())
}

/// Measures the EMA weights' error on held-out frames that are evenly spaced.
fn measure(trainer: &Trainer, data: &TrainingSet, loss: Option<f32>) -> Result<Measurement> {
    let stride = data.held_out.count().div_ceil(MEASURED_FRAMES).max(1);
    let frames = Vec::from_iter((0..data.held_out.count()).step_by(stride));
    let errors: Vec<f32> = frames
        .par_chunks(MEASURED_BATCH)
        .map(|frames| squared_error(trainer, data, frames))
        .collect::<Result<_>>()?;

    let total: f32 = errors.iter().sum();
    let count = frames.len() * data.config.settings.action_steps() * data.config.action_width();
    let held_out_error = (!frames.is_empty()).then(|| (total / count as f32).sqrt());
    Ok(Measurement { step: trainer.steps_taken(), loss, held_out_error })
}

/// Samples a chunk at each of these held-out frames, and sums the squared errors of the actions
/// that would be executed.
fn squared_error(trainer: &Trainer, data: &TrainingSet, frames: &[usize]) -> Result<f32> {
    let TrainingSet { config, held_out, .. } = data;
    let Config { settings, bounds, seed, .. } = config;

    // Sample from the central crops, with one random stream for each frame.
    let seed = seed.named("measure");
    let mut randoms = Vec::from_iter(frames.iter().map(|&frame| seed.at(frame).random()));
    let observed = held_out.batch(frames, settings, |_, central| central)?.observed;
    let sampled = trainer.network().sample(trainer.ema(), settings, observed, bounds, &mut randoms);

    let lead = settings.lead() * config.action_width();
    let executed = settings.action_steps() * config.action_width();
    let mut sum = 0.0;
    for (chunk, &frame) in sampled.chunks_exact(bounds.len()).zip(frames) {
        let demonstrated = &held_out.chunks.row(frame)[lead..];
        for (sampled, demonstrated) in chunk[lead..][..executed].iter().zip(demonstrated) {
            sum += (sampled - demonstrated).powi(2);
        }
    }
    Ok(sum)
}

fn summarise(
    trainer: &Trainer,
    data: &TrainingSet,
    resumed_from: usize,
    history: Vec<Measurement>,
) -> Trained {
    let spec = &data.config.spec;
    let numeric = spec.inputs.iter().map(|(feature, _)| feature.clone());
    let cameras = spec.cameras.iter().map(|(feature, _)| feature.clone());
    Trained {
        steps: trainer.steps_taken(),
        resumed_from,
        parameters: trainer.network().layout.parameter_count(),
        inputs: numeric.chain(cameras).collect(),
        frames: data.training.count(),
        held_out_frames: data.held_out.count(),
        simulated_operator: data.config.simulated_operator,
        history,
    }
}
