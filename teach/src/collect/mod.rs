//! Collects demonstrations into a dataset, and replays stored recordings into a new one.

mod attempts;
mod dataset_replay;
mod run;
mod settings;
mod store;
mod summary;

pub use dataset_replay::replay_dataset;
pub use settings::Collection;
pub use summary::Summary;
