//! The quality of demonstrations, and curation by it.
//!
//! [`Motions`] reads episodes, and a [`Comparison`] measures them. [`Measure`] is the table of all
//! metrics. A new per-episode metric needs its rows in `table.rs`, its value in `episodes.rs`, and
//! its module in the list below.

mod candidates;
mod comparison;
mod csv;
pub mod curation;
mod divergence;
mod episodes;
mod frames;
mod idle;
mod information;
mod layout;
mod motion;
mod motions;
mod neighbours;
mod normaliser;
mod outliers;
pub mod report;
pub mod smoothness;
mod split;
mod summary;
pub(crate) mod table;

pub use comparison::{Comparison, NEIGHBOURS, action_variance};
pub use curation::{Curation, Trim};
pub use divergence::{Divergence, action_divergence};
pub use episodes::EpisodeMetrics;
pub use layout::Layout;
pub use motion::{Motion, Parts};
pub use motions::Motions;
pub use outliers::Outlier;
pub use split::Split;
pub use summary::{DatasetMetrics, Jerkiness, ScoreSummary, Spread};
pub use table::{Basis, Direction, Measure, MeasureInfo, Score, Unit, telling_scores};
