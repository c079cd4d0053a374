//! One task's part of a study's page.

use maud::{Markup, html};
use showhow_analysis::figures::{Series, dots, paths, scatter};
use showhow_analysis::metrics::Measure;
use showhow_analysis::page::{Page, picture, table};
use showhow_analysis::statistics::rank_correlation;
use showhow_analysis::words::{ABSENT, number, percent, points, titled};
use showhow_analysis::{Estimate, success_over_replicates};
use strum::IntoEnumIterator;

use super::{ConditionResult, Replicate, ScenarioResult};

/// The most paths in one figure.
const MOST_PATHS: usize = 100;
/// Fewer policies than this say nothing about a correlation.
const FEWEST_CORRELATED: usize = 4;

impl ScenarioResult {
    pub(super) fn section(&self, baselines: &[String], page: &mut Page) -> Markup {
        html! {
            h2 { (self.name) }
            figure {
                @if let Some(gif) = &self.animation { (picture("image/gif", gif, "One demonstration of the task")) }
                figcaption { (self.instruction) }
            }
            h3 { "Success" }
            (self.success(baselines, page))
            h3 { "Success against effort" }
            (self.effort(page))
            h3 { "Quality of the data" }
            (self.quality(page))
            (self.correlations(page))
            h3 { "Paths and films" }
            (self.paths(page))
        }
    }

    fn file(&self, figure: impl std::fmt::Display) -> String {
        format!("{}-{figure}", self.name.chars().take(20).collect::<String>())
    }

    fn rows(
        &self,
        entries: impl Fn(&ConditionResult) -> Vec<Option<Estimate>>,
    ) -> Vec<(String, Vec<Option<Estimate>>)> {
        self.unswept().map(|it| (it.name.clone(), entries(it))).collect()
    }

    fn success(&self, baselines: &[String], page: &mut Page) -> Markup {
        let rates = self.rows(|it| it.success().map(|it| Some(it.scaled(100.0))).into());
        let rates = dots(
            "Success (%)",
            Some(0.0..100.0),
            &["all trials", "in distribution", "out of distribution"],
            &rates,
        );
        let stages: Vec<_> = self.conditions[0].replicates[0]
            .evaluation
            .stages
            .iter()
            .map(|stage| stage.name.as_str())
            .collect();
        let reached = |it: &ConditionResult, stage: usize| {
            let shares: Vec<_> =
                it.replicates.iter().map(|it| it.evaluation.stages[stage].reached).collect();
            Some(success_over_replicates(&shares, it.replicates[0].outcomes.len()).scaled(100.0))
        };
        let staged = dots(
            "Trials that reach the stage (%)",
            Some(0.0..100.0),
            &stages,
            &self.rows(|it| (0..stages.len()).map(|at| reached(it, at)).collect()),
        );

        let mut baselines: Vec<_> =
            baselines.iter().filter_map(|name| self.condition(name)).collect();
        baselines.extend(self.conditions.first().filter(|_| baselines.is_empty()));
        let header =
            ["Condition", "Success", "In distribution", "Out of distribution"].map(String::from);
        let header = header
            .into_iter()
            .chain(baselines.iter().map(|it| format!("Points ahead of “{}”", it.name)));
        let row = |it: &ConditionResult| {
            let leads = baselines.iter().map(|base| {
                if base.name == it.name { ABSENT.into() } else { points(it.lead_over(base)) }
            });
            [it.name.clone()].into_iter().chain(it.success().map(percent)).chain(leads).collect()
        };
        html! {
            (page.figure(&self.file("success"), rates, "Success, as in the paper's figure 5. Only the last stage counts."))
            (table(header, self.unswept().map(row)))
            p {
                "Within a replicate, every condition starts from the same states, and the leads are paired that way. They are exploratory. "
                @if let Some(blind) = &self.blind {
                    "Sending the targets of a demonstration from another state, without looking, succeeds in " (blind.overall) " of one replicate's trials."
                }
            }
            (page.figure(&self.file("stages"), staged, "Staged success, as in the paper's figure 11."))
        }
    }

    /// Success against `x`, with one series for each family.
    fn curves(&self, x: impl Fn(&ConditionResult) -> f64) -> Vec<Series> {
        let mut series: Vec<Series> = Vec::new();
        for it in self.unswept() {
            let (name, point) = (
                if it.family.is_empty() { "all" } else { &it.family },
                (x(it), it.success()[0].scaled(100.0)),
            );
            match series.iter_mut().find(|(other, _)| other == name) {
                Some((_, points)) => {
                    points.insert(points.partition_point(|other| other.0 < point.0), point)
                }
                None => series.push((name.into(), vec![point])),
            }
        }
        series
    }

    fn effort(&self, page: &mut Page) -> Markup {
        let by_count = self.curves(|it| it.mean_of(Replicate::episodes));
        let header = [
            "Condition",
            "Episodes",
            "Trained on",
            "Attempts",
            "Operator time (min)",
            "Hand work (J)",
            "Replay passes",
            "Tracking error (mm)",
            "Peak force (N)",
        ];
        let row = |it: &ConditionResult| {
            let counts = [
                it.mean_of(|it| it.data.episodes as f64),
                it.mean_of(Replicate::episodes),
                it.mean_of(|it| it.data.attempts as f64),
            ];
            let replay = [0, 1, 2].map(|column| {
                it.mean_of(|it| {
                    it.data.replay.as_ref().map_or(f64::NAN, |it| {
                        [it.passes, 1e3 * it.tracking_error, it.peak_force][column]
                    })
                })
            });
            let numbers = counts
                .into_iter()
                .chain([it.minutes(), it.mean_of(|it| it.data.hand_work)])
                .chain(replay);
            [it.name.clone()]
                .into_iter()
                .chain(numbers.map(|it| if it.is_nan() { ABSENT.into() } else { number(it) }))
                .collect()
        };
        html! {
            (page.figure(&self.file("effort"), scatter(["Operator time (min)", "Success (%)"], &self.curves(ConditionResult::minutes)), "Success against the operator's time."))
            @if by_count.iter().any(|(_, points)| points.len() > 1) {
                (page.figure(&self.file("learning-curves"), scatter(["Demonstrations", "Success (%)"], &by_count), "Learning curves."))
            }
            (table(header, self.unswept().map(row)))
            p { "Each figure is that of one dataset, averaged over the replicates. Operator time includes failed attempts, replays and episodes that a curation dropped, but not resetting the scene. The last three columns cover kinesthetic episodes only." }
        }
    }

