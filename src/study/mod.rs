//! Runs a study: collect, mix, train, evaluate and report. Finished cells are kept, so a rerun is a resume.

mod cells;
mod protocol;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use cells::{Cell, Data, Part};
use rayon::prelude::*;
use serde_json::json;
use showhow_analysis::{ConditionResult, Evaluation, Report, ScenarioResult, TrialResult};
use showhow_dataset::durable::{self, FolderLock};
use showhow_dataset::{Dataset, STATE};
use showhow_policy::{Device, Policy};
use showhow_scenarios::{Described, ReplayMethod, Scenario, Study};
use showhow_sim::Simulator;
use showhow_teach::{Backend, Monitor, Seed, Summary, features};

use crate::animation::animate;

const MANIFEST: &str = "study.json";

/// Starts watching a phase, given its name and its units of work.
pub type Watch<'a> = &'a dyn Fn(&str, usize) -> Box<dyn Monitor>;

/// One run of a study.
pub struct Run<'a> {
    /// What to compare.
    pub study: &'a Study,
    /// The root of every random draw.
    pub seed: Seed,
    /// Where the policies train and act.
    pub device: Device,
    /// The folder for the cells and the report.
    pub out: &'a Path,
}

/// A finished study.
pub struct Finished {
    /// The results.
    pub report: Report,
    /// The page that shows them.
    pub page: PathBuf,
    /// The folders of each policy's dataset and checkpoint, in the report's order.
    pub folders: Vec<[PathBuf; 2]>,
}

/// Figures for trials in `scenario`.
pub fn summarise(trials: &[TrialResult], scenario: &Scenario) -> Evaluation {
    Evaluation::of(trials, scenario.stages.iter().map(|stage| stage.name.clone()))
}

impl Run<'_> {
    /// Computes the cells that are missing, and writes `report.html`.
    pub fn execute(&self, watch: Watch) -> Result<Finished> {
        // Everything is read before any work starts, so that a typo does not cost a run.
        let plan = |name: &String| {
            let scenario = Scenario::load(name)?;
            let data = self
                .study
                .conditions
                .iter()
                .map(|condition| Data::new(self.out, &scenario, condition, self.seed))
                .collect::<Result<Vec<_>>>()?;
            Ok((Simulator::new(scenario)?, data))
        };
        let plans = self.study.scenarios.iter().map(plan).collect::<Result<Vec<_>>>()?;
        self.device.open()?;
        let _lock = FolderLock::claim(self.out, MANIFEST)?;
        durable::write_json(&self.out.join(MANIFEST), &json!({"study": self.study, "seed": self.seed}))?;

        let (mut scenarios, mut folders) = (Vec::new(), Vec::new());
        for (simulator, data) in &plans {
            let datasets = collect(simulator, data, watch)?;
            let policies = self.train(simulator.scenario(), data, &datasets, watch)?;
            scenarios.push(self.evaluate(simulator, &data[0].cell, &datasets, &policies, watch)?);
            folders
                .extend(datasets.iter().zip(policies).map(|(dataset, policy)| [dataset.root().into(), policy.folder]));
        }
        let provenance = format!("showhow {}, seed {}.", env!("CARGO_PKG_VERSION"), self.seed.0);
        let report = Report {
            name: self.study.name.clone(),
            provenance,
            scenarios,
            departures: protocol::departures(self.study),
        };
        let page = self.out.join("report.html");
        durable::write(&page, report.html().map_err(|error| anyhow!(error))?.as_bytes())?;
        Ok(Finished { report, page, folders })
    }

    fn train(&self, scenario: &Scenario, data: &[Data], datasets: &[Dataset], watch: Watch) -> Result<Vec<Cell>> {
        let settings = &self.study.policy;
        let cells: Vec<_> = data
            .iter()
            .map(|it| Cell::new(self.out, "train", json!([it.cell.id, settings, self.seed, self.device.to_string()])))
            .collect();
        // Conditions with the same data share a cell.
        let distinct = Vec::from_iter(BTreeMap::from_iter(cells.iter().zip(datasets)));
        let monitor = watch(&format!("{}: train", scenario.name), distinct.len() * settings.steps);
        distinct.into_par_iter().with_max_len(1).try_for_each(|(cell, dataset)| {
            monitor.check()?;
            showhow_policy::train(
                std::slice::from_ref(dataset),
                settings,
                self.seed,
                self.device,
                &cell.folder,
                &*monitor,
            )
            .map(drop)
        })?;
        Ok(cells)
    }

    fn evaluate(
        &self,
        simulator: &Simulator,
        first_data: &Cell,
        datasets: &[Dataset],
        policies: &[Cell],
        watch: Watch,
    ) -> Result<ScenarioResult> {
        let (scenario, states) = (simulator.scenario(), showhow_teach::trial_states(self.seed, self.study.trials));
        let monitor = &*watch(&format!("{}: evaluate", scenario.name), (policies.len() + 1) * states.len());
        let cell = |kind, subject: &Cell| Cell::new(self.out, kind, json!([subject.id, states.len()]));

        let mut conditions = Vec::new();
        for ((condition, dataset), policy) in self.study.conditions.iter().zip(datasets).zip(policies) {
            let run = || {
                Ok(showhow_teach::evaluate(
                    simulator,
                    &Policy::load(&policy.folder, self.device)?,
                    &states,
                    monitor,
                    TrialResult::from,
                )?)
            };
            let trials = cell("eval", policy).trials(monitor, run)?;
            let (mut provenance, mut demonstrations) = (Vec::new(), Vec::new());
            for episode in dataset.episodes(|feature| feature == STATE) {
                let episode = episode?;
                demonstrations.extend(
                    episode.matrix(STATE).map(|it| {
                        showhow_analysis::thin(it.rows().filter_map(<[f32]>::first_chunk).copied().collect())
                    }),
                );
                provenance.extend(episode.provenance);
            }
            let (data, evaluation) = (Summary::of(&provenance), summarise(&trials, scenario));
            conditions.push(ConditionResult { name: condition.name.clone(), data, demonstrations, trials, evaluation });
        }

        let run = || Ok(showhow_teach::replay_blind(simulator, &datasets[0], &states, monitor, TrialResult::from)?);
        let blind = summarise(&cell("blind", first_data).trials(monitor, run)?, scenario);
        let first = datasets[0].episodes(|_| true).next().transpose()?;
        let animation = animate(
            scenario,
            &first.as_ref().and_then(features::scene_states).context("the first demonstration holds no scene")?,
        )?;
        Ok(ScenarioResult {
            name: scenario.name.clone(),
            instruction: scenario.instruction.clone(),
            animation,
            conditions,
            blind,
        })
    }
}

/// Collects as much of each kind as any condition needs, and returns each condition's dataset.
fn collect(simulator: &Simulator, data: &[Data], watch: Watch) -> Result<Vec<Dataset>> {
    let mut parts: Vec<&Part> = data.iter().flat_map(|data| &data.parts).collect();
    parts.sort_by_key(|part| (&part.cell, std::cmp::Reverse(part.episodes.end)));
    parts.dedup_by_key(|part| &part.cell);
    let monitor =
        watch(&format!("{}: collect", simulator.scenario().name), parts.iter().map(|part| part.episodes.end).sum());
    for Part { cell, collection, episodes } in parts {
        let simulator = simulator.clone().with_wrist_sensor(collection.replay.method == ReplayMethod::Force);
        collection.run(&simulator, episodes.end, &cell.folder, &*monitor)?;
    }
    data.iter().map(|data| data.assemble(&*monitor)).collect()
}
