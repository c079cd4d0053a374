//! Action divergence: how far a policy's actions are from those of unseen demonstrations.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use showhow_base::Seed;
use showhow_dataset::{ACTION, Dataset, DatasetError, Episode, Matrix};
use showhow_teach::{ObservationWindow, Policy, TeachError};

use super::layout::Layout;
use super::split::{PoseSums, Split, Sums};
use super::table::Measure;
use crate::statistics::Estimate;

/// The policy predicts at about this many frames, evenly spaced.
const SAMPLED_FRAMES: usize = 2000;
const BATCH: usize = 64;

/// The mean squared distance from the policy's next action to the demonstrated one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Divergence {
    /// The mean in which every frame counts alike.
    #[serde(flatten)]
    pub plain: Split,
    /// The mean in which each frame counts by the steps that remain in its episode, `H - t`.
    pub weighted: Split,
    /// The number of episodes that it was measured on.
    pub held_out_episodes: usize,
}

impl Divergence {
    /// Gives the two figures for the position.
    pub fn measures(&self) -> [(Measure, Estimate); 2] {
        [
            (Measure::ActionDivergence, self.plain.position()),
            (Measure::WeightedActionDivergence, self.weighted.position()),
        ]
    }
}

/// The policy's squared errors at one frame.
struct FrameError {
    steps_left: usize,
    position: f64,
    rotation: f64,
}

/// Measures the divergence over the episodes of `datasets` that are not `is_seen`, whose actions
/// have the columns `layout`. It gives `None` if all were seen.
pub fn action_divergence(
    datasets: &[Dataset],
    layout: &Layout,
    policy: &dyn Policy,
    is_seen: impl Fn(&Episode) -> bool,
) -> Result<Option<Divergence>, TeachError> {
    let spec = policy.spec();
    let frames: usize = datasets.iter().map(total_frames).sum();
    let stride = frames.div_ceil(SAMPLED_FRAMES);

    // Collect the errors of each held-out episode.
    let mut errors = Vec::new();
    for dataset in datasets {
        spec.check_dataset(dataset)?;
        for episode in dataset.episodes(|feature| spec.uses(feature)) {
            let episode = episode?;
            if !is_seen(&episode) {
                errors.push(frame_errors(dataset, &episode, stride, layout, policy)?);
            }
        }
    }

    // Average them under both weightings.
    let mean = |weight: fn(&FrameError) -> usize| {
        let position = weighted_sums(&errors, weight, |error| error.position);
        let has_rotation = !layout.rotation.is_empty();
        let rotation = has_rotation.then(|| weighted_sums(&errors, weight, |error| error.rotation));
        Split::of(&PoseSums { position, rotation })
    };
    let (Some(plain), Some(weighted)) = (mean(|_| 1), mean(|error| error.steps_left)) else {
        return Ok(None);
    };
    Ok(Some(Divergence { plain, weighted, held_out_episodes: errors.len() }))
}

fn total_frames(dataset: &Dataset) -> usize {
    (0..dataset.episode_count()).map(|episode| dataset.frame_count(episode)).sum()
}

fn weighted_sums(
    episodes: &[Vec<FrameError>],
    weight: fn(&FrameError) -> usize,
    value: fn(&FrameError) -> f64,
) -> Sums {
    let add = |(sum, count): (f64, usize), error: &FrameError| {
        (sum + weight(error) as f64 * value(error), count + weight(error))
    };
    episodes.iter().map(|errors| errors.iter().fold((0.0, 0), add)).collect()
}

/// Gives the policy's errors at every `stride`-th frame of an episode.
fn frame_errors(
    dataset: &Dataset,
    episode: &Episode,
    stride: usize,
    layout: &Layout,
    policy: &dyn Policy,
) -> Result<Vec<FrameError>, TeachError> {
    // Predict a chunk at each sampled frame.
    let windows = observation_windows(dataset, episode, stride, policy)?;
    let batches = windows.par_chunks(BATCH).map(|batch| policy.predict(batch));
    let chunks = batches.collect::<Result<Vec<_>, _>>()?.concat();

    // Split each chunk's first action, and the demonstrated one, into position and rotation.
    let actions = episode.matrix(ACTION).unwrap_or_default();
    let parts = |values| {
        let parts = layout.parts(&Matrix { width: actions.width, values });
        parts.map_err(|_| DatasetError::unsuitable(dataset.root(), "an action's rotation is none"))
    };
    let predicted = chunks.iter().flat_map(|chunk| chunk.actions.row(0));
    let predicted = parts(predicted.copied().collect())?;
    let demonstrated = windows.iter().flat_map(|window| actions.row(window.step));
    let demonstrated = parts(demonstrated.copied().collect())?;

    // Square the differences.
    let position = predicted.position - demonstrated.position;
    let rotation = predicted.rotation - demonstrated.rotation;
    let errors = windows.iter().enumerate().map(|(column, window)| FrameError {
        steps_left: episode.frame_count() - window.step,
        position: position.column(column).norm_squared(),
        rotation: rotation.column(column).norm_squared(),
    });
    Ok(errors.collect())
}

/// Gives what the policy would have observed at every `stride`-th frame of an episode.
fn observation_windows(
    dataset: &Dataset,
    episode: &Episode,
    stride: usize,
    policy: &dyn Policy,
) -> Result<Vec<ObservationWindow>, TeachError> {
    let spec = policy.spec();
    let length = episode.frame_count();
    let inputs: Vec<Matrix> =
        spec.inputs.iter().filter_map(|(feature, _)| episode.matrix(feature)).collect();
    let cameras =
        spec.cameras.par_iter().map(|(feature, size)| dataset.pictures(episode, feature, *size));
    let cameras = cameras.collect::<Result<Vec<_>, _>>()?;

    let window = |step: usize| {
        // A history runs from its oldest frame, and repeats the first where it would start earlier.
        let history = |steps: usize| (0..steps).rev().map(move |age| step.saturating_sub(age));
        let rows = history(spec.observation_steps)
            .flat_map(|frame| inputs.iter().map(move |input| input.row(frame)));
        let pictures = cameras
            .iter()
            .map(|camera| history(spec.picture_steps).map(|frame| camera[frame].clone()).collect());
        ObservationWindow {
            step,
            inputs: rows.flatten().copied().collect(),
            pictures: pictures.collect(),
            seed: Seed(0).named("divergence").at(length).at(step),
        }
    };
    let first = (stride / 2).min(length / 2);
    Ok((first..length).step_by(stride).map(window).collect())
}
