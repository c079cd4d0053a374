//! Writes through [`showhow_robot::Robot`], with a pen on a spring. The force comes from pressing
//! the spring in, so the arm needs no force control.

mod driver;
mod record;
mod rig;
mod touch;
mod trajectory;
mod write;

pub use record::{PenRecording, Row, TrackingErrors};
pub use rig::WritingRig;
