//! One scenario's part of a study.

use anyhow::{Result, anyhow, ensure};
use showhow_base::Described;
use showhow_scenarios::Scenario;
use showhow_teach::BackendProvider;

use crate::file::{Study, Variant};
use crate::task::Task;

/// A scenario, and the variants that are compared on it.
pub struct ScenarioPlan<'a> {
    /// The scenario as the study lists it.
    pub entry: String,
    pub task: Task<'a>,
    pub variants: Vec<Variant>,
}

impl<'a> ScenarioPlan<'a> {
    /// Loads the scenario `entry`, and expands the study's grid on it.
    pub fn load(study: &Study, entry: &str, provider: &'a dyn BackendProvider) -> Result<Self> {
        let task = Task::new(Scenario::load(entry)?, provider)?;
        let variants = study.variants(entry).map_err(|cause| anyhow!(cause))?;
        ensure!(
            !task.scenario.variations.is_empty(),
            "{entry}: has no [[vary]], so no trial would start in a new state"
        );
        Ok(Self { entry: entry.to_owned(), task, variants })
    }
}
