//! A study's page, and its opening: the advice, the verdicts and the dependence on the operator model.

use std::path::Path;

use maud::{Markup, html};
use showhow_analysis::Estimate;
use showhow_analysis::figures::{Table, dots};
use showhow_analysis::metrics::Measure;
use showhow_analysis::page::{Page, simulation_notice, table};
use showhow_analysis::words::{ABSENT, estimate, points, titled};
use showhow_dataset::DatasetError;
use strum::IntoEnumIterator;

use super::{ConditionResult, ScenarioResult, StudyReport, TestedContrast};

impl StudyReport {
    /// Writes the page to `path`, and its figures and their numbers to a folder beside it.
    pub fn write(&self, path: &Path) -> Result<(), DatasetError> {
        let mut page = Page::new(path);
        let advice: Vec<_> = self.scenarios.iter().filter_map(ScenarioResult::advice).collect();
        let body = html! {
            p { (self.provenance) " " (self.intervals()) " Every policy's figures: " (page.numbers("policies", &self.policies())) "." }
            @if self.simulated_operator() { (simulation_notice()) }
            @if !advice.is_empty() {
                h2 { "What should I collect?" }
                ul { @for it in &advice { li { strong { (it.scenario) ". " } (it.statement) } } }
                p { "This is the best condition, or else the cheapest that saves a tenth of its time, is within 5 points of it and is not clearly behind. It is exploratory, since it was picked after the results were in." }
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

    /// A row for each policy, in SI units.
    fn policies(&self) -> Table {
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
        let mut table = Table::new(
            fixed.map(String::from).into_iter().chain(Measure::iter().map(|it| it.to_string())),
        );
        for (scenario, condition) in self
            .scenarios
            .iter()
            .flat_map(|it| it.conditions.iter().map(move |condition| (it, condition)))
        {
            for (number, it) in condition.replicates.iter().enumerate() {
                let labels = vec![
                    scenario.name.clone(),
                    condition.name.clone(),
                    number.to_string(),
                    it.seed.to_string(),
                ];
                let rates = [it.evaluation.in_distribution, it.evaluation.out_of_distribution]
                    .map(|rate| rate.success_rate);
                let numbers = [it.step as f64, it.episodes(), it.data.simulated_seconds]
                    .map(Some)
                    .into_iter()
                    .chain(rates);
                table.rows.push((
                    labels,
                    numbers.chain(Measure::iter().map(|measure| it.value(measure))).collect(),
                ));
            }
        }
        table
    }

    fn findings_section(&self) -> Markup {
        let verdicts = self.verdicts();
        let row = |it: &TestedContrast| {
            let (title, factor) = titled(it.measure, Some("m"));
            let show = |difference| {
                if it.measure == Measure::Success {
                    points(difference)
                } else {
                    estimate(difference.scaled(factor))
                }
            };
            let p_value =
                if it.p_value < 0.001 { "< 0.001".into() } else { format!("{:.3}", it.p_value) };
            let claimed = format!("{} > {}", it.higher, it.lower);
            vec![
                it.scenario.clone(),
                title,
                claimed,
                it.difference.map_or(ABSENT.into(), show),
                p_value,
                it.verdict.to_string(),
            ]
        };
        html! {
            @if !verdicts.is_empty() {
                h2 { "Findings" }
                p {
                    "The study file fixed these contrasts before the run. Each gets a two-sided t-test on the per-replicate differences, with Holm's correction over all "
                    (verdicts.iter().map(|it| it.contrasts.len()).sum::<usize>())
                    ". A claim is consistent if all its contrasts are significant its way at 5%, and contradicted if any is significant the other way. The intervals are not corrected. Every other comparison on this page is exploratory."
                }
                @for (index, it) in verdicts.iter().enumerate() {
                    h4 { (index + 1) ". " (it.claim) }
                    p { strong class=(it.verdict) { (it.verdict) ", " (self.setting()) } ": " (it.tally()) "." }
                    (table(["Task", "Measure", "Claimed", "Difference", "Corrected p", "Verdict"], it.contrasts.iter().map(row)))
                }
            }
        }
    }
}

impl ScenarioResult {
    fn dependence_section(&self, page: &mut Page) -> Markup {
        let Some(dependence) = self.dependence() else { return html! {} };
        let own =
            [("the profile's own values".to_owned(), Vec::from_iter(self.unswept().map(Some)))];
        let swept = self
            .sweeps()
            .into_iter()
            .map(|(parameter, value, conditions)| (format!("{parameter} = {value}"), conditions));
        let percent = |it: &Option<&ConditionResult>| {
            Some(Estimate { interval: None, ..(*it)?.success()[0].scaled(100.0) })
        };
        let rows: Vec<_> = own
            .into_iter()
            .chain(swept)
            .map(|(label, conditions)| (label, conditions.iter().map(percent).collect()))
            .collect();
        let figure = dots(
            "Success (%)",
            Some(0.0..100.0),
            &Vec::from_iter(self.unswept().map(|it| it.name.as_str())),
            &rows,
        );
        let flips = dependence.flips.iter().map(|it| {
            let significant = if it.is_significant { "yes" } else { "no" };
            vec![
                format!("{} = {}", it.parameter, it.value),
                it.ahead.clone(),
                it.behind.clone(),
                points(it.lead),
                significant.into(),
            ]
        });
        html! {
            h2 { "Does the ranking on " (self.name) " depend on the operator model?" }
            p { strong { (dependence.statement) } }
            (page.figure(&format!("{}-operator", self.name), figure, "Mean success with one parameter changed. A condition that does not use the parameter keeps its result."))
            @if !dependence.flips.is_empty() {
                (table(["Parameter", "Now ahead", "Of", "Lead (points)", "Significant"], flips))
                p { "These intervals use the scatter between replicates, pooled over all conditions. Significance has Holm's correction over every pair at every value." }
            }
        }
    }
}
