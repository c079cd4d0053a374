//! The settings of a policy and of its training, as files and flags give them.
//!
//! The defaults and limits that depend on the method are in `learners`.

use serde::{Deserialize, Serialize};
use showhow_base::checks::{distinct, within};
use showhow_scenarios::Filming;

use crate::choices::{ActionSpace, Backbone, Denoiser, Inputs, Prediction, Sampler};
use crate::learners::{Learner, LearnerDefaults, LearnerOptions, Method};
use crate::noise_schedule::TIMESTEP_COUNT;

/// The settings of a policy and of its training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainOptions {
    /// The kind of the policy.
    pub method: Method,
    /// What the policy observes. Left out, it is `State`, or `Cameras` for a dataset with pictures
    /// and no poses of objects.
    pub inputs: Option<Inputs>,
    /// The cameras that the policy looks through. An empty list takes all.
    pub cameras: Vec<String>,
    /// The backbone of each camera's encoder.
    pub encoder: Backbone,
    /// The width and height that pictures are stretched to. Left out, it is that of the first
    /// camera, shrunk until its shorter side is at most 96.
    pub picture_size: Option<[usize; 2]>,
    /// The share of each side that is seen: at a random place in training, and in the middle
    /// afterwards.
    pub crop: f64,
    /// The number of newest observations whose pictures are seen.
    pub picture_steps: usize,
    /// The network of a diffusion policy.
    pub denoiser: Denoiser,
    /// The width of each MLP block, U-Net level, transformer layer or LSTM. An empty list takes the
    /// network's usual ones.
    pub widths: Vec<usize>,
    /// The number of observations that the policy sees. Left out, it is 2, or 1 for ACT and BC and
    /// 10 for BC-RNN.
    pub observation_steps: Option<usize>,
    /// The number of actions that the policy predicts. Left out, it is 16, or 1 for BC and BC-RNN.
    pub horizon: Option<usize>,
    /// The number of actions that are executed before the policy is asked again. Left out, it is
    /// half the horizon, or 1 with ensembling.
    pub action_steps: Option<usize>,
    /// Whether each action is an average over all chunks that cover its step. Left out, it is so
    /// only for ACT.
    pub ensembling: Option<bool>,
    /// Whether ACT has its CVAE encoder and latent variable.
    pub cvae: bool,
    /// The form of the actions. Left out, it is `Delta`, or `Relative` for a dataset of absolute
    /// targets.
    pub actions: Option<ActionSpace>,
    /// The denoiser's target.
    pub prediction: Prediction,
    /// The method by which a diffusion policy draws chunks.
    pub sampler: Sampler,
    /// The number of denoising steps for one chunk.
    pub sampling_steps: usize,
    /// The number of gradient steps. Left out, it is 5000, or 12,000 with cameras, or else 16,000
    /// for a diffusion MLP that learns from people, whose demonstrations vary far more than the
    /// simulated operator's.
    pub steps: Option<usize>,
    /// The number of examples in a step. Left out, it is 256, or 128 for BC-RNN, 64 for ACT and 32
    /// with cameras.
    pub batch: Option<usize>,
    /// The number of times that each example's chunk is noised in a step. Left out, it is 1, or 4
    /// with cameras, whose pictures cost far more to encode than a chunk does to denoise.
    pub noise_draws: Option<usize>,
    /// The number of parts of a batch that are computed side by side. More use more cores, and
    /// change only the rounding.
    pub shards: usize,
    /// The peak of the learning-rate schedule.
    pub learning_rate: f64,
    /// The share of the episodes that is kept out of training, to measure the error on.
    pub held_out: f64,
    /// The number of checkpoints that are kept: the last, and those before it.
    pub checkpoints: usize,
    /// The steps between kept checkpoints. Left out, it is a tenth of all.
    pub checkpoint_interval: Option<usize>,
    /// Each dataset's part in the batches, in proportion. An empty list draws every frame equally
    /// often.
    pub dataset_weights: Vec<f64>,
}

impl Default for TrainOptions {
    fn default() -> Self {
        Self {
            method: Method::Diffusion,
            inputs: None,
            cameras: Vec::new(),
            encoder: Backbone::Compact,
            picture_size: None,
            crop: 0.92,
            picture_steps: 1,
            denoiser: Denoiser::Mlp,
            widths: Vec::new(),
            observation_steps: None,
            horizon: None,
            action_steps: None,
            ensembling: None,
            cvae: true,
            actions: None,
            prediction: Prediction::V,
            sampler: Sampler::Ddim,
            sampling_steps: 10,
            steps: None,
            batch: None,
            noise_draws: None,
            shards: 2,
            learning_rate: 2e-3,
            held_out: 0.0,
            checkpoints: 1,
            checkpoint_interval: None,
            dataset_weights: Vec::new(),
        }
    }
}

impl TrainOptions {
    /// The number of diffusion timesteps in training.
    pub const NOISE_LEVELS: usize = TIMESTEP_COUNT;

    /// Gives the settings from which a learner makes its own config.
    pub(crate) fn learner_options(&self) -> LearnerOptions {
        LearnerOptions {
            denoiser: self.denoiser,
            prediction: self.prediction,
            sampler: self.sampler,
            sampling_steps: self.sampling_steps,
            noise_draws: self.noise_draws(),
            cvae: self.cvae,
        }
    }

    /// Gives the learner that these settings choose.
    pub(crate) fn learner(&self) -> Box<dyn Learner> {
        self.method.learner(&self.learner_options())
    }

    fn defaults(&self) -> LearnerDefaults {
        self.learner().defaults()
    }

    fn has_cameras(&self) -> bool {
        self.inputs == Some(Inputs::Cameras)
    }

