//! Progress bars on standard error, and Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use showhow::base::Monitor;
use showhow::dataset::DatasetError;

/// The exit status after Ctrl-C.
pub const INTERRUPTED: u8 = 130;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The first Ctrl-C asks the job to save and stop. The second stops it at once.
pub fn handle_interrupts() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| {
        if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
            #[cfg(target_os = "linux")]
            showhow::hardware::restore_terminal();
            std::process::exit(INTERRUPTED.into());
        }
    })
}

pub fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::Relaxed)
}

/// Gives each phase of a long job a bar.
pub fn watch(name: &str, units: usize) -> Box<dyn Monitor> {
    Box::new(Bar::new(name, units))
}

pub struct Bar(ProgressBar);

impl Bar {
    /// Where standard error is no terminal, one line stands in for the bar.
    pub fn new(name: &str, units: usize) -> Self {
        let style = ProgressStyle::with_template("{msg:34} {wide_bar} {pos}/{len}, {eta} left")
            .expect("a valid template");
        let bar = ProgressBar::new(units as u64)
            .with_style(style)
            .with_message(name.to_owned())
            .with_finish(ProgressFinish::AndClear);
        if bar.is_hidden() {
            eprintln!("{name} ({units} to do)");
        }
        Self(bar)
    }

    /// It shows nothing, and still passes Ctrl-C on.
    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    /// One more unit is done. It fails after Ctrl-C.
    pub fn step(&self) -> Result<(), DatasetError> {
        self.advance(1);
        Ok(self.check()?)
    }
}

impl Monitor for Bar {
    fn advance(&self, count: usize) {
        self.0.inc(count as u64);
    }

    fn resume(&self, count: usize) {
        self.advance(count);
        self.0.reset_eta();
    }

    fn interrupted(&self) -> bool {
        is_interrupted()
    }
}
