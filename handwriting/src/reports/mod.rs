//! The reports on letters and on their ratings, and the diffusion baseline.

pub mod comparison;
pub mod diffusion;
pub mod drawing;
pub mod fit;
mod letters;
mod notice;
pub mod ratings;

pub use letters::save_letters;
pub use notice::SIMULATED;
