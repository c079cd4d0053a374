//! A testbed for teaching robots by demonstration.
//!
//! This crate gathers the workspace's parts, and runs studies across them.

pub mod animation;
pub mod lettering;
pub mod pages;
pub mod remote;
pub mod study;
pub mod trials;

pub use showhow_analysis as analysis;
pub use showhow_dataset as dataset;
pub use showhow_handwriting as handwriting;
pub use showhow_hardware as hardware;
pub use showhow_policy as policy;
pub use showhow_render as render;
pub use showhow_robot as robot;
pub use showhow_scenarios as scenarios;
pub use showhow_sim as sim;
pub use showhow_teach as teach;
pub use showhow_viewer as viewer;
