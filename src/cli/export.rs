//! `showhow export`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::Output;

#[derive(clap::Args)]
pub struct Arguments {
    /// What `train --denoiser unet --prediction noise` wrote
    checkpoint: PathBuf,
    /// The new folder, for LeRobot's `from_pretrained`
    #[arg(long)]
    out: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        showhow::policy::lerobot::export(&self.checkpoint, &self.out)?;
        let folder = self.out.display().to_string();
        Ok(Output::new([format!("LeRobot checkpoint: {folder}")], json!({"checkpoint": folder})))
    }
}
