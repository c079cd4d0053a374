//! Reads robomimic's HDF5 files: `data/demo_N/actions`, and beside them `obs/*`, `rewards` and
//! `dones`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use hdf5_pure::File;
use serde_json::{Value, json};
use showhow_base::FileError;

use crate::description::Description;
use crate::episode::Episode;
use crate::error::{DatasetError, Result};
use crate::formats::robomimic_schema::RobomimicSchema;
use crate::layout::{ACTION, is_learned_from};
use crate::matrix::Matrix;
use crate::picture::Image;
use crate::provenance::Sidecar;
use crate::reader::Dataset;
use crate::staged::StagedDataset;

/// One array of one demonstration may hold this many numbers.
const MOST_NUMBERS: u64 = 1 << 30;

/// An open robomimic file.
pub struct Robomimic {
    path: PathBuf,
    file: File,
    demonstrations: Vec<String>,
    task: String,
    description: Description,
    /// For each feature, the arrays of a demonstration that stand side by side in it.
    arrays: BTreeMap<String, Vec<String>>,
}

/// One array of a demonstration, not yet read.
struct StoredArray {
    data: hdf5_pure::Dataset,
    frames: usize,
}

impl Robomimic {
    /// Opens a file. With a `mask`, such as `better`, only the demonstrations that it lists are
    /// taken. `fps` takes the place of the rate that the file states.
    pub fn open(path: &Path, mask: Option<&str>, fps: Option<f64>) -> Result<Self> {
        let refuse = |cause: &str| DatasetError::unsuitable(path, cause);
        let file = open_hdf5(path)?;
        let demonstrations = list_demonstrations(&file, path, mask)?;
        let environment = read_environment(&file, path)?;

        // The first demonstration stands for all in its features.
        let first = format!("data/{}", demonstrations[0]);
        let Ok(observations) = file.group(&format!("{first}/obs")).and_then(|it| it.datasets())
        else {
            return Err(refuse(
                "has no observations; robomimic's dataset_states_to_obs.py adds them",
            ));
        };
        let Some(fps) = fps.or(stated_rate(&environment)) else {
            return Err(refuse("does not state its rate; give it with --fps"));
        };
        let RobomimicSchema { features, arrays } =
            RobomimicSchema::read(&file, &first, observations).map_err(damaged(path))?;

        // The sidecar keeps the environment, from which a mapping learns the controller.
        let robot_type = environment["env_kwargs"]["robots"][0].as_str().map(str::to_lowercase);
        let mut description = Description { fps, robot_type, features, sidecar: None };
        let file_name = path.file_name().map(|name| name.to_string_lossy());
        let origin = json!({"robomimic": file_name, "mask": mask, "environment": environment});
        description.sidecar = Some(Sidecar { origin, ..description.sidecar_or_implied() });
        let task = environment["env_name"].as_str().unwrap_or("robomimic").into();
        Ok(Self { path: path.into(), file, demonstrations, task, description, arrays })
    }

    /// Counts the demonstrations that are taken.
    pub fn episode_count(&self) -> usize {
        self.demonstrations.len()
    }

    /// Reads the demonstration of this name, which is as long as its actions.
    fn episode(&self, name: &str) -> Result<Episode> {
        let frames = self.open_array(name, "actions", None)?.frames;
        let mut columns = Vec::new();
        for feature in self.arrays.keys() {
            if self.description.features[feature].is_numeric() {
                columns.push((feature.clone(), self.read_numbers(name, feature, frames)?));
            }
        }
        let mut episode = Episode::new(&self.task, columns, None);
        for (feature, size) in self.description.cameras() {
            let array = self.open_array(name, &self.arrays[&feature][0], Some(frames))?;
            let bytes = array.data.read_u8().map_err(damaged(&self.path))?;
            let pixel_count = size[0] * size[1];
            if bytes.len() != frames * pixel_count * 3 {
                let cause = format!("`{name}`: its pictures are of another size than the first's");
                return Err(DatasetError::unsuitable(&self.path, cause));
            }
            let (pixels, _) = bytes.as_chunks();
            let picture = |pixels: &[[u8; 3]]| -> Result<Image> {
                Ok(Image { size, pixels: pixels.to_vec() })
            };
            let pictures = pixels.chunks_exact(pixel_count).map(picture);
            episode.set_pictures(&self.description, &feature, pictures)?;
        }
        Ok(episode)
    }

    /// Reads one numeric feature of a demonstration.
    fn read_numbers(&self, name: &str, feature: &str, frames: usize) -> Result<Matrix> {
        let arrays = &self.arrays[feature];
        let mut parts = Vec::new();
        for array in arrays {
            let array = self.open_array(name, array, Some(frames))?;
            parts.push(array.data.read_f32().map_err(damaged(&self.path))?);
        }

        // Put the arrays side by side, frame by frame.
        let mut values = Vec::new();
        for frame in 0..frames {
            for part in &parts {
                let start = frame * part.len() / frames;
                values.extend_from_slice(&part[start..][..part.len() / frames]);
            }
        }

        let width = self.description.features[feature].width();
        let is_finite = || values.iter().all(|value| value.is_finite());
        if values.len() != frames * width || (is_learned_from(feature) && !is_finite()) {
            let cause = format!(
                "`{name}`: [{}] is not finite, or not as wide as in the first demonstration",
                arrays.join(", ")
            );
            return Err(DatasetError::unsuitable(&self.path, cause));
        }
        Ok(Matrix { width, values })
    }

