//! A short film of an episode.

use rayon::prelude::*;
use showhow_scenarios::{Scenario, SceneState};

use crate::Renderer;

/// Width and height for a film that stands alone.
pub const LARGE: [usize; 2] = [360, 270];
/// The same for one of many on a page.
pub const SMALL: [usize; 2] = [256, 192];
const FRAMES_PER_SECOND: usize = 10;
const MOST_FRAMES: usize = 60;

/// A GIF in real time, given the scene at each action.
pub fn animate(
    scenario: &Scenario,
    states: &[SceneState],
    size: [usize; 2],
) -> Result<Vec<u8>, gif::EncodingError> {
    let renderer = Renderer::new(scenario);
    let stride = (scenario.rate_hz as usize)
        .div_ceil(FRAMES_PER_SECOND)
        .max(states.len().div_ceil(MOST_FRAMES));
    let frames: Vec<_> = states
        .par_iter()
        .step_by(stride)
        .map(|state| renderer.illustrate(state, &scenario.view, size))
        .collect();
    crate::gif(&frames, stride as f64 / f64::from(scenario.rate_hz))
}
