//! `showhow serve`.

use std::net::TcpListener;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;
use showhow::base::Seed;
use showhow::policy::{Device, TrainedPolicy};

use super::progress::Bar;
use super::{Address, Output, choice};

/// openpi's.
const USUAL_PORT: u16 = 8000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that `train` wrote
    checkpoint: PathBuf,
    #[command(flatten)]
    address: Address,
    /// Where the policy computes
    #[arg(long, value_parser = choice::<Device>(), default_value_t)]
    device: Device,
    /// Decides the noise of requests that bring no `seed`
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let policy = TrainedPolicy::load(&self.checkpoint, self.device)?;
        let address = self.address.with_port(USUAL_PORT);
        let listener = TcpListener::bind(address)
            .with_context(|| format!("{address}: cannot listen here; choose another --port"))?;
        let url = format!("ws://{}", listener.local_addr()?);
        eprintln!("Serving at {url} until Ctrl-C.");
        showhow::policy::remote::serve(
            Box::new(policy),
            &listener,
            Seed(self.seed),
            &Bar::hidden(),
        )?;
        Ok(Output::new(["Stopped.".into()], json!({"url": url})))
    }
}
