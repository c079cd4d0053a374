//! A study's report: one HTML file that needs nothing else. The template escapes all text.

use std::error::Error;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use showhow_teach::Summary;

use crate::figures::{self, BLUE, ORANGE};
use crate::{Evaluation, Path, TrialResult};

const BLIND: &str = "blind replay";

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// One policy, and the data behind it.
pub struct ConditionResult {
    /// The condition.
    pub name: String,
    /// What its demonstrations cost.
    pub data: Summary,
    /// Their paths.
    pub demonstrations: Vec<Path>,
    /// The policy's trials.
    pub trials: Vec<TrialResult>,
    /// Their figures.
    pub evaluation: Evaluation,
}

/// Every condition on one task.
pub struct ScenarioResult {
    /// The scenario.
    pub name: String,
    /// Its task in words.
    pub instruction: String,
    /// A GIF of the first condition's first demonstration.
    pub animation: Vec<u8>,
    /// In the study's order.
    pub conditions: Vec<ConditionResult>,
    /// The first condition's demonstrations, replayed without looking.
    pub blind: Evaluation,
}

/// A whole study.
pub struct Report {
    /// The study's name.
    pub name: String,
    /// The version of showhow, the seed and the like.
    pub provenance: String,
    /// One section each.
    pub scenarios: Vec<ScenarioResult>,
    /// Each way in which the study departs from the paper's protocol.
    pub departures: Vec<String>,
}

fn picture(media_type: &str, bytes: impl AsRef<[u8]>, description: &str) -> Markup {
    html! { img src={ "data:" (media_type) ";base64," (BASE64_STANDARD.encode(bytes)) } alt=(description); }
}

fn drawing(svg: figures::Drawn, description: &str) -> Fallible<Markup> {
    Ok(picture("image/svg+xml", svg?, description))
}

impl Report {
    /// The page.
    pub fn html(&self) -> Fallible<String> {
        let is_simulated = self.scenarios.iter().flat_map(|it| &it.conditions).any(|it| it.data.simulated_operator);
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "Study: " (self.name) }
                    style { (PreEscaped(include_str!("report.css"))) }
                }
                body {
                    h1 { "Study: " (self.name) }
                    p { (self.provenance) }
                    @if is_simulated {
                        p.notice {
                            strong { "The operator and the arm were simulated. " }
                            "These results describe a model of a person, several of whose parameters are assumptions. They are not evidence about people or about a physical robot."
                        }
                    }
                    @for scenario in &self.scenarios { (scenario.section()?) }
                    h2 { "Departures from the paper's protocol" }
                    p { "The paper is Li, Cui and Sadigh, “How to Train Your Robots?”, ICRA 2025." }
                    ul { @for departure in &self.departures { li { (departure) } } }
                }
            }
        };
        Ok(page.into_string())
    }
}

impl ScenarioResult {
    fn section(&self) -> Fallible<Markup> {
        let rows: Vec<_> =
            self.conditions.iter().map(|it| (it.name.as_str(), &it.evaluation)).chain([(BLIND, &self.blind)]).collect();
        Ok(html! {
            h2 { (self.name) }
            figure {
                (picture("image/gif", &self.animation, "One demonstration of the task"))
                figcaption { (self.instruction) " One demonstration, in real time." }
            }
            h3 { "Success" }
            figure {
                (drawing(figures::success(&rows), "Success rates with their intervals")?)
                figcaption { span.blue { "In distribution" } " (upper) and " span.orange { "out of distribution" } " (lower)." }
            }
            (success_table(&rows))
            p {
                "Success counts only the last stage, and every row starts from the same states. Brackets hold Wilson's 95% interval, which "
                strong { "covers trials only" }
                ": each condition has one dataset and one training seed, so comparisons between rows are exploratory. "
                "“" (BLIND) "” sends the targets of a demonstration from another state, without looking."
            }
            h3 { "What the demonstrations cost" }
            (self.effort_table())
            h3 { "End-effector paths" }
            (self.paths()?)
        })
    }

    fn effort_table(&self) -> Markup {
        html! {
            .scroll { table {
                tr { @for title in ["Condition", "Episodes", "Attempts", "Operator time (min)", "Hand work (J)", "Replay passes", "Tracking error (mm)", "Peak force (N)", "Jerkiness (mm)"] { th { (title) } } }
                @for ConditionResult { name, data, .. } in &self.conditions {
                    tr {
                        th { (name) }
                        td { (data.episodes) }
                        td { (data.attempts) }
                        td { (format!("{:.1}", data.simulated_seconds / 60.0)) }
                        td { (format!("{:.0}", data.hand_work)) }
                        @let replay = data.replay.as_ref().map(|it| [it.passes, 1e3 * it.tracking_error, it.peak_force, 1e3 * it.jerkiness]);
                        @for (column, digits) in [1, 1, 1, 2].into_iter().enumerate() {
                            td { @if let Some(figures) = replay { (format!("{:.digits$}", figures[column])) } @else { "–" } }
                        }
                    }
                }
            } }
            p { "Operator time includes failed attempts and replays, but not resetting the scene. The last four columns cover kinesthetic episodes only." }
        }
    }

    fn paths(&self) -> Fallible<Markup> {
        let all = self
            .conditions
            .iter()
            .flat_map(|it| it.demonstrations.iter().chain(it.trials.iter().map(|trial| &trial.path)));
        let bounds = figures::bounds(all);
        Ok(html! {
            @for condition in &self.conditions {
                @let shown: Vec<_> = condition.demonstrations.iter().take(MOST_PATHS).map(|path| (path, plotters::style::BLACK)).collect();
                @let tried: Vec<_> = condition.trials.iter().take(MOST_PATHS).map(|it| (&it.path, if it.success { BLUE } else { ORANGE })).collect();
                h4 { (condition.name) }
                .pair {
                    figure {
                        (drawing(figures::paths(&shown, &bounds), "Paths of the demonstrations")?)
                        figcaption { (shown.len()) " demonstrations" }
                    }
                    figure {
                        (drawing(figures::paths(&tried, &bounds), "Paths of the policy")?)
                        figcaption { (tried.len()) " trials of the policy, each until it " span.blue { "succeeded" } " or " span.orange { "failed" } }
                    }
                }
            }
        })
    }
}

/// The most paths in one figure.
const MOST_PATHS: usize = 100;

fn success_table(rows: &[(&str, &Evaluation)]) -> Markup {
    html! {
        .scroll { table {
            tr {
                @for title in ["Condition", "Trials", "Success", "In distribution", "Out of distribution"] { th { (title) } }
                @for stage in rows.iter().take(1).flat_map(|(_, first)| &first.stages) { th { "Stage: " (stage.name) } }
            }
            @for (name, evaluation) in rows {
                tr {
                    th { (name) }
                    td { (evaluation.overall.trials) }
                    @for rate in [evaluation.overall, evaluation.in_distribution, evaluation.out_of_distribution] { td { (rate) } }
                    @for stage in &evaluation.stages { td { (format!("{:.0}%", 100.0 * stage.reached)) } }
                }
            }
        } }
    }
}
