//! One file for each verb, and what they share.

pub mod check;
pub mod collect;
pub mod eval;
pub mod mix;
pub mod progress;
pub mod replay;
pub mod study;
pub mod train;

use std::str::FromStr;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use comfy_table::{Table, presets};
use serde_json::Value;
use showhow::scenarios::Scenario;
use showhow::sim::Simulator;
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

fn operator_note(is_simulated: bool) -> String {
    if is_simulated { SIMULATED.into() } else { String::new() }
}

fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    Table::new().load_style(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows).to_string()
}

/// Parses a whole number from 1 to `most`.
pub fn count(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

/// Parses one of an enum's names, which the help and the errors list.
fn choice<T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static>()
-> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

/// Which robot a verb drives.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum RobotChoice {
    /// The simulated Panda
    #[default]
    Sim,
}

impl RobotChoice {
    /// The one place where a backend is picked.
    fn connect(self, scenario: Scenario, wrist_sensor: bool) -> anyhow::Result<Simulator> {
        match self {
            Self::Sim => Ok(Simulator::new(scenario)?.with_wrist_sensor(wrist_sensor)),
        }
    }
}
