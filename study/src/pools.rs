//! The existing datasets that a study draws from, each named by a hash of its contents.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use sha2::{Digest, Sha256};
use showhow_base::hash::short_hash;
use showhow_dataset::{ACTION, Dataset, ENVIRONMENT_STATE, STATE};
use showhow_policy::TrainOptions;
use showhow_scenarios::Filming;

use crate::file::{Amount, Origin};

/// The numeric features that a policy learns from.
const FEATURES: [&str; 3] = [STATE, ENVIRONMENT_STATE, ACTION];

/// An existing dataset.
pub struct Pool {
    pub dataset: Dataset,
    /// A hash of the numbers and pictures that are learned from. A person's trials are found again
    /// by this one.
    pub content_hash: String,
    /// A hash that also covers their names, units, rate, tasks and times.
    pub full_hash: String,
}

impl Pool {
    fn open(path: &Path, needs_pictures: bool) -> Result<Self> {
        let dataset = Dataset::open(path)?;
        let description = dataset.description();
        let columns = FEATURES.map(|feature| description.columns(feature));
        let units = description.sidecar.as_ref().map(|sidecar| &sidecar.units);
        let layout = json!([description.fps, columns, units, description.action_meaning()]);
        let mut metadata = Sha256::new_with_prefix(layout.to_string());
        let mut content = Sha256::new();

        // Pictures count only if a policy will see them.
        let sees_pictures = needs_pictures || !description.features.contains_key(ENVIRONMENT_STATE);
        let cameras = if sees_pictures { description.cameras() } else { Vec::new() };
        let is_wanted = |feature: &str| {
            FEATURES.contains(&feature) || cameras.iter().any(|(name, _)| name == feature)
        };

        // Hash each episode's pictures, then its length and effort, then its numbers.
        for episode in dataset.episodes(is_wanted) {
            let episode = episode?;
            for (feature, size) in &cameras {
                content.update(json!([feature, size]).to_string());
                for picture in dataset.pictures(&episode, feature, Filming::DEFAULT_SIZE)?.iter() {
                    content.update(picture.pixels.as_flattened());
                }
            }
            let effort = episode.provenance.as_ref().map(|provenance| provenance.effort);
            content.update(json!([episode.frame_count(), effort]).to_string());
            let matrices = FEATURES.iter().filter_map(|feature| episode.matrix(feature));
            let values = matrices.flat_map(|matrix| matrix.values);
            content.update(Vec::from_iter(values.flat_map(f32::to_le_bytes)));
            metadata.update(
                json!([episode.task(), episode.timestamps, episode.provenance]).to_string(),
            );
        }

        let content_hash = short_hash(content);
        let full_hash = short_hash(metadata.chain_update(&content_hash));
        Ok(Self { dataset, content_hash, full_hash })
    }
}

/// The pools of a study, by their folders.
#[derive(Default)]
pub struct Pools(BTreeMap<PathBuf, Pool>);

impl Pools {
    /// Opens each pool among `origins`. `policies` are all that may learn from them.
    pub fn open<'a>(
        origins: impl IntoIterator<Item = &'a Origin>,
        policies: impl IntoIterator<Item = &'a TrainOptions>,
    ) -> Result<Self> {
        let needs_pictures = policies.into_iter().any(|policy| policy.filming().is_some());
        let mut pools = BTreeMap::new();
        for origin in origins {
            if let Origin::Pool(path) = origin
                && !pools.contains_key(path)
            {
                pools.insert(path.clone(), Pool::open(path, needs_pictures)?);
            }
        }
        Ok(Self(pools))
    }

    /// Gives the pool that was opened from `path`.
    pub fn get(&self, path: &Path) -> &Pool {
        &self.0[path]
    }

    /// Gives the most that a pool can give, in the unit of `like`, or `None` for what is collected.
    pub fn capacity(&self, origin: &Origin, like: Amount) -> Result<Option<Amount>> {
        let Origin::Pool(path) = origin else { return Ok(None) };
        let dataset = &self.get(path).dataset;
        Ok(Some(match like {
            Amount::Episodes(_) => Amount::Episodes(dataset.episode_count()),
            Amount::Seconds(_) => Amount::Seconds(operator_seconds(dataset)?.iter().sum()),
        }))
    }
}

/// Gives what each episode cost the operator. Without a record of that, it is the episode's
/// duration.
pub fn operator_seconds(dataset: &Dataset) -> Result<Vec<f64>> {
    let seconds = |episode| match dataset.provenance(episode)? {
        Some(provenance) => Ok(provenance.effort.seconds()),
        None => Ok(dataset.frame_count(episode) as f64 / dataset.description().fps),
    };
    (0..dataset.episode_count()).map(seconds).collect()
}
