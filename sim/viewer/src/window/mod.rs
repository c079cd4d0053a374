//! The drawing, on bevy: in a window, or into pictures.

mod app;
mod input;
mod marks;
mod offscreen;
mod overlay;
mod resources;
mod run;
mod stage;

pub use offscreen::OffscreenRenderer;
pub use run::{open, open_on_demand};
