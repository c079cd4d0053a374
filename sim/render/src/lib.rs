//! Pictures of a scene on the CPU, from its description and the poses of its bodies.

mod image;
mod raster;
mod scene;
mod solids;

pub use image::{Image, gif};
pub use scene::Renderer;
