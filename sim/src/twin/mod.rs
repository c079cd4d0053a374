//! The twin: the simulator behind the Panda's own wire protocol, FCI version 5, and behind that of
//! its hand.
//!
//! It follows the protocol's bytes and their order. Where the firmware's behaviour is not
//! published, it is an assumption.

mod arm;
mod cameras;
mod clock;
mod hand;
mod link;
mod machine;
mod person;
mod request;
mod running;
mod server;
mod settings;
mod shared;
mod status;

pub use request::Request;
pub use running::Twin;
pub use settings::TwinSettings;
pub use status::{Mode, Status};
