//! A window onto a scene: it plays datasets, shows a policy at work, and lets a person demonstrate.
//!
//! The window keeps the main thread, and only draws and listens. A job on another thread talks to
//! it through a [`Screen`]. Only the drawing needs the feature `bevy`.

mod clip;
mod controls;
mod devices;
mod live;
mod orbit;
mod person;
mod playback;
mod player;
mod screen;
mod traces;
mod view_frame;
#[cfg_attr(not(feature = "bevy"), path = "not_built.rs")]
mod window;

pub use clip::Clip;
pub use controls::{Button, Controls, Event};
pub use devices::Device;
pub use live::LiveSimulator;
pub use playback::Playback;
pub use player::play;
pub use screen::{Key, Screen};
pub use view_frame::{Caption, JointWarning, ViewFrame};
pub use window::{OffscreenRenderer, open, open_on_demand};

/// Why the viewer cannot run. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum ViewerError {
    /// The feature is off.
    #[error(
        "this showhow was built without the viewer; build it with \
         `cargo install --path . --features viewer`"
    )]
    NotBuilt,
    /// There is no display or no graphics driver.
    #[error(
        "the viewer cannot draw ({0}); it needs a graphics driver, such as mesa-vulkan-drivers, \
         and a display unless it makes a video"
    )]
    Graphics(String),
}
