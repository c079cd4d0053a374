//! `showhow study`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};
use showhow::analysis::Evaluation;
use showhow::policy::Device;
use showhow::scenarios::{Described, Study};
use showhow::study::Run;
use showhow::teach::Seed;

use super::eval::{INTERVALS, rates};
use super::progress::Bar;
use super::{Output, choice, operator_note, table};

#[derive(clap::Args)]
pub struct Arguments {
    /// quick, modalities, or a TOML file
    #[arg(default_value = "quick")]
    study: String,
    /// The folder for its datasets, checkpoints and report
    #[arg(long, default_value = "showhow-study")]
    out: PathBuf,
    /// Where the policies compute
    #[arg(long, value_parser = choice::<Device>(), default_value_t)]
    device: Device,
    /// Decides every random draw
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let run = Run { study: &Study::load(&self.study)?, seed: Seed(self.seed), device: self.device, out: &self.out };
        let finished = run.execute(&|name, units| Box::new(Bar::new(name, units)))?;

        let (mut rows, mut cells, mut blind, mut is_simulated) = (Vec::new(), Vec::new(), Vec::new(), false);
        let mut record = |scenario: &str, condition: &str, evaluation: &Evaluation| -> Value {
            let [overall, inside, outside] = rates(evaluation);
            rows.push([scenario.into(), condition.into(), overall, inside, outside]);
            let mut json = json!(evaluation);
            (json["scenario"], json["condition"]) = (scenario.into(), condition.into());
            json
        };
        let mut folders =
            finished.folders.iter().map(|pair| pair.each_ref().map(|folder| folder.display().to_string()));
        for scenario in &finished.report.scenarios {
            for (condition, [dataset, checkpoint]) in scenario.conditions.iter().zip(&mut folders) {
                let mut cell = record(&scenario.name, &condition.name, &condition.evaluation);
                (cell["data"], cell["dataset"], cell["checkpoint"]) =
                    (json!(condition.data), dataset.into(), checkpoint.into());
                is_simulated |= condition.data.simulated_operator;
                cells.push(cell);
            }
            blind.push(record(&scenario.name, "(blind replay)", &scenario.blind));
        }

        let page = std::path::absolute(&finished.page)?.display().to_string();
        let json = json!({"report": page, "cells": cells, "blind_replay": blind, "simulated_operator": is_simulated});
        let table = table(["scenario", "condition", "success", "in distribution", "out of distribution"], rows);
        Ok(Output::new([table, INTERVALS.into(), operator_note(is_simulated), format!("Report: {page}")], json))
    }
}
