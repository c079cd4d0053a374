//! `showhow completions`.

use anyhow::Result;
use serde_json::json;

use super::Output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that the script is for
    shell: clap_complete::Shell,
}

impl Arguments {
    pub fn run(self, mut command: clap::Command) -> Result<Output> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "showhow", &mut script);
        let script = String::from_utf8(script)?;
        Ok(Output::new([script.clone()], json!({"script": script})))
    }
}
