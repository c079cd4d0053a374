//! A short film of an episode.

use rayon::prelude::*;
use showhow_scenarios::{Scenario, SceneState};

use crate::film::gif;
use crate::scene::Renderer;

/// The width and height of a film that stands alone.
pub const LARGE: [usize; 2] = [360, 270];
/// The width and height of a film that is one of many on a page.
pub const SMALL: [usize; 2] = [256, 192];
const FRAMES_PER_SECOND: usize = 10;
const MAX_FRAMES: usize = 60;

/// Makes a GIF that plays in real time, from the scene at each action.
pub fn animate(
    scenario: &Scenario,
    states: &[SceneState],
    size: [usize; 2],
) -> Result<Vec<u8>, gif::EncodingError> {
    // Skip states until the film is short enough and its frame rate low enough.
    let stride_for_rate = (scenario.rate_hz as usize).div_ceil(FRAMES_PER_SECOND);
    let stride_for_length = states.len().div_ceil(MAX_FRAMES);
    let stride = stride_for_rate.max(stride_for_length);

    // Draw the rest in parallel.
    let renderer = Renderer::new(scenario);
    let draw = |state| renderer.illustrate(state, &scenario.view, size);
    let frames: Vec<_> = states.par_iter().step_by(stride).map(draw).collect();
    gif(&frames, stride as f64 / f64::from(scenario.rate_hz))
}
