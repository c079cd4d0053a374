//! Descriptions of scenes, tasks, operators and studies, as TOML files. The built-in ones are embedded.

pub mod arm;
mod file;
mod learning;
mod mesh;
mod operator;
mod scenario;
mod scene;
mod study;
mod task;
mod urdf;
mod validate;

pub use file::{Described, FileError};
pub use learning::{ActionSpace, Denoiser, Prediction, Sampler, Training};
pub use mesh::{LengthUnit, Mesh, MeshSource, read_gltf};
pub use operator::{Modality, Noise, OperatorProfile, ReplayMethod};
pub use scenario::{Arm, Scenario, Variation};
pub use scene::{Body, Camera, Geometry, Joint, JointKind, SceneState, Shape, placement};
pub use study::{Condition, Source, Study};
pub use task::{Check, Goal, Stage, Step};
