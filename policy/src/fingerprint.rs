//! A short name for an episode, which its trimmed copies share.

use sha2::{Digest, Sha256};
use showhow_base::hash::short_hash;
use showhow_dataset::{ENVIRONMENT_STATE, Episode, STATE};

/// Gives a hash of the two states around an episode's largest step, which trimming idle frames
/// never removes.
pub fn fingerprint(episode: &Episode) -> String {
    let states =
        episode.matrix(STATE).or_else(|| episode.matrix(ENVIRONMENT_STATE)).unwrap_or_default();
    let width = states.width;

    // A step's size is the change in the first three columns, between two rows side by side.
    let size = |pair: &[f32]| {
        let columns = pair.iter().zip(&pair[width..]).take(3);
        columns.map(|(before, after)| (after - before).abs()).sum::<f32>()
    };
    let pairs =
        (1..states.height()).map(|frame| &states.values[(frame - 1) * width..][..2 * width]);
    let largest = pairs.max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(&states.values);
    short_hash(Sha256::new_with_prefix(pulp::bytemuck::cast_slice::<f32, u8>(largest)))
}
