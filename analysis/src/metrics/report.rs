//! Datasets side by side, for the terminal and as a page.

use std::iter::once;
use std::path::Path;

use maud::{Markup, html};
use showhow_dataset::DatasetError;
use strum::IntoEnumIterator;

use super::summary::DatasetMetrics;
use super::table::{Measure, Score, telling_scores};
use crate::figures::{Table, dots};
use crate::page::{Page, simulation_notice, table};
use crate::statistics::Estimate;
use crate::words::{self, ABSENT, titled};

const TITLE: &str = "Quality of demonstrations";

/// One measure, across the datasets.
struct MeasureRow {
    measure: Measure,
    title: String,
    /// Each dataset's figure, in the title's unit.
    figures: Vec<Option<Estimate>>,
}

/// Gives a row for each measure that any dataset has.
fn measure_rows(datasets: &[DatasetMetrics]) -> Vec<MeasureRow> {
    // Titles name the unit of length only if all datasets share it.
    let first_unit = &datasets[0].unit;
    let is_shared = datasets.iter().all(|dataset| dataset.unit == *first_unit);
    let unit = if is_shared { first_unit.as_deref() } else { None };

    let measured = Vec::from_iter(datasets.iter().map(DatasetMetrics::measures));
    let mut rows = Vec::new();
    for measure in Measure::iter() {
        let (title, factor) = titled(measure, unit);
        let figures = measured.iter().map(|measures| Some(measures.get(&measure)?.scaled(factor)));
        let figures = Vec::from_iter(figures);
        if figures.iter().any(Option::is_some) {
            rows.push(MeasureRow { measure, title, figures });
        }
    }
    rows
}

fn headed_row(heading: &str, cells: impl Iterator<Item = String>) -> Vec<String> {
    once(heading.to_owned()).chain(cells).collect()
}

/// Gives a header and a row for each figure, with a column for each of at least one dataset.
pub fn side_by_side(datasets: &[DatasetMetrics]) -> (Vec<String>, Vec<Vec<String>>) {
    let header = headed_row("", datasets.iter().map(|dataset| dataset.name.clone()));
    let mut rows = vec![
        headed_row("episodes", datasets.iter().map(|dataset| dataset.episodes.len().to_string())),
        headed_row("frames", datasets.iter().map(|dataset| dataset.frames.to_string())),
    ];
    let show = |figure: Option<Estimate>| figure.map_or(ABSENT.into(), words::estimate);
    for row in measure_rows(datasets) {
        rows.push(headed_row(&row.title, row.figures.into_iter().map(show)));
    }
    (header, rows)
}

/// Gives what a reader has to know to take the figures rightly.
pub fn notes(datasets: &[DatasetMetrics]) -> Vec<String> {
    let mut notes = vec!["Brackets hold 95% intervals from resampling the episodes.".to_owned()];
    if datasets.iter().any(|dataset| dataset.group != datasets[0].group) {
        let note = "These datasets differ in columns, units or rate. Only SPARC, LDLJ, speed \
                    peaks, envelope distance, idle share and duration compare across them.";
        notes.push(note.into());
    }
    for dataset in datasets {
        for caveat in caveats(dataset) {
            notes.push(format!("{}: {caveat}.", dataset.name));
        }
    }
    notes
}

/// Gives the notes that concern one dataset.
fn caveats(dataset: &DatasetMetrics) -> Vec<String> {
    let DatasetMetrics { episodes, compared_episodes, neighbours, .. } = dataset;
    let mut caveats = Vec::new();

    // Say what the neighbour metrics rest on.
    let has_neighbours = dataset.state_diversity.is_some();
    let compared = &episodes[..*compared_episodes];
    let compared_frames: usize = compared.iter().map(|episode| episode.frames).sum();
    if has_neighbours && compared.len() < episodes.len() {
        caveats.push(format!(
            "the neighbour metrics use its first {compared_episodes} episodes, so that the counts \
             are equal"
        ));
    }
    if has_neighbours && compared_frames < 10 * neighbours {
        caveats.push(format!(
            "{neighbours} neighbours are many for {compared_frames} frames; the paper takes 50 \
             for small sets"
        ));
    }

    // Count the unusual episodes.
    let still = episodes.iter().filter(|episode| !episode.moves).count();
    if still > 0 {
        caveats.push(format!("{still} of its episodes never move, and so have no smoothness"));
    }
    let resampled = episodes.iter().filter(|episode| episode.resampled).count();
    if resampled > 0 {
        caveats.push(format!(
            "{resampled} of its episodes had irregular timestamps, and were resampled"
        ));
    }

    // Without a declared unit, the columns' meaning was a guess.
    if has_neighbours && dataset.unit.is_none() {
        caveats.push(format!("its state was read as {}", dataset.state_columns));
    }
    caveats
}

