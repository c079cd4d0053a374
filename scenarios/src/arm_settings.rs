//! A scenario's `[arm]` table: which arm does the task, and how it is controlled.

use serde::{Deserialize, Serialize};
use showhow_base::choice;
use showhow_robot::{ArmModel, Gains, Joints, SafetyLimits};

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
    /// The force at which a real arm's reflex stops it, in N.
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

/// Tells whether a value is the default. That is not stored, so that datasets which were begun
/// without the key can be added to.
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
