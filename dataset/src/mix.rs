//! Joins episodes of several datasets into a new one.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::error::Result;
use crate::provenance::SIDECAR;
use crate::{Dataset, DatasetError, FORMAT_VERSION, Sidecar, Writer, durable};

/// How many episodes one dataset gives to a mix.
#[derive(Clone, Debug)]
pub struct Share {
    /// Where they come from.
    pub dataset: Dataset,
    /// How many are taken.
    pub count: usize,
}

/// Writes the mix to `out`, which appears whole or not at all. `on_episode` follows each one copied, and can stop it.
///
/// Each share goes on from the episode number at which the last stopped, wrapping round. Datasets collected with
/// one seed start from the same states, so the mix then covers as many different states as it has episodes.
pub fn mix<E: From<DatasetError>>(
    shares: &[Share],
    out: &Path,
    mut on_episode: impl FnMut() -> std::result::Result<(), E>,
) -> std::result::Result<Dataset, E> {
    let first =
        &shares.first().ok_or_else(|| DatasetError::unsuitable(out, "a mix needs at least one dataset"))?.dataset;
    for share in shares {
        check(share, first)?;
    }
    if fs::read_dir(out).map_or(out.exists(), |mut entries| entries.next().is_some()) {
        return Err(
            DatasetError::unsuitable(out, "exists already, and stays as it is; choose a new or empty folder").into()
        );
    }

    let mut description = first.description().clone();
    let scenario_of =
        |dataset: &Dataset| dataset.description().sidecar.as_ref().map_or(Value::Null, |it| it.scenario.clone());
    let one_scenario = shares.iter().all(|share| scenario_of(&share.dataset) == scenario_of(first));
    let sources: Vec<_> = shares.iter().map(|it| json!({"dataset": it.dataset.root().file_name().map(|name| name.to_string_lossy()), "count": it.count})).collect();
    let action = description.action_meaning();
    let (frame, units) = description.sidecar.map(|it| (it.frame, it.units)).unwrap_or_default();
    let scenario = if one_scenario { scenario_of(first) } else { Value::Null };
    description.sidecar = Some(Sidecar {
        format_version: FORMAT_VERSION,
        action,
        frame,
        units,
        scenario,
        origin: json!({"mix": sources}),
    });

    let unfinished = durable::unfinished(&std::path::absolute(out).map_err(DatasetError::io(out))?);
    if unfinished.join(SIDECAR).exists() {
        // A mix that was killed left it.
        let _lock = durable::FolderLock::claim(&unfinished, SIDECAR)?;
        fs::remove_dir_all(&unfinished).map_err(DatasetError::io(&unfinished))?;
    }
    let mut writer = Writer::open(&unfinished, description)?;
    for Share { dataset, count } in shares.iter().filter(|share| share.count > 0) {
        let (available, start) = (dataset.episode_count(), writer.finished().len());
        for (index, episode) in dataset.episodes(|_| true).enumerate() {
            if (index + available - start % available) % available < *count {
                writer.append(&episode?)?;
                on_episode()?;
            }
        }
    }
    drop(writer);
    durable::rename(&unfinished, out)?;
    Ok(Dataset::open(out)?)
}

fn check(Share { dataset, count }: &Share, first: &Dataset) -> Result<()> {
    let description = dataset.description();
    let cause = if *count > dataset.episode_count() {
        format!("has {} episodes, and {count} were asked for", dataset.episode_count())
    } else if let Some((name, _)) = description.features.iter().find(|(_, feature)| feature.is_visual()) {
        format!("`{name}` holds pictures, which `mix` cannot copy")
    } else if let Some(conflict) = description.conflict_with(first.description(), |_| true) {
        format!("cannot be mixed with {}: {conflict}", first.root().display())
    } else {
        return Ok(());
    };
    Err(DatasetError::unsuitable(dataset.root(), cause))
}
