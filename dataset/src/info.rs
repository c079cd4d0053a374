//! LeRobot's `meta/info.json`, and the description of a dataset that is drawn from it.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use showhow_base::durable;

use crate::{ACTION, ActionMeaning, DatasetError, Image, STATE, Sidecar};

pub(crate) const INFO: &str = "meta/info.json";
pub(crate) const TASKS: &str = "meta/tasks.parquet";
pub(crate) const VERSION: &str = "v3.0";
pub(crate) const DATA_PATH: &str = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet";
pub(crate) const VIDEO_PATH: &str =
    "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4";
pub(crate) const STATS: &str = "meta/stats.json";
/// The versions with a file for each episode, and metadata in JSON lines.
const OLDER_VERSIONS: [&str; 2] = ["v2.0", "v2.1"];
/// Columns that follow from an episode's place in its dataset.
pub(crate) const BOOKKEEPING: [&str; 5] =
    ["timestamp", "frame_index", "episode_index", "index", "task_index"];

/// Fills in one of LeRobot's path templates.
pub(crate) fn file_path(template: &str, chunk: usize, file: usize) -> String {
    template
        .replace("{chunk_index:03d}", &format!("{chunk:03}"))
        .replace("{file_index:03d}", &format!("{file:03}"))
        .replace("{episode_chunk:03d}", &format!("{chunk:03}"))
        .replace("{episode_index:06d}", &format!("{file:06}"))
}

/// LeRobot takes a whole rate only as an integer.
pub(crate) fn rate(fps: f64) -> serde_json::Number {
    serde_json::Number::from_f64(fps)
        .filter(|_| fps.fract() != 0.0)
        .unwrap_or_else(|| (fps as u64).into())
}

/// One column, as LeRobot describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    /// Such as `float32`, `image` or `video`.
    pub dtype: String,
    /// `[1]` is a scalar.
    pub shape: Vec<usize>,
    /// A list, a map or null.
    #[serde(default)]
    pub names: Value,
    /// Whatever else is said of it, such as a video's codec.
    #[serde(flatten)]
    pub other: serde_json::Map<String, Value>,
}

impl Feature {
    /// A `float32` vector with these column names.
    pub fn vector(names: &[String]) -> Self {
        Self {
            dtype: "float32".into(),
            shape: vec![names.len()],
            names: names.into(),
            other: Default::default(),
        }
    }

    /// Colour pictures of this width and height, as PNG files in the table.
    pub fn image([width, height]: [usize; 2]) -> Self {
        let names = json!(["height", "width", "channels"]);
        Self {
            dtype: "image".into(),
            shape: vec![height, width, 3],
            names,
            other: Default::default(),
        }
    }

    /// The same in video files.
    pub fn video([width, height]: [usize; 2], fps: f64) -> Self {
        let info = json!({
            "video.height": height, "video.width": width, "video.channels": 3, "video.fps": rate(fps),
            "video.codec": "h264", "video.pix_fmt": "gbrp", "has_audio": false, "is_depth_map": false,
        });
        let other = serde_json::Map::from_iter([("info".into(), info)]);
        Self { dtype: "video".into(), other, ..Self::image([width, height]) }
    }

    /// The width and height of its pictures, if they are in colour. Older datasets list the channels first.
    pub fn picture_size(&self) -> Option<[usize; 2]> {
        let (&[height, width, 3] | &[3, height, width]) = &self.shape[..] else { return None };
        let size = [width, height];
        (self.is_visual() && size.iter().all(|side| (1..=Image::MAX_SIDE).contains(side)))
            .then_some(size)
    }

    /// Whether it holds pictures.
    pub fn is_visual(&self) -> bool {
        matches!(self.dtype.as_str(), "image" | "video")
    }

    /// Whether its pictures are in video files.
    pub fn is_video(&self) -> bool {
        self.dtype == "video"
    }

    /// The rate of its video files, where it is stated. It may differ from that of the frames.
    pub(crate) fn video_rate(&self) -> Option<f64> {
        let stated = ["info", "video_info"]
            .into_iter()
            .find_map(|key| self.other.get(key)?["video.fps"].as_f64());
        stated.filter(|rate| (0.01..=1e4).contains(rate))
    }

    /// Whether it holds numbers, and neither pictures nor text.
    pub fn is_numeric(&self) -> bool {
        !self.is_visual() && self.dtype != "string"
    }

    /// How many numbers one frame holds.
    pub fn width(&self) -> usize {
        self.shape.iter().fold(1, |width, &side| width.saturating_mul(side))
    }

    /// The names of the columns, if each has one.
    pub fn column_names(&self) -> Option<Vec<String>> {
        let names: Vec<String> = match &self.names {
            Value::Object(map) if map.values().all(Value::is_u64) => {
                let by_position: BTreeMap<_, _> =
                    map.iter().map(|(name, at)| (at.as_u64(), name.clone())).collect();
                by_position.into_values().collect()
            }
            // Such as `{"position": ["x", "y"], "force": ["x", "y"]}`, where the keys are needed to tell them apart.
            Value::Object(map) if map.len() > 1 && !is_each_distinct(&texts_in(&self.names)) => map
                .iter()
                .flat_map(|(key, names)| {
                    texts_in(names).into_iter().map(move |it| format!("{key}.{it}"))
                })
                .collect(),
            nested => texts_in(nested),
        };
        (names.len() == self.width()).then_some(names)
    }
}

