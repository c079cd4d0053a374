//! One task's part of a study's page.

use maud::{Markup, html};
use showhow_analysis::Estimate;
use showhow_analysis::figures::{Series, dots, paths, scatter};
use showhow_analysis::metrics::Measure;
use showhow_analysis::page::{Page, picture, table};
use showhow_analysis::words::titled;
use strum::IntoEnumIterator;

use super::condition::{ConditionResult, Film};
use super::replicate::Replicate;
use super::rows::{
    EFFORT_HEADER, correlation_with_success, effort_row, percent_reaching, success_row,
};
use super::study::ScenarioResult;

/// The most paths in one figure.
const MOST_PATHS: usize = 100;

impl ScenarioResult {
    pub(super) fn section(&self, baselines: &[String], page: &mut Page) -> Markup {
        html! {
            h2 { (self.name) }
            figure {
                @if let Some(gif) = &self.animation {
                    (picture("image/gif", gif, "One demonstration of the task"))
                }
                figcaption { (self.instruction) }
            }
            h3 { "Success" }
            (self.success(baselines, page))
            (self.stages(page))
            h3 { "Success against effort" }
            (self.effort(page))
            h3 { "Quality of the data" }
            (self.quality(page))
            (self.correlations(page))
            h3 { "Paths and films" }
            (self.paths(page))
        }
    }

    /// Names the file of one of its figures.
    fn file(&self, figure: impl std::fmt::Display) -> String {
        format!("{}-{figure}", self.name.chars().take(20).collect::<String>())
    }

    /// Gives the rows of a dot plot: one for each unswept condition.
    fn rows(
        &self,
        entries: impl Fn(&ConditionResult) -> Vec<Option<Estimate>>,
    ) -> Vec<(String, Vec<Option<Estimate>>)> {
        self.unswept().map(|condition| (condition.name.clone(), entries(condition))).collect()
    }

    fn success(&self, baselines: &[String], page: &mut Page) -> Markup {
        // Plot the three success rates.
        let rows = self.rows(|condition| {
            condition.success().columns().map(|rate| Some(rate.scaled(100.0))).into()
        });
        let series = ["all trials", "in distribution", "out of distribution"];
        let figure = dots("Success (%)", Some(0.0..100.0), &series, &rows);
        let caption = "Success, as in the paper's figure 5. Only the last stage counts.";

        // Tabulate them with the lead over each baseline, which by default is the first condition.
        let mut baselines =
            Vec::from_iter(baselines.iter().filter_map(|name| self.condition(name)));
        if baselines.is_empty() {
            baselines.extend(self.conditions.first());
        }
        let header = ["Condition", "Success", "In distribution", "Out of distribution"];
        let mut header = Vec::from(header.map(String::from));
        header.extend(baselines.iter().map(|base| format!("Points ahead of “{}”", base.name)));
        html! {
            (page.figure(&self.file("success"), figure, caption))
            (table(header, self.unswept().map(|condition| success_row(condition, &baselines))))
            p {
                "Within a replicate, every condition starts from the same states, and the leads \
                 are paired that way. They are exploratory. "
                @if let Some(blind) = &self.blind {
                    "Sending the targets of a demonstration from another state, without looking, \
                     succeeds in "
                    (blind.overall) " of one replicate's trials."
                }
            }
        }
    }

    fn stage_names(&self) -> Vec<&str> {
        let stages = &self.conditions[0].replicates[0].evaluation.stages;
        stages.iter().map(|stage| stage.name.as_str()).collect()
    }

    fn stages(&self, page: &mut Page) -> Markup {
        let names = self.stage_names();
        let rows = self.rows(|condition| {
            (0..names.len()).map(|stage| Some(percent_reaching(condition, stage))).collect()
        });
        let figure = dots("Trials that reach the stage (%)", Some(0.0..100.0), &names, &rows);
        page.figure(&self.file("stages"), figure, "Staged success, as in the paper's figure 11.")
    }

    /// Gives success against `x_of`, with one series for each family.
    fn curves(&self, x_of: impl Fn(&ConditionResult) -> f64) -> Vec<Series> {
        let mut series: Vec<Series> = Vec::new();
        for condition in self.unswept() {
            let name = if condition.family.is_empty() { "all" } else { &condition.family };
            let x = x_of(condition);
            let success = condition.success().overall.scaled(100.0);
            match series.iter_mut().find(|(other, _)| other == name) {
                Some((_, points)) => {
                    let place = points.partition_point(|&(other_x, _)| other_x < x);
                    points.insert(place, (x, success));
                }
                None => series.push((name.into(), vec![(x, success)])),
            }
        }
        series
    }

    fn effort(&self, page: &mut Page) -> Markup {
        let by_time = self.curves(ConditionResult::minutes);
        let by_count = self.curves(|condition| condition.mean_of(Replicate::episodes));
        html! {
            @let figure = scatter(["Operator time (min)", "Success (%)"], &by_time);
            (page.figure(&self.file("effort"), figure, "Success against the operator's time."))
            @if by_count.iter().any(|(_, points)| points.len() > 1) {
                @let figure = scatter(["Demonstrations", "Success (%)"], &by_count);
                (page.figure(&self.file("learning-curves"), figure, "Learning curves."))
            }
            (table(EFFORT_HEADER, self.unswept().map(effort_row)))
            p {
                "Each figure is that of one dataset, averaged over the replicates. Operator time \
                 includes failed attempts, replays and episodes that a curation dropped, but not \
                 resetting the scene. The last three columns cover kinesthetic episodes only."
            }
        }
    }

