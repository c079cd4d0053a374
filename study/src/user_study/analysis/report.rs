//! A user study's tables, and its page with the equivalents of the paper's figures 6 to 8.

use std::path::Path;

use maud::{Markup, html};
use showhow_analysis::Estimate;
use showhow_analysis::figures::{Table, candles, dots, shares};
use showhow_analysis::metrics::Measure;
use showhow_analysis::page::{self, Page};
use showhow_analysis::words::{ABSENT, number, titled};
use showhow_dataset::DatasetError;

use super::outcomes::{Analysis, ModalitySummary, Outcome, Pair};
use super::questions::{PRACTICE, TLX, is_preference};

/// The metrics that are shown of each participant's demonstrations.
const SHOWN: [Measure; 5] = [
    Measure::ActionVariance,
    Measure::StateDiversity,
    Measure::Jerkiness,
    Measure::Sparc,
    Measure::Duration,
];

impl Outcome {
    fn title(&self) -> String {
        self.measure.replace('_', " ")
    }

    fn under(&self, modality: &str) -> Option<&ModalitySummary> {
        self.levels.iter().find(|summary| summary.modality == modality)
    }

    /// Gives the median under a modality, or for a preference how many chose it.
    fn median_cell(&self, modality: &str) -> String {
        match self.under(modality) {
            None => ABSENT.into(),
            Some(summary) if is_preference(self.measure) => {
                format!("{} of {}", summary.votes(), summary.values.len())
            }
            Some(summary) => number(summary.median),
        }
    }
}

impl ModalitySummary {
    /// Gives the number of participants who chose the modality, if the measure is a preference.
    fn votes(&self) -> f64 {
        self.values.iter().sum()
    }

    /// Gives the mean, with its interval cut to the scale of a rating.
    fn mean_rating(&self) -> Estimate {
        let interval = self.mean.interval.map(|ends| ends.map(|end| end.clamp(1.0, 7.0)));
        Estimate { interval, ..self.mean }
    }
}

impl Analysis {
    /// Gives a header, and for each measure its median under each modality, or for a preference how
    /// many chose that.
    pub fn medians(&self) -> (Vec<String>, Vec<Vec<String>>) {
        let mut header = vec!["median".to_owned()];
        header.extend_from_slice(&self.modalities);
        header.extend(["Kendall's W", "Friedman's p"].map(String::from));

        let mut rows = Vec::new();
        for outcome in &self.outcomes {
            let mut row = vec![outcome.title()];
            row.extend(self.modalities.iter().map(|modality| outcome.median_cell(modality)));
            row.extend(match outcome.friedman {
                Some(test) => [format!("{:.2}", test.effect), number(test.p_value)],
                None => [ABSENT; 2].map(String::from),
            });
            rows.push(row);
        }
        (header, rows)
    }

