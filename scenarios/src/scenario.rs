//! A scene with a task in it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use showhow_base::{Described, choice};
use showhow_robot::{ArmModel, Gains, Joints, SafetyLimits, Setup};

use crate::urdf::Urdf;
use crate::{Body, Camera, CameraPlacement, Check, Geometry, Stage, Step};

choice! {
    /// The make of the arm.
    #[derive(Default)]
    ArmName {
        /// The Franka Emika Panda.
        #[default]
        Panda,
    }
}

choice! {
    /// The make of the gripper.
    #[derive(Default)]
    GripperName {
        /// The Franka Hand.
        #[default]
        Franka,
    }
}

/// The arm's part of a scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Arm {
    /// Which arm does the task.
    #[serde(skip_serializing_if = "is_default")]
    pub model: ArmName,
    /// Which gripper it carries.
    #[serde(skip_serializing_if = "is_default")]
    pub gripper: GripperName,
    /// The joint angles at which every episode starts.
    pub home: Joints,
    /// The controller's settings.
    pub gains: Gains,
    /// The bounds on commands.
    pub limits: SafetyLimits,
    /// The force at which a real arm's reflex stops it, N.
    pub collision_force: f64,
}

impl Default for Arm {
    fn default() -> Self {
        Self {
            model: ArmName::default(),
            gripper: GripperName::default(),
            home: [0.0, -0.4, 0.0, -2.2, 0.0, 1.8, 0.785].into(),
            gains: Gains::default(),
            limits: SafetyLimits::default(),
            collision_force: 20.0,
        }
    }
}

/// A default is not stored, so that datasets which were begun without the key can be added to.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Arm {
    /// Gives the kinematics and inertias of this arm with its gripper.
    pub fn robot_model(&self) -> ArmModel {
        match (self.model, self.gripper) {
            (ArmName::Panda, GripperName::Franka) => ArmModel::panda(),
        }
    }
}

/// How a group of bodies is displaced from one initial state to the next. Each figure is a half-width.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variation {
    /// They move as one, turning about the first.
    pub bodies: Vec<String>,
    /// Along x and y, in distribution.
    pub shift: [f64; 2],
    /// About z.
    #[serde(default)]
    pub yaw_deg: f64,
    /// Out-of-distribution states lie in a band this wide around the rectangle of `shift`.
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
    /// Actions each second.
    #[serde(default = "usual_rate")]
    pub rate_hz: u32,
    /// Physics and control steps each second: a multiple of the action rate.
    #[serde(default = "usual_physics_rate")]
    pub physics_hz: u32,
    /// The longest an attempt may take, s.
    pub time_limit: f64,
    /// The bodies whose poses a state policy sees.
    pub observe: Vec<String>,
    /// Any one of these ends an attempt as a failure.
    #[serde(default)]
    pub fail_when: Vec<Check>,
    /// The arm.
    #[serde(default)]
    pub arm: Arm,
    /// The view in pictures and animations.
    #[serde(default)]
    pub view: Camera,
    /// Those of a camera policy.
    #[serde(default)]
    pub cameras: CameraPlacement,
    /// Parents come before their children.
    #[serde(default, rename = "body")]
    pub bodies: Vec<Body>,
    /// Loading turns these into bodies.
    #[serde(default, skip_serializing)]
    urdf: Vec<Urdf>,
    /// The initial states.
    #[serde(rename = "vary")]
    pub variations: Vec<Variation>,
    /// The last is success.
    #[serde(rename = "stage")]
    pub stages: Vec<Stage>,
    /// Shared by all modalities.
    pub plan: Vec<Step>,
}

fn usual_rate() -> u32 {
    20
}

fn usual_physics_rate() -> u32 {
    400
}

impl Scenario {
    /// Reads the copy that a dataset holds, which refers to no other file.
    pub fn from_stored(stored: &serde_json::Value) -> Result<Self, String> {
        let scenario = Self::deserialize(stored)
            .map_err(|error| format!("its scenario is damaged ({error})"))?;
        scenario.validate().map(|()| scenario)
    }

    /// The position of a body in [`Scenario::bodies`].
    ///
    /// # Panics
    /// If there is none of that name. Loading checks every name in the scenario.
    pub fn body_index(&self, name: &str) -> usize {
        self.bodies
            .iter()
            .position(|body| body.name == name)
            .unwrap_or_else(|| panic!("no body `{name}`"))
    }

    /// The body at the top of the chain of parents that starts at body `index`.
    pub fn root_of(&self, index: usize) -> usize {
        self.bodies[index]
            .parent
            .as_ref()
            .map_or(index, |parent| self.root_of(self.body_index(parent)))
    }

    /// Whether body `index` goes where the hand goes.
    pub fn is_on_tool(&self, index: usize) -> bool {
        self.bodies[self.root_of(index)].on_tool
    }

    /// Whether anything can move a body during an episode.
    pub fn can_move(&self, body: &Body) -> bool {
        match &body.parent {
            None => body.mass.is_some() || body.on_tool,
            Some(parent) => {
                body.joint.is_some() || self.can_move(&self.bodies[self.body_index(parent)])
            }
        }
    }

    /// The most actions that an attempt may take.
    pub fn step_limit(&self) -> usize {
        (self.time_limit * f64::from(self.rate_hz)).round() as usize
    }

    /// The same, with at least this many seconds for an attempt.
    pub fn allowing(&self, seconds: f64) -> Self {
        Self { time_limit: self.time_limit.max(seconds), ..self.clone() }
    }

    /// The simulated robot's settings for this scenario.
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
