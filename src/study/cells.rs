//! The cells of a study. Each has a folder named by a hash of all that shapes its result.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use showhow_analysis::TrialResult;
use showhow_dataset::{Dataset, Share, durable};
use showhow_scenarios::{Condition, Described, OperatorProfile, Scenario};
use showhow_teach::{Collection, Monitor, Seed};

/// A folder of results.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    /// Its kind and hash. A later cell's settings name it by this.
    pub id: String,
    pub folder: PathBuf,
}

impl Cell {
    pub fn new(out: &Path, kind: &str, settings: Value) -> Self {
        let digest = Sha256::digest(json!([env!("CARGO_PKG_VERSION"), settings]).to_string());
        let id = format!("{kind}-{}", digest[..8].iter().map(|byte| format!("{byte:02x}")).collect::<String>());
        Self { folder: out.join("cells").join(&id), id }
    }

    /// The trials stored here, which `run` gives if there are none yet.
    pub fn trials(
        &self,
        monitor: &dyn Monitor,
        run: impl FnOnce() -> Result<Vec<TrialResult>>,
    ) -> Result<Vec<TrialResult>> {
        let path = self.folder.join("trials.json");
        if path.exists() {
            let trials: Vec<_> = durable::read_json(&path)?;
            monitor.resume(trials.len());
            return Ok(trials);
        }
        let trials = run()?;
        durable::write(&path, &serde_json::to_vec(&trials)?)?;
        Ok(trials)
    }
}

/// One source's part in a condition.
pub struct Part {
    /// The count is not in its hash: a longer collection starts with the episodes of a shorter one.
    pub cell: Cell,
    pub collection: Collection,
    /// The episodes that it gives. They go on from the last part's, so that a mix covers as many states as a pure set.
    pub episodes: std::ops::Range<usize>,
}

/// The demonstrations of one condition.
pub struct Data {
    pub cell: Cell,
    pub parts: Vec<Part>,
}

impl Data {
    pub fn new(out: &Path, scenario: &Scenario, condition: &Condition, seed: Seed) -> Result<Self> {
        let mut parts: Vec<Part> = Vec::new();
        for source in &condition.data {
            let operator = OperatorProfile::load(&source.operator)?;
            let collection = Collection {
                modality: source.modality,
                operator,
                replay: source.replay.into(),
                noise: source.noise,
                seed,
            };
            let start = parts.last().map_or(0, |last| last.episodes.end);
            let cell = Cell::new(out, "collect", json!([scenario, collection.origin()]));
            parts.push(Part { cell, collection, episodes: start..start + source.episodes });
        }
        let cell = Cell::new(out, "mix", parts.iter().map(|part| json!([part.cell.id, part.episodes])).collect());
        Ok(Self { cell, parts })
    }

    /// The dataset, once the parts are collected. A whole collection serves as it is.
    pub fn assemble(&self, monitor: &dyn Monitor) -> Result<Dataset> {
        let share = |part: &Part| Ok(Share { dataset: Dataset::open(&part.cell.folder)?, count: part.episodes.len() });
        let shares = self.parts.iter().map(share).collect::<Result<Vec<_>>>()?;
        Ok(match &shares[..] {
            [only] if only.count == only.dataset.episode_count() => only.dataset.clone(),
            _ if Dataset::exists(&self.cell.folder) => Dataset::open(&self.cell.folder)?,
            _ => showhow_dataset::mix(&shares, &self.cell.folder, || monitor.check())?,
        })
    }
}
