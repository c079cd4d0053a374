//! A study file: which demonstrations to compare, on which tasks, with which policy.

mod amount;
mod claim;
mod condition;
mod entry;
mod grid;
mod study;
mod variant;

pub use amount::Amount;
pub use claim::{Claim, Contrasts};
pub use condition::{Condition, Grid};
pub use entry::DataEntry;
pub use study::Study;
pub use variant::{DataShare, Origin, Swept, Variant};
