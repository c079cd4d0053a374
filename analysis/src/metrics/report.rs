//! Datasets side by side, for the terminal and as a page.

use std::path::Path;

use maud::html;
use showhow_dataset::DatasetError;
use strum::IntoEnumIterator;

use super::{DatasetMetrics, Layout, telling_scores};
use crate::Estimate;
use crate::figures::{Table, dots};
use crate::metrics::Measure;
use crate::page::{Page, simulation_notice, table};
use crate::words::{self, ABSENT, titled};

const TITLE: &str = "Quality of demonstrations";

/// Each measure that any dataset has, with its title and each dataset's figure in that title's unit.
fn measures(datasets: &[DatasetMetrics]) -> Vec<(Measure, String, Vec<Option<Estimate>>)> {
    let unit = datasets[0]
        .unit
        .as_deref()
        .filter(|_| datasets.iter().all(|it| it.unit == datasets[0].unit));
    let measured: Vec<_> = datasets.iter().map(DatasetMetrics::measures).collect();
    let row = |measure| {
        let (title, factor) = titled(measure, unit);
        (
            measure,
            title,
            measured.iter().map(|it| Some(it.get(&measure)?.scaled(factor))).collect::<Vec<_>>(),
        )
    };
    Measure::iter().map(row).filter(|(_, _, figures)| figures.iter().any(Option::is_some)).collect()
}

/// A header, and a row for each figure, with a column for each of at least one dataset.
pub fn side_by_side(datasets: &[DatasetMetrics]) -> (Vec<String>, Vec<Vec<String>>) {
    let row = |title: &str, cells: Vec<String>| [vec![title.into()], cells].concat();
    let counts = |count: fn(&DatasetMetrics) -> usize| {
        datasets.iter().map(|it| count(it).to_string()).collect()
    };
    let mut rows = vec![
        row("episodes", counts(|it| it.episodes.len())),
        row("frames", counts(|it| it.frames)),
    ];
    for (_, title, figures) in measures(datasets) {
        rows.push(row(
            &title,
            figures.into_iter().map(|it| it.map_or(ABSENT.into(), words::estimate)).collect(),
        ));
    }
    (row("", datasets.iter().map(|it| it.name.clone()).collect()), rows)
}

/// What a reader has to know to take the figures rightly.
pub fn notes(datasets: &[DatasetMetrics]) -> Vec<String> {
    let mut notes = vec!["Brackets hold 95% intervals from resampling the episodes.".to_owned()];
    if datasets.iter().any(|it| it.group != datasets[0].group) {
        notes.push("These datasets differ in columns, units or rate. Only SPARC, LDLJ, speed peaks, envelope distance, idle share and duration compare across them.".into());
    }
    for it in datasets {
        let count = |is_counted: fn(&super::EpisodeMetrics) -> bool| {
            Some(it.episodes.iter().filter(|it| is_counted(it)).count()).filter(|&count| count > 0)
        };
        let has_neighbours = it.state_diversity.is_some();
        let compared_frames: usize =
            it.episodes[..it.compared_episodes].iter().map(|it| it.frames).sum();
        let said = [
            (has_neighbours && it.compared_episodes < it.episodes.len()).then(|| {
                format!(
                    "the neighbour metrics use its first {} episodes, so that the counts are equal",
                    it.compared_episodes
                )
            }),
            (has_neighbours && compared_frames < 10 * it.neighbours).then(|| {
                format!(
                    "{} neighbours are many for {compared_frames} frames; the paper takes 50 for small sets",
                    it.neighbours
                )
            }),
            count(|it| !it.moves).map(|count| format!("{count} of its episodes never move, and so have no smoothness")),
            count(|it| it.resampled)
                .map(|count| format!("{count} of its episodes had irregular timestamps, and were resampled")),
            (has_neighbours && it.unit.is_none()).then(|| format!("its state was read as {}", it.state_columns)),
        ];
        notes.extend(said.into_iter().flatten().map(|note| format!("{}: {note}.", it.name)));
    }
    notes
}

impl std::fmt::Display for Layout {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let rotation = if self.in_degrees { "rotation in degrees" } else { "rotation" };
        let parts =
            [("position", &self.position), (rotation, &self.rotation), ("gripper", &self.gripper)];
        let present = parts.iter().filter(|(_, names)| !names.is_empty());
        write!(
            out,
            "{}",
            present
                .map(|(part, names)| format!("{part} [{}]", names.join(", ")))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}

/// Writes the page to `path`, and its figures and their numbers to a folder beside it.
pub fn write(datasets: &[DatasetMetrics], path: &Path) -> Result<(), DatasetError> {
    let (mut page, (header, rows)) = (Page::new(path), side_by_side(datasets));
    let mut episodes = Table::new(
        ["dataset", "episode", "task"]
            .map(String::from)
            .into_iter()
            .chain(telling_scores().map(|it| it.to_string())),
    );
    for (dataset, it) in
        datasets.iter().flat_map(|dataset| dataset.episodes.iter().map(move |it| (dataset, it)))
    {
        episodes.rows.push((
            vec![dataset.name.clone(), it.label(), it.task.clone()],
            telling_scores().map(|score| it.score(score)).collect(),
        ));
    }
    let correlation = |score| {
        let of = |it: &DatasetMetrics| {
            it.scores
                .get(&score)
                .and_then(|it| it.correlation_with_length)
                .map_or(ABSENT.into(), |it| format!("{it:+.2}"))
        };
        [score.to_string()].into_iter().chain(datasets.iter().map(of)).collect()
    };
    let body = html! {
        @if datasets.iter().any(|it| it.simulated_operator) { (simulation_notice()) }
        (table(&header, rows))
        ul { @for note in notes(datasets) { li { (note) } } }
        h2 { "The worst episodes" }
        p { "Each is named with the score in which it stands out most from its task. Every episode's scores: " (page.numbers("episodes", &episodes)) "." }
        @for it in datasets {
            h4 { (it.name) }
            @if it.worst_episodes.is_empty() { p { "None stands out." } }
            ul { @for outlier in &it.worst_episodes { li { "Episode " (outlier.episode) @if !outlier.task.is_empty() { " of “" (outlier.task) "”" } ": " (outlier.reason) } } }
        }
        h2 { "Is a score just the episode's length?" }
        p { "Spearman's correlation with duration. Near +1 or -1, curating by the score is little more than curating by length." }
        (table(&header, telling_scores().filter(|&it| it != crate::metrics::Score::Duration).map(correlation)))
        h2 { "Figures" }
        .pair {
            @for (measure, title, figures) in measures(datasets) {
                @let rows: Vec<_> = datasets.iter().zip(figures).map(|(it, figure)| (it.name.clone(), vec![figure])).collect();
                (page.figure(&measure.to_string(), dots(&title, None, &[&title], &rows), &title))
            }
        }
    };
    page.write(TITLE, body)
}

/// Fails if `path` holds anything but an earlier report on quality.
pub fn check_replaceable(path: &Path) -> Result<(), DatasetError> {
    crate::page::check_replaceable(path, TITLE)
}
