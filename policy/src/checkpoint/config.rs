//! A checkpoint's `config.json`.

use std::path::Path;

use serde::{Deserialize, Serialize};
use showhow_base::{Seed, durable};
use showhow_dataset::{DatasetError, Image};
use showhow_teach::PolicySpec;

use crate::actions::ActionCodec;
use crate::crop::Crop;
use crate::networks::{CameraShape, Network};
use crate::normaliser::Normaliser;
use crate::options::TrainOptions;
use crate::resolve::{MAX_CAMERAS, is_consistent};

pub const FORMAT_VERSION: u32 = 1;
pub const CONFIG_FILE: &str = "config.json";

/// Everything that a policy needs besides its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    pub format_version: u32,
    pub settings: TrainOptions,
    pub seed: Seed,
    /// A hash of the examples, so that training resumes only on the same ones. An imported policy
    /// has none.
    pub data: String,
    /// The fingerprint of each episode that the policy learns from, sorted.
    #[serde(default)]
    pub trained_on: Vec<String>,
    /// Whether any demonstration came from a simulated operator.
    pub simulated_operator: bool,
    #[serde(rename = "interface")]
    pub spec: PolicySpec,
    /// The normaliser of one observation's numbers.
    pub inputs: Normaliser,
    /// For each camera of an imported policy, the normaliser of its channels from -1 to 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pixels: Vec<Normaliser>,
    /// The normaliser of a whole chunk.
    pub chunks: Normaliser,
    /// The lowest and highest normalised value that training saw at each place of a chunk.
    pub bounds: Vec<[f32; 2]>,
}

impl Config {
    /// Reads and checks the config of the checkpoint in `folder`.
    pub fn read(folder: &Path) -> Result<Self, DatasetError> {
        let path = folder.join(CONFIG_FILE);
        if !path.is_file() {
            let cause = "no checkpoint here (config.json is missing); give the folder that \
                         `showhow train` wrote";
            return Err(DatasetError::unsuitable(folder, cause));
        }
        if durable::read_json::<serde_json::Value>(&path)?.get("input_features").is_some() {
            let cause = "is a checkpoint of LeRobot's; read it with `showhow import`";
            return Err(DatasetError::unsuitable(folder, cause));
        }
        let config: Self = durable::read_versioned(&path, FORMAT_VERSION)?;
        config.check(&path)?;
        Ok(config)
    }

    /// Fails, naming `path`, unless its parts agree.
    pub fn check(&self, path: &Path) -> Result<(), DatasetError> {
        self.settings.validate().map_err(|cause| DatasetError::damaged(path, cause))?;
        if !(self.has_sound_spec() && self.has_sound_statistics()) {
            return Err(DatasetError::damaged(path, "its parts do not agree with each other"));
        }
        Ok(())
    }

    /// Tells whether the spec is within its limits and agrees with the settings.
    fn has_sound_spec(&self) -> bool {
        let Self { spec, settings, .. } = self;
        let mut sides = spec.cameras.iter().flat_map(|(_, size)| size);
        is_consistent(spec)
            && spec.cameras.len() <= MAX_CAMERAS
            && sides.all(|side| (1..=Image::MAX_SIDE).contains(side))
            && spec.observation_steps == settings.observation_steps()
            && spec.picture_steps == settings.picture_steps
            && spec.action_steps == settings.action_steps()
    }

    /// Tells whether the normalisers and the bounds fit the inputs and the chunks.
    fn has_sound_statistics(&self) -> bool {
        let input_width = self.spec.inputs.iter().map(|(_, columns)| columns.len()).sum();
        let chunk_size = self.settings.horizon() * self.action_width();
        self.inputs.suits(input_width)
            && self.chunks.suits(chunk_size)
            && self.pixels.iter().all(|normaliser| normaliser.suits(3))
            && self.bounds.len() == chunk_size
            && self.bounds.iter().all(|[low, high]| low <= high)
    }

    /// Names what makes `other` a different training, if anything does.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        if self.settings != other.settings {
            Some("other settings")
        } else if self.seed != other.seed {
            Some("another seed")
        } else if self.data != other.data {
            Some("other data")
        } else {
            None
        }
    }

    /// Gives the conversion between the dataset's actions and the learned ones.
    pub fn codec(&self) -> ActionCodec<'_> {
        ActionCodec { meaning: &self.spec.action, space: self.settings.action_space() }
    }

    /// Gives the width of a learned action.
    pub fn action_width(&self) -> usize {
        self.codec().width(self.spec.action_names.len())
    }

    /// Builds the network that this config describes.
    pub fn network(&self) -> Network {
        let cameras = CameraShape::cropped(self.spec.cameras.len(), &Crop::of(&self.settings));
        Network::new(&self.settings, self.inputs.mean.len(), self.action_width(), cameras)
    }
}
