//! The training loop, with its checkpoints and its measurements on held-out episodes.

use std::path::Path;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use showhow_base::durable::{self, FolderLock};
use showhow_base::{Monitor, Seed};
use showhow_dataset::{Dataset, DatasetError};
use showhow_teach::{PolicySpec, TeachError};

use crate::checkpoint::{self, CONFIG, Config, Progress, TRAINING, WEIGHTS};
use crate::error::Result;
use crate::examples::{self, Examples};
use crate::{Device, PolicyError, TrainOptions, Trainer};

/// Training needs about 50 bytes for each.
const MAX_PARAMETERS: usize = 400_000_000;
/// A kill loses at most this much training.
const SAVE_INTERVAL: Duration = Duration::from_secs(30);
/// Measurements after the one at step 0.
const MEASUREMENTS: usize = 5;
/// The most held-out frames that one measurement samples a chunk for.
const MEASURED_FRAMES: usize = 512;
/// The sets of the optimiser's state, in its order.
const PREFIXES: [&str; 4] = ["weights.", "average.", "first_moment.", "second_moment."];

/// The state of training at one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// Steps taken.
    pub step: usize,
    /// The loss of that step's batch.
    pub loss: Option<f32>,
    /// Root mean square difference between sampled and demonstrated actions on held-out episodes, over the executed
    /// part of a chunk, in standard deviations of the training actions, or in half their range for the classic U-Net.
    pub held_out_error: Option<f32>,
}

/// What training did.
#[derive(Clone, Debug, Serialize)]
pub struct Trained {
    /// Gradient steps, those of earlier runs included.
    pub steps: usize,
    /// The step from which this run went on.
    pub resumed_from: usize,
    /// Learned numbers.
    pub parameters: usize,
    /// The features that the policy observes.
    pub inputs: Vec<String>,
    /// Frames trained on.
    pub frames: usize,
    /// Frames held out.
    pub held_out_frames: usize,
    /// Whether any demonstration came from a simulated operator.
    pub simulated_operator: bool,
    /// From step 0 to the last.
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
    let device = device.open()?;
    let (config, [examples, held_out]) = examples::prepare(datasets, settings, seed, out, monitor)?;
    let (network, settings) = (config.network(), &config.settings);
    let parameters = network.layout.parameter_count();
    if parameters > MAX_PARAMETERS {
        return Err(PolicyError::Refused(format!(
            "{parameters} parameters are past the limit of {MAX_PARAMETERS}; lower the widths"
        )));
    }
    let _lock = claim(out, &config)?;

    let mut learner = Trainer::new(network, settings.clone(), seed, &device);
    let mut history = Vec::new();
    if out.join(TRAINING).exists() {
        (learner.state.0, Progress { step: learner.step, history }) =
            checkpoint::read(&out.join(TRAINING), &learner.network.layout, PREFIXES, &device)?;
    } else {
        history.push(measure(&learner, &config, &held_out, None)?);
    }
    let (resumed_from, mut saved_at) = (learner.step, Instant::now());
    monitor.resume(resumed_from);