    fn quality(&self, page: &mut Page) -> Markup {
        use Measure::*;
        let mut panel = |measures: &[Measure], series: &[&str], caption: &str| {
            let (title, factor) = titled(measures[0], Some("m"));
            // None of these can be negative, though a t-interval can.
            let shown = |it: Estimate| {
                Estimate { interval: it.interval.map(|ends| ends.map(|end| end.max(0.0))), ..it }
                    .scaled(factor)
            };
            let rows = self.rows(|it| {
                measures.iter().map(|&measure| it.quality(measure).map(shown)).collect()
            });
            page.figure(&self.file(measures[0]), dots(&title, None, series, &rows), caption)
        };
        let kinds = ["as in the paper", "other episodes only", "speed normalised"];
        let sizes: Vec<_> = self.unswept().map(|it| it.mean_of(Replicate::episodes)).collect();
        html! {
            @if sizes.iter().any(|&size| size != sizes[0]) {
                p.notice { "These conditions differ in their number of episodes. More episodes mean nearer neighbours and lower figures, so compare action variance and state diversity only at equal counts." }
            }
            (panel(&[ActionVariance, ActionVarianceAcrossEpisodes, ActionVarianceSpeedNormalised], &kinds, "Action variance of the position, as in the paper's figures 9 and 10."))
            (panel(&[StateDiversity, StateDiversityAcrossEpisodes, StateDiversitySpeedNormalised], &kinds, "State diversity of the position, as in its figure 10."))
            .pair {
                (panel(&[ActionVarianceRotation], &["rotation"], "Action variance of the rotation."))
                (panel(&[StateDiversityRotation], &["rotation"], "State diversity of the rotation."))
                (panel(&[Jerkiness], &["mean"], "Mean jerkiness of the actions."))
                (panel(&[MaximumJerkiness], &["maximum"], "Their largest jerkiness, as in the paper's figure 9."))
            }
        }
    }

    fn correlations(&self, page: &mut Page) -> Markup {
        let policies: Vec<_> = self.conditions.iter().flat_map(|it| &it.replicates).collect();
        let correlate = |measure: Measure| {
            let (values, successes): (Vec<_>, Vec<_>) = policies
                .iter()
                .filter_map(|it| it.value(measure).zip(it.value(Measure::Success)))
                .unzip();
            let value = rank_correlation(&values, &successes)
                .filter(|_| values.len() >= FEWEST_CORRELATED)?;
            let name = titled(measure, None).0.split(" (").next().unwrap_or_default().to_owned();
            Some((name, vec![Some(Estimate { value, interval: None })]))
        };
        let rows: Vec<_> =
            Measure::iter().filter(|&it| it != Measure::Success).filter_map(correlate).collect();
        let caption = format!(
            "Spearman's correlation over {} policies. Replicates of one condition are not independent, so it has no interval, and is exploratory.",
            policies.len()
        );
        html! {
            h3 { "Which metrics go with success?" }
            @if rows.is_empty() {
                p { "There are too few policies, or their success does not vary." }
            } @else {
                (page.figure(&self.file("correlations"), dots("Rank correlation with success", Some(-1.0..1.0), &["Spearman"], &rows), &caption))
            }
        }
    }

    fn paths(&self, page: &mut Page) -> Markup {
        let shown = || self.conditions.iter().filter(|it| !it.trials.is_empty());
        let bounds = paths::bounds(shown().flat_map(|it| {
            it.demonstrations.iter().chain(it.trials.iter().map(|trial| &trial.path))
        }));
        html! {
            @if shown().count() < self.unswept().count() { p { "Of the first " (shown().count()) " conditions." } }
            p { "The paths are those of the first replicate." }
            @for condition in shown() {
                @let given: Vec<_> = condition.demonstrations.iter().take(MOST_PATHS).map(|path| (path, None)).collect();
                @let tried: Vec<_> = condition.trials.iter().take(MOST_PATHS).map(|it| (&it.path, Some(it.success))).collect();
                h4 { (condition.name) }
                .pair {
                    (page.figure(&self.file(format_args!("demonstrations-{}", condition.name)), paths::paths(&given, &bounds), &format!("{} demonstrations, as in the paper's figure 9.", given.len())))
                    (page.figure(&self.file(format_args!("trials-{}", condition.name)), paths::paths(&tried, &bounds), &format!("{} trials, blue if they succeeded and orange if not.", tried.len())))
                }
                .pair.films {
                    @for film in &condition.films {
                        @let caption = match film.trial.success {
                            true => "Its first success.".to_owned(),
                            false => format!("Its first failure in any replicate, after {} of {} stages.", film.trial.stages, self.conditions[0].replicates[0].evaluation.stages.len()),
                        };
                        figure { (picture("image/gif", &film.gif, &caption)) figcaption { (caption) } }
                    }
                }
            }
        }
    }
}
