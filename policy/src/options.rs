//! The settings of a policy and of its training.

use serde::{Deserialize, Serialize};
use showhow_base::checks::{distinct, within};
use showhow_base::choice;
use showhow_scenarios::Filming;

choice! {
    /// The kind of a policy.
    Method {
        /// Denoises a chunk (Chi et al. 2023).
        Diffusion,
        /// A CVAE transformer over chunks (Zhao et al. 2023).
        Act,
        /// An MLP with a Gaussian mixture over the action.
        Bc,
        /// The same with an LSTM (Mandlekar et al. 2021).
        BcRnn,
    }
}

choice! {
    /// What a policy observes besides the robot's own state.
    Inputs {
        /// The poses of the objects.
        State,
        /// Pictures, and no poses of objects.
        Cameras,
    }
}

choice! {
    /// The kind of an image encoder.
    Backbone {
        /// Three small layers, for CPUs.
        Compact,
        /// ResNet-18 with group normalisation.
        Resnet18,
    }
}

choice! {
    /// The network that removes noise.
    Denoiser {
        /// A residual MLP over the whole chunk.
        Mlp,
        /// The conditional 1-D U-Net of Diffusion Policy.
        Unet,
    }
}

choice! {
    /// What the denoiser is trained to give.
    Prediction {
        /// The noise that was added.
        Noise,
        /// The velocity of Salimans and Ho.
        V,
    }
}

choice! {
    /// How a chunk is drawn.
    Sampler {
        /// Adds fresh noise at each step.
        Ddpm,
        /// Deterministic after the first draw.
        Ddim,
    }
}

choice! {
    /// The form in which a policy learns actions.
    ActionSpace {
        /// Each target relative to the state at its own step.
        Delta,
        /// Each target relative to the state at the chunk's start.
        Relative,
        /// Absolute targets.
        Absolute,
    }
}