    let (draw, kept_steps) = (seed.named("examples"), settings.checkpoint_steps());
    while learner.step < settings.steps() && !monitor.interrupted() {
        let loss = learner.step(|numbers| {
            let mut randoms = Vec::from_iter(numbers.map(|number| draw.at(number).random()));
            let frames = Vec::from_iter(
                randoms.iter_mut().map(|it| examples.draw(&settings.dataset_weights, it)),
            );
            examples.batch(&frames, settings, |at, crop| crop.moved(&mut randoms[at]))
        })?;
        if !loss.is_finite() {
            return Err(PolicyError::Refused(format!(
                "training diverged at step {}; lower the learning rate",
                learner.step
            )));
        }
        if (1..=MEASUREMENTS).any(|part| learner.step == settings.steps() * part / MEASUREMENTS) {
            history.push(measure(&learner, &config, &held_out, Some(loss))?);
        }
        if kept_steps[1..].contains(&learner.step) {
            let (path, progress) =
                (out.join(checkpoint::earlier_weights(learner.step)), progress(&learner, &history));
            checkpoint::write(&path, &learner.network.layout, &[("", learner.ema())], &progress)?;
        }
        if saved_at.elapsed() > SAVE_INTERVAL {
            save(&learner, &history, out)?;
            saved_at = Instant::now();
        }
        monitor.advance(1);
    }
    if learner.step > resumed_from || !out.join(WEIGHTS).exists() {
        save(&learner, &history, out)?;
    }
    if learner.step < settings.steps() {
        return Err(TeachError::Interrupted.into());
    }
    let PolicySpec { inputs, cameras, .. } = &config.interface;
    let (frames, held_out_frames) = (examples.count(), held_out.count());
    Ok(Trained {
        steps: learner.step,
        resumed_from,
        parameters,
        inputs: inputs
            .iter()
            .map(|(feature, _)| feature)
            .chain(cameras.iter().map(|(it, _)| it))
            .cloned()
            .collect(),
        frames,
        held_out_frames,
        simulated_operator: config.simulated_operator,
        history,
    })
}

/// Takes the folder, which must be new or hold the same training.
fn claim(out: &Path, config: &Config) -> Result<FolderLock> {
    let lock = FolderLock::claim(out, CONFIG)?;
    if !out.join(CONFIG).exists() {
        durable::write_json(&out.join(CONFIG), config)?;
        return Ok(lock);
    }
    let stored = Config::read(out)?;
    let difference = match () {
        () if stored.settings != config.settings => "other settings",
        () if stored.seed != config.seed => "another seed",
        () if stored.data != config.data => "other data",
        () => return Ok(lock),
    };
    Err(DatasetError::unsuitable(
        out,
        format!("holds a checkpoint trained with {difference}, which stays as it is; choose another folder"),
    )
    .into())
}

fn progress(learner: &Trainer, history: &[Measurement]) -> Progress {
    Progress { step: learner.step, history: history.to_vec() }
}

fn save(learner: &Trainer, history: &[Measurement], out: &Path) -> Result<()> {
    let (layout, progress) = (&learner.network.layout, progress(learner, history));
    // In this order, so that a finished training state always has its weights beside it.
    checkpoint::write(&out.join(WEIGHTS), layout, &[("", learner.ema())], &progress)?;
    let sets: Vec<_> = PREFIXES.into_iter().zip(&learner.state.0).collect();
    Ok(checkpoint::write(&out.join(TRAINING), layout, &sets, &progress)?)
}

fn measure(
    learner: &Trainer,
    config: &Config,
    held_out: &Examples,
    loss: Option<f32>,
) -> Result<Measurement> {
    let (network, weights, settings) = (&learner.network, learner.ema(), &config.settings);
    let frames: Vec<usize> =
        (0..held_out.count()).step_by(held_out.count().div_ceil(MEASURED_FRAMES).max(1)).collect();
    let [lead, executed] =
        [settings.lead(), settings.action_steps()].map(|steps| steps * config.action_width());
    let squared_error = |frames: &[usize]| {
        let mut randoms: Vec<_> =
            frames.iter().map(|&frame| config.seed.named("measure").at(frame).random()).collect();
        let sampled = network.sample(
            weights,
            settings,
            held_out.batch(frames, settings, |_, central| central)?.observed,
            &config.bounds,
            &mut randoms,
        );
        let pairs =
            sampled.chunks_exact(config.bounds.len()).zip(frames).flat_map(|(chunk, &frame)| {
                chunk[lead..][..executed].iter().zip(&held_out.chunks.row(frame)[lead..])
            });
        Ok(pairs.map(|(sampled, shown)| (sampled - shown).powi(2)).sum::<f32>())
    };
    let total: f32 =
        frames.par_chunks(64).map(squared_error).collect::<Result<Vec<_>>>()?.iter().sum();
    Ok(Measurement {
        step: learner.step,
        loss,
        held_out_error: (!frames.is_empty())
            .then(|| (total / (frames.len() * executed) as f32).sqrt()),
    })
}
