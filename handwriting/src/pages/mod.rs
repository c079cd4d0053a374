//! Local web pages, and the small server behind them.

mod rate;
mod record;
mod site;
mod stimuli;

pub use rate::RatingPage;
pub use record::Recorder;
pub use site::{App, Site};
