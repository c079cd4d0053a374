//! A testbed for teaching robots by demonstration.
//!
//! This crate re-exports the workspace's crates. Three traits are the seams:
//! [`robot::Robot`], [`teach::Workcell`] and [`teach::ActionSource`]. The examples `custom_robot`,
//! `custom_source` and `custom_metric` each add something of their own.
//!
//! ```
//! use showhow::scenarios::{Described, Modality, OperatorProfile, Scenario};
//! use showhow::teach::{Backend, InitialState, Seed, run_episode};
//!
//! let simulator = showhow::sim::Simulator::new(Scenario::load("open-drawer")?)?;
//! let (mut rig, mut operator) = simulator.staffed_rig(Seed(0), 0.0, &OperatorProfile::load("expert")?)?;
//! let (state, mut source) = (InitialState::demonstration(Seed(0), 0), operator.demonstrate(Modality::Vr, Seed(0))?);
//! assert!(run_episode(&mut rig, simulator.scenario(), &state, &mut *source)?.outcome.success);
//! # anyhow::Ok(())
//! ```

pub use nalgebra;
pub use showhow_analysis as analysis;
pub use showhow_base as base;
pub use showhow_dataset as dataset;
pub use showhow_handwriting as handwriting;
pub use showhow_hardware as hardware;
pub use showhow_policy as policy;
pub use showhow_render as render;
pub use showhow_robot as robot;
pub use showhow_scenarios as scenarios;
pub use showhow_sim as sim;
pub use showhow_study as study;
pub use showhow_teach as teach;
pub use showhow_viewer as viewer;
