//! The time that a gradient step takes on this machine.

use std::convert::Infallible;
use std::ops::Range;
use std::time::Instant;

use burn::tensor::Device;
use showhow_base::Seed;

use crate::crop::Crop;
use crate::networks::{Batch, CameraShape, Network, Observed};
use crate::options::TrainOptions;
use crate::trainer::Trainer;

/// Gives the seconds that a step with these settings takes here: the best of a few on blank
/// examples, with inputs and actions of these widths and so many cameras.
pub fn time_step(
    settings: &TrainOptions,
    [input_width, action_width]: [usize; 2],
    cameras: usize,
    device: &Device,
) -> f64 {
    let cameras = CameraShape::cropped(cameras, &Crop::of(settings));
    let network = Network::new(settings, input_width, action_width, cameras);
    let mut trainer = Trainer::new(network, settings.clone(), Seed(0), device);

    let pixels = settings.picture_steps * cameras.size[0] * cameras.size[1];
    let blank = |examples: Range<usize>| {
        let states = vec![0.0; examples.len() * settings.observation_steps() * input_width];
        let pictures = vec![vec![0.0; examples.len() * pixels * 3]; cameras.count];
        let chunks = vec![0.0; examples.len() * settings.horizon() * action_width];
        Ok::<_, Infallible>(Batch { observed: Observed { states, pictures }, chunks })
    };

    // Take at least two steps, and go on for a tenth of a second.
    let mut best = f64::INFINITY;
    let started = Instant::now();
    while trainer.steps_taken() < 2 || started.elapsed().as_secs_f64() < 0.1 {
        let before = Instant::now();
        let Ok(_loss) = trainer.step(blank);
        best = best.min(before.elapsed().as_secs_f64());
    }
    best
}
