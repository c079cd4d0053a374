//! A scene with a task in it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use showhow_base::Described;
use showhow_robot::Setup;

use crate::arm_settings::Arm;
use crate::camera::{Camera, CameraPlacement};
use crate::scene::{Body, Geometry, SceneState};
use crate::task::{Check, Stage, Step};
use crate::urdf::Urdf;

/// How a group of bodies is displaced from one initial state to the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variation {
    /// The names of the bodies. They move as one, turning about the first.
    pub bodies: Vec<String>,
    /// The greatest shift each way along x and y that is in distribution, in m.
    pub shift: [f64; 2],
    /// The greatest turn each way about z, in degrees.
    #[serde(default)]
    pub yaw_deg: f64,
    /// The width of the band around the rectangle of `shift` in which out-of-distribution states
    /// lie, in m.
    pub beyond: f64,
}

/// A scene, its initial states, the stages of its task, and the operator's plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// A short name, for tables.
    pub name: String,
    /// The task in words, stored with each episode.
    pub instruction: String,
    /// The number of actions each second.
    #[serde(default = "default_rate")]
    pub rate_hz: u32,
    /// The number of physics and control steps each second. It is a multiple of the action rate.
    #[serde(default = "default_physics_rate")]
    pub physics_hz: u32,
    /// The longest an attempt may take, in s.
    pub time_limit: f64,
    /// The bodies whose poses a state policy sees.
    pub observe: Vec<String>,
    /// The checks of which any one ends an attempt as a failure.
    #[serde(default)]
    pub fail_when: Vec<Check>,
    /// The arm, with its home and its controller's settings.
    #[serde(default)]
    pub arm: Arm,
    /// The view in pictures and animations.
    #[serde(default)]
    pub view: Camera,
    /// The cameras that a camera policy sees through.
    #[serde(default)]
    pub cameras: CameraPlacement,
    /// The bodies of the scene. Parents come before their children.
    #[serde(default, rename = "body")]
    pub bodies: Vec<Body>,
    /// The URDF files, which loading turns into bodies.
    #[serde(default, skip_serializing)]
    urdf: Vec<Urdf>,
    /// How the initial states differ from each other.
    #[serde(rename = "vary")]
    pub variations: Vec<Variation>,
    /// The stages of the task. To reach the last is to succeed.
    #[serde(rename = "stage")]
    pub stages: Vec<Stage>,
    /// The simulated operator's plan, which all modalities share.
    pub plan: Vec<Step>,
}

fn default_rate() -> u32 {
    20
}

fn default_physics_rate() -> u32 {
    400
}

impl Scenario {
    /// The names of every scenario's cameras.
    pub const CAMERAS: [&str; 2] = ["external", "wrist"];

    /// Reads the copy that a dataset holds, which refers to no other file.
    pub fn from_stored(stored: &serde_json::Value) -> Result<Self, String> {
        let scenario = Self::deserialize(stored)
            .map_err(|error| format!("its scenario is damaged ({error})"))?;
        scenario.validate()?;
        Ok(scenario)
    }

    /// Gives the index of a body in [`Scenario::bodies`].
    ///
    /// # Panics
    /// If there is none of that name. Loading checks every name in the scenario.
    pub fn body_index(&self, name: &str) -> usize {
        self.bodies
            .iter()
            .position(|body| body.name == name)
            .unwrap_or_else(|| panic!("no body `{name}`"))
    }

    /// Gives the body at the top of the chain of parents that starts at body `index`.
    pub fn root_of(&self, index: usize) -> usize {
        match &self.bodies[index].parent {
            Some(parent) => self.root_of(self.body_index(parent)),
            None => index,
        }
    }

    /// Tells whether body `index` goes where the hand goes.
    pub fn is_on_tool(&self, index: usize) -> bool {
        self.bodies[self.root_of(index)].on_tool
    }

    /// Tells whether anything can move a body during an episode.
    pub fn can_move(&self, body: &Body) -> bool {
        match &body.parent {
            None => body.mass.is_some() || body.on_tool,
            Some(parent) => {
                body.joint.is_some() || self.can_move(&self.bodies[self.body_index(parent)])
            }
        }
    }

    /// Gives the most actions that an attempt may take.
    pub fn step_limit(&self) -> usize {
        (self.time_limit * f64::from(self.rate_hz)).round() as usize
    }

    /// Gives a copy of the scenario that allows at least this many seconds for an attempt.
    pub fn with_min_time_limit(&self, seconds: f64) -> Self {
        Self { time_limit: self.time_limit.max(seconds), ..self.clone() }
    }

    /// Gives the camera of this name as it stands in a scene, if there is one.
    pub fn camera(&self, name: &str, scene: &SceneState) -> Option<Camera> {
        match name {
            "external" => Some(self.cameras.external.unwrap_or(self.view)),
            "wrist" => {
                let tool = self.arm.robot_model().frames(&scene.joints).tool;
                Some(self.cameras.wrist.on(&tool))
            }
            _ => None,
        }
    }

    /// Gives the simulated robot's settings for this scenario.
    pub fn setup(&self) -> Setup {
        Setup {
            model: self.arm.robot_model(),
            gains: self.arm.gains,
            limits: self.arm.limits,
            action_period: f64::from(self.rate_hz).recip(),
            control_period: f64::from(self.physics_hz).recip(),
        }
    }
}

impl Described for Scenario {
    const KIND: &'static str = "scenario";
    const BUILT_IN: &'static [(&'static str, &'static str)] = &[
        ("open-drawer", include_str!("../builtin/tasks/open-drawer.toml")),
        ("flip-glass", include_str!("../builtin/tasks/flip-glass.toml")),
        ("push-sanitizer", include_str!("../builtin/tasks/push-sanitizer.toml")),
        ("lift-cube", include_str!("../builtin/tasks/lift-cube.toml")),
        ("write", include_str!("../builtin/tasks/write.toml")),
    ];

    fn resolve(&mut self, folder: &Path) -> Result<(), String> {
        // Read the files that the scenario names, so that it stands alone from here on.
        for urdf in std::mem::take(&mut self.urdf) {
            self.bodies.extend(urdf.bodies(folder)?);
        }
        for shape in self.bodies.iter_mut().flat_map(|body| &mut body.shapes) {
            if let Geometry::Mesh(source) = &mut shape.geometry {
                source.load(folder)?;
            }
        }
        self.validate()
    }
}