    /// Gives a header, and a row for each paired test that `is_shown`.
    pub fn tests(&self, is_shown: impl Fn(&Pair) -> bool) -> ([&'static str; 6], Vec<Vec<String>>) {
        let mut rows = Vec::new();
        for outcome in &self.outcomes {
            for pair in outcome.pairs.iter().filter(|pair| is_shown(pair)) {
                rows.push(vec![
                    outcome.title(),
                    pair.modalities.join(" against "),
                    pair.participants.to_string(),
                    format!("{:+.2}", pair.test.effect),
                    number(pair.test.p_value),
                    number(pair.corrected_p_value),
                ]);
            }
        }
        (["measure", "pair", "participants", "effect", "p", "corrected p"], rows)
    }

    /// Tells what a reader must know about the tests.
    pub fn notes(&self) -> String {
        let ignored = match self.ignored_columns.join("`, `") {
            names if names.is_empty() => names,
            names => format!(" These columns are unknown, and were not read: `{names}`."),
        };
        format!(
            "Participants: {}. Pairs are tested by Wilcoxon's signed ranks, and corrected by \
             Holm's method for all {} of them. The effect is the rank-biserial correlation, which \
             is positive where the first is higher.{ignored}",
            self.participants.len(),
            self.outcomes.iter().map(|outcome| outcome.pairs.len()).sum::<usize>()
        )
    }

    /// Writes the page.
    pub fn write(&self, name: &str, path: &Path) -> Result<(), DatasetError> {
        let mut page = Page::new(path);
        let modalities = Vec::from_iter(self.modalities.iter().map(String::as_str));
        let (header, medians) = self.medians();
        let body = html! {
            @if self.simulated_operator { (page::simulation_notice()) }
            (page::table(header, medians))
            (self.practice_section(&mut page))
            (self.tlx_section(&modalities, &mut page))
            (self.preferences_section(&modalities, &mut page))
            (self.tests_section())
            @if !self.quality.is_empty() { (self.quality_section(&mut page)) }
        };
        page.write(&format!("User study: {name}"), body)
    }

    fn practice_section(&self, page: &mut Page) -> Markup {
        let Some(practice) = self.outcomes.iter().find(|outcome| outcome.measure == PRACTICE)
        else {
            return html! {};
        };
        let rows =
            practice.levels.iter().map(|level| (level.modality.clone(), level.values.clone()));
        let figure = candles("seconds until confident", &Vec::from_iter(rows));
        let caption = "The range, the quartiles and the median, with a dot for each participant.";
        html! {
            h2 { "Practice time" }
            (page.figure("practice", figure, caption))
        }
    }

    fn tlx_section(&self, modalities: &[&str], page: &mut Page) -> Markup {
        let is_scale = |outcome: &&Outcome| TLX.iter().any(|scale| scale.column == outcome.measure);
        let mut rows = Vec::new();
        for outcome in self.outcomes.iter().filter(is_scale) {
            let rating =
                |modality: &&str| outcome.under(modality).map(ModalitySummary::mean_rating);
            rows.push((outcome.title(), modalities.iter().map(rating).collect()));
        }
        let caption = "Means with 95% intervals. Higher is more demanding, except that a higher \
                       performance is a better one.";
        html! {
            @if !rows.is_empty() {
                h2 { "NASA-TLX" }
                (page.figure("tlx", dots("rating", Some(1.0..7.0), modalities, &rows), caption))
            }
        }
    }

    fn preferences_section(&self, modalities: &[&str], page: &mut Page) -> Markup {
        let mut rows = Vec::new();
        for outcome in self.outcomes.iter().filter(|outcome| is_preference(outcome.measure)) {
            let votes =
                |modality: &&str| outcome.under(modality).map_or(0.0, ModalitySummary::votes);
            rows.push((outcome.title(), modalities.iter().map(votes).collect()));
        }
        html! {
            @if !rows.is_empty() {
                @let figure = shares("participants", modalities, &rows);
                h2 { "Preferences" }
                (page.figure("preferences", figure, "How many chose each modality."))
            }
        }
    }

    fn tests_section(&self) -> Markup {
        let (header, rows) = self.tests(|_| true);
        let pairs = self.outcomes.iter().flat_map(|outcome| &outcome.pairs);
        let mut names = pairs.flat_map(|pair| &pair.modalities);
        let has_teleoperation = names.any(|name| name.contains("teleoperation"));
        html! {
            h2 { "Paired tests" }
            p {
                (self.notes())
                @if has_teleoperation { " Teleoperation is the mean of VR and the SpaceMouse." }
            }
            (page::table(header, rows))
        }
    }

    fn quality_section(&self, page: &mut Page) -> Markup {
        let table = self.quality_table();
        let mut rows = Vec::new();
        for (labels, numbers) in &table.rows {
            let mut row = labels.clone();
            row.extend(numbers.iter().map(|cell| cell.map_or(ABSENT.into(), number)));
            rows.push(row);
        }
        html! {
            h2 { "Each participant's demonstrations" }
            p {
                "Over the 50 nearest states, with one normalisation for each task. "
                (page.numbers("quality", &table))
            }
            (page::table(&table.header, rows))
        }
    }

    fn quality_table(&self) -> Table {
        let (titles, factors): (Vec<_>, Vec<_>) =
            SHOWN.into_iter().map(|measure| titled(measure, Some("m"))).unzip();
        let fixed = ["participant", "task", "modality", "expertise", "episodes"].map(String::from);
        let mut table = Table::new(fixed.into_iter().chain(titles));
        for quality in &self.quality {
            let labels =
                vec![quality.participant.clone(), quality.task.clone(), quality.modality.clone()];
            let expertise = self.participants.get(&quality.participant).copied().flatten();
            let mut numbers = vec![expertise, Some(quality.episodes as f64)];
            for (measure, factor) in SHOWN.iter().zip(&factors) {
                numbers.push(quality.measures.get(measure).map(|estimate| estimate.value * factor));
            }
            table.rows.push((labels, numbers));
        }
        table
    }
}
