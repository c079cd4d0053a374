//! Reads robomimic's HDF5 files: `data/demo_N/actions`, and beside them `obs/*`, `rewards` and `dones`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use hdf5_pure::{DType, File};
use serde_json::{Value, json};

use crate::error::Result;
use crate::{
    ACTION, CAMERA_PREFIX, Dataset, DatasetError, Description, ENVIRONMENT_STATE, Episode, Feature,
    Image, Matrix, STATE, StagedDataset,
};

/// The observations that robomimic's own state policies take from the robot. The last is Isaac Lab's name.
const PROPRIOCEPTION: [&str; 4] = ["eef_pos", "eef_quat", "gripper_qpos", "gripper_pos"];
/// In one array of one demonstration.
const MOST_NUMBERS: u64 = 1 << 30;

/// An open file.
pub struct Robomimic {
    path: PathBuf,
    file: File,
    demonstrations: Vec<String>,
    task: String,
    description: Description,
    /// For each feature, the arrays of a demonstration that stand side by side in it.
    sources: BTreeMap<String, Vec<String>>,
}

fn damaged<E: Display>(path: &Path) -> impl Fn(E) -> DatasetError {
    move |cause| DatasetError::damaged(path, cause)
}

/// Such as `robot0` and `eef_pos`. Isaac Lab names no robot.
fn robot_and_part(key: &str) -> (&str, &str) {
    key.split_once('_').filter(|(robot, _)| robot.starts_with("robot")).unwrap_or(("", key))
}

/// As robosuite states it, or Isaac Lab.
fn stated_rate(environment: &Value) -> Option<f64> {
    let isaac = || {
        Some(
            (environment["sim_args"]["dt"].as_f64()?
                * environment["sim_args"]["decimation"].as_f64()?)
            .recip(),
        )
    };
    environment["env_kwargs"]["control_freq"]
        .as_f64()
        .or_else(isaac)
        .filter(|rate| rate.is_normal() && *rate > 0.0)
}

fn demonstrations(file: &File, path: &Path, mask: Option<&str>) -> Result<Vec<String>> {
    let refuse = |cause: String| DatasetError::unsuitable(path, cause);
    let data = file
        .group("data")
        .map_err(|_| refuse("has no group `data`, so it is no file of robomimic's".into()))?;
    let mut names = match mask.map(|mask| (mask, file.dataset(&format!("mask/{mask}")))) {
        None => data.groups().map_err(damaged(path))?,
        Some((_, Ok(listed))) => listed.read_string().map_err(damaged(path))?,
        Some((mask, Err(_))) => {
            let masks = file.group("mask").and_then(|it| it.datasets()).unwrap_or_default();
            return Err(refuse(format!("has no mask `{mask}`, only [{}]", masks.join(", "))));
        }
    };
    names.sort_by_key(|name| (name.len(), name.clone()));
    if names.is_empty() { Err(refuse("has no demonstrations".into())) } else { Ok(names) }
}

