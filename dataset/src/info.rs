//! LeRobot's `meta/info.json`.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use showhow_base::durable;

use crate::description::Description;
use crate::error::{DatasetError, Result};
use crate::feature::{Feature, rate_as_json};
use crate::paths::{DATA_PATH, FILES_PER_CHUNK, VIDEO_PATH};

pub(crate) const VERSION: &str = "v3.0";
/// The versions with a file for each episode, and metadata in JSON lines.
const OLDER_VERSIONS: [&str; 2] = ["v2.0", "v2.1"];
/// Columns that follow from an episode's place in its dataset.
pub(crate) const BOOKKEEPING: [&str; 5] =
    ["timestamp", "frame_index", "episode_index", "index", "task_index"];

/// How much a dataset holds.
pub(crate) struct Totals {
    pub episodes: usize,
    pub frames: usize,
    pub tasks: usize,
}

/// The content of `meta/info.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Info {
    pub codebase_version: String,
    pub fps: serde_json::Number,
    pub features: BTreeMap<String, Feature>,
    pub total_episodes: usize,
    pub total_frames: usize,
    pub data_path: String,
    #[serde(default)]
    pub video_path: Option<String>,
    #[serde(default)]
    pub robot_type: Option<String>,
    #[serde(flatten)]
    pub other: serde_json::Map<String, Value>,
}

impl Info {
    /// Describes a dataset in the newest layout.
    pub fn new(description: &Description, totals: Totals) -> Self {
        let Totals { episodes, frames, tasks } = totals;
        let Description { fps, robot_type, mut features, .. } = description.clone();
        for name in BOOKKEEPING {
            let dtype = if name == "timestamp" { "float32" } else { "int64" }.into();
            features.insert(
                name.into(),
                Feature { dtype, shape: vec![1], names: Value::Null, other: Default::default() },
            );
        }
        let other = [
            ("total_tasks", json!(tasks)),
            ("chunks_size", json!(FILES_PER_CHUNK)),
            ("splits", json!({"train": format!("0:{episodes}")})),
        ];
        Self {
            codebase_version: VERSION.into(),
            fps: rate_as_json(fps),
            video_path: features.values().any(Feature::is_video).then(|| VIDEO_PATH.into()),
            features,
            total_episodes: episodes,
            total_frames: frames,
            data_path: DATA_PATH.into(),
            robot_type,
            other: other.into_iter().map(|(key, value)| (key.into(), value)).collect(),
        }
    }

    /// Reads the file, and checks its version, its rate and its paths.
    pub fn read(path: &Path) -> Result<Self> {
        // Check the version first, since another one may have other keys.
        let value: Value = durable::read_json(path)?;
        if let Some(version) = value["codebase_version"].as_str()
            && version != VERSION
            && !OLDER_VERSIONS.contains(&version)
        {
            let cause =
                format!("this is LeRobot {version}, and showhow reads v2.0, v2.1 and {VERSION}");
            return Err(DatasetError::unsuitable(path, cause));
        }
        let info = Self::deserialize(value).map_err(|cause| DatasetError::damaged(path, cause))?;
        if !info.fps.as_f64().is_some_and(|fps| fps > 0.0) {
            return Err(DatasetError::damaged(path, "`fps` is not positive"));
        }

        // The templates and the videos' names become paths, which must stay inside the folder.
        let templates = info.video_path.iter().chain([&info.data_path]);
        if let Some(part) = templates.chain(info.video_names()).find(|part| leads_out(part)) {
            return Err(DatasetError::damaged(path, format!("`{part}` leads out of the dataset")));
        }
        Ok(info)
    }

    /// Lists the features whose pictures are in video files.
    pub fn video_names(&self) -> impl Iterator<Item = &String> {
        self.features.iter().filter(|(_, feature)| feature.is_video()).map(|(name, _)| name)
    }
}

/// Tells whether a path holds anything but plain names, such as `..` or a root.
fn leads_out(path: &str) -> bool {
    !Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}