    /// Opens an array of a demonstration, and checks its size before anything is read.
    fn open_array(
        &self,
        name: &str,
        array: &str,
        expected_frames: Option<usize>,
    ) -> Result<StoredArray> {
        let data =
            self.file.dataset(&format!("data/{name}/{array}")).map_err(damaged(&self.path))?;
        let shape = data.shape().map_err(damaged(&self.path))?;
        let frames = shape.first().map_or(0, |&length| length as usize);
        let numbers = shape.iter().fold(1u64, |product, &side| product.saturating_mul(side));
        let is_sound = (1..=MOST_NUMBERS).contains(&numbers)
            && frames > 0
            && expected_frames.is_none_or(|expected| expected == frames);
        if !is_sound {
            let cause =
                format!("`{name}/{array}` is empty, too large, or not as long as its actions");
            return Err(DatasetError::unsuitable(&self.path, cause));
        }
        Ok(StoredArray { data, frames })
    }

    /// Writes the demonstrations to `out` as LeRobot v3.0, whole or not at all. `on_episode`
    /// follows each one, and can stop it.
    pub fn write<E: From<DatasetError>>(
        &self,
        out: &Path,
        mut on_episode: impl FnMut() -> Result<(), E>,
    ) -> Result<Dataset, E> {
        if !self.arrays.contains_key(ACTION) {
            let cause = "its `actions` are no table of numbers";
            return Err(DatasetError::unsuitable(&self.path, cause).into());
        }
        let mut staged = StagedDataset::begin(out, self.description.clone(), &[])?;
        for name in &self.demonstrations {
            staged.append(&self.episode(name)?)?;
            on_episode()?;
        }
        Ok(staged.finish()?)
    }
}

/// Wraps an HDF5 error, for use in `map_err`.
fn damaged<E: Display>(path: &Path) -> impl Fn(E) -> DatasetError {
    move |cause| DatasetError::damaged(path, cause)
}

fn open_hdf5(path: &Path) -> Result<File> {
    std::fs::metadata(path).map_err(DatasetError::io(path))?;
    File::open_streaming(path).map_err(|cause| match DatasetError::damaged(path, &cause) {
        // The user may have meant a dataset's folder, so "damaged" would mislead.
        DatasetError::File(FileError::Damaged { .. }) => {
            let cause = format!("is no dataset's folder, and no whole HDF5 file ({cause})");
            DatasetError::unsuitable(path, cause)
        }
        lfs_pointer => lfs_pointer,
    })
}

/// Lists all demonstrations, or those of a mask, in the order of their numbers.
fn list_demonstrations(file: &File, path: &Path, mask: Option<&str>) -> Result<Vec<String>> {
    let refuse = |cause: &str| DatasetError::unsuitable(path, cause);
    let Ok(data) = file.group("data") else {
        return Err(refuse("has no group `data`, so it is no file of robomimic's"));
    };
    let mut names = match mask {
        Some(mask) => read_mask(file, path, mask)?,
        None => data.groups().map_err(damaged(path))?,
    };
    if names.is_empty() {
        return Err(refuse("has no demonstrations"));
    }

    // Shorter names go first, so that `demo_9` comes before `demo_10`.
    names.sort_by_key(|name| (name.len(), name.clone()));
    Ok(names)
}

fn read_mask(file: &File, path: &Path, mask: &str) -> Result<Vec<String>> {
    let Ok(listed) = file.dataset(&format!("mask/{mask}")) else {
        let masks = file.group("mask").and_then(|group| group.datasets()).unwrap_or_default();
        let cause = format!("has no mask `{mask}`, only [{}]", masks.join(", "));
        return Err(DatasetError::unsuitable(path, cause));
    };
    listed.read_string().map_err(damaged(path))
}

/// Reads the file's `env_args`, which are null if they are missing or are no JSON.
fn read_environment(file: &File, path: &Path) -> Result<Value> {
    let attributes = file.group("data").and_then(|data| data.attrs()).map_err(damaged(path))?;
    let text = attributes.get("env_args").and_then(|attribute| attribute.as_str());
    Ok(text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default())
}

/// Gives the rate in Hz, as robosuite or Isaac Lab states it.
fn stated_rate(environment: &Value) -> Option<f64> {
    let robosuite_rate = environment["env_kwargs"]["control_freq"].as_f64();
    let isaac_rate = || {
        let simulation = &environment["sim_args"];
        let period = simulation["dt"].as_f64()? * simulation["decimation"].as_f64()?;
        Some(period.recip())
    };
    robosuite_rate.or_else(isaac_rate).filter(|rate| rate.is_normal() && *rate > 0.0)
}
