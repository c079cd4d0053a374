//! Finds the mix of demonstrations that makes the most of a budget, and confirms it.

mod halving;
mod outcome;
mod rounds;

pub use halving::Mix;
pub use outcome::{Confirmed, SearchResult};
pub use rounds::Search;
