//! `showhow train`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use showhow::dataset::Dataset;
use showhow::policy::{Device, train};
use showhow::scenarios::{ActionSpace, Denoiser, Prediction, Sampler, Training};
use showhow::teach::Seed;

use super::progress::Bar;
use super::{Output, choice, operator_note, table};

#[derive(clap::Args)]
pub struct Arguments {
    /// LeRobot v3.0 datasets with the same rate and features
    #[arg(required = true)]
    datasets: Vec<PathBuf>,
    /// The checkpoint's folder
    #[arg(long)]
    out: PathBuf,
    /// The network
    #[arg(long, value_parser = choice::<Denoiser>(), default_value_t = Training::default().denoiser)]
    denoiser: Denoiser,
    /// Of each MLP block or U-Net level [default: 256,256,256 or 64,128,256]
    #[arg(long, value_delimiter = ',')]
    widths: Vec<usize>,
    /// Per-step deltas, targets relative to the chunk's start, or absolute targets [default: delta, or relative for a
    /// dataset of absolute targets]
    #[arg(long, value_parser = choice::<ActionSpace>())]
    actions: Option<ActionSpace>,
    /// What the denoiser is trained to give
    #[arg(long, value_parser = choice::<Prediction>(), default_value_t = Training::default().prediction)]
    prediction: Prediction,
    /// How chunks are drawn
    #[arg(long, value_parser = choice::<Sampler>(), default_value_t = Training::default().sampler)]
    sampler: Sampler,
    /// Denoising steps for one chunk, up to 100
    #[arg(long, default_value_t = Training::default().sampling_steps)]
    sampling_steps: usize,
    /// Observations that the policy sees
    #[arg(long, default_value_t = Training::default().observation_steps)]
    observation_steps: usize,
    /// Actions that it predicts
    #[arg(long, default_value_t = Training::default().horizon)]
    horizon: usize,
    /// How many of them are executed
    #[arg(long, default_value_t = Training::default().action_steps)]
    action_steps: usize,
    /// Gradient steps
    #[arg(long, default_value_t = Training::default().steps)]
    steps: usize,
    /// Chunks in a step
    #[arg(long, default_value_t = Training::default().batch)]
    batch: usize,
    /// Parts of a batch that are computed side by side: the most cores that a step can use
    #[arg(long, default_value_t = Training::default().shards)]
    shards: usize,
    /// The peak of the schedule
    #[arg(long, default_value_t = Training::default().learning_rate)]
    learning_rate: f64,
    /// Share of the episodes that is kept out of training, to measure the error on
    #[arg(long, default_value_t = 0.05)]
    held_out: f64,
    /// Where to compute
    #[arg(long, value_parser = choice::<Device>(), default_value_t)]
    device: Device,
    /// Decides the initial weights, the batches and the held-out episodes
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let settings = Training {
            denoiser: self.denoiser,
            widths: self.widths,
            actions: self.actions,
            prediction: self.prediction,
            sampler: self.sampler,
            sampling_steps: self.sampling_steps,
            observation_steps: self.observation_steps,
            horizon: self.horizon,
            action_steps: self.action_steps,
            steps: self.steps,
            batch: self.batch,
            shards: self.shards,
            learning_rate: self.learning_rate,
            held_out: self.held_out,
        };
        let datasets = self.datasets.iter().map(|path| Dataset::open(path)).collect::<Result<Vec<_>, _>>()?;
        let trained =
            train(&datasets, &settings, Seed(self.seed), self.device, &self.out, &Bar::new("train", self.steps))?;

        let figure = |value: Option<f32>| value.map_or("-".into(), |value| format!("{value:.4}"));
        let rows = trained.history.iter().map(|it| [it.step.to_string(), figure(it.loss), figure(it.held_out_error)]);
        let mut json = json!(trained);
        json["checkpoint"] = self.out.display().to_string().into();
        let paragraphs = [
            table(["step", "batch loss", "held-out action error (standard deviations)"], rows),
            format!(
                "{} parameters; {} frames trained on and {} held out.",
                trained.parameters, trained.frames, trained.held_out_frames
            ),
            operator_note(trained.simulated_operator),
            format!("Checkpoint: {}", self.out.display()),
        ];
        Ok(Output::new(paragraphs, json))
    }
}