/// Writes the page to `path`, and its figures and their numbers to a folder beside it.
pub fn write(datasets: &[DatasetMetrics], path: &Path) -> Result<(), DatasetError> {
    let mut page = Page::new(path);
    let (header, rows) = side_by_side(datasets);
    let body = html! {
        @if datasets.iter().any(|dataset| dataset.simulated_operator) { (simulation_notice()) }
        (table(&header, rows))
        ul { @for note in notes(datasets) { li { (note) } } }
        (worst_episodes_section(&mut page, datasets))
        (length_correlation_section(&header, datasets))
        (figures_section(&mut page, datasets))
    };
    page.write(TITLE, body)
}

fn worst_episodes_section(page: &mut Page, datasets: &[DatasetMetrics]) -> Markup {
    html! {
        h2 { "The worst episodes" }
        p {
            "Each is named with the score in which it stands out most from its task. "
            "Every episode's scores: " (page.numbers("episodes", &episode_scores(datasets))) "."
        }
        @for dataset in datasets {
            h4 { (dataset.name) }
            @if dataset.worst_episodes.is_empty() { p { "None stands out." } }
            ul {
                @for outlier in &dataset.worst_episodes {
                    li {
                        "Episode " (outlier.episode)
                        @if !outlier.task.is_empty() { " of “" (outlier.task) "”" }
                        ": " (outlier.reason)
                    }
                }
            }
        }
    }
}

/// Gives a table with every score of every episode.
fn episode_scores(datasets: &[DatasetMetrics]) -> Table {
    let mut table = Table::new(["dataset", "episode", "task"]);
    table.header.extend(telling_scores().map(|score| score.to_string()));
    for dataset in datasets {
        for episode in &dataset.episodes {
            let labels = vec![dataset.name.clone(), episode.label(), episode.task.clone()];
            let scores = telling_scores().map(|score| episode.score(score)).collect();
            table.rows.push((labels, scores));
        }
    }
    table
}

fn length_correlation_section(header: &[String], datasets: &[DatasetMetrics]) -> Markup {
    let cell = |dataset: &DatasetMetrics, score: Score| {
        let summary = dataset.scores.get(&score);
        let correlation = summary.and_then(|summary| summary.correlation_with_length);
        correlation.map_or(ABSENT.into(), |correlation| format!("{correlation:+.2}"))
    };
    let row = |score: Score| {
        headed_row(&score.to_string(), datasets.iter().map(|dataset| cell(dataset, score)))
    };
    let rows = telling_scores().filter(|&score| score != Score::Duration).map(row);
    html! {
        h2 { "Is a score just the episode's length?" }
        p {
            "Spearman's correlation with duration. Near +1 or -1, curating by the score is "
            "little more than curating by length."
        }
        (table(header, rows))
    }
}

fn figures_section(page: &mut Page, datasets: &[DatasetMetrics]) -> Markup {
    let mut draw = |MeasureRow { measure, title, figures }| {
        let names = datasets.iter().map(|dataset| dataset.name.clone());
        let rows = Vec::from_iter(names.zip(figures).map(|(name, figure)| (name, vec![figure])));
        page.figure(&measure.to_string(), dots(&title, None, &[&title], &rows), &title)
    };
    html! {
        h2 { "Figures" }
        .pair { @for row in measure_rows(datasets) { (draw(row)) } }
    }
}

/// Fails if `path` holds anything but an earlier report on quality.
pub fn check_replaceable(path: &Path) -> Result<(), DatasetError> {
    crate::page::check_replaceable(path, TITLE)
}