    fn quality(&self, page: &mut Page) -> Markup {
        use Measure::*;
        let mut panel = |measures: &[Measure], series: &[&str], caption: &str| {
            self.quality_panel(measures, series, caption, page)
        };
        let variances =
            [ActionVariance, ActionVarianceAcrossEpisodes, ActionVarianceSpeedNormalised];
        let diversities =
            [StateDiversity, StateDiversityAcrossEpisodes, StateDiversitySpeedNormalised];
        let kinds = ["as in the paper", "other episodes only", "speed normalised"];
        let rotation = ["rotation"];
        let sizes = Vec::from_iter(self.unswept().map(|it| it.mean_of(Replicate::episodes)));
        html! {
            @if sizes.iter().any(|&size| size != sizes[0]) {
                p.notice {
                    "These conditions differ in their number of episodes. More episodes mean \
                     nearer neighbours and lower figures, so compare action variance and state \
                     diversity only at equal counts."
                }
            }
            (panel(
                &variances,
                &kinds,
                "Action variance of the position, as in the paper's figures 9 and 10.",
            ))
            (panel(&diversities, &kinds, "State diversity of the position, as in its figure 10."))
            .pair {
                (panel(&[ActionVarianceRotation], &rotation, "Action variance of the rotation."))
                (panel(&[StateDiversityRotation], &rotation, "State diversity of the rotation."))
                (panel(&[Jerkiness], &["mean"], "Mean jerkiness of the actions."))
                (panel(
                    &[MaximumJerkiness],
                    &["maximum"],
                    "Their largest jerkiness, as in the paper's figure 9.",
                ))
            }
        }
    }

    /// Plots measures that share the first one's unit, with one series each.
    fn quality_panel(
        &self,
        measures: &[Measure],
        series: &[&str],
        caption: &str,
        page: &mut Page,
    ) -> Markup {
        let (title, factor) = titled(measures[0], Some("m"));
        // None of these can be negative, though a t-interval can.
        let shown = |estimate: Estimate| {
            let interval = estimate.interval.map(|ends| ends.map(|end| end.max(0.0)));
            Estimate { interval, ..estimate }.scaled(factor)
        };
        let rows = self.rows(|condition| {
            measures.iter().map(|&measure| condition.quality(measure).map(shown)).collect()
        });
        page.figure(&self.file(measures[0]), dots(&title, None, series, &rows), caption)
    }

    fn correlations(&self, page: &mut Page) -> Markup {
        let policies = Vec::from_iter(self.conditions.iter().flat_map(|it| &it.replicates));
        let mut rows = Vec::new();
        for measure in Measure::iter().filter(|&measure| measure != Measure::Success) {
            if let Some(value) = correlation_with_success(&policies, measure) {
                // A correlation has no unit, so the title loses its own.
                let (title, _) = titled(measure, None);
                let name = title.split(" (").next().unwrap_or_default().to_owned();
                rows.push((name, vec![Some(Estimate { value, interval: None })]));
            }
        }
        let caption = format!(
            "Spearman's correlation over {} policies. Replicates of one condition are not \
             independent, so it has no interval, and is exploratory.",
            policies.len()
        );
        html! {
            h3 { "Which metrics go with success?" }
            @if rows.is_empty() {
                p { "There are too few policies, or their success does not vary." }
            } @else {
                @let axis = "Rank correlation with success";
                @let figure = dots(axis, Some(-1.0..1.0), &["Spearman"], &rows);
                (page.figure(&self.file("correlations"), figure, &caption))
            }
        }
    }

    fn paths(&self, page: &mut Page) -> Markup {
        // All figures share their bounds, so that they can be compared.
        let shown = Vec::from_iter(self.conditions.iter().filter(|it| !it.trials.is_empty()));
        let bounds = paths::bounds(shown.iter().flat_map(|condition| {
            condition.demonstrations.iter().chain(condition.trials.iter().map(|trial| &trial.path))
        }));

        let mut path_figures = |condition: &ConditionResult| {
            let demonstrations = condition.demonstrations.iter().take(MOST_PATHS);
            let demonstrations = Vec::from_iter(demonstrations.map(|path| (path, None)));
            let count = demonstrations.len();
            let trials = condition.trials.iter().take(MOST_PATHS);
            let trials = Vec::from_iter(trials.map(|trial| (&trial.path, Some(trial.success))));
            html! {
                (page.figure(
                    &self.file(format_args!("demonstrations-{}", condition.name)),
                    paths::paths(&demonstrations, &bounds),
                    &format!("{count} demonstrations, as in the paper's figure 9."),
                ))
                (page.figure(
                    &self.file(format_args!("trials-{}", condition.name)),
                    paths::paths(&trials, &bounds),
                    &format!("{} trials, blue if they succeeded and orange if not.", trials.len()),
                ))
            }
        };
        html! {
            @if shown.len() < self.unswept().count() {
                p { "Of the first " (shown.len()) " conditions." }
            }
            p { "The paths are those of the first replicate." }
            @for condition in &shown {
                h4 { (condition.name) }
                .pair { (path_figures(condition)) }
                .pair.films { @for film in &condition.films { (self.film(film)) } }
            }
        }
    }

    fn film(&self, film: &Film) -> Markup {
        let caption = if film.trial.success {
            "Its first success.".to_owned()
        } else {
            let reached = film.trial.stages;
            let stages = self.stage_names().len();
            format!("Its first failure in any replicate, after {reached} of {stages} stages.")
        };
        html! { figure { (picture("image/gif", &film.gif, &caption)) figcaption { (caption) } } }
    }
}
