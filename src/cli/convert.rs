//! `showhow convert`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde_json::json;
use showhow::base::Described;
use showhow::base::durable::NewFolder;
use showhow::dataset::mapping::Mapping;
use showhow::dataset::{self, Dataset, Robomimic, convert};

use super::progress::Bar;
use super::{Output, choice, written};

#[derive(
    Clone, Copy, Default, PartialEq, strum::Display, strum::EnumString, strum::VariantNames,
)]
enum Format {
    #[default]
    #[strum(serialize = "v3.0")]
    Current,
    #[strum(serialize = "v2.1")]
    Older,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A LeRobot dataset, v3.0 or v2, or one of robomimic's HDF5 files
    source: PathBuf,
    /// The new dataset's folder
    #[arg(long)]
    out: PathBuf,
    /// A TOML file that says what the columns mean, or `robomimic`. Without one, they are copied as
    /// they are
    #[arg(long)]
    mapping: Option<String>,
    /// LeRobot's layout. openpi needs v2.1
    #[arg(long, value_parser = choice::<Format>(), default_value_t)]
    format: Format,
    /// Of an HDF5 file, only the demonstrations in this mask, such as `better`
    #[arg(long)]
    mask: Option<String>,
    /// The frames each second of an HDF5 file that does not state them
    #[arg(long)]
    fps: Option<f64>,
    /// Leave the videos out, as for a dataset of which only the tables were downloaded
    #[arg(long)]
    no_videos: bool,
}

impl Arguments {
    /// Reads the source, maps it and lays it out, as far as each is asked for. All but the last
    /// write into `scratch`.
    fn convert(&self, scratch: &Path) -> Result<Dataset> {
        let mut mapping = self.mapping.as_deref().map(Mapping::load).transpose()?;
        let is_older = self.format == Format::Older;
        let folder =
            |name: &str, is_last: bool| if is_last { self.out.clone() } else { scratch.join(name) };
        let mut dataset = if self.source.is_file() {
            let file = Robomimic::open(&self.source, self.mask.as_deref(), self.fps)?;
            let bar = Bar::new("read", file.episode_count());
            file.write(&folder("robomimic", mapping.is_none() && !is_older), || bar.step())?
        } else {
            ensure!(
                self.mask.is_none() && self.fps.is_none(),
                "--mask and --fps are for robomimic's HDF5 files"
            );
            super::open_dataset(&self.source, self.no_videos)?
        };
        if self.mapping.as_deref() == Some("robomimic") {
            let stated = Mapping::for_robosuite(
                &dataset.description().sidecar_or_implied().origin["environment"],
            );
            mapping = Some(stated.map_err(|cause| anyhow!("{}: {cause}", self.source.display()))?);
        }
        let count = dataset.episode_count();
        let origin = json!({"converted": dataset.name()});
        if let Some(mapping) = &mapping {
            dataset = convert(
                &dataset,
                mapping,
                &folder("mapped", !is_older),
                &Bar::new("convert", count),
            )?;
        }
        if !is_older && (mapping.is_some() || self.source.is_file()) {
            return Ok(dataset);
        }
        let bar = Bar::new("write", count);
        Ok(if is_older {
            dataset::write_v2_1(&dataset, &self.out, || bar.step())
        } else {
            dataset::join(&[dataset], origin, &self.out, || bar.step())
        }?)
    }

    pub fn run(self) -> Result<Output> {
        ensure!(
            self.fps.is_none_or(|fps| (0.1..=10_000.0).contains(&fps)),
            "--fps must be from 0.1 to 10000"
        );
        let steps = [self.source.is_file(), self.mapping.is_some(), self.format == Format::Older];
        let beside = std::path::absolute(&self.out)?.with_added_extension("steps");
        let needs_scratch = steps.into_iter().filter(|&is_taken| is_taken).count() > 1;
        let scratch = needs_scratch.then(|| NewFolder::begin(&beside)).transpose()?;
        let converted = self.convert(scratch.as_ref().map_or(&beside, NewFolder::path))?;
        let json = json!({"action": converted.description().action_meaning(), "format": self.format.to_string()});
        written(
            &converted,
            format!("{} episodes, as LeRobot {}.", converted.episode_count(), self.format),
            json,
        )
    }
}
