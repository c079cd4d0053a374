//! `showhow mix`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use showhow::dataset::{self, Dataset, Share};
use showhow::teach::Monitor;

use super::progress::Bar;
use super::{Output, operator_note, table};

#[derive(clap::Args)]
pub struct Arguments {
    /// Each dataset, with the number of episodes to take; without a number, all of them
    #[arg(required = true, value_name = "DATASET:COUNT")]
    shares: Vec<String>,
    /// The new dataset's folder
    #[arg(long)]
    out: PathBuf,
}

fn share(argument: &str) -> Result<Share> {
    let split = argument.rsplit_once(':').filter(|_| !Path::new(argument).exists());
    let dataset = Dataset::open(split.map_or(argument, |(path, _)| path).as_ref())?;
    let count = split
        .map_or(Ok(dataset.episode_count()), |(_, count)| count.parse())
        .with_context(|| format!("`{argument}` does not end in a count"))?;
    Ok(Share { dataset, count })
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let shares = self.shares.iter().map(|argument| share(argument)).collect::<Result<Vec<_>>>()?;
        let episodes = shares.iter().fold(0, |sum: usize, share| sum.saturating_add(share.count));
        ensure!(episodes > 0, "the mix would have no episodes");
        let bar = Bar::new("mix", episodes);
        let mixed = dataset::mix(&shares, &self.out, || bar.check().map(|()| bar.advance(1)))?;

        let provenance = (0..episodes).map(|episode| mixed.provenance(episode)).collect::<Result<Vec<_>, _>>()?;
        let is_simulated = provenance.iter().flatten().any(|it| it.simulated_operator);
        let rows = shares.iter().map(|share| [share.dataset.root().display().to_string(), share.count.to_string()]);
        let json = json!({"episodes": episodes, "simulated_operator": is_simulated, "dataset": self.out.display().to_string()});
        Ok(Output::new(
            [
                table(["from", "episodes"], rows),
                operator_note(is_simulated),
                format!("Dataset: {}", self.out.display()),
            ],
            json,
        ))
    }
}
