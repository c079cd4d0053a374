//! Takes participants through a user study, and reads its folder for the analysis.

pub mod analysis;
mod folder;
mod load;
mod protocol;
mod session;

pub use folder::{SIMULATED_OPERATOR, TWIN};
pub use load::analyse;
pub use protocol::UserStudy;
pub use session::{Interviewer, ParticipantSession};
