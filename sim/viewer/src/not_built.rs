//! Takes the place of the drawing in a build without bevy.

use showhow_dataset::Image;
use showhow_scenarios::Scenario;

use crate::{Caption, Screen, ViewFrame, ViewerError};

/// Fails, saying how to build the viewer.
pub fn open<T: Send>(
    _: Option<&Scenario>,
    _: fn() -> bool,
    _: impl FnOnce(Screen) -> T + Send,
) -> Result<T, ViewerError> {
    Err(ViewerError::NotBuilt)
}

/// Fails, saying how to build the viewer.
pub fn open_on_demand<T: Send>(
    _: fn() -> bool,
    _: impl FnOnce(Screen) -> T + Send,
) -> Result<T, ViewerError> {
    Err(ViewerError::NotBuilt)
}

/// Stands in for the offscreen renderer, which this build lacks.
pub enum OffscreenRenderer {}

impl OffscreenRenderer {
    /// Fails, saying how to build the viewer.
    pub fn new(_: Option<&Scenario>, _: [usize; 2]) -> Result<Self, ViewerError> {
        Err(ViewerError::NotBuilt)
    }

    /// Cannot be called.
    pub fn picture(&mut self, _: ViewFrame, _: Caption) -> Result<Image, ViewerError> {
        match *self {}
    }
}
