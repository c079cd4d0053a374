//! A user study's tables, and its page with the equivalents of the paper's figures 6 to 8.

use std::path::Path;

use maud::html;
use showhow_analysis::Estimate;
use showhow_analysis::figures::{Table, candles, dots, shares};
use showhow_analysis::metrics::Measure;
use showhow_analysis::page::{self, Page};
use showhow_analysis::words::{ABSENT, number, titled};
use showhow_dataset::DatasetError;

use super::{Analysis, Outcome, PRACTICE, PREFERENCES, Pair, Quality, TLX};

const SHOWN: [Measure; 5] = [
    Measure::ActionVariance,
    Measure::StateDiversity,
    Measure::Jerkiness,
    Measure::Sparc,
    Measure::Duration,
];

fn title(outcome: &Outcome) -> String {
    outcome.measure.replace('_', " ")
}

impl Analysis {
    /// A header, and for each measure its median under each modality, or for a preference how many chose that.
    pub fn medians(&self) -> (Vec<String>, Vec<Vec<String>>) {
        let row = |outcome: &Outcome| {
            let is_count = PREFERENCES.iter().any(|it| it.0 == outcome.measure);
            let cell =
                |modality: &String| match outcome.levels.iter().find(|it| it.modality == *modality)
                {
                    Some(it) if is_count => {
                        format!("{} of {}", it.values.iter().sum::<f64>(), it.values.len())
                    }
                    level => level.map_or(ABSENT.into(), |it| number(it.median)),
                };
            let test = outcome.friedman.map_or([ABSENT; 2].map(String::from), |it| {
                [format!("{:.2}", it.effect), number(it.p_value)]
            });
            [title(outcome)]
                .into_iter()
                .chain(self.modalities.iter().map(cell))
                .chain(test)
                .collect()
        };
        let header = ["median".into()]
            .into_iter()
            .chain(self.modalities.clone())
            .chain(["Kendall's W".into(), "Friedman's p".into()]);
        (header.collect(), self.outcomes.iter().map(row).collect())
    }

    /// A header, and a row for each paired test that `is_shown`.
    pub fn tests(&self, is_shown: impl Fn(&Pair) -> bool) -> ([&'static str; 6], Vec<Vec<String>>) {
        let all = self
            .outcomes
            .iter()
            .flat_map(|outcome| outcome.pairs.iter().map(move |pair| (outcome, pair)));
        let row = |(outcome, it): (&Outcome, &Pair)| {
            let figures = [
                it.participants.to_string(),
                format!("{:+.2}", it.test.effect),
                number(it.test.p_value),
                number(it.corrected_p_value),
            ];
            [title(outcome), it.modalities.join(" against ")].into_iter().chain(figures).collect()
        };
        (
            ["measure", "pair", "participants", "effect", "p", "corrected p"],
            all.filter(|it| is_shown(it.1)).map(row).collect(),
        )
    }

    /// What a reader must know about the tests.
    pub fn notes(&self) -> String {
        let ignored = match self.ignored_columns.join("`, `") {
            names if names.is_empty() => names,
            names => format!(" These columns are unknown, and were not read: `{names}`."),
        };
        format!(
            "Participants: {}. Pairs are tested by Wilcoxon's signed ranks, and corrected by Holm's method for all {} of them. \
             The effect is the rank-biserial correlation, which is positive where the first is higher.{ignored}",
            self.participants.len(),
            self.outcomes.iter().map(|it| it.pairs.len()).sum::<usize>()
        )
    }

    fn qualities(&self) -> Table {
        let titles = SHOWN.map(|measure| titled(measure, Some("m")));
        let mut table = Table::new(
            ["participant", "task", "modality", "expertise", "episodes"]
                .map(String::from)
                .into_iter()
                .chain(titles.clone().map(|it| it.0)),
        );
        let row = |it: &Quality| {
            let figures = SHOWN
                .iter()
                .zip(&titles)
                .map(|(measure, (_, factor))| Some(it.measures.get(measure)?.value * factor));
            let counts = [
                self.participants.get(&it.participant).copied().flatten(),
                Some(it.episodes as f64),
            ];
            (
                vec![it.participant.clone(), it.task.clone(), it.modality.clone()],
                counts.into_iter().chain(figures).collect(),
            )
        };
        table.rows.extend(self.quality.iter().map(row));
        table
    }

    /// Writes the page.
    pub fn write(&self, name: &str, path: &Path) -> Result<(), DatasetError> {
        let (mut page, modalities) =
            (Page::new(path), Vec::from_iter(self.modalities.iter().map(String::as_str)));
        let among = |measures: &[(&str, &str)]| {
            Vec::from_iter(
                self.outcomes.iter().filter(|it| measures.iter().any(|own| own.0 == it.measure)),
            )
        };
        let level = |outcome: &'_ Outcome, modality: &str| {
            outcome.levels.iter().find(|it| it.modality == modality).cloned()
        };
        let on_scale = |it: Estimate| Estimate {
            interval: it.interval.map(|ends| ends.map(|end| end.clamp(1.0, 7.0))),
            ..it
        };
        let rated = Vec::from_iter(among(&TLX).into_iter().map(|it| {
            (
                title(it),
                modalities.iter().map(|of| level(it, of).map(|it| on_scale(it.mean))).collect(),
            )
        }));
        let counts = |it: &Outcome| {
            modalities
                .iter()
                .map(|of| level(it, of).map_or(0.0, |it| it.values.iter().sum()))
                .collect()
        };
        let chosen =
            Vec::from_iter(among(&PREFERENCES).into_iter().map(|it| (title(it), counts(it))));
        let practice = among(&[(PRACTICE, "")])
            .into_iter()
            .flat_map(|it| &it.levels)
            .map(|it| (it.modality.clone(), it.values.clone()));
        let (practice, medians, tests, qualities) =
            (Vec::from_iter(practice), self.medians(), self.tests(|_| true), self.qualities());
        let shown = |(labels, numbers): &(Vec<String>, Vec<Option<f64>>)| {
            labels
                .iter()
                .cloned()
                .chain(numbers.iter().map(|it| it.map_or(ABSENT.into(), number)))
                .collect()
        };
        let body = html! {
            @if self.simulated_operator { (page::simulation_notice()) }
            (page::table(medians.0, medians.1))
            @if !practice.is_empty() {
                h2 { "Practice time" }
                (page.figure("practice", candles("seconds until confident", &practice), "The range, the quartiles and the median, with a dot for each participant."))
            }
            @if !rated.is_empty() {
                h2 { "NASA-TLX" }
                (page.figure("tlx", dots("rating", Some(1.0..7.0), &modalities, &rated), "Means with 95% intervals. Higher is more demanding, except that a higher performance is a better one."))
            }
            @if !chosen.is_empty() {
                h2 { "Preferences" }
                (page.figure("preferences", shares("participants", &modalities, &chosen), "How many chose each modality."))
            }
            h2 { "Paired tests" }
            p { (self.notes()) @if tests.1.iter().any(|row| row[1].contains("teleoperation")) { " Teleoperation is the mean of VR and the SpaceMouse." } }
            (page::table(tests.0, tests.1))
            @if !self.quality.is_empty() {
                h2 { "Each participant's demonstrations" }
                p { "Over the 50 nearest states, with one normalisation for each task. " (page.numbers("quality", &qualities)) }
                (page::table(&qualities.header, qualities.rows.iter().map(shown)))
            }
        };
        page.write(&format!("User study: {name}"), body)
    }
}
