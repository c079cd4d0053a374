//! Descriptions of scenes, tasks, operators and studies, as TOML files. The built-in ones are embedded.

pub mod arm;
mod camera;
mod file;
mod learning;
pub mod mapping;
mod mesh;
mod operator;
mod quality;
mod rig;
mod rotation;
mod scenario;
mod scene;
mod study;
mod task;
mod urdf;
mod user_study;
mod validate;

pub use camera::{Camera, Cameras, Filming, PictureFormat, WristCamera};
pub use file::{Described, FileError};
pub use learning::{ActionSpace, Denoiser, Inputs, Method, Prediction, Sampler, Training, Trunk};
pub use mesh::{LengthUnit, Mesh, MeshSource, read_gltf};
pub use operator::{Modality, Noise, OperatorProfile, ReplayMethod};
pub use quality::{Curation, Measure, Score, Trim};
pub use rig::{Payload, RigCamera, RigFile};
pub use rotation::RotationForm;
pub use scenario::{Arm, Scenario, Variation};
pub use scene::{Body, Geometry, Joint, JointKind, SceneState, Shape, placement};
pub use study::{
    Amount, Condition, Contrasts, Finding, Grid, Origin, Source, Study, Supply, Swept, Variant, apportion,
};
pub use task::{Check, Goal, Stage, Step};
pub use user_study::UserStudy;
