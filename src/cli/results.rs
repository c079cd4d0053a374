//! `showhow results`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use showhow::analysis::words::{number, percent};
use showhow::study::{PAGE, Record};

use super::{Output, operator_note, table};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that `study` wrote
    #[arg(default_value = "showhow-study")]
    folder: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        describe(&self.folder)
    }
}

/// The output of a finished study.
pub fn describe(folder: &Path) -> Result<Output> {
    let record = Record::read(folder)?;
    let page = std::path::absolute(folder.join(PAGE))?.display().to_string();
    let rows = record.conditions.iter().filter(|it| !it.swept).map(|it| {
        let rates = [it.success, it.in_distribution, it.out_of_distribution].map(percent);
        [it.scenario.clone(), it.condition.clone()]
            .into_iter()
            .chain(rates)
            .chain([number(it.operator_minutes)])
    });
    let paragraphs = [
        table(
            [
                "scenario",
                "condition",
                "success",
                "in distribution",
                "out of distribution",
                "operator minutes",
            ],
            rows,
        ),
        record.intervals.clone(),
        record.statements.join("\n"),
        operator_note(record.simulated_operator),
        format!("Report: {page}"),
    ];
    let mut json = json!(record);
    json["report"] = page.into();
    Ok(Output::new(paragraphs, json))
}
