//! `showhow search`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;
use showhow::analysis::words::{ABSENT, percent, points};
use showhow::base::statistics::mean;
use showhow::base::{Described, Seed};
use showhow::scenarios::{Modality, ReplayMethod, Scenario, Setting};
use showhow::sim::Simulation;
use showhow::study::file::{Amount, DataEntry};
use showhow::study::{Mix, Search, SearchResult, Task};

use super::train::Settings;
use super::{LongRun, Output, choice, count, operator_note, table};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("budget").args(["minutes", "episodes"]).required(true))]
pub struct Arguments {
    /// open-drawer, flip-glass, push-sanitizer, lift-cube, write, or a TOML file
    scenario: String,
    /// The budget, in the operator's time
    #[arg(long)]
    minutes: Option<f64>,
    /// The budget, in demonstrations
    #[arg(long, value_parser = count(100_000))]
    episodes: Option<usize>,
    /// Those that may be collected [default: all three, or none if there are pools]
    #[arg(long, value_delimiter = ',', value_parser = choice::<Modality>())]
    modalities: Vec<Modality>,
    /// An existing dataset to draw from; give it once for each
    #[arg(long, value_name = "DATASET")]
    pool: Vec<PathBuf>,
    /// The simulated operator: expert, novice, or a TOML file
    #[arg(long, default_value = "expert")]
    profile: String,
    /// How kinesthetic recordings become actions
    #[arg(long, value_parser = choice::<ReplayMethod>(), default_value_t)]
    replay: ReplayMethod,
    /// The budget is dealt out in this many equal parts
    #[arg(long, value_parser = count(100), default_value_t = 4)]
    parts: usize,
    /// Policies for each mix in each round
    #[arg(long, value_parser = count(25), default_value_t = 1)]
    repeats: usize,
    /// For each of those policies
    #[arg(long, value_parser = count(100_000), default_value_t = 100)]
    trials: usize,
    /// Fresh states on which the recommendation is confirmed, spread over five new policies
    #[arg(long, value_parser = count(500_000), default_value_t = 1000)]
    confirm: usize,
    /// Also run the full grid, and confirm its best and worst mixes beside the recommendation
    #[arg(long)]
    grid: bool,
    /// The folder for the datasets and checkpoints
    #[arg(long, default_value = "showhow-search")]
    out: PathBuf,
    #[command(flatten)]
    run: LongRun,
    #[command(flatten)]
    settings: Settings,
}

impl Arguments {
    pub fn run(mut self) -> Result<Output> {
        ensure!(
            self.minutes.is_none_or(|it| (0.1..=10_000.0).contains(&it)),
            "--minutes must be from 0.1 to 10000"
        );
        if self.modalities.is_empty() && self.pool.is_empty() {
            self.modalities = Modality::all_in(Setting::SimulatedOperator);
        }
        let operator = Some(self.profile.clone());
        let collected = self.modalities.iter().map(|&it| DataEntry {
            modality: Some(it),
            operator: operator.clone(),
            replay: self.replay,
            ..DataEntry::default()
        });
        let drawn = self
            .pool
            .iter()
            .map(|it| DataEntry { dataset: Some(it.clone()), ..DataEntry::default() });
        let names: Vec<_> = self
            .modalities
            .iter()
            .map(Modality::to_string)
            .chain(self.pool.iter().map(|it| it.display().to_string()))
            .collect();
        let search = Search {
            task: &Task::new(Scenario::load(&self.scenario)?, &Simulation)?,
            sources: collected
                .chain(drawn)
                .map(|it| it.origin())
                .collect::<Result<_, _>>()
                .map_err(anyhow::Error::msg)?,
            budget: self.minutes.map_or(Amount::Episodes(self.episodes.unwrap_or(0)), |it| {
                Amount::Seconds(60.0 * it)
            }),
            parts: self.parts,
            repeats: self.repeats,
            trials: self.trials,
            confirming_trials: self.confirm,
            with_grid: self.grid,
            policy: self.settings.into(),
            seed: Seed(self.run.seed),
            device: self.run.device,
            out: &self.out,
        };
        self.run.announce(search.forecast()?, |watch| Ok(describe(&search.execute(watch)?, &names)))
    }
}

fn describe(found: &SearchResult, names: &[String]) -> Output {
    let counts =
        |mix: &Mix| Vec::from_iter(mix.mean_episodes().iter().map(|count| format!("{count:.1}")));
    let titles = |before: &[&str], after: &[&str]| {
        Vec::from_iter(
            before
                .iter()
                .copied()
                .chain(names.iter().map(String::as_str))
                .chain(after.iter().copied())
                .map(String::from),
        )
    };
    let success = |mix: &Mix| format!("{:.1}%", 100.0 * mean(&mix.successes));
    let mut tried: Vec<_> = found.mixes.iter().enumerate().collect();
    tried.sort_by(|(_, a), (_, b)| {
        b.successes
            .len()
            .cmp(&a.successes.len())
            .then(mean(&b.successes).total_cmp(&mean(&a.successes)))
    });
    let tried = tried.into_iter().map(|(at, mix)| {
        counts(mix)
            .into_iter()
            .chain([mix.successes.len().to_string(), success(mix)])
            .chain(found.grid.get(at).map(success))
    });
    let confirmed = found.confirmed.iter().enumerate().map(|(at, it)| {
        let difference = if at == 0 { ABSENT.into() } else { points(it.difference) };
        [vec![it.role.into()], counts(&it.mix), vec![percent(it.success), difference]].concat()
    });
    let best = &found.confirmed[0];
    let recommended: Vec<_> =
        best.mix.mean_episodes().iter().map(|count| count.round() as usize).collect();
    let advice = names.iter().zip(&recommended).zip(&found.plausible_episodes).map(
        |((name, count), [fewest, most])| {
            format!(
                "{count} of {name} (plausibly {:.0} to {:.0})",
                fewest.min(*count as f64),
                most.max(*count as f64)
            )
        },
    );
    let paragraphs = [
        format!(
            "Episodes of each source, and what the search saw in {} of a full grid's {} training \
             steps:",
            found.training_steps, found.grid_training_steps
        ),
        table(
            titles(
                &[],
                &["policies", "success", "in the grid"][..2 + usize::from(!found.grid.is_empty())],
            ),
            tried,
        ),
        format!(
            "\nConfirmed with new demonstrations and training seeds, on {} fresh states:",
            best.trials
        ),
        table(titles(&["mix"], &["success", "points ahead of the recommended"]), confirmed),
        format!(
            "In simulation. Brackets hold 95% intervals over {} replicates.",
            best.mix.successes.len()
        ),
        format!("Use {}.", Vec::from_iter(advice).join(", ")),
        operator_note(found.simulated_operator),
    ];
    let mut json = json!(found);
    json["sources"] = names.into();
    json["recommended_episodes"] = recommended.into();
    Output::new(paragraphs, json)
}
