//! `showhow train`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use showhow::base::Seed;
use showhow::dataset::Share;
use showhow::policy::{
    ActionSpace, Backbone, Denoiser, Device, Inputs, Method, Prediction, Sampler, TrainOptions,
    resolve, train,
};

use super::progress::Bar;
use super::{Output, choice, operator_note, picture_size, shares, table};

/// The flags of a policy and its training.
#[derive(clap::Args)]
#[command(next_help_heading = "The policy")]
pub struct Settings {
    /// Its kind
    #[arg(long, value_parser = choice::<Method>(), default_value_t = TrainOptions::default().method)]
    policy: Method,
    /// What it observes besides the robot's state [default: state, or cameras for a dataset with
    /// pictures and no poses of objects]
    #[arg(long, value_parser = choice::<Inputs>())]
    inputs: Option<Inputs>,
    /// The cameras that it looks through, such as wrist [default: all]
    #[arg(long, value_delimiter = ',')]
    cameras: Vec<String>,
    /// The network that each camera's pictures go through
    #[arg(long, value_parser = choice::<Backbone>(), default_value_t = TrainOptions::default().encoder)]
    encoder: Backbone,
    /// The WIDTHxHEIGHT that pictures are stretched to [default: their own, shrunk until the
    /// shorter side is 96]
    #[arg(long, value_parser = picture_size)]
    picture_size: Option<[usize; 2]>,
    /// The share of each side that is seen, at a random place in training
    #[arg(long, default_value_t = TrainOptions::default().crop)]
    crop: f64,
    /// How many of the newest observations have their pictures seen
    #[arg(long, default_value_t = TrainOptions::default().picture_steps)]
    picture_steps: usize,
    /// The network of a diffusion policy
    #[arg(long, value_parser = choice::<Denoiser>(), default_value_t = TrainOptions::default().denoiser)]
    denoiser: Denoiser,
    /// Of each MLP block, U-Net level, ACT layer or LSTM [default: 256,256,256; 64,128,256; 64,64;
    /// 64,64]
    #[arg(long, value_delimiter = ',')]
    widths: Vec<usize>,
    /// Per-step deltas, targets relative to the chunk's start, or absolute targets [default: delta,
    /// or relative for a dataset of absolute targets]
    #[arg(long, value_parser = choice::<ActionSpace>())]
    actions: Option<ActionSpace>,
    /// What the denoiser is trained to give
    #[arg(long, value_parser = choice::<Prediction>(), default_value_t = TrainOptions::default().prediction)]
    prediction: Prediction,
    /// How chunks are drawn
    #[arg(long, value_parser = choice::<Sampler>(), default_value_t = TrainOptions::default().sampler)]
    sampler: Sampler,
    /// Denoising steps for one chunk, up to 100
    #[arg(long, default_value_t = TrainOptions::default().sampling_steps)]
    sampling_steps: usize,
    /// Observations that the policy sees [default: 2, or 1 for act and bc, and 10 for bc-rnn]
    #[arg(long)]
    observation_steps: Option<usize>,
    /// Actions that it predicts [default: 16, or 1 for bc and bc-rnn]
    #[arg(long)]
    horizon: Option<usize>,
    /// How many of them are executed before it is asked again [default: half, or 1 with ensembling]
    #[arg(long)]
    action_steps: Option<usize>,
    /// Average all chunks that cover a step [default: true only for act]
    #[arg(long)]
    ensembling: Option<bool>,
    /// Train act without its latent style
    #[arg(long)]
    no_cvae: bool,
    /// Gradient steps [default: 5000; 12000 with cameras; 16000 for the usual policy on people's
    /// data]
    #[arg(long)]
    steps: Option<usize>,
    /// Examples in a step [default: 256, or 128 for bc-rnn, 64 for act and 32 with cameras]
    #[arg(long)]
    batch: Option<usize>,
    /// How often each example's chunk is noised in a step [default: 1, or 4 with cameras]
    #[arg(long)]
    noise_draws: Option<usize>,
    /// Parts of a batch that are computed side by side: the most cores that a step can use
    #[arg(long, default_value_t = TrainOptions::default().shards)]
    shards: usize,
    /// The peak of the schedule
    #[arg(long, default_value_t = TrainOptions::default().learning_rate)]
    learning_rate: f64,
}

impl From<Settings> for TrainOptions {
    fn from(flags: Settings) -> Self {
        Self {
            method: flags.policy,
            ensembling: flags.ensembling,
            cvae: !flags.no_cvae,
            inputs: flags.inputs,
            cameras: flags.cameras,
            encoder: flags.encoder,
            picture_size: flags.picture_size,
            crop: flags.crop,
            picture_steps: flags.picture_steps,
            denoiser: flags.denoiser,
            widths: flags.widths,
            actions: flags.actions,
            prediction: flags.prediction,
            sampler: flags.sampler,
            sampling_steps: flags.sampling_steps,
            observation_steps: flags.observation_steps,
            horizon: flags.horizon,
            action_steps: flags.action_steps,
            steps: flags.steps,
            batch: flags.batch,
            noise_draws: flags.noise_draws,
            shards: flags.shards,
            learning_rate: flags.learning_rate,
            ..Self::default()
        }
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    /// LeRobot datasets with the same rate and features: whole, with a number of episodes as
    /// DATASET:COUNT, or with their part in each batch as DATASET@WEIGHT
    #[arg(required = true)]
    datasets: Vec<String>,
    /// The checkpoint's folder
    #[arg(long)]
    out: PathBuf,
    /// Share of the episodes that is kept out of training, to measure the error on
    #[arg(long, default_value_t = 0.05)]
    held_out: f64,
    /// Checkpoints to keep: the last, and those before it at each tenth of the steps
    #[arg(long, default_value_t = 1)]
    checkpoints: usize,
    /// Where to compute
    #[arg(long, value_parser = choice::<Device>(), default_value_t)]
    device: Device,
    /// Decides the initial weights, the batches and the held-out episodes
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    settings: Settings,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let (shares, dataset_weights) = shares::parse(&self.datasets)?;
        if let Some(empty) = shares.iter().find(|share| share.count == 0) {
            bail!("{}: gives no episodes", empty.dataset.root().display());
        }
        let held_out = self.held_out;
        let checkpoints = self.checkpoints;
        let settings =
            TrainOptions { held_out, checkpoints, dataset_weights, ..self.settings.into() };
        let datasets = Share::take_in_turn(&shares)?;
        let bar = Bar::new("train", resolve(&datasets, &settings)?.0.steps());
        let trained = train(&datasets, &settings, Seed(self.seed), self.device, &self.out, &bar)?;

        let figure = |value: Option<f32>| value.map_or("-".into(), |value| format!("{value:.4}"));
        let rows = trained
            .history
            .iter()
            .map(|it| [it.step.to_string(), figure(it.loss), figure(it.held_out_error)]);
        let mut json = json!(trained);
        json["checkpoint"] = self.out.display().to_string().into();
        let paragraphs = [
            table(["step", "batch loss", "held-out action error (standard deviations)"], rows),
            format!(
                "{} parameters; {} frames trained on and {} held out.",
                trained.parameters, trained.frames, trained.held_out_frames
            ),
            format!("It observes {}.", trained.inputs.join(", ")),
            operator_note(trained.simulated_operator),
            format!("Checkpoint: {}", self.out.display()),
        ];
        Ok(Output::new(paragraphs, json))
    }
}