    /// Gives the form of the actions, with the default for pose deltas filled in.
    pub fn action_space(&self) -> ActionSpace {
        self.actions.unwrap_or(ActionSpace::Delta)
    }

    /// Gives these settings for demonstrations that are not the simulated operator's.
    pub fn for_people(&self) -> Self {
        let longer = if self.has_cameras() { None } else { self.defaults().steps_for_people };
        Self { steps: self.steps.or(longer), ..self.clone() }
    }

    /// Tells whether this is Diffusion Policy as published, a U-Net that predicts the noise. It
    /// then keeps that code's and LeRobot's conventions: chunks begin at the oldest observation,
    /// and each action runs from -1 to 1.
    pub fn is_classic(&self) -> bool {
        self.learner().is_classic()
    }

    /// Gives the number of actions of a learned chunk that lie before its own step.
    pub fn lead(&self) -> usize {
        if self.is_classic() { self.observation_steps() - 1 } else { 0 }
    }

    /// Gives the observation steps, with the default filled in.
    pub fn observation_steps(&self) -> usize {
        self.observation_steps.unwrap_or_else(|| self.defaults().observation_steps)
    }

    /// Gives the horizon, with the default filled in.
    pub fn horizon(&self) -> usize {
        self.horizon.unwrap_or_else(|| self.defaults().horizon)
    }

    /// Gives the action steps, with the default filled in.
    pub fn action_steps(&self) -> usize {
        let default = || if self.ensembling() { 1 } else { self.horizon().div_ceil(2) };
        self.action_steps.unwrap_or_else(default)
    }

    /// Tells whether chunks are ensembled, with the default filled in.
    pub fn ensembling(&self) -> bool {
        self.ensembling.unwrap_or_else(|| self.defaults().ensembling)
    }

    /// Gives the gradient steps, with the default filled in.
    pub fn steps(&self) -> usize {
        self.steps.unwrap_or(if self.has_cameras() { 12_000 } else { 5000 })
    }

    /// Gives the batch size, with the default filled in.
    pub fn batch(&self) -> usize {
        self.batch.unwrap_or_else(|| if self.has_cameras() { 32 } else { self.defaults().batch })
    }

    /// Gives the noise draws, with the default filled in.
    pub fn noise_draws(&self) -> usize {
        self.noise_draws.unwrap_or(if self.has_cameras() { 4 } else { 1 })
    }

    /// Gives the pictures that a collection must take for this policy.
    pub fn filming(&self) -> Option<Filming> {
        let size = self.picture_size.unwrap_or(Filming::DEFAULT_SIZE);
        self.has_cameras().then_some(Filming { size, format: Default::default() })
    }

    /// Gives the widths, with the default filled in.
    pub fn layer_widths(&self) -> &[usize] {
        if self.widths.is_empty() { self.defaults().widths } else { &self.widths }
    }

    /// Gives the steps of the checkpoints that are kept, the last first.
    pub fn checkpoint_steps(&self) -> Vec<usize> {
        let step = |back: usize| match self.checkpoint_interval {
            Some(interval) => self.steps().saturating_sub(back * interval),
            None => (self.steps() * (10 - back)).div_ceil(10),
        };
        let mut steps = Vec::from_iter((0..self.checkpoints.min(10)).map(step));
        steps.retain(|&step| step > 0);
        steps.dedup();
        steps
    }

    /// Gives these settings with some of them replaced.
    pub fn changed(&self, changes: &toml::Table) -> Result<Self, String> {
        let mut settings = toml::Table::try_from(self).map_err(|error| error.to_string())?;
        settings.extend(changes.clone());
        let changed: Self = settings
            .try_into()
            .map_err(|error| format!("policy: {}", error.to_string().trim_end()))?;
        changed.validate()?;
        Ok(changed)
    }

    /// Fails on a setting outside its range.
    pub fn validate(&self) -> Result<(), String> {
        // Check what the policy observes.
        within("`observation_steps`", self.observation_steps(), 1..=16)?;
        within("`picture_steps`", self.picture_steps, 1..=self.observation_steps())?;
        within("`crop`", self.crop, 0.5..=1.0)?;
        self.picture_size.map_or(Ok(()), Filming::check_size)?;
        distinct("camera", &self.cameras)?;

        // Check what it predicts.
        within("`horizon`", self.horizon(), 1..=256)?;
        let future_actions = self.horizon().saturating_sub(self.lead());
        within("`action_steps`", self.action_steps(), 1..=future_actions)?;
        within("`sampling_steps`", self.sampling_steps, 1..=TIMESTEP_COUNT)?;

        // Check the training.
        within("`steps`", self.steps(), 1..=100_000_000)?;
        within("`batch`", self.batch(), 1..=16_384)?;
        within("`noise_draws`", self.noise_draws(), 1..=16)?;
        within("`shards`", self.shards, 1..=64)?;
        within("`learning_rate`", self.learning_rate, 1e-8..=0.1)?;
        within("`held_out`", self.held_out, 0.0..=0.5)?;
        within("`checkpoints`", self.checkpoints, 1..=10)?;
        within("`checkpoint_interval`", self.checkpoint_interval.unwrap_or(1), 1..=100_000_000)?;
        for &weight in &self.dataset_weights {
            within("a dataset's weight", weight, 1e-6..=1e6)?;
        }

        // Check the network, first by the common limits and then by the learner's own.
        let widths = self.layer_widths();
        within("the number of `widths`", widths.len(), 1..=12)?;
        for &width in widths {
            within("a width", width, 8..=4096)?;
        }
        let learner = self.learner();
        if self.denoiser != Denoiser::Mlp && !learner.has_denoiser() {
            return Err("only a diffusion policy has a `denoiser`".into());
        }
        learner.validate(widths, self.horizon())
    }
}