/// A policy and its training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainOptions {
    /// Its kind.
    pub method: Method,
    /// What it observes. Left out, it is `State`, or `Cameras` for a dataset with pictures and no poses of objects.
    pub inputs: Option<Inputs>,
    /// The cameras that it looks through. Empty takes all.
    pub cameras: Vec<String>,
    /// Each camera has an encoder of this kind.
    pub encoder: Backbone,
    /// The width and height that pictures are stretched to. Left out, it is that of the first camera, shrunk until its
    /// shorter side is at most 96.
    pub picture_size: Option<[usize; 2]>,
    /// The share of each side that is seen: at a random place in training, and in the middle afterwards.
    pub crop: f64,
    /// How many of the newest observations have their pictures seen.
    pub picture_steps: usize,
    /// The network of a diffusion policy.
    pub denoiser: Denoiser,
    /// Of each MLP block, U-Net level, transformer layer or LSTM. Empty takes the network's usual ones.
    pub widths: Vec<usize>,
    /// Observations that the policy sees. Left out, it is 2, or 1 for ACT and BC and 10 for BC-RNN.
    pub observation_steps: Option<usize>,
    /// Actions that it predicts. Left out, it is 16, or 1 for BC and BC-RNN.
    pub horizon: Option<usize>,
    /// How many of them are executed before it is asked again. Left out, it is half, or 1 with ensembling.
    pub action_steps: Option<usize>,
    /// Whether each action is an average over all chunks that cover its step. Left out, it is so only for ACT.
    pub ensembling: Option<bool>,
    /// False takes ACT's latent style away.
    pub cvae: bool,
    /// The form of the actions. Left out, it is `Delta`, or `Relative` for a dataset of absolute targets.
    pub actions: Option<ActionSpace>,
    /// The denoiser's target.
    pub prediction: Prediction,
    /// How chunks are drawn.
    pub sampler: Sampler,
    /// Denoising steps for one chunk.
    pub sampling_steps: usize,
    /// Gradient steps. Left out, it is 5000, or 12,000 with cameras, or else 16,000 for a diffusion MLP that
    /// learns from people, whose demonstrations vary far more than the simulated operator's.
    pub steps: Option<usize>,
    /// Examples in a step. Left out, it is 256, or 128 for BC-RNN, 64 for ACT and 32 with cameras.
    pub batch: Option<usize>,
    /// How often each example's chunk is noised in a step. Left out, it is 1, or 4 with cameras, whose pictures cost far
    /// more to encode than a chunk does to denoise.
    pub noise_draws: Option<usize>,
    /// Parts of a batch that are computed side by side. More use more cores, and change only the rounding.
    pub shards: usize,
    /// The peak of the schedule.
    pub learning_rate: f64,
    /// Share of the episodes that is kept out of training, to measure the error on.
    pub held_out: f64,
    /// How many checkpoints are kept: the last, and those before it.
    pub checkpoints: usize,
    /// The steps between them. Left out, it is a tenth of all.
    pub checkpoint_interval: Option<usize>,
    /// Each dataset's part in the batches, in proportion. Empty draws every frame equally often.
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
    /// Noise levels in training.
    pub const NOISE_LEVELS: usize = 100;

    /// The form of the actions, with the default for pose deltas filled in.
    pub fn action_space(&self) -> ActionSpace {
        self.actions.unwrap_or(ActionSpace::Delta)
    }

    fn has_cameras(&self) -> bool {
        self.inputs == Some(Inputs::Cameras)
    }

    /// The same, for demonstrations that are not the simulated operator's.
    pub fn for_people(&self) -> Self {
        let is_quick = self.method == Method::Diffusion && !self.is_unet() && !self.has_cameras();
        Self { steps: self.steps.or(is_quick.then_some(16_000)), ..self.clone() }
    }

    fn is_unet(&self) -> bool {
        (self.method, self.denoiser) == (Method::Diffusion, Denoiser::Unet)
    }

    /// Whether it is Diffusion Policy as published, a U-Net that predicts the noise. It then keeps that code's and
    /// LeRobot's conventions: chunks begin at the oldest observation, and each action runs from -1 to 1.
    pub fn is_classic(&self) -> bool {
        self.is_unet() && self.prediction == Prediction::Noise
    }

    /// How many actions of a learned chunk lie before its own step.
    pub fn lead(&self) -> usize {
        if self.is_classic() { self.observation_steps() - 1 } else { 0 }
    }

    /// The observation steps, with the default filled in.
    pub fn observation_steps(&self) -> usize {
        self.observation_steps.unwrap_or(match self.method {
            Method::Diffusion => 2,
            Method::Act | Method::Bc => 1,
            Method::BcRnn => 10,
        })
    }

    /// The horizon, with the default filled in.
    pub fn horizon(&self) -> usize {
        self.horizon.unwrap_or(if matches!(self.method, Method::Bc | Method::BcRnn) {
            1
        } else {
            16
        })
    }

    /// The action steps, with the default filled in.
    pub fn action_steps(&self) -> usize {
        self.action_steps.unwrap_or(if self.ensembling() { 1 } else { self.horizon().div_ceil(2) })
    }

    /// The ensembling, with the default filled in.
    pub fn ensembling(&self) -> bool {
        self.ensembling.unwrap_or(self.method == Method::Act)
    }

    /// The steps, with the default filled in.
    pub fn steps(&self) -> usize {
        self.steps.unwrap_or(if self.has_cameras() { 12_000 } else { 5000 })
    }

    /// The batch, with the default filled in.
    pub fn batch(&self) -> usize {
        self.batch.unwrap_or(match self.method {
            _ if self.has_cameras() => 32,
            Method::Act => 64,
            Method::BcRnn => 128,
            Method::Diffusion | Method::Bc => 256,
        })
    }

    /// The noise draws, with the default filled in.
    pub fn noise_draws(&self) -> usize {
        self.noise_draws.unwrap_or(if self.has_cameras() { 4 } else { 1 })
    }

    /// The pictures that a collection must take for it.
    pub fn filming(&self) -> Option<Filming> {
        let size = self.picture_size.unwrap_or(Filming::USUAL_SIZE);
        self.has_cameras().then_some(Filming { size, format: Default::default() })
    }

    /// The widths, with the default filled in.
    pub fn layer_widths(&self) -> &[usize] {
        match self.method {
            _ if !self.widths.is_empty() => &self.widths,
            Method::Diffusion if self.is_unet() => &[64, 128, 256],
            Method::Diffusion | Method::Bc => &[256, 256, 256],
            Method::Act | Method::BcRnn => &[64, 64],
        }
    }

    /// The steps of the checkpoints that are kept, the last first.
    pub fn checkpoint_steps(&self) -> Vec<usize> {
        let step = |back: usize| match self.checkpoint_interval {
            Some(interval) => self.steps().saturating_sub(back * interval),
            None => (self.steps() * (10 - back)).div_ceil(10),
        };
        let mut steps =
            Vec::from_iter((0..self.checkpoints.min(10)).map(step).filter(|&step| step > 0));
        steps.dedup();
        steps
    }

    /// The same with some settings replaced.
    pub fn changed(&self, changes: &toml::Table) -> Result<Self, String> {
        let mut settings = toml::Table::try_from(self).map_err(|error| error.to_string())?;
        settings.extend(changes.clone());
        let changed: Self = settings
            .try_into()
            .map_err(|error| format!("policy: {}", error.to_string().trim_end()))?;
        changed.validate().map(|()| changed)
    }

    /// Fails on a setting outside its range.
    pub fn validate(&self) -> Result<(), String> {
        within("`observation_steps`", self.observation_steps(), 1..=16)?;
        within("`picture_steps`", self.picture_steps, 1..=self.observation_steps())?;
        within("`crop`", self.crop, 0.5..=1.0)?;
        self.picture_size.map_or(Ok(()), Filming::check_size)?;
        distinct("camera", &self.cameras)?;
        within("`horizon`", self.horizon(), 1..=256)?;
        within(
            "`action_steps`",
            self.action_steps(),
            1..=self.horizon().saturating_sub(self.lead()),
        )?;
        within("`sampling_steps`", self.sampling_steps, 1..=Self::NOISE_LEVELS)?;
        within("`steps`", self.steps(), 1..=100_000_000)?;
        within("`batch`", self.batch(), 1..=16_384)?;
        within("`noise_draws`", self.noise_draws(), 1..=16)?;
        within("`shards`", self.shards, 1..=64)?;
        within("`learning_rate`", self.learning_rate, 1e-8..=0.1)?;
        within("`held_out`", self.held_out, 0.0..=0.5)?;
        within("`checkpoints`", self.checkpoints, 1..=10)?;
        within("`checkpoint_interval`", self.checkpoint_interval.unwrap_or(1), 1..=100_000_000)?;
        self.dataset_weights
            .iter()
            .try_for_each(|&weight| within("a dataset's weight", weight, 1e-6..=1e6))?;
        let widths = self.layer_widths();
        within("the number of `widths`", widths.len(), 1..=12)?;
        widths.iter().try_for_each(|&width| within("a width", width, 8..=4096))?;
        let halvings = 1 << (widths.len() - 1);
        match self.method {
            Method::Diffusion if self.is_unet() && widths.iter().any(|width| width % 8 != 0) => {
                Err("the U-Net's widths must be multiples of 8".into())
            }
            Method::Diffusion if self.is_unet() && !self.horizon().is_multiple_of(halvings) => {
                Err(format!("this U-Net needs a `horizon` that is a multiple of {halvings}"))
            }
            Method::Diffusion if self.is_unet() => Ok(()),
            Method::Act | Method::Bc | Method::BcRnn if self.denoiser != Denoiser::Mlp => {
                Err("only a diffusion policy has a `denoiser`".into())
            }
            Method::Act if !widths[0].is_multiple_of(16) => {
                Err("ACT's width must be a multiple of 16, that of one head".into())
            }
            Method::Diffusion | Method::Act | Method::Bc
                if widths.iter().any(|&width| width != widths[0]) =>
            {
                Err("the blocks of an MLP or a transformer must all have one width".into())
            }
            _ => Ok(()),
        }
    }
}
