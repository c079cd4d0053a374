//! How a run shows its progress.

use showhow_base::Monitor;

/// Starts watching a phase, given its name and its units of work.
pub type Watch<'a> = &'a dyn Fn(&str, usize) -> Box<dyn Monitor>;

/// Passes on an interruption, but no progress.
pub struct Silent<'a>(pub &'a dyn Monitor);

impl Monitor for Silent<'_> {
    fn interrupted(&self) -> bool {
        self.0.interrupted()
    }
}
