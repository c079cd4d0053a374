//! The methods' scores on held-out writers, with their intervals, and the page that shows them.

use std::path::Path;

use anyhow::Result;
use maud::html;
use serde::Serialize;
use showhow_analysis::Estimate;
use showhow_analysis::figures::dots;
use showhow_analysis::page::{self, Page};
use showhow_analysis::words::{ABSENT, estimate, number};
use showhow_base::statistics::mean;

use super::{drawing, simulation_notice};
use crate::Pressing;
use crate::comparison::{FOLDS, Scores, Written};

/// The method that differences are taken from, and the one that distances are relative to.
const DEFAULT: &str = "gmr";
const PEOPLE: &str = "other-writers";
/// The letters that the page shows of each method.
const SPECIMENS: &str = "AEGRabegkt";

/// One method's figures. Intervals are over the held-out writers.
#[derive(Clone, Debug, Serialize)]
pub struct Standing {
    /// Its name.
    pub method: String,
    /// The DTW distance to held-out writers.
    pub dtw_mm: Estimate,
    /// That distance, over the one between writers.
    pub relative_dtw: f64,
    /// That distance less the default method's, paired by writer.
    pub dtw_minus_default_mm: Option<Estimate>,
    /// The root mean square difference in force, or in pressure, along the ink.
    pub force_error: f64,
    /// The same for the share of the time that has passed.
    pub timing_error: f64,
    /// The accuracy of the two-sample test, at which one half is chance.
    pub told_apart: Option<f64>,
    /// Its letters from the last fold.
    #[serde(skip)]
    pub written: Written,
}

/// The standings of methods that include the usual ones.
pub fn standings(methods: Vec<(String, Scores, Written)>) -> Result<Vec<Standing>> {
    let column =
        |scores: &Scores, part: usize| Vec::from_iter(scores.gaps.values().map(|gaps| gaps[part]));
    let of =
        |name| methods.iter().find(|it| it.0 == name).map(|it| it.1.clone()).unwrap_or_default();
    let (default, people) = (of(DEFAULT), mean(&column(&of(PEOPLE), 0)));
    let standing = |(method, scores, written): (String, Scores, Written)| {
        anyhow::ensure!(
            !scores.gaps.is_empty(),
            "`{method}` has no letter that a held-out writer wrote"
        );
        let leads = scores
            .gaps
            .iter()
            .filter_map(|(writer, gaps)| Some(gaps[0] - default.gaps.get(writer)?[0]));
        let (leads, dtw_mm) = (Vec::from_iter(leads), Estimate::of_mean(&column(&scores, 0)));
        Ok(Standing {
            dtw_minus_default_mm: (method != DEFAULT && !leads.is_empty())
                .then(|| Estimate::of_mean(&leads)),
            relative_dtw: dtw_mm.value / people,
            force_error: mean(&column(&scores, 1)),
            timing_error: mean(&column(&scores, 2)),
            told_apart: (!scores.told_apart.is_empty()).then(|| mean(&scores.told_apart)),
            method,
            dtw_mm,
            written,
        })
    };
    methods.into_iter().map(standing).collect()
}

/// A header, and a row for each method.
pub fn table(standings: &[Standing], pressing: Pressing) -> ([&'static str; 7], Vec<Vec<String>>) {
    let force = if pressing == Pressing::Newtons { "force error (N)" } else { "pressure error" };
    let row = |it: &Standing| {
        vec![
            it.method.clone(),
            format!("{:.3}", it.dtw_mm.value),
            format!("{:.2}", it.relative_dtw),
            it.dtw_minus_default_mm.map_or(ABSENT.into(), |lead| estimate(lead.scaled(1e3))),
            number(it.force_error),
            format!("{:.1}%", 100.0 * it.timing_error),
            it.told_apart.map_or(ABSENT.into(), |share| format!("{:.0}%", 100.0 * share)),
        ]
    };
    (
        [
            "method",
            "DTW (mm)",
            "relative",
            "DTW less gmr's (µm)",
            force,
            "timing error",
            "told apart",
        ],
        standings.iter().map(row).collect(),
    )
}

/// What a reader must know about the table.
pub fn notes() -> String {
    format!(
        "Over {FOLDS} folds of writers. Brackets hold 95% intervals over the writers. `relative` is the DTW distance over that \
         between writers. `told apart` is a classifier's accuracy against people, where 50% is chance; it also learns \
         the writers' habits, so `other-writers` is the floor. None of these is a \
         human-likeness score: only people can give one."
    )
}

/// Writes the page.
pub fn write(
    standings: &[Standing],
    pressing: Pressing,
    is_simulated: bool,
    path: &Path,
) -> Result<()> {
    let (mut page, (header, rows)) = (Page::new(path), table(standings, pressing));
    let distances =
        Vec::from_iter(standings.iter().map(|it| (it.method.clone(), vec![Some(it.dtw_mm)])));
    let body = html! {
        (simulation_notice(is_simulated))
        (page::table(header, rows))
        p { (notes().replace('`', "")) }
        (page.figure("dtw", dots("DTW distance (mm)", None, &["distance"], &distances), "The distance to held-out writers."))
        h2 { "Specimens" }
        @for it in standings {
            h4 { (it.method) }
            .specimens {
                @for (letter, writings) in it.written.iter().filter(|(letter, _)| it.written.len() < 12 || SPECIMENS.contains(**letter)) {
                    (page::picture("image/svg+xml", drawing::letter(&writings[0], &[], pressing), &letter.to_string()))
                }
            }
        }
    };
    Ok(page.write("Ways to learn letters", body)?)
}
