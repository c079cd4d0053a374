//! Pictures of a scene on the CPU, from its description and the poses of its bodies.

pub mod animation;
mod film;
mod raster;
mod scene;
mod solids;

pub use film::gif;
pub use scene::{BACKGROUND, LIGHT, PALETTE, Renderer, Surface};
pub use showhow_dataset::Image;
