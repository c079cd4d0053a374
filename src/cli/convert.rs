//! `showhow convert`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use showhow::dataset::{self, Dataset};
use showhow::scenarios::Described;
use showhow::scenarios::mapping::Mapping;
use showhow::teach::convert;

use super::progress::Bar;
use super::{Output, written};

#[derive(clap::Args)]
pub struct Arguments {
    /// A LeRobot dataset, v3.0 or v2
    source: PathBuf,
    /// The new dataset's folder
    #[arg(long)]
    out: PathBuf,
    /// A TOML file that says what the columns mean. Without one, they are copied as they are
    #[arg(long)]
    mapping: Option<String>,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let (source, mapping) = (Dataset::open(&self.source)?, self.mapping.as_deref().map(Mapping::load).transpose()?);
        let (bar, origin) = (Bar::new("convert", source.episode_count()), json!({"converted": source.name()}));
        let converted = match mapping {
            Some(mapping) => convert(&source, &mapping, &self.out, &bar)?,
            None => dataset::join(&[source], origin, &self.out, || bar.step())?,
        };
        let json = json!({"action": converted.description().action_meaning()});
        written(&converted, format!("{} episodes, as LeRobot v3.0.", converted.episode_count()), json)
    }
}
