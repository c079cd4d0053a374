//! A rig file: what stands in a lab besides the arm, and the lab's own limits.

use std::path::{Path, PathBuf};

use nalgebra::Vector3;
use serde::Deserialize;
use showhow_base::Described;
use showhow_base::checks::{distinct, within};
use showhow_robot::{Payload, SafetyLimits};
use showhow_scenarios::{Filming, PictureFormat};

/// A camera that ffmpeg reads.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RigCamera {
    /// The camera's name, such as `wrist`. It may hold letters, digits and underscores.
    pub name: String,
    /// ffmpeg's options for the input, up to `-i` and its source.
    pub input: Vec<String>,
    /// The part that is used: left, top, width and height in the source's pixels.
    pub crop: Option<[usize; 4]>,
}

/// One lab's rig.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RigFile {
    /// The arm's address, for `--robot franka`.
    pub address: Option<String>,
    /// Whether to refuse a kernel that is not real-time. Only a software peer does without.
    pub realtime: bool,
    /// The share of each joint's rated speed that targets may use.
    pub speed_share: f64,
    /// The furthest that a target may be from the tool, m.
    pub max_offset: f64,
    /// The lowest corner of the box that holds every target.
    pub workspace_min: Vector3<f64>,
    /// The highest corner of the box that holds every target.
    pub workspace_max: Vector3<f64>,
    /// The distance from the flange to the tool centre point, for other fingers than Franka's, m.
    pub tool_offset: Option<f64>,
    /// The load that the arm carries besides the hand.
    pub payload: Option<Payload>,
    /// The rig's cameras.
    #[serde(rename = "camera")]
    pub cameras: Vec<RigCamera>,
    /// The width and height at which the cameras' pictures are kept.
    pub picture_size: [usize; 2],
    /// The format in which the cameras' pictures are kept.
    pub picture_format: PictureFormat,
    /// The folder for the first picture of each initial state.
    pub references: PathBuf,
    /// The SpaceMouse's hidraw file. Left out, the first one is taken.
    pub spacemouse: Option<PathBuf>,
    /// A program that prints a wrist sensor's wrenches, and its arguments.
    pub wrist_sensor: Vec<String>,
}

impl Default for RigFile {
    fn default() -> Self {
        let SafetyLimits { max_offset, workspace_min, workspace_max, .. } = SafetyLimits::default();
        Self {
            address: None,
            realtime: true,
            speed_share: 0.4,
            max_offset,
            workspace_min,
            workspace_max,
            tool_offset: None,
            payload: None,
            cameras: Vec::new(),
            picture_size: [160, 120],
            picture_format: PictureFormat::default(),
            references: "references".into(),
            spacemouse: None,
            wrist_sensor: Vec::new(),
        }
    }
}

impl RigFile {
    /// Gives the tighter of the rig's limits and a task's.
    pub fn limits(&self, task: &SafetyLimits) -> SafetyLimits {
        SafetyLimits {
            workspace_min: self.workspace_min.sup(&task.workspace_min),
            workspace_max: self.workspace_max.inf(&task.workspace_max),
            max_offset: self.max_offset.min(task.max_offset),
            speed_share: self.speed_share.min(task.speed_share),
            ..*task
        }
    }

    /// Tells how the cameras' pictures are stored.
    pub fn filming(&self) -> Filming {
        Filming { size: self.picture_size, format: self.picture_format }
    }
}

impl Described for RigFile {
    const KIND: &'static str = "rig file";
    const BUILT_IN: &'static [(&'static str, &'static str)] = &[];

    fn resolve(&mut self, folder: &Path) -> Result<(), String> {
        // Paths are relative to the rig file's folder.
        self.references = folder.join(&self.references);
        self.spacemouse = self.spacemouse.as_ref().map(|path| folder.join(path));

        // Check the limits, and what is fixed to the flange.
        within("`speed_share`", self.speed_share, 0.01..=0.9)?;
        within("`max_offset`", self.max_offset, 0.001..=0.2)?;
        let sides = self.workspace_max - self.workspace_min;
        for &side in &sides {
            within("a side of the workspace", side, 0.01..=3.0)?;
        }
        within("`tool_offset`", self.tool_offset.unwrap_or(0.0), 0.0..=0.4)?;
        if let Some(payload) = self.payload {
            check_payload(payload)?;
        }

        // Check the cameras.
        Filming::check_size(self.picture_size)?;
        within("the number of cameras", self.cameras.len(), 0..=8)?;
        distinct("camera", self.cameras.iter().map(|camera| &camera.name))?;
        self.cameras.iter().try_for_each(check_camera)
    }
}

fn check_payload(Payload { mass, centre }: Payload) -> Result<(), String> {
    within("the payload's `mass`", mass, 0.0..=2.2)?;
    if mass > 0.0 && centre.is_none() {
        let cause = "the payload needs its `centre` in the flange's frame, such as [0.04, 0, 0.05]";
        return Err(cause.into());
    }
    let distance = centre.unwrap_or_default().norm();
    within("the distance to the payload's `centre`", distance, 0.0..=0.3)
}

fn check_camera(RigCamera { name, input, .. }: &RigCamera) -> Result<(), String> {
    if !name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
        return Err(format!(
            "the camera name `{name}` may hold only letters, digits and underscores"
        ));
    }
    if !matches!(input.as_slice(), [.., option, _source] if option == "-i") {
        return Err(format!("camera `{name}`: `input` must end with \"-i\" and the source"));
    }
    Ok(())
}
