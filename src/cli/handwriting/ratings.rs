//! `showhow handwriting ratings`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use showhow::analysis::page::check_replaceable;
use showhow::handwriting::reports::ratings::Ratings;

use crate::cli::{Output, table};

#[derive(clap::Args)]
pub struct Arguments {
    /// What `rate` wrote. The report goes there too
    #[arg(default_value = "showhow-ratings")]
    folder: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let ratings = Ratings::read(&self.folder)?;
        let page = self.folder.join("report.html");
        check_replaceable(&page, Ratings::TITLE)?;
        ratings.write(&page)?;
        let mut json = json!(ratings);
        let (header, rows) = ratings.table();
        json["report"] = page.display().to_string().into();
        Ok(Output::new(
            [table(header, rows), ratings.notes(), format!("Report: {}", page.display())],
            json,
        ))
    }
}
