//! Scenes, tasks and operator profiles, as TOML files. The built-in ones are embedded.

pub mod arm;
mod camera;
mod mesh;
mod modality;
mod operator;
mod scenario;
mod scene;
mod task;
mod urdf;
mod validate;

pub use camera::{Camera, CameraPlacement, Filming, PictureFormat, WristCamera};
pub use mesh::{LengthUnit, Mesh, MeshSource, read_gltf};
pub use operator::{Noise, OperatorProfile, ReplayMethod};
pub use scenario::{Arm, ArmName, GripperName, Scenario, Variation};
pub use scene::{Body, Geometry, Joint, JointKind, SceneState, Shape};
pub use showhow_base::Described;
pub use task::{Check, Goal, Stage, Step};

pub use modality::{Modality, Setting};
