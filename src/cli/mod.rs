//! One file for each verb, and what they share.

pub mod check;
pub mod collect;
pub mod completions;
pub mod convert;
pub mod curate;
pub mod doctor;
pub mod eval;
pub mod export;
pub mod handwriting;
pub mod import;
pub mod metrics;
pub mod mix;
pub mod progress;
pub mod render;
pub mod replay;
pub mod results;
mod robot;
pub mod search;
pub mod serve;
mod shares;
pub mod study;
pub mod train;
pub mod twin;
pub mod user_study;
pub mod view;

use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use comfy_table::{Table, presets};
use serde_json::{Value, json};
use showhow::dataset::Dataset;
use showhow::policy::Device;
use showhow::scenarios::{Filming, Scenario};
use showhow::study::{Forecast, Watch};
use strum::VariantNames;

/// Ends every output whose demonstrations came from the simulated operator.
const SIMULATED: &str = "The operator was simulated.";

/// A verb's result, for a person and for a script.
pub struct Output {
    pub text: String,
    pub json: Value,
    /// The verb ran, and what it found calls for a non-zero exit status.
    pub is_failure: bool,
}

impl Output {
    /// The text is these paragraphs, without the empty ones.
    fn new<const N: usize>(paragraphs: [String; N], json: Value) -> Self {
        Self {
            text: paragraphs.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n"),
            json,
            is_failure: false,
        }
    }
}

/// Names come from other people's files, and must not drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|it: char| it.is_control() && !matches!(it, '\n' | '\t'), "\u{fffd}")
}

fn operator_note(is_simulated: bool) -> String {
    if is_simulated { SIMULATED.into() } else { String::new() }
}

/// A dataset that is to be copied.
fn open_dataset(folder: &Path, no_videos: bool) -> anyhow::Result<Dataset> {
    let dataset = Dataset::open(folder)?;
    Ok(if no_videos { dataset.without_videos() } else { dataset })
}

/// The output of a verb that made a dataset from others.
fn written(dataset: &Dataset, summary: String, mut json: Value) -> anyhow::Result<Output> {
    let folder = dataset.root().display().to_string();
    let is_simulated = dataset.is_simulated()?;
    json["episodes"] = dataset.episode_count().into();
    json["simulated_operator"] = is_simulated.into();
    json["dataset"] = folder.as_str().into();
    Ok(Output::new([summary, operator_note(is_simulated), format!("Dataset: {folder}")], json))
}

/// The flags of a job that trains many policies.
#[derive(clap::Args)]
struct LongRun {
    /// State the expected run time, and stop
    #[arg(long)]
    dry_run: bool,
    /// Where the policies compute
    #[arg(long, value_parser = choice::<Device>(), default_value_t)]
    device: Device,
    /// Decides every random draw
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl LongRun {
    /// States how long the job should take, and then runs it.
    fn announce(
        &self,
        forecast: Forecast,
        run: impl FnOnce(Watch) -> anyhow::Result<Output>,
    ) -> anyhow::Result<Output> {
        let mut output = if self.dry_run {
            Output::new([forecast.to_string()], json!({}))
        } else {
            eprintln!("{forecast}");
            run(&progress::watch)?
        };
        output.json["forecast"] = json!(forecast);
        Ok(output)
    }
}

/// The flags of a verb that serves.
#[derive(clap::Args)]
struct Address {
    /// The address to listen on. Any other than loopback lets the network in, without encryption
    #[arg(long, default_value = "127.0.0.1")]
    host: IpAddr,
    /// 0 takes a free one [default: a free one for a page, and 8000 for a policy]
    #[arg(long)]
    port: Option<u16>,
}

impl Address {
    fn with_port(&self, usual: u16) -> SocketAddr {
        SocketAddr::new(self.host, self.port.unwrap_or(usual))
    }
}

/// A folder's own name, also where it is given as `.`.
fn folder_name(folder: &Path) -> anyhow::Result<String> {
    let whole = folder.canonicalize().map_err(showhow::dataset::DatasetError::io(folder))?;
    Ok(whole.file_name().unwrap_or_default().to_string_lossy().into())
}

fn table(
    header: impl IntoIterator<Item = impl Into<String>>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> String {
    let header = Vec::from_iter(header.into_iter().map(Into::<String>::into));
    let rows = rows.into_iter().map(Vec::from_iter);
    Table::new().load_style(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows).to_string()
}

/// Parses a whole number from 1 to `most`.
pub fn count(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

/// Parses WIDTHxHEIGHT, or one side of a square.
fn picture_size(text: &str) -> anyhow::Result<[usize; 2]> {
    let (width, height) = text.split_once(['x', 'X']).unwrap_or((text, text));
    let size = width.parse().ok().zip(height.parse().ok()).map(<[usize; 2]>::from);
    let size = size.ok_or_else(|| anyhow::anyhow!("give WIDTHxHEIGHT, such as 128x96"))?;
    Filming::check_size(size).map(|()| size).map_err(anyhow::Error::msg)
}

/// The scenario that a dataset was collected in.
fn stored_scenario(dataset: &Dataset) -> anyhow::Result<Scenario> {
    let stored =
        dataset.description().sidecar.as_ref().map(|it| &it.scenario).filter(|it| !it.is_null());
    let unknown =
        "it does not say which scenario it is from, as a dataset from `showhow collect` does";
    let scenario = stored.ok_or(unknown.into()).and_then(Scenario::from_stored);
    scenario.map_err(|cause| anyhow::anyhow!("{}: {cause}", dataset.root().display()))
}

/// Parses one of an enum's names, which the help and the errors list.
fn choice<T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static>()
-> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}
