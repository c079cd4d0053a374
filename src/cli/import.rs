//! `showhow import`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use showhow::dataset::Dataset;

use super::Output;

#[derive(clap::Args)]
pub struct Arguments {
    /// A LeRobot diffusion policy's folder, which holds config.json and model.safetensors
    checkpoint: PathBuf,
    /// The dataset that it learned from, which gives its rate and the meaning of its actions
    #[arg(long)]
    dataset: Option<PathBuf>,
    /// The new checkpoint's folder
    #[arg(long)]
    out: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let dataset = self.dataset.as_deref().map(Dataset::open).transpose()?;
        showhow::policy::lerobot::import(&self.checkpoint, dataset.as_ref(), &self.out)?;
        let folder = self.out.display().to_string();
        let note =
            "Without --dataset its actions are undeclared: it can be served, but moves no arm.";
        Ok(Output::new(
            [dataset.map_or(note.into(), |_| String::new()), format!("Checkpoint: {folder}")],
            json!({"checkpoint": folder}),
        ))
    }
}
