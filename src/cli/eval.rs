//! `showhow eval`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use showhow::analysis::{Evaluation, TrialResult};
use showhow::policy::{Device, Policy};
use showhow::scenarios::{Described, Scenario};
use showhow::study::summarise;
use showhow::teach::{Backend, Seed, evaluate, trial_states};

use super::progress::Bar;
use super::{Output, RobotChoice, choice, count, operator_note, table};

const INTERVALS: &str = "In simulation. Brackets hold 95% intervals, which cover trials only.";

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that `train` wrote
    checkpoint: PathBuf,
    /// open-drawer, flip-glass, push-sanitizer, or a TOML file
    scenario: String,
    /// Half start in distribution and half out of it
    #[arg(long, value_parser = count(100_000), default_value_t = 100)]
    trials: usize,
    /// The checkpoint that was kept at this step [default: the last]
    #[arg(long)]
    step: Option<usize>,
    /// The arm
    #[arg(long, value_enum, default_value_t)]
    robot: RobotChoice,
    /// Where the policy computes
    #[arg(long, value_parser = choice::<Device>(), default_value_t)]
    device: Device,
    /// Decides the initial states and the policy's noise
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Success over all trials, in distribution and out of it.
fn rates(evaluation: &Evaluation) -> [String; 3] {
    [evaluation.overall, evaluation.in_distribution, evaluation.out_of_distribution].map(|rate| rate.to_string())
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let policy = Policy::load_step(&self.checkpoint, self.step, self.device)?;
        let backend = self.robot.connect(Scenario::load(&self.scenario)?, false)?;
        let trials = evaluate(
            &backend,
            &policy,
            &trial_states(Seed(self.seed), self.trials),
            &Bar::new("evaluate", self.trials),
            TrialResult::from,
        )?;
        let evaluation = summarise(&trials, backend.scenario());

        let [steps, planned] = policy.steps();
        let stages: Vec<_> =
            evaluation.stages.iter().map(|stage| format!("{} {:.0}%", stage.name, 100.0 * stage.reached)).collect();
        let mut json = json!(evaluation);
        (json["training_steps"], json["simulated_operator"]) = (steps.into(), policy.simulated_operator().into());
        let paragraphs = [
            table(["success", "in distribution", "out of distribution"], [rates(&evaluation)]),
            format!("Stages reached in {} trials: {}.", self.trials, stages.join(", ")),
            if steps < planned && self.step.is_none() {
                format!("Its training is unfinished: {steps} of {planned} steps.")
            } else {
                String::new()
            },
            INTERVALS.into(),
            operator_note(policy.simulated_operator()),
        ];
        Ok(Output::new(paragraphs, json))
    }
}
