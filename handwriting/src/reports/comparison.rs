//! The methods' scores on held-out writers, with their intervals, and the page that shows them.

use std::path::Path;

use anyhow::{Result, ensure};
use maud::{Markup, html};
use serde::Serialize;
use showhow_analysis::Estimate;
use showhow_analysis::figures::dots;
use showhow_analysis::page::{self, Page};
use showhow_analysis::words::{ABSENT, estimate, number};
use showhow_base::statistics::mean;

use super::drawing;
use super::notice::simulation_notice;
use crate::comparison::{FOLDS, GeneratedLetters, Scores};
use crate::corpus::Pressing;
use crate::measures::Gaps;

/// The method that differences are taken from.
const DEFAULT: &str = "gmr";
/// The method that distances are relative to.
const PEOPLE: &str = "other-writers";
/// The letters that the page shows of each method.
const SPECIMENS: &str = "AEGRabegkt";

/// One method's figures. Intervals are over the held-out writers.
#[derive(Clone, Debug, Serialize)]
pub struct MethodSummary {
    /// The method's name.
    pub method: String,
    /// The DTW distance to held-out writers.
    pub dtw_mm: Estimate,
    /// The DTW distance, over the one between writers.
    pub relative_dtw: f64,
    /// The DTW distance less the default method's, paired by writer.
    pub dtw_minus_default_mm: Option<Estimate>,
    /// The root mean square difference in force, or in pressure, along the ink.
    pub force_error: f64,
    /// The root mean square difference in the share of the time that has passed.
    pub timing_error: f64,
    /// The accuracy of the two-sample test, at which one half is chance.
    pub told_apart: Option<f64>,
    /// Its letters from the last fold.
    #[serde(skip)]
    pub written: GeneratedLetters,
}

impl MethodSummary {
    /// Sums up a method's `scores`, beside the `default` method's and the distance between writers.
    fn new(
        method: String,
        scores: &Scores,
        written: GeneratedLetters,
        default: &Scores,
        between_writers: f64,
    ) -> Result<Self> {
        ensure!(!scores.gaps.is_empty(), "`{method}` has no letter that a held-out writer wrote");

        // Pair the distances with the default method's, writer by writer.
        let default = default.by_writer();
        let mut differences = Vec::new();
        for (writer, gaps) in scores.by_writer() {
            if let Some(default) = default.get(writer) {
                differences.push(gaps.shape - default.shape);
            }
        }
        let has_differences = method != DEFAULT && !differences.is_empty();

        let dtw_mm = Estimate::of_mean(&over_writers(scores, |gaps| gaps.shape));
        Ok(Self {
            method,
            dtw_mm,
            relative_dtw: dtw_mm.value / between_writers,
            dtw_minus_default_mm: has_differences.then(|| Estimate::of_mean(&differences)),
            force_error: mean(over_writers(scores, |gaps| gaps.force)),
            timing_error: mean(over_writers(scores, |gaps| gaps.timing)),
            told_apart: (!scores.told_apart.is_empty()).then(|| mean(&scores.told_apart)),
            written,
        })
    }

    fn row(&self) -> Vec<String> {
        vec![
            self.method.clone(),
            format!("{:.3}", self.dtw_mm.value),
            format!("{:.2}", self.relative_dtw),
            self.dtw_minus_default_mm.map_or(ABSENT.into(), |mm| estimate(mm.scaled(1e3))),
            number(self.force_error),
            format!("{:.1}%", 100.0 * self.timing_error),
            self.told_apart.map_or(ABSENT.into(), |share| format!("{:.0}%", 100.0 * share)),
        ]
    }

    /// Draws the method's letters, or only [`SPECIMENS`] where it has many.
    fn specimens(&self, pressing: Pressing) -> Markup {
        let is_shown = |letter: char| self.written.len() < 12 || SPECIMENS.contains(letter);
        html! {
            @for (&letter, writings) in &self.written {
                @if is_shown(letter) {
                    @let svg = drawing::letter(&writings[0], &[], pressing);
                    (page::picture("image/svg+xml", svg, &letter.to_string()))
                }
            }
        }
    }
}

/// Gives one `part` of each writer's gaps.
fn over_writers(scores: &Scores, part: fn(&Gaps) -> f64) -> Vec<f64> {
    scores.by_writer().values().map(part).collect()
}

/// Gives the standings of methods that include the usual ones.
pub fn standings(methods: Vec<(String, Scores, GeneratedLetters)>) -> Result<Vec<MethodSummary>> {
    let scores_of = |name: &str| {
        let found = methods.iter().find(|(method, ..)| method == name);
        found.map(|(_, scores, _)| scores.clone()).unwrap_or_default()
    };
    let default = scores_of(DEFAULT);
    let between_writers = mean(over_writers(&scores_of(PEOPLE), |gaps| gaps.shape));
    let mut standings = Vec::new();
    for (method, scores, written) in methods {
        standings.push(MethodSummary::new(method, &scores, written, &default, between_writers)?);
    }
    Ok(standings)
}

/// Gives a header, and a row for each method.
pub fn table(
    standings: &[MethodSummary],
    pressing: Pressing,
) -> ([&'static str; 7], Vec<Vec<String>>) {
    let force = if pressing == Pressing::Newtons { "force error (N)" } else { "pressure error" };
    let header = [
        "method",
        "DTW (mm)",
        "relative",
        "DTW less gmr's (µm)",
        force,
        "timing error",
        "told apart",
    ];
    (header, standings.iter().map(MethodSummary::row).collect())
}

/// Gives what a reader must know about the table.
pub fn notes() -> String {
    format!(
        "Over {FOLDS} folds of writers. Brackets hold 95% intervals over the writers. `relative` \
         is the DTW distance over that between writers. `told apart` is a classifier's accuracy \
         against people, where 50% is chance; it also learns the writers' habits, so \
         `other-writers` is the floor. None of these is a human-likeness score: only people can \
         give one."
    )
}

/// Writes the page.
pub fn write(
    standings: &[MethodSummary],
    pressing: Pressing,
    is_simulated: bool,
    path: &Path,
) -> Result<()> {
    let distance =
        |standing: &MethodSummary| (standing.method.clone(), vec![Some(standing.dtw_mm)]);
    let distances = Vec::from_iter(standings.iter().map(distance));
    let figure = dots("DTW distance (mm)", None, &["distance"], &distances);

    let mut page = Page::new(path);
    let (header, rows) = table(standings, pressing);
    let body = html! {
        (simulation_notice(is_simulated))
        (page::table(header, rows))
        p { (notes().replace('`', "")) }
        (page.figure("dtw", figure, "The distance to held-out writers."))
        h2 { "Specimens" }
        @for standing in standings {
            h4 { (standing.method) }
            .specimens { (standing.specimens(pressing)) }
        }
    };
    Ok(page.write("Ways to learn letters", body)?)
}
