//! `showhow mix`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;
use showhow::dataset::{self, apportion};

use super::progress::Bar;
use super::{Output, count, shares, table, written};

#[derive(clap::Args)]
pub struct Arguments {
    /// Each dataset: whole, with a number of episodes as DATASET:COUNT, or with a proportion as
    /// DATASET@WEIGHT
    #[arg(required = true, value_name = "DATASET:COUNT")]
    shares: Vec<String>,
    /// The episodes that the weights divide [default: as many as the datasets can give]
    #[arg(long, value_parser = count(10_000_000))]
    episodes: Option<usize>,
    /// The new dataset's folder
    #[arg(long)]
    out: PathBuf,
    /// Leave the videos out, as for datasets of which only the tables were downloaded
    #[arg(long)]
    no_videos: bool,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let (mut shares, weights) = shares::parse(&self.shares)?;
        ensure!(
            self.episodes.is_none() || !weights.is_empty(),
            "--episodes needs a weight for each dataset, as in DATASET@1"
        );
        if self.no_videos {
            shares
                .iter_mut()
                .for_each(|share| share.dataset = share.dataset.clone().without_videos());
        }
        let sum: f64 = weights.iter().sum();
        if let Some(most) = shares
            .iter()
            .zip(&weights)
            .map(|(it, weight)| (it.count as f64 * sum / weight + 1e-6) as usize)
            .min()
        {
            let counts = apportion(self.episodes.unwrap_or(most), &weights);
            shares.iter_mut().zip(counts).for_each(|(share, count)| share.count = count);
        }
        let bar = Bar::new(
            "mix",
            shares.iter().fold(0, |sum: usize, share| sum.saturating_add(share.count)),
        );
        let mixed = dataset::mix(&shares, &self.out, || bar.step())?;
        let rows = shares
            .iter()
            .map(|share| [share.dataset.root().display().to_string(), share.count.to_string()]);
        let mut summary = table(["from", "episodes"], rows);
        let repeats = shares.iter().map(|share| share.count).sum::<usize>() - mixed.episode_count();
        if repeats > 0 {
            summary += &format!(
                "\n{repeats} of these repeat another exactly, and are left out. Collect with \
                 another --seed for new ones."
            );
        }
        written(
            &mixed,
            summary,
            json!({"counts": Vec::from_iter(shares.iter().map(|it| it.count)), "repeats": repeats}),
        )
    }
}
