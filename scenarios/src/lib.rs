//! Scenes, tasks and operator profiles, as TOML files. The built-in ones are embedded.

pub mod arm;
mod arm_settings;
mod camera;
mod filming;
mod mesh;
mod modality;
mod operator;
mod scenario;
mod scene;
mod task;
mod urdf;
mod validate;

pub use arm_settings::{Arm, ArmName, GripperName};
pub use camera::{Camera, CameraPlacement, WristCamera};
pub use filming::{Filming, PictureFormat};
pub use mesh::{LengthUnit, Mesh, MeshSource, read_gltf};
pub use modality::{Modality, Setting};
pub use operator::{Noise, OperatorProfile, ReplayMethod};
pub use scenario::{Scenario, Variation};
pub use scene::{Body, Geometry, Joint, JointKind, SceneState, Shape};
pub use showhow_base::Described;
pub use task::{Check, Goal, Stage, Step};
