//! `showhow metrics`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use showhow::analysis::metrics::{Comparison, Motions, NEIGHBOURS, action_divergence, report};
use showhow::dataset::Dataset;
use showhow::policy::{Device, TrainedPolicy};

use super::{Output, choice, count, operator_note, table};

#[derive(clap::Args)]
pub struct Arguments {
    /// LeRobot datasets, or CSV files with `time` and either `speed` or `x,y[,z]`
    #[arg(required = true)]
    datasets: Vec<PathBuf>,
    /// Write a page with the figures and the worst episodes
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// K, for action variance and state diversity. The paper takes 50 for small sets
    #[arg(long, value_parser = count(10_000), default_value_t = NEIGHBOURS)]
    neighbours: usize,
    /// Measure this policy's action divergence, on the episodes that it was not trained on
    #[arg(long)]
    checkpoint: Option<PathBuf>,
    /// Where that policy computes
    #[arg(long, value_parser = choice::<Device>(), default_value_t)]
    device: Device,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        self.report.as_deref().map(report::check_replaceable).transpose()?;
        let policy =
            self.checkpoint.map(|path| TrainedPolicy::load(&path, self.device)).transpose()?;
        let mut sets = Vec::new();
        let mut divergences = Vec::new();
        let mut unmeasured = Vec::new();
        for path in &self.datasets {
            let dataset = path.is_dir().then(|| Dataset::open(path).map(|it| [it])).transpose()?;
            let name = path.display().to_string();
            let motions = dataset
                .as_ref()
                .map_or_else(|| Motions::of_csv(path), |it| Motions::of_datasets(&name, it))?;
            let divergence = match (&policy, dataset.as_ref().zip(motions.action_columns.as_ref()))
            {
                (None, _) => None,
                (Some(_), None) => bail!("{name}: has no actions to compare the checkpoint's with"),
                (Some(policy), Some((dataset, layout))) => {
                    action_divergence(dataset, layout, policy, |it| policy.was_trained_on(it))?
                }
            };
            unmeasured.extend((policy.is_some() && divergence.is_none()).then(|| {
                format!(
                    "{name}: the policy was trained on all its episodes, so it has no action \
                         divergence."
                )
            }));
            divergences.push(divergence);
            sets.push(motions);
        }
        let mut datasets =
            Comparison { neighbours: self.neighbours, equal_counts: true }.run(&sets);
        datasets
            .iter_mut()
            .zip(divergences)
            .for_each(|(it, divergence)| it.action_divergence = divergence);
        self.report.iter().try_for_each(|path| report::write(&datasets, path))?;

        let (header, rows) = report::side_by_side(&datasets);
        let worst = datasets.iter().flat_map(|it| {
            it.worst_episodes
                .iter()
                .map(|worst| [&it.name, &worst.episode, &worst.reason].map(String::clone))
        });
        let has_worst = datasets.iter().any(|it| !it.worst_episodes.is_empty());
        let notes = [report::notes(&datasets), unmeasured].concat();
        let is_simulated = datasets.iter().any(|it| it.simulated_operator);
        let page = self.report.map(|path| path.display().to_string());
        let paragraphs = [
            table(header, rows),
            if has_worst {
                format!("\n{}", table(["dataset", "worst episodes", "reason"], worst))
            } else {
                String::new()
            },
            notes.join("\n"),
            operator_note(is_simulated),
            page.iter().map(|page| format!("Report: {page}")).collect(),
        ];
        Ok(Output::new(
            paragraphs,
            json!({"datasets": datasets, "notes": notes, "simulated_operator": is_simulated, "report": page}),
        ))
    }
}
