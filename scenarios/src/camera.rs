//! The cameras of a scenario, and how their pictures are stored.

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};
use showhow_base::checks::within;
use showhow_base::choice;
use showhow_robot::Pose;

use crate::{Scenario, SceneState};

/// A pinhole camera in the base frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    /// Where it stands.
    pub position: Vector3<f64>,
    /// The point in the middle of the picture.
    pub look_at: Vector3<f64>,
    /// The direction that is up in the picture.
    pub up: Vector3<f64>,
    /// Vertical field of view.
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
    /// Its frame has x to the right, y up and z backward.
    pub fn pose(&self) -> Pose {
        Pose::look_at_rh(&self.position.into(), &self.look_at.into(), &self.up).inverse()
    }

    /// In pixels, for a picture of this height.
    pub fn focal_length(&self, height: f64) -> f64 {
        height / 2.0 / (self.fov_deg.to_radians() / 2.0).tan()
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        for (name, vector) in
            [("`position`", self.position), ("`look_at`", self.look_at), ("`up`", self.up)]
        {
            vector.iter().try_for_each(|&part| within(name, part, -10.0..=10.0))?;
        }
        within("`fov_deg`", self.fov_deg, 5.0..=150.0)?;
        match (self.look_at - self.position).cross(&self.up).norm() > 1e-3 {
            true => Ok(()),
            false => {
                Err("the camera must look away from its `position`, and not along `up`".into())
            }
        }
    }
}

/// A camera on the hand, in the tool's frame: z along the fingers, and x up in the picture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WristCamera {
    /// From the tool centre point.
    pub position: Vector3<f64>,
    /// The point in the middle of the picture.
    pub look_at: Vector3<f64>,
    /// Vertical field of view.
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
    pub(crate) fn on(&self, tool: &Pose) -> Camera {
        let [position, look_at] =
            [self.position, self.look_at].map(|it| tool.transform_point(&it.into()).coords);
        Camera { position, look_at, up: tool.rotation * Vector3::x(), fov_deg: self.fov_deg }
    }
}

/// What a camera policy sees through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CameraPlacement {
    /// Left out, it is the scenario's view.
    pub external: Option<Camera>,
    /// It has no mass, and collides with nothing.
    pub wrist: WristCamera,
}

impl Scenario {
    /// The names of its cameras.
    pub const CAMERAS: [&str; 2] = ["external", "wrist"];

    /// Where the camera of that name is in a scene, if there is one.
    pub fn camera(&self, name: &str, scene: &SceneState) -> Option<Camera> {
        match name {
            "external" => Some(self.cameras.external.unwrap_or(self.view)),
            "wrist" => Some(self.cameras.wrist.on(&self.setup().model.frames(&scene.joints).tool)),
            _ => None,
        }
    }
}

choice! {
    /// How a dataset holds pictures. Neither loses anything.
    #[derive(Default)]
    PictureFormat {
        /// PNG files in the table.
        #[default]
        Image,
        /// Video files, which are smaller and need ffmpeg.
        Video,
    }
}

/// Which pictures are stored with each frame, for each camera.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Filming {
    /// Width and height.
    pub size: [usize; 2],
    /// Their form on the disk.
    pub format: PictureFormat,
}

impl Default for Filming {
    fn default() -> Self {
        Self { size: Self::USUAL_SIZE, format: PictureFormat::default() }
    }
}

impl Filming {
    /// The width and height that are taken unless others are asked for.
    pub const USUAL_SIZE: [usize; 2] = [96, 96];

    /// The shortest and the longest side.
    pub const SIDES: [usize; 2] = [32, 1024];

    /// Fails on a width or height outside [`Filming::SIDES`].
    pub fn check_size(size: [usize; 2]) -> Result<(), String> {
        size.iter().try_for_each(|&side| {
            within("a side of the pictures", side, Self::SIDES[0]..=Self::SIDES[1])
        })
    }
}