impl Robomimic {
    /// With a `mask`, such as `better`, only the demonstrations that it lists are taken.
    /// `fps` takes the place of the rate that the file states.
    pub fn open(path: &Path, mask: Option<&str>, fps: Option<f64>) -> Result<Self> {
        let refuse = |cause: &str| DatasetError::unsuitable(path, cause);
        std::fs::metadata(path).map_err(DatasetError::io(path))?;
        let file = File::open_streaming(path).map_err(|cause| {
            match DatasetError::damaged(path, &cause) {
                DatasetError::File(showhow_base::FileError::Damaged { .. }) => {
                    refuse(&format!("is no dataset's folder, and no whole HDF5 file ({cause})"))
                }
                pointer => pointer,
            }
        })?;
        let demonstrations = demonstrations(&file, path, mask)?;
        let attributes = file.group("data").and_then(|it| it.attrs()).map_err(damaged(path))?;
        let environment: Value = attributes
            .get("env_args")
            .and_then(|it| serde_json::from_str(it.as_str()?).ok())
            .unwrap_or_default();

        let first = format!("data/{}", demonstrations[0]);
        let unobserved =
            |_| refuse("has no observations; robomimic's dataset_states_to_obs.py adds them");
        let mut observed =
            file.group(&format!("{first}/obs")).and_then(|it| it.datasets()).map_err(unobserved)?;
        let fps = fps
            .or(stated_rate(&environment))
            .ok_or_else(|| refuse("does not state its rate; give it with --fps"))?;
        let rank = |key: &str| PROPRIOCEPTION.iter().position(|it| *it == robot_and_part(key).1);
        observed.sort_by_key(|key| (robot_and_part(key).0.to_owned(), rank(key), key.clone()));
        let is_there =
            |(array, _): &(&str, &str)| file.dataset(&format!("{first}/{array}")).is_ok();
        let others = [("rewards", "next.reward"), ("dones", "next.done")]
            .into_iter()
            .filter(is_there)
            .chain([("actions", ACTION)]);
        let feature = |key: &str| match key {
            _ if rank(key).is_some() => STATE.into(),
            "object" => ENVIRONMENT_STATE.into(),
            _ => format!("source.{key}"),
        };
        let arrays = observed
            .iter()
            .map(|key| (format!("obs/{key}"), feature(key)))
            .chain(others.map(|(a, b)| (a.into(), b.into())));

        let (mut features, mut sources, mut names) =
            (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for (array, mut feature) in arrays {
            let (stored, key) = (
                file.dataset(&format!("{first}/{array}")).map_err(damaged(path))?,
                array.trim_start_matches("obs/"),
            );
            match (
                stored.dtype().map_err(damaged(path))?,
                &stored.shape().map_err(damaged(path))?[..],
            ) {
                (DType::U8, &[_, height @ 1..=4096, width @ 1..=4096, 3]) => {
                    feature = format!("{CAMERA_PREFIX}{}", key.trim_end_matches("_image"));
                    features
                        .insert(feature.clone(), Feature::image([width as usize, height as usize]));
                }
                (_, [_]) => names.entry(feature.clone()).or_default().push(key.into()),
                (_, &[_, width @ 1..=4096]) => names
                    .entry(feature.clone())
                    .or_default()
                    .extend((0..width).map(|at| format!("{key}.{at}"))),
                // Such as depth pictures.
                _ => continue,
            }
            sources.entry(feature).or_default().push(array);
        }
        features
            .extend(names.into_iter().map(|(feature, names)| (feature, Feature::vector(&names))));
        let robot_type = environment["env_kwargs"]["robots"][0].as_str().map(str::to_lowercase);
        let mut description = Description { fps, robot_type, features, sidecar: None };
        let origin = json!({"robomimic": path.file_name().map(|it| it.to_string_lossy()), "mask": mask, "environment": environment});
        description.sidecar = Some(crate::Sidecar { origin, ..description.sidecar_or_implied() });
        let task = environment["env_name"].as_str().unwrap_or("robomimic").into();
        Ok(Self { path: path.into(), file, demonstrations, task, description, sources })
    }

    /// How many are taken.
    pub fn episode_count(&self) -> usize {
        self.demonstrations.len()
    }

    fn episode(&self, name: &str) -> Result<Episode> {
        let open = |array: &str, frames: Option<usize>| {
            let stored =
                self.file.dataset(&format!("data/{name}/{array}")).map_err(damaged(&self.path))?;
            let shape = stored.shape().map_err(damaged(&self.path))?;
            let (length, count) = (
                shape.first().map_or(0, |&it| it as usize),
                shape.iter().fold(1u64, |a, &b| a.saturating_mul(b)),
            );
            match (1..=MOST_NUMBERS).contains(&count)
                && length > 0
                && frames.is_none_or(|it| it == length)
            {
                true => Ok((stored, length)),
                false => Err(DatasetError::unsuitable(
                    &self.path,
                    format!("`{name}/{array}` is empty, too large, or not as long as its actions"),
                )),
            }
        };
        let (frames, mut columns) = (open("actions", None)?.1, Vec::new());
        for (feature, arrays) in self
            .sources
            .iter()
            .filter(|(feature, _)| self.description.features[*feature].is_numeric())
        {
            let parts = arrays
                .iter()
                .map(|array| open(array, Some(frames))?.0.read_f32().map_err(damaged(&self.path)));
            let parts = parts.collect::<Result<Vec<_>>>()?;
            let rows = (0..frames).flat_map(|frame| {
                parts
                    .iter()
                    .flat_map(move |it| &it[frame * it.len() / frames..][..it.len() / frames])
            });
            let values = Vec::from_iter(rows.copied());
            if values.len() != frames * self.description.features[feature].width()
                || (crate::layout::is_learned_from(feature)
                    && !values.iter().all(|it| it.is_finite()))
            {
                let cause = format!(
                    "`{name}`: [{}] is not finite, or not as wide as in the first demonstration",
                    arrays.join(", ")
                );
                return Err(DatasetError::unsuitable(&self.path, cause));
            }
            columns.push((feature.clone(), Matrix { width: values.len() / frames, values }));
        }
        let mut episode = Episode::new(&self.task, columns, None);
        for (feature, size) in self.description.cameras() {
            let bytes = open(&self.sources[&feature][0], Some(frames))?
                .0
                .read_u8()
                .map_err(damaged(&self.path))?;
            if bytes.len() != frames * size[0] * size[1] * 3 {
                return Err(DatasetError::unsuitable(
                    &self.path,
                    format!("`{name}`: its pictures are of another size than the first's"),
                ));
            }
            let pictures = bytes
                .as_chunks()
                .0
                .chunks_exact(size[0] * size[1])
                .map(|it| Ok::<_, DatasetError>(Image { size, pixels: it.to_vec() }));
            episode.set_pictures(&self.description, &feature, pictures)?;
        }
        Ok(episode)
    }

    /// Writes them to `out` as LeRobot v3.0, whole or not at all. `on_episode` follows each one, and can stop it.
    pub fn write<E: From<DatasetError>>(
        &self,
        out: &Path,
        mut on_episode: impl FnMut() -> Result<(), E>,
    ) -> Result<Dataset, E> {
        if !self.sources.contains_key(ACTION) {
            return Err(DatasetError::unsuitable(
                &self.path,
                "its `actions` are no table of numbers",
            )
            .into());
        }
        let mut draft = StagedDataset::begin(out, self.description.clone(), &[])?;
        for name in &self.demonstrations {
            draft.append(&self.episode(name)?)?;
            on_episode()?;
        }
        Ok(draft.finish()?)
    }
}
