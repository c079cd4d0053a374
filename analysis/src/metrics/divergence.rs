//! Action divergence: how far a policy's actions are from those of demonstrations that it has not seen.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use showhow_base::Seed;
use showhow_dataset::{ACTION, Dataset, DatasetError, Episode, Matrix};
use showhow_teach::{ObservationWindow, Policy, TeachError};

use super::frames::{PoseSums, Sums};
use super::motion::Parts;
use super::{Layout, Split};

/// About this many frames are asked about, evenly spaced.
const QUERIES: usize = 2000;
const BATCH: usize = 64;

/// The mean squared distance from the policy's next action to the demonstrated one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Divergence {
    /// Every frame counts alike.
    #[serde(flatten)]
    pub plain: Split,
    /// Each counts by the steps that remain in its episode, `H - t`.
    pub weighted: Split,
    /// The episodes that it was measured on.
    pub held_out_episodes: usize,
}

/// Over the episodes of `datasets` that are not `is_seen`, whose actions have the columns `layout`. `None` if all are.
pub fn action_divergence(
    datasets: &[Dataset],
    layout: &Layout,
    policy: &dyn Policy,
    is_seen: impl Fn(&Episode) -> bool,
) -> Result<Option<Divergence>, TeachError> {
    let spec = policy.spec();
    let frames: usize = datasets
        .iter()
        .flat_map(|it| (0..it.episode_count()).map(|episode| it.frame_count(episode)))
        .sum();
    let mut errors = Vec::new();
    for dataset in datasets {
        spec.check_dataset(dataset)?;
        for episode in dataset.episodes(|feature| spec.uses(feature)) {
            let episode = episode?;
            if !is_seen(&episode) {
                let no_rotation =
                    || DatasetError::unsuitable(dataset.root(), "an action's rotation is none");
                errors.push(
                    errors_in(dataset, &episode, frames.div_ceil(QUERIES), layout, policy)?
                        .ok_or_else(no_rotation)?,
                );
            }
        }
    }
    let split = |weight: fn(usize) -> usize| {
        let part = |part: usize| -> Sums {
            let add = |(sum, count), &(left, error): &FrameError| {
                (sum + weight(left) as f64 * error[part], count + weight(left))
            };
            errors.iter().map(|episode| episode.iter().fold((0.0, 0), add)).collect()
        };
        let sums: PoseSums = (part(0), (!layout.rotation.is_empty()).then(|| part(1)));
        Split::of(&sums)
    };
    Ok(split(|_| 1).zip(split(|left| left)).map(|(plain, weighted)| Divergence {
        plain,
        weighted,
        held_out_episodes: errors.len(),
    }))
}

/// The steps that remain at a frame, and the squared errors there in position and rotation.
type FrameError = (usize, [f64; 2]);

/// For every `stride`-th frame.
fn errors_in(
    dataset: &Dataset,
    episode: &Episode,
    stride: usize,
    layout: &Layout,
    policy: &dyn Policy,
) -> Result<Option<Vec<FrameError>>, TeachError> {
    let (spec, length) = (policy.spec(), episode.frame_count());
    let inputs: Vec<Matrix> =
        spec.inputs.iter().filter_map(|(feature, _)| episode.matrix(feature)).collect();
    let pictures =
        spec.cameras.par_iter().map(|(feature, size)| dataset.pictures(episode, feature, *size));
    let pictures = pictures.collect::<Result<Vec<_>, _>>()?;
    let query = |step: usize| {
        let seen = |steps: usize| (0..steps).rev().map(move |age| step.saturating_sub(age));
        let rows = seen(spec.observation_steps)
            .flat_map(|frame| inputs.iter().map(move |input| input.row(frame)));
        let pictures =
            pictures.iter().map(|all| seen(spec.picture_steps).map(|at| all[at].clone()).collect());
        let seed = Seed(0).named("divergence").at(length).at(step);
        ObservationWindow {
            step,
            inputs: rows.flatten().copied().collect(),
            pictures: pictures.collect(),
            seed,
        }
    };
    let queries: Vec<ObservationWindow> =
        ((stride / 2).min(length / 2)..length).step_by(stride).map(query).collect();
    let chunks = queries
        .par_chunks(BATCH)
        .map(|queries| policy.predict(queries))
        .collect::<Result<Vec<_>, _>>()?
        .concat();
    let actions = episode.matrix(ACTION).unwrap_or_default();
    let matrix = |values| layout.parts(&Matrix { width: actions.width, values }).ok();
    let given = matrix(chunks.iter().flat_map(|chunk| chunk.actions.row(0)).copied().collect());
    let shown = matrix(queries.iter().flat_map(|query| actions.row(query.step)).copied().collect());
    let errors = |(given, shown): (Parts, Parts)| {
        let differences = [given.position - shown.position, given.rotation - shown.rotation];
        let error = |(at, query): (usize, &ObservationWindow)| {
            (length - query.step, differences.each_ref().map(|it| it.column(at).norm_squared()))
        };
        queries.iter().enumerate().map(error).collect()
    };
    Ok(given.zip(shown).map(errors))
}
