//! A study's page, and its opening: the advice, the verdicts and the dependence on the operator
//! model.

use std::path::Path;

use maud::{Markup, html};
use showhow_analysis::Estimate;
use showhow_analysis::figures::{Table, dots};
use showhow_analysis::metrics::Measure;
use showhow_analysis::page::{Page, simulation_notice, table};
use showhow_analysis::words::{ABSENT, estimate, points, titled};
use showhow_dataset::DatasetError;
use strum::IntoEnumIterator;

use super::condition::ConditionResult;
use super::dependence::Flip;
use super::findings::TestedContrast;
use super::study::{ScenarioResult, StudyReport};

impl StudyReport {
    /// Writes the page to `path`, and its figures and their numbers to a folder beside it.
    pub fn write(&self, path: &Path) -> Result<(), DatasetError> {
        let mut page = Page::new(path);
        let advice: Vec<_> = self.scenarios.iter().filter_map(ScenarioResult::advice).collect();
        let body = html! {
            p {
                (self.provenance) " " (self.intervals())
                " Every policy's figures: " (page.numbers("policies", &self.policy_table())) "."
            }
            @if self.simulated_operator() { (simulation_notice()) }
            @if !advice.is_empty() {
                h2 { "What should I collect?" }
                ul {
                    @for advice in &advice {
                        li { strong { (advice.scenario) ". " } (advice.statement) }
                    }
                }
                p {
                    "This is the best condition, or else the cheapest that saves a tenth of its \
                     time, is within 5 points of it and is not clearly behind. It is exploratory, \
                     since it was picked after the results were in."
                }
            }
            @for scenario in &self.scenarios { (scenario.dependence_section(&mut page)) }
            (self.findings_section())
            @for scenario in &self.scenarios { (scenario.section(&self.baselines, &mut page)) }
            h2 { "Departures from the paper's protocol" }
            p { "The paper is Li, Cui and Sadigh, “How to Train Your Robots?”, ICRA 2025." }
            ul { @for departure in &self.departures { li { (departure) } } }
        };
        page.write(&format!("Study: {}", self.name), body)
    }

    /// Gives a row for each policy, in SI units.
    fn policy_table(&self) -> Table {
        let fixed = [
            "scenario",
            "condition",
            "replicate",
            "seed",
            "step",
            "episodes",
            "operator-seconds",
            "in-distribution",
            "out-of-distribution",
        ];
        let measures = Measure::iter().map(|measure| measure.to_string());
        let mut table = Table::new(fixed.map(String::from).into_iter().chain(measures));
        for scenario in &self.scenarios {
            for condition in &scenario.conditions {
                for (number, replicate) in condition.replicates.iter().enumerate() {
                    let labels = vec![
                        scenario.name.clone(),
                        condition.name.clone(),
                        number.to_string(),
                        replicate.seed.to_string(),
                    ];
                    let mut numbers = vec![
                        Some(replicate.step as f64),
                        Some(replicate.episodes()),
                        Some(replicate.data.simulated_seconds),
                        replicate.evaluation.in_distribution.success_rate,
                        replicate.evaluation.out_of_distribution.success_rate,
                    ];
                    numbers.extend(Measure::iter().map(|measure| replicate.value(measure)));
                    table.rows.push((labels, numbers));
                }
            }
        }
        table
    }

    fn findings_section(&self) -> Markup {
        let verdicts = self.verdicts();
        let contrast_count: usize = verdicts.iter().map(|tested| tested.contrasts.len()).sum();
        let header = ["Task", "Measure", "Claimed", "Difference", "Corrected p", "Verdict"];
        html! {
            @if !verdicts.is_empty() {
                h2 { "Findings" }
                p {
                    "The study file fixed these contrasts before the run. Each gets a two-sided \
                     t-test on the per-replicate differences, with Holm's correction over all "
                    (contrast_count)
                    ". A claim is consistent if all its contrasts are significant its way at 5%, \
                     and contradicted if any is significant the other way. The intervals are not \
                     corrected. Every other comparison on this page is exploratory."
                }
                @for (index, tested) in verdicts.iter().enumerate() {
                    h4 { (index + 1) ". " (tested.claim) }
                    p {
                        strong class=(tested.verdict) { (tested.verdict) ", " (self.setting()) }
                        ": " (tested.tally()) "."
                    }
                    (table(header, tested.contrasts.iter().map(contrast_row)))
                }
            }
        }
    }
}

fn contrast_row(contrast: &TestedContrast) -> Vec<String> {
    let (title, factor) = titled(contrast.measure, Some("m"));
    let difference = match contrast.difference {
        None => ABSENT.into(),
        Some(difference) if contrast.measure == Measure::Success => points(difference),
        Some(difference) => estimate(difference.scaled(factor)),
    };
    let p_value = contrast.p_value;
    vec![
        contrast.scenario.clone(),
        title,
        format!("{} > {}", contrast.higher, contrast.lower),
        difference,
        if p_value < 0.001 { "< 0.001".into() } else { format!("{p_value:.3}") },
        contrast.verdict.to_string(),
    ]
}

impl ScenarioResult {
    fn dependence_section(&self, page: &mut Page) -> Markup {
        let Some(dependence) = self.dependence() else { return html! {} };

        // Plot a row for the profile's own values, and one for each point of the sweep.
        let percent = |condition: &ConditionResult| Estimate {
            interval: None,
            ..condition.success().overall.scaled(100.0)
        };
        let own = Vec::from_iter(self.unswept().map(percent).map(Some));
        let mut rows = vec![("the profile's own values".to_owned(), own)];
        for point in self.sweep() {
            let rates = point.conditions.iter().map(|condition| condition.map(percent));
            rows.push((format!("{} = {}", point.parameter, point.value), rates.collect()));
        }
        let names = Vec::from_iter(self.unswept().map(|condition| condition.name.as_str()));
        let figure = dots("Success (%)", Some(0.0..100.0), &names, &rows);

        let caption = "Mean success with one parameter changed. A condition that does not use the \
                       parameter keeps its result.";
        let header = ["Parameter", "Now ahead", "Of", "Lead (points)", "Significant"];
        html! {
            h2 { "Does the ranking on " (self.name) " depend on the operator model?" }
            p { strong { (dependence.statement) } }
            (page.figure(&format!("{}-operator", self.name), figure, caption))
            @if !dependence.flips.is_empty() {
                (table(header, dependence.flips.iter().map(flip_row)))
                p {
                    "These intervals use the scatter between replicates, pooled over all \
                     conditions. Significance has Holm's correction over every pair at every value."
                }
            }
        }
    }
}

fn flip_row(flip: &Flip) -> Vec<String> {
    vec![
        format!("{} = {}", flip.parameter, flip.value),
        flip.ahead.clone(),
        flip.behind.clone(),
        points(flip.lead),
        if flip.is_significant { "yes" } else { "no" }.into(),
    ]
}
