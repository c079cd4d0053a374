//! The statistics that LeRobot's normalisers store, in both directions.

use std::path::Path;

use safetensors::{Dtype, SafeTensors};
use serde_json::Value;
use showhow_base::durable;
use showhow_dataset::{ACTION, DatasetError};

use super::format::{POSTPROCESSOR, PREPROCESSOR};
use crate::checkpoint::Config;
use crate::normaliser::Normaliser;
use crate::weights::StoredTensor;

/// The steps of a processor that have an equivalent: the normalisers, and those that change no
/// number.
const KNOWN_STEPS: [&str; 5] = [
    PREPROCESSOR.normaliser,
    POSTPROCESSOR.normaliser,
    "rename_observations_processor",
    "to_batch_processor",
    "device_processor",
];

/// Gives every feature's mean and standard deviation, as a safetensors file.
pub fn encode_statistics(config: &Config) -> Vec<u8> {
    let mut tensors = Vec::new();
    let mut add = |feature: &str, normaliser: &Normaliser, start: usize, shape: Vec<usize>| {
        for (statistic, values) in [("mean", &normaliser.mean), ("std", &normaliser.deviation)] {
            let name = format!("{feature}.{statistic}");
            let values = values[start..][..shape[0]].iter().copied();
            tensors.push(StoredTensor::new(name, shape.clone(), values));
        }
    };

    // The numeric features lie side by side in one normaliser.
    let mut start = 0;
    for (feature, columns) in &config.spec.inputs {
        add(feature, &config.inputs, start, vec![columns.len()]);
        start += columns.len();
    }

    // Our pictures run from -1 to 1, and LeRobot's from 0 to 1.
    for (camera, (feature, _)) in config.spec.cameras.iter().enumerate() {
        let ours = config.pixels.get(camera).cloned().unwrap_or_else(|| Normaliser::identity(3));
        let theirs = Normaliser {
            mean: ours.mean.iter().map(|mean| (mean + 1.0) / 2.0).collect(),
            deviation: ours.deviation.iter().map(|deviation| deviation / 2.0).collect(),
        };
        add(feature, &theirs, 0, vec![3, 1, 1]);
    }

    add(ACTION, &config.chunks, 0, vec![config.action_width()]);
    StoredTensor::file(&tensors, None)
}

/// The statistics in a checkpoint's preprocessor, and how each type of feature uses them.
pub struct StoredStatistics {
    /// The safetensors file.
    bytes: Vec<u8>,
    /// The mode of normalisation for each type of feature.
    modes: Value,
    epsilon: f32,
}

impl StoredStatistics {
    /// Reads them from LeRobot's `folder`. Fails on a processor that has no equivalent.
    pub fn read(folder: &Path) -> Result<Self, DatasetError> {
        let steps = read_steps(folder)?;
        let is_known = |step: &Value| KNOWN_STEPS.iter().any(|name| step["registry_name"] == *name);
        if let Some(step) = steps.iter().find(|step| !is_known(step)) {
            let cause = format!("its processor {} has no equivalent", step["registry_name"]);
            return Err(DatasetError::unsuitable(folder, cause));
        }

        // The normalising step names its file, which is looked for only within the folder.
        let step = steps.iter().find(|step| step["registry_name"] == PREPROCESSOR.normaliser);
        let step = step.unwrap_or(&Value::Null);
        let Some(file) = step["state_file"].as_str().and_then(|it| Path::new(it).file_name())
        else {
            return Err(DatasetError::unsuitable(folder, "its preprocessor has no statistics"));
        };
        let path = folder.join(file);
        Ok(Self {
            bytes: std::fs::read(&path).map_err(DatasetError::io(&path))?,
            modes: step["config"]["norm_map"].clone(),
            epsilon: step["config"]["eps"].as_f64().unwrap_or(1e-8) as f32,
        })
    }

    /// Gives the normaliser of a feature, which has `width` columns and LeRobot's type `kind`.
    pub fn normaliser(
        &self,
        feature: &str,
        kind: &str,
        width: usize,
    ) -> Result<Normaliser, String> {
        let file = SafeTensors::deserialize(&self.bytes)
            .map_err(|cause| format!("its statistics are damaged ({cause})"))?;
        let statistic = |name: &str| match file.tensor(&format!("{feature}.{name}")) {
            Ok(view) if view.dtype() == Dtype::F32 && view.data().len() == 4 * width => {
                let (numbers, _) = view.data().as_chunks();
                Ok(Vec::from_iter(numbers.iter().map(|&bytes| f32::from_le_bytes(bytes))))
            }
            _ => Err(format!("its statistics lack the {name} of `{feature}`")),
        };

        match self.modes[kind].as_str().unwrap_or("IDENTITY") {
            "IDENTITY" => Ok(Normaliser::identity(width)),
            "MEAN_STD" => Ok(Normaliser {
                mean: statistic("mean")?,
                deviation: statistic("std")?.iter().map(|std| std + self.epsilon).collect(),
            }),
            "MIN_MAX" => {
                let mut normaliser = Normaliser { mean: Vec::new(), deviation: Vec::new() };
                for (min, max) in statistic("min")?.into_iter().zip(statistic("max")?) {
                    let range = if max == min { self.epsilon } else { max - min };
                    normaliser.mean.push(min + range / 2.0);
                    normaliser.deviation.push(range / 2.0);
                }
                Ok(normaliser)
            }
            other => Err(format!("its normalisation {other} has no equivalent")),
        }
    }

    /// Gives the normaliser of a camera's channels, as they run from -1 to 1.
    pub fn pixel_normaliser(&self, feature: &str, kind: &str) -> Result<Normaliser, String> {
        let theirs = self.normaliser(feature, kind, 3)?;
        Ok(Normaliser {
            mean: theirs.mean.iter().map(|mean| 2.0 * mean - 1.0).collect(),
            deviation: theirs.deviation.iter().map(|deviation| 2.0 * deviation).collect(),
        })
    }
}

/// Reads the steps of both processors.
fn read_steps(folder: &Path) -> Result<Vec<Value>, DatasetError> {
    let mut steps = Vec::new();
    for processor in [PREPROCESSOR, POSTPROCESSOR] {
        let path = folder.join(format!("{}.json", processor.name));
        if !path.exists() {
            let cause = "is missing; LeRobot's `migrate_policy_normalization` adds it to an older \
                         checkpoint";
            return Err(DatasetError::unsuitable(&path, cause));
        }
        let described: Value = durable::read_json(&path)?;
        steps.extend(described["steps"].as_array().cloned().unwrap_or_default());
    }
    Ok(steps)
}
