//! What all episodes of a dataset share, and whether two datasets agree in it.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::feature::Feature;
use crate::layout::{self, ACTION, ActionMeaning, STATE};
use crate::provenance::{FORMAT_VERSION, Sidecar};
use crate::video::VideoFormat;

/// A feature with more columns than this is not taken for a vector.
const MAX_COLUMNS: usize = 4096;

/// What every episode of a dataset has in common.
#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    /// The number of frames each second.
    pub fps: f64,
    /// The kind of robot, such as `panda`.
    pub robot_type: Option<String>,
    /// The columns, without LeRobot's indices and timestamp.
    pub features: BTreeMap<String, Feature>,
    /// What showhow adds, which is absent from other tools' datasets.
    pub sidecar: Option<Sidecar>,
}

impl Description {
    /// Gives the name under which a feature is stored. `state` and `actions` stand in for LeRobot's
    /// own names.
    pub fn stored_name<'a>(&self, feature: &'a str) -> &'a str {
        layout::stored_name(feature, |name| self.features.contains_key(name))
    }

    /// Tells whether the feature stored as `name` is `wanted`, under that name or under the one
    /// that it stands in for.
    pub(crate) fn is_wanted(&self, name: &str, wanted: impl Fn(&str) -> bool) -> bool {
        wanted(name)
            || [STATE, ACTION]
                .into_iter()
                .any(|usual| self.stored_name(usual) == name && wanted(usual))
    }

    /// Gives the meaning that the sidecar declares, or else what the column names imply.
    pub fn action_meaning(&self) -> ActionMeaning {
        let names = |feature: &str| {
            self.features.get(self.stored_name(feature)).and_then(Feature::column_names)
        };
        match &self.sidecar {
            Some(sidecar) => sidecar.action.clone(),
            None => ActionMeaning::from_names(names(ACTION), names(STATE)),
        }
    }

    /// Gives the names of a numeric feature's columns, or else their numbers. It gives `None` past
    /// 4096 of them.
    pub fn columns(&self, feature: &str) -> Option<Vec<String>> {
        let feature = self.features.get(self.stored_name(feature))?;
        if !feature.is_numeric() || !(1..=MAX_COLUMNS).contains(&feature.width()) {
            return None;
        }
        let numbers = || (0..feature.width()).map(|column| column.to_string()).collect();
        Some(feature.column_names().unwrap_or_else(numbers))
    }

    /// Lists the features that hold colour pictures, each with its width and height.
    pub fn cameras(&self) -> Vec<(String, [usize; 2])> {
        let features = self.features.iter();
        features
            .filter_map(|(name, feature)| Some((name.clone(), feature.picture_size()?)))
            .collect()
    }

    /// Gives the size of a camera's pictures, with the rate of the frames.
    pub(crate) fn picture_format(&self, feature: &str) -> Option<VideoFormat> {
        let size = self.features.get(feature)?.picture_size()?;
        Some(VideoFormat { size, fps: self.fps })
    }

    /// Gives the size of a camera's pictures, with the rate of its video files.
    pub(crate) fn video_format(&self, feature: &str) -> Option<VideoFormat> {
        let VideoFormat { size, fps } = self.picture_format(feature)?;
        Some(VideoFormat { size, fps: self.features[feature].video_rate().unwrap_or(fps) })
    }

    /// Gives the sidecar, or else one that declares no more than the column names imply.
    pub fn sidecar_or_implied(&self) -> Sidecar {
        self.sidecar.clone().unwrap_or_else(|| Sidecar {
            format_version: FORMAT_VERSION,
            action: self.action_meaning(),
            frame: None,
            units: BTreeMap::new(),
            scenario: Value::Null,
            pauses_cut: false,
            origin: Value::Null,
        })
    }

    /// Gives the first difference that keeps two datasets from being used together, judged on the
    /// `wanted` features.
    pub fn conflict_with(&self, other: &Self, wanted: impl Fn(&str) -> bool) -> Option<String> {
        if self.fps != other.fps {
            return Some(format!("it has {} frames a second, against {}", self.fps, other.fps));
        }

        // Each wanted feature must be in both, with the same meaning.
        for name in self.features.keys().chain(other.features.keys()) {
            if !self.is_wanted(name, &wanted) && !other.is_wanted(name, &wanted) {
                continue;
            }
            let Some((ours, theirs)) = self.features.get(name).zip(other.features.get(name)) else {
                return Some(format!("only one of them has the feature `{name}`"));
            };
            let is_alike = ours.dtype == theirs.dtype
                && ours.shape == theirs.shape
                && ours.column_names() == theirs.column_names()
                && self.units(name) == other.units(name);
            if !is_alike {
                return Some(format!(
                    "their features `{name}` differ in type, size, column names or units"
                ));
            }
        }

        let actions_differ =
            self.action_meaning() != other.action_meaning() || self.frame() != other.frame();
        actions_differ.then(|| "their actions differ in meaning or frame".into())
    }

    fn units(&self, feature: &str) -> Option<&Vec<String>> {
        self.sidecar.as_ref()?.units.get(feature)
    }

    fn frame(&self) -> Option<&str> {
        self.sidecar.as_ref()?.frame.as_deref()
    }
}
