//! A safetensors file of weights, with the training's progress and a checksum as its metadata.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use burn::tensor::Device;
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use showhow_base::durable;
use showhow_base::hash::hexadecimal;
use showhow_dataset::DatasetError;

use super::progress::Progress;
use crate::weights::{ParameterLayout, StoredTensor, Weights};

const METADATA_KEY: &str = "progress";

/// The metadata of a file of weights.
#[derive(Serialize, Deserialize)]
struct WeightsMetadata {
    #[serde(flatten)]
    progress: Progress,
    checksum: String,
}

/// Writes several sets of weights, each under its prefix.
pub fn write(
    path: &Path,
    layout: &ParameterLayout,
    sets: &[(&str, &Weights)],
    progress: &Progress,
) -> Result<(), DatasetError> {
    let tensors = layout.tensors(sets);
    let by_name = tensors.iter().map(|tensor| (&*tensor.name, &*tensor.bytes)).collect();
    let metadata = WeightsMetadata { progress: progress.clone(), checksum: checksum(by_name) };
    let text = serde_json::json!(metadata).to_string();
    Ok(durable::write(path, &StoredTensor::file(&tensors, Some((METADATA_KEY, text))))?)
}

/// Reads the set of weights under each of `prefixes`, and the progress.
pub fn read<const N: usize>(
    path: &Path,
    layout: &ParameterLayout,
    prefixes: [&str; N],
    device: &Device,
) -> Result<([Weights; N], Progress), DatasetError> {
    let bytes = std::fs::read(path).map_err(DatasetError::io(path))?;
    decode(&bytes, layout, prefixes, device).map_err(|cause| DatasetError::damaged(path, cause))
}

/// Gives the step at which a file was written, if that can be read.
pub fn read_step(path: &Path) -> Option<usize> {
    let bytes = std::fs::read(path).ok()?;
    Some(metadata(&bytes).ok()?.progress.step)
}

fn decode<const N: usize>(
    bytes: &[u8],
    layout: &ParameterLayout,
    prefixes: [&str; N],
    device: &Device,
) -> Result<([Weights; N], Progress), Box<dyn Error>> {
    let file = SafeTensors::deserialize(bytes)?;
    let metadata = metadata(bytes)?;
    let by_name = file.iter().map(|(name, view)| (name, view.data())).collect();
    if checksum(by_name) != metadata.checksum {
        return Err("its checksum is wrong".into());
    }

    let mut sets = Vec::new();
    for prefix in prefixes {
        sets.push(layout.decode(&file, prefix, device)?);
    }
    Ok((sets.try_into().expect("one set for each prefix"), metadata.progress))
}

fn metadata(bytes: &[u8]) -> Result<WeightsMetadata, Box<dyn Error>> {
    let (_, header) = SafeTensors::read_metadata(bytes)?;
    let text = header.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY));
    Ok(serde_json::from_str(text.ok_or("it does not say how far training had come")?)?)
}

/// Gives a hash of each tensor's name and bytes.
fn checksum(tensors: BTreeMap<&str, &[u8]>) -> String {
    let mut hasher = Sha256::new();
    for (name, bytes) in tensors {
        hasher.update(name);
        hasher.update(bytes);
    }
    hexadecimal(&hasher.finalize())
}
