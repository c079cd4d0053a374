//! One feature of a dataset: its type, its shape and the names of its columns.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value, json};

use crate::picture::Image;

/// Spells a frame rate for JSON. LeRobot takes a whole rate only as an integer.
pub(crate) fn rate_as_json(fps: f64) -> Number {
    match Number::from_f64(fps) {
        Some(fractional) if fps.fract() != 0.0 => fractional,
        _ => (fps as u64).into(),
    }
}

/// One column, as LeRobot describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    /// The type of its values, such as `float32`, `image` or `video`.
    pub dtype: String,
    /// The shape of one frame's value. `[1]` is a scalar.
    pub shape: Vec<usize>,
    /// The names of its columns: a list, a map or null.
    #[serde(default)]
    pub names: Value,
    /// Whatever else is said of it, such as a video's codec.
    #[serde(flatten)]
    pub other: serde_json::Map<String, Value>,
}

impl Feature {
    /// Describes a `float32` vector with these column names.
    pub fn vector(names: &[String]) -> Self {
        Self {
            dtype: "float32".into(),
            shape: vec![names.len()],
            names: names.into(),
            other: Default::default(),
        }
    }

    /// Describes colour pictures of this width and height, as PNG files in the table.
    pub fn image([width, height]: [usize; 2]) -> Self {
        let names = json!(["height", "width", "channels"]);
        Self {
            dtype: "image".into(),
            shape: vec![height, width, 3],
            names,
            other: Default::default(),
        }
    }

    /// Describes colour pictures of this width and height, in video files.
    pub fn video([width, height]: [usize; 2], fps: f64) -> Self {
        let info = json!({
            "video.height": height,
            "video.width": width,
            "video.channels": 3,
            "video.fps": rate_as_json(fps),
            "video.codec": "h264",
            "video.pix_fmt": "gbrp",
            "has_audio": false,
            "is_depth_map": false,
        });
        let other = serde_json::Map::from_iter([("info".into(), info)]);
        Self { dtype: "video".into(), other, ..Self::image([width, height]) }
    }

    /// Gives the width and height of its pictures, if they are in colour. Older datasets list the
    /// channels first.
    pub fn picture_size(&self) -> Option<[usize; 2]> {
        let (&[height, width, 3] | &[3, height, width]) = &self.shape[..] else { return None };
        let size = [width, height];
        (self.is_visual() && size.iter().all(|side| (1..=Image::MAX_SIDE).contains(side)))
            .then_some(size)
    }

    /// Tells whether it holds pictures.
    pub fn is_visual(&self) -> bool {
        matches!(self.dtype.as_str(), "image" | "video")
    }

    /// Tells whether its pictures are in video files.
    pub fn is_video(&self) -> bool {
        self.dtype == "video"
    }

    /// Gives the rate of its video files, where it is stated. It may differ from that of the
    /// frames.
    pub(crate) fn video_rate(&self) -> Option<f64> {
        let stated = ["info", "video_info"]
            .into_iter()
            .find_map(|key| self.other.get(key)?["video.fps"].as_f64());
        stated.filter(|rate| (0.01..=1e4).contains(rate))
    }

    /// Tells whether it holds numbers, and neither pictures nor text.
    pub fn is_numeric(&self) -> bool {
        !self.is_visual() && self.dtype != "string"
    }

    /// Counts the numbers that one frame holds.
    pub fn width(&self) -> usize {
        self.shape.iter().fold(1, |width, &side| width.saturating_mul(side))
    }

    /// Gives the names of the columns, if each has one.
    pub fn column_names(&self) -> Option<Vec<String>> {
        let names: Vec<String> = match &self.names {
            // A map may give the position of each name.
            Value::Object(map) if map.values().all(Value::is_u64) => {
                let by_position: BTreeMap<_, _> =
                    map.iter().map(|(name, at)| (at.as_u64(), name.clone())).collect();
                by_position.into_values().collect()
            }
            // The keys may be needed to tell the names apart, as they are in
            // `{"position": ["x", "y"], "force": ["x", "y"]}`.
            Value::Object(map) if map.len() > 1 && !is_each_distinct(&texts_in(&self.names)) => {
                let mut qualified = Vec::new();
                for (key, names) in map {
                    qualified.extend(texts_in(names).iter().map(|name| format!("{key}.{name}")));
                }
                qualified
            }
            nested => texts_in(nested),
        };
        (names.len() == self.width()).then_some(names)
    }
}

/// Lists every text in lists and maps of any depth, in order.
fn texts_in(names: &Value) -> Vec<String> {
    match names {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(entries) => entries.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

fn is_each_distinct(names: &[String]) -> bool {
    BTreeSet::from_iter(names).len() == names.len()
}
