//! A checkpoint's files: `config.json`, the averaged weights, and the state from which training resumes.

use std::collections::BTreeMap;
use std::path::Path;

use burn::tensor::Device;
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use showhow_base::hash::hexadecimal;
use showhow_base::{Seed, durable};
use showhow_dataset::{DatasetError, Image};
use showhow_teach::PolicySpec;

use crate::actions::Codec;
use crate::interface::{MAX_CAMERAS, is_consistent};
use crate::networks::{CameraShape, Network};
use crate::normaliser::Normaliser;
use crate::picture_cache::Crop;
use crate::weights::Stored;
use crate::{Measurement, ParameterLayout, TrainOptions, Weights};

pub const FORMAT_VERSION: u32 = 1;
pub const CONFIG: &str = "config.json";
pub const WEIGHTS: &str = "weights.safetensors";
pub const TRAINING: &str = "training.safetensors";

/// The file of a checkpoint that is kept from before the end.
pub fn earlier_weights(step: usize) -> String {
    format!("weights-{step}.safetensors")
}

/// All that a policy needs besides its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    pub format_version: u32,
    pub settings: TrainOptions,
    pub seed: Seed,
    /// A hash of the examples, so that training resumes only on the same ones. An imported policy has none.
    pub data: String,
    /// The fingerprint of each episode that it learns from.
    #[serde(default)]
    pub trained_on: Vec<String>,
    /// Whether any demonstration came from a simulated operator.
    pub simulated_operator: bool,
    pub interface: PolicySpec,
    pub inputs: Normaliser,
    /// For each camera of an imported policy, applied to its channels from -1 to 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pixels: Vec<Normaliser>,
    pub chunks: Normaliser,
    /// The lowest and highest standardised value that training saw at each place of a chunk.
    pub bounds: Vec<[f32; 2]>,
}

impl Config {
    pub fn read(folder: &Path) -> Result<Self, DatasetError> {
        let path = folder.join(CONFIG);
        if !path.is_file() {
            return Err(DatasetError::unsuitable(
                folder,
                "no checkpoint here (config.json is missing); give the folder that `showhow train` wrote",
            ));
        }
        if durable::read_json::<serde_json::Value>(&path)?.get("input_features").is_some() {
            return Err(DatasetError::unsuitable(
                folder,
                "is a checkpoint of LeRobot's; read it with `showhow import`",
            ));
        }
        let config: Self = durable::read_versioned(&path, FORMAT_VERSION)?;
        config.check(&path).map(|()| config)
    }

    /// Fails, naming `path`, unless its parts agree.
    pub fn check(&self, path: &Path) -> Result<(), DatasetError> {
        self.settings.validate().map_err(|cause| DatasetError::damaged(path, cause))?;
        let (interface, chunk) = (&self.interface, self.settings.horizon() * self.action_width());
        let fits = |it: &Normaliser, width| {
            width > 0
                && it.mean.len() == width
                && it.spread.len() == width
                && it.spread.iter().all(|&spread| spread > 0.0)
        };
        let is_sound = is_consistent(interface)
            && fits(&self.inputs, interface.inputs.iter().map(|(_, columns)| columns.len()).sum())
            && fits(&self.chunks, chunk)
            && self.pixels.iter().all(|it| fits(it, 3))
            && self.bounds.len() == chunk
            && self.bounds.iter().all(|[low, high]| low <= high)
            && interface.cameras.len() <= MAX_CAMERAS
            && interface
                .cameras
                .iter()
                .flat_map(|(_, size)| size)
                .all(|side| (1..=Image::MAX_SIDE).contains(side))
            && [interface.observation_steps, interface.picture_steps, interface.action_steps]
                == [
                    self.settings.observation_steps(),
                    self.settings.picture_steps,
                    self.settings.action_steps(),
                ];
        if is_sound {
            Ok(())
        } else {
            Err(DatasetError::damaged(path, "its parts do not agree with each other"))
        }
    }

    pub fn codec(&self) -> Codec<'_> {
        Codec { meaning: &self.interface.action, space: self.settings.action_space() }
    }

    pub fn action_width(&self) -> usize {
        self.codec().width(self.interface.action_names.len())
    }

    pub fn network(&self) -> Network {
        let cameras = CameraShape::cropped(self.interface.cameras.len(), &Crop::of(&self.settings));
        Network::new(&self.settings, self.inputs.mean.len(), self.action_width(), cameras)
    }
}

/// How far training had come when a file was written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub step: usize,
    pub history: Vec<Measurement>,
}

/// The metadata of a file of weights.
#[derive(Serialize, Deserialize)]
struct Note {
    #[serde(flatten)]
    progress: Progress,
    checksum: String,
}

/// Whether `folder` holds the weights of a training's last step.
pub fn is_finished(folder: &Path) -> bool {
    let step = || Some(note(&std::fs::read(folder.join(WEIGHTS)).ok()?).ok()?.progress.step);
    Config::read(folder).is_ok_and(|config| step() == Some(config.settings.steps()))
}

fn note(bytes: &[u8]) -> Result<Note, Box<dyn std::error::Error>> {
    let (_, header) = SafeTensors::read_metadata(bytes)?;
    let progress = header.metadata().as_ref().and_then(|it| it.get("progress"));
    Ok(serde_json::from_str(progress.ok_or("it does not say how far training had come")?)?)
}

pub fn write(
    path: &Path,
    layout: &ParameterLayout,
    sets: &[(&str, &Weights)],
    progress: &Progress,
) -> Result<(), DatasetError> {
    let tensors = layout.tensors(sets);
    let note = Note {
        progress: progress.clone(),
        checksum: checksum(tensors.iter().map(|it| (&*it.name, &*it.bytes)).collect()),
    };
    Ok(durable::write(
        path,
        &Stored::file(&tensors, Some(("progress", serde_json::json!(note).to_string()))),
    )?)
}

/// A hash of each tensor's name and bytes.
fn checksum(tensors: BTreeMap<&str, &[u8]>) -> String {
    let hasher = tensors
        .into_iter()
        .fold(Sha256::new(), |hasher, (name, bytes)| hasher.chain_update(name).chain_update(bytes));
    hexadecimal(&hasher.finalize())
}

pub fn read<const N: usize>(
    path: &Path,
    layout: &ParameterLayout,
    prefixes: [&str; N],
    device: &Device,
) -> Result<([Weights; N], Progress), DatasetError> {
    let bytes = std::fs::read(path).map_err(DatasetError::io(path))?;
    let decode = || -> Result<_, Box<dyn std::error::Error>> {
        let (file, note) = (SafeTensors::deserialize(&bytes)?, note(&bytes)?);
        if checksum(file.iter().map(|(name, view)| (name, view.data())).collect()) != note.checksum
        {
            return Err("its checksum is wrong".into());
        }
        let sets = prefixes
            .iter()
            .map(|prefix| layout.decode(&file, prefix, device))
            .collect::<Result<Vec<_>, _>>()?;
        Ok((sets.try_into().expect("one set for each prefix"), note.progress))
    };
    decode().map_err(|cause| DatasetError::damaged(path, cause))
}
