//! `showhow study`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use showhow::analysis::study::{Report, ScenarioResult};
use showhow::analysis::words::{number, percent};
use showhow::scenarios::{Described, Scenario, Study};
use showhow::study::{Phase, Run};
use showhow::teach::Seed;

use super::robot::RobotFlags;
use super::{LongRun, Output, choice, operator_note, table};

#[derive(clap::Args)]
pub struct Arguments {
    /// quick, paper, paper-vision, paper-real, cameras, policies, scaling, operators, curation, noise, or a TOML file
    #[arg(default_value = "quick")]
    study: String,
    /// The folder for its datasets, checkpoints and report
    #[arg(long, default_value = "showhow-study")]
    out: PathBuf,
    #[command(flatten)]
    run: LongRun,
    #[command(flatten)]
    robot: RobotFlags,
    /// On a real rig, do only this part. `train` needs no rig, and `eval` ends with the report
    #[arg(long, value_parser = choice::<Phase>())]
    phase: Option<Phase>,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let study = Study::load(&self.study)?;
        ensure!(
            self.phase.is_none() || self.robot.is_real(),
            "--phase needs --robot franka, also where it only trains"
        );
        let connect = |scenario: &Scenario| self.robot.connect(scenario.clone(), false);
        let mut run = Run::new(&study, Seed(self.run.seed), self.run.device, &self.out)?;
        if self.robot.is_real() {
            run = run.on_rig(&connect)?;
        }
        self.run.announce(run.forecast()?, |watch| {
            if let Some(phase) = self.phase {
                run.work_on(phase, watch)?;
                if phase != Phase::Eval {
                    return Ok(Output::new(
                        [format!("The phase `{phase}` is finished.")],
                        json!({"phase": phase.to_string()}),
                    ));
                }
            }
            let (report, page) = if self.phase.is_some() { run.report(watch) } else { run.execute(watch) }?;
            Ok(describe(&report, std::path::absolute(page)?.display().to_string()))
        })
    }
}

fn describe(report: &Report, page: String) -> Output {
    let (mut rows, mut cells, mut conditions, mut blind) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for scenario in &report.scenarios {
        let placed = |condition: &str, mut json: Value| {
            (json["scenario"], json["condition"]) = (json!(scenario.name), condition.into());
            json
        };
        for it in &scenario.conditions {
            let [success, inside, outside] = it.success();
            cells.extend(it.replicates.iter().map(|replicate| placed(&it.name, json!(replicate))));
            let summary = json!({"success": success, "in_distribution": inside, "out_of_distribution": outside, "operator_minutes": it.minutes()});
            conditions.push(placed(&it.name, summary));
            let row = [
                scenario.name.clone(),
                it.name.clone(),
                percent(success),
                percent(inside),
                percent(outside),
                number(it.minutes()),
            ];
            rows.extend(it.swept.is_none().then_some(row));
        }
        blind.extend(scenario.blind.iter().map(|it| placed("(blind replay)", json!(it))));
    }
    let advice: Vec<_> = report.scenarios.iter().filter_map(ScenarioResult::advice).collect();
    let dependence: Vec<_> = report.scenarios.iter().filter_map(ScenarioResult::dependence).collect();
    let verdicts = report.verdicts();
    let statements = (advice.iter().map(|it| format!("{}, exploratory: {}", it.scenario, it.statement)))
        .chain(dependence.iter().map(|it| format!("{}: {}", it.scenario, it.statement)))
        .chain(verdicts.iter().map(|it| format!("{} {} ({}): {}", it.verdict, report.setting(), it.tally(), it.claim)));
    let paragraphs = [
        table(["scenario", "condition", "success", "in distribution", "out of distribution", "operator minutes"], rows),
        report.intervals(),
        Vec::from_iter(statements).join("\n"),
        operator_note(report.simulated_operator()),
        format!("Report: {page}"),
    ];
    let json = json!({
        "report": page,
        "cells": cells,
        "conditions": conditions,
        "blind_replay": blind,
        "advice": advice,
        "operator_dependence": dependence,
        "findings": verdicts,
        "simulated_operator": report.simulated_operator(),
    });
    Output::new(paragraphs, json)
}
