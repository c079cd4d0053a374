//! Joins episodes of several datasets into a new one.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::description::Description;
use crate::error::DatasetError;
use crate::layout::{ACTION, ENVIRONMENT_STATE, STATE, is_learned_from};
use crate::provenance::Sidecar;
use crate::reader::Dataset;
use crate::staged::StagedDataset;

/// How many episodes one dataset gives to a mix.
#[derive(Clone, Debug)]
pub struct Share {
    /// The dataset that the episodes come from.
    pub dataset: Dataset,
    /// The number of episodes that are taken.
    pub count: usize,
}

impl Share {
    /// Gives a view of each share's episodes, without the empty ones.
    ///
    /// Each share goes on from the episode number at which the last stopped, wrapping round.
    /// Datasets collected with one seed start from the same states, so the mix then covers as many
    /// different states as it has episodes.
    pub fn take_in_turn(shares: &[Self]) -> Result<Vec<Dataset>, DatasetError> {
        let mut views = Vec::new();
        let mut start = 0;
        for Self { dataset, count } in shares.iter().filter(|share| share.count > 0) {
            let available = dataset.episode_count();
            if *count > available {
                let cause = format!("has {available} episodes, and {count} were asked for");
                return Err(DatasetError::unsuitable(dataset.root(), cause));
            }
            let is_taken = |episode: &usize| {
                let after_start = (episode + available - start % available) % available;
                after_start < *count
            };
            views.push(dataset.select((0..available).filter(is_taken)));
            start += count;
        }
        Ok(views)
    }
}

/// Fails, naming the first difference, unless the datasets agree in rate, frame and the `wanted`
/// features.
pub fn check_alike(
    datasets: &[Dataset],
    wanted: impl Fn(&str) -> bool,
) -> Result<(), DatasetError> {
    let Some(first) = datasets.first() else { return Ok(()) };
    for dataset in datasets {
        if let Some(conflict) = dataset.description().conflict_with(first.description(), &wanted) {
            let cause = format!("cannot be used with {}: {conflict}", first.root().display());
            return Err(DatasetError::unsuitable(dataset.root(), cause));
        }
    }
    Ok(())
}

/// Gives views without each episode whose states and actions are those of an earlier one.
fn without_repeats(datasets: &[Dataset]) -> Result<Vec<Dataset>, DatasetError> {
    let mut seen = HashSet::new();
    let mut views = Vec::new();
    for dataset in datasets {
        let mut first_seen = Vec::new();
        for (at, episode) in dataset.episodes(is_learned_from).enumerate() {
            let episode = episode?;
            // An episode is known by its task and the hash of its numbers.
            let numbers = [STATE, ENVIRONMENT_STATE, ACTION]
                .into_iter()
                .filter_map(|feature| episode.matrix(feature));
            let bytes =
                Vec::from_iter(numbers.flat_map(|matrix| matrix.values).flat_map(f32::to_le_bytes));
            if bytes.is_empty() || seen.insert((Sha256::digest(bytes), episode.task().to_owned())) {
                first_seen.push(at);
            }
        }
        views.push(dataset.select(first_seen));
    }
    Ok(views)
}

/// Calls [`join`] on the episodes that [`Share::take_in_turn`] gives. One that repeats an earlier
/// one is left out, since two simulated collections with one seed are the same.
pub fn mix<E: From<DatasetError>>(
    shares: &[Share],
    out: &Path,
    on_episode: impl FnMut() -> Result<(), E>,
) -> Result<Dataset, E> {
    let views = without_repeats(&Share::take_in_turn(shares)?)?;
    let source = |share: &Share| json!({"dataset": share.dataset.name(), "count": share.count});
    let origin = json!({"mix": Vec::from_iter(shares.iter().map(source))});
    join(&views, origin, out, on_episode)
}

/// Writes every episode of `datasets` to `out`, which appears whole or not at all, and notes
/// `origin` in its sidecar. `on_episode` follows each one copied, and can stop it.
pub fn join<E: From<DatasetError>>(
    datasets: &[Dataset],
    origin: Value,
    out: &Path,
    mut on_episode: impl FnMut() -> Result<(), E>,
) -> Result<Dataset, E> {
    let first =
        datasets.first().ok_or_else(|| DatasetError::unsuitable(out, "would have no episodes"))?;
    check_alike(datasets, |_| true)?;

    // The sidecar keeps only what holds for all of them.
    let mut sidecar = Sidecar { origin, ..first.description().sidecar_or_implied() };
    for other in datasets.iter().map(|it| it.description().sidecar_or_implied()) {
        sidecar.pauses_cut |= other.pauses_cut;
        if other.scenario != sidecar.scenario {
            sidecar.scenario = Value::Null;
        }
    }

    // Copy the episodes one after another.
    let description = Description { sidecar: Some(sidecar), ..first.description().clone() };
    let mut staged = StagedDataset::begin(out, description, datasets)?;
    for episode in datasets.iter().flat_map(|dataset| dataset.episodes(|_| true)) {
        staged.append(&episode?)?;
        on_episode()?;
    }
    Ok(staged.finish()?)
}

/// Splits `total` in proportion to `weights`, by largest remainders.
pub fn apportion(total: usize, weights: &[f64]) -> Vec<usize> {
    let sum: f64 = weights.iter().sum();
    let exact: Vec<f64> = weights.iter().map(|weight| total as f64 * weight / sum).collect();
    let mut counts: Vec<usize> = exact.iter().map(|&share| share as usize).collect();

    // What rounding down has left goes to the largest remainders.
    let mut order: Vec<usize> = (0..exact.len()).collect();
    order.sort_by(|&a, &b| exact[b].fract().total_cmp(&exact[a].fract()));
    let left = total.saturating_sub(counts.iter().sum());
    for at in order.into_iter().take(left) {
        counts[at] += 1;
    }
    counts
}
