//! `showhow render`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use showhow::dataset::Dataset;
use showhow::scenarios::{Filming, PictureFormat};
use showhow::sim::Simulator;
use showhow::teach::render_dataset;

use super::progress::Bar;
use super::{Output, choice, picture_size, stored_scenario, written};

/// The flags of the pictures that are stored.
#[derive(clap::Args)]
pub struct Pictures {
    /// The pictures' WIDTHxHEIGHT [default: 96x96, or a real rig's own]
    #[arg(long, value_parser = picture_size)]
    picture_size: Option<[usize; 2]>,
    /// PNG files in the table, or video files, which need ffmpeg [default: image]
    #[arg(long, value_parser = choice::<PictureFormat>())]
    picture_format: Option<PictureFormat>,
}

impl Pictures {
    pub fn are_given(&self) -> bool {
        self.picture_size.is_some() || self.picture_format.is_some()
    }

    pub fn or(&self, usual: Filming) -> Filming {
        Filming {
            size: self.picture_size.unwrap_or(usual.size),
            format: self.picture_format.unwrap_or(usual.format),
        }
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A dataset from the simulator, which stays as it is
    dataset: PathBuf,
    /// The new dataset's folder
    #[arg(long)]
    out: PathBuf,
    #[command(flatten)]
    pictures: Pictures,
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let source = Dataset::open(&self.dataset)?;
        let filming = self.pictures.or(Filming::default());
        let simulator = Simulator::new(stored_scenario(&source)?)?;
        let episodes = source.episode_count();
        let rendered =
            render_dataset(&source, &simulator, filming, &self.out, &Bar::new("render", episodes))?;
        let summary =
            format!("Drew {episodes} episodes at {}x{}.", filming.size[0], filming.size[1]);
        written(&rendered, summary, json!({"pictures": filming}))
    }
}