/// Every text in lists and maps of any depth, in order.
fn texts_in(names: &Value) -> Vec<String> {
    match names {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(entries) => entries.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

fn is_each_distinct(names: &[String]) -> bool {
    std::collections::BTreeSet::from_iter(names).len() == names.len()
}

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
    /// In the newest layout, for so many episodes, frames and tasks.
    pub fn new(description: &Description, [episodes, frames, tasks]: [usize; 3]) -> Self {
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
            ("chunks_size", json!(crate::writer::FILES_PER_CHUNK)),
            ("splits", json!({"train": format!("0:{episodes}")})),
        ];
        Self {
            codebase_version: VERSION.into(),
            fps: rate(fps),
            video_path: features.values().any(Feature::is_video).then(|| VIDEO_PATH.into()),
            features,
            total_episodes: episodes,
            total_frames: frames,
            data_path: DATA_PATH.into(),
            robot_type,
            other: other.into_iter().map(|(key, value)| (key.into(), value)).collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self, DatasetError> {
        let value: Value = durable::read_json(path)?;
        let is_unknown = |version: &&str| *version != VERSION && !OLDER_VERSIONS.contains(version);
        if let Some(version) = value["codebase_version"].as_str().filter(is_unknown) {
            let cause =
                format!("this is LeRobot {version}, and showhow reads v2.0, v2.1 and {VERSION}");
            return Err(DatasetError::unsuitable(path, cause));
        }
        let info = Self::deserialize(value).map_err(|cause| DatasetError::damaged(path, cause))?;
        if !info.fps.as_f64().is_some_and(|fps| fps > 0.0) {
            return Err(DatasetError::damaged(path, "`fps` is not positive"));
        }
        let videos = info.features.iter().filter(|(_, it)| it.is_video()).map(|(name, _)| name);
        let leads_out = |it: &&String| {
            !Path::new(it).components().all(|part| matches!(part, Component::Normal(_)))
        };
        if let Some(part) =
            info.video_path.iter().chain([&info.data_path]).chain(videos).find(leads_out)
        {
            return Err(DatasetError::damaged(path, format!("`{part}` leads out of the dataset")));
        }
        Ok(info)
    }
}

/// What every episode of a dataset has in common.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    /// Frames each second.
    pub fps: f64,
    /// Such as `panda`.
    pub robot_type: Option<String>,
    /// The columns, without LeRobot's indices and timestamp.
    pub features: BTreeMap<String, Feature>,
    /// Absent from other tools' datasets.
    pub sidecar: Option<Sidecar>,
}

impl Description {
    /// The name under which a feature is stored. `state` and `actions` stand in for LeRobot's own names.
    pub fn stored_name<'a>(&self, feature: &'a str) -> &'a str {
        crate::layout::stored_name(feature, |name| self.features.contains_key(name))
    }

    /// Whether the feature stored as `name` is `wanted`, under that name or under the one that it stands in for.
    pub(crate) fn is_wanted(&self, name: &str, wanted: impl Fn(&str) -> bool) -> bool {
        wanted(name)
            || [STATE, ACTION]
                .into_iter()
                .any(|usual| self.stored_name(usual) == name && wanted(usual))
    }

    /// What the sidecar declares, or else what the column names imply.
    pub fn action_meaning(&self) -> ActionMeaning {
        let names = |feature: &str| {
            self.features.get(self.stored_name(feature)).and_then(Feature::column_names)
        };
        match &self.sidecar {
            Some(sidecar) => sidecar.action.clone(),
            None => ActionMeaning::from_names(names(ACTION), names(STATE)),
        }
    }

    /// The names of a numeric feature's columns, or else their numbers. `None` past 4096 of them.
    pub fn columns(&self, feature: &str) -> Option<Vec<String>> {
        let feature = self
            .features
            .get(self.stored_name(feature))
            .filter(|it| it.is_numeric() && (1..=4096).contains(&it.width()))?;
        Some(
            feature
                .column_names()
                .unwrap_or_else(|| (0..feature.width()).map(|column| column.to_string()).collect()),
        )
    }

    /// The sidecar, or else one that declares no more than the column names imply.
    pub fn sidecar_or_implied(&self) -> Sidecar {
        self.sidecar.clone().unwrap_or_else(|| Sidecar {
            format_version: crate::FORMAT_VERSION,
            action: self.action_meaning(),
            frame: None,
            units: BTreeMap::new(),
            scenario: Value::Null,
            pauses_cut: false,
            origin: Value::Null,
        })
    }

    /// The first difference that keeps two datasets from being used together, judged on the `wanted` features.
    pub fn conflict_with(&self, other: &Self, wanted: impl Fn(&str) -> bool) -> Option<String> {
        if self.fps != other.fps {
            return Some(format!("it has {} frames a second, against {}", self.fps, other.fps));
        }
        for name in self
            .features
            .keys()
            .chain(other.features.keys())
            .filter(|name| self.is_wanted(name, &wanted) || other.is_wanted(name, &wanted))
        {
            let [ours, theirs] = [self, other].map(|side| {
                side.features.get(name).map(|it| (&it.dtype, &it.shape, it.column_names()))
            });
            let [our_units, their_units] =
                [self, other].map(|side| side.sidecar.as_ref().and_then(|it| it.units.get(name)));
            if ours.is_none() || theirs.is_none() {
                return Some(format!("only one of them has the feature `{name}`"));
            } else if ours != theirs || our_units != their_units {
                return Some(format!(
                    "their features `{name}` differ in type, size, column names or units"
                ));
            }
        }
        let [ours, theirs] = [self, other].map(|side| {
            (side.action_meaning(), side.sidecar.as_ref().and_then(|it| it.frame.as_ref()))
        });
        (ours != theirs).then(|| "their actions differ in meaning or frame".into())
    }
}
