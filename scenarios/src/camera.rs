//! The cameras of a scenario.

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};
use showhow_base::checks::within;
use showhow_robot::Pose;

/// A pinhole camera in the base frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    /// Where the camera stands.
    pub position: Vector3<f64>,
    /// The point in the middle of the picture.
    pub look_at: Vector3<f64>,
    /// The direction that is up in the picture.
    pub up: Vector3<f64>,
    /// The vertical field of view, in degrees.
    pub fov_deg: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            position: [1.1, -1.1, 0.75].into(),
            look_at: [0.3, 0.0, 0.35].into(),
            up: Vector3::z(),
            fov_deg: 40.0,
        }
    }
}

impl Camera {
    /// Gives the camera's pose. Its frame has x to the right, y up and z backward.
    pub fn pose(&self) -> Pose {
        Pose::look_at_rh(&self.position.into(), &self.look_at.into(), &self.up).inverse()
    }

    /// Gives the focal length in pixels, for a picture of this height.
    pub fn focal_length(&self, height: f64) -> f64 {
        height / 2.0 / (self.fov_deg.to_radians() / 2.0).tan()
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        let vectors =
            [("`position`", self.position), ("`look_at`", self.look_at), ("`up`", self.up)];
        for (name, vector) in vectors {
            vector.iter().try_for_each(|&coordinate| within(name, coordinate, -10.0..=10.0))?;
        }
        within("`fov_deg`", self.fov_deg, 5.0..=150.0)?;

        // The line of sight and `up` must span a plane.
        let rightward = (self.look_at - self.position).cross(&self.up);
        if rightward.norm() > 1e-3 {
            Ok(())
        } else {
            Err("the camera must look away from its `position`, and not along `up`".into())
        }
    }
}

/// A camera on the hand, in the tool's frame: z along the fingers, and x up in the picture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WristCamera {
    /// Where the camera is, from the tool centre point.
    pub position: Vector3<f64>,
    /// The point in the middle of the picture.
    pub look_at: Vector3<f64>,
    /// The vertical field of view, in degrees.
    pub fov_deg: f64,
}

impl Default for WristCamera {
    fn default() -> Self {
        Self {
            position: [0.05, 0.0, -0.075].into(),
            look_at: [0.0, 0.0, 0.08].into(),
            fov_deg: 80.0,
        }
    }
}

impl WristCamera {
    /// Gives this camera in the base frame, when the tool has this pose.
    pub(crate) fn on(&self, tool: &Pose) -> Camera {
        let in_base_frame = |point: Vector3<f64>| tool.transform_point(&point.into()).coords;
        Camera {
            position: in_base_frame(self.position),
            look_at: in_base_frame(self.look_at),
            up: tool.rotation * Vector3::x(),
            fov_deg: self.fov_deg,
        }
    }
}

/// The cameras that a camera policy sees through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CameraPlacement {
    /// The fixed camera. If it is left out, the scenario's view is taken.
    pub external: Option<Camera>,
    /// The camera on the hand. It has no mass, and collides with nothing.
    pub wrist: WristCamera,
}
