//! `showhow eval`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;
use showhow::analysis::{Evaluation, TrialResult};
use showhow::policy::{Device, Policy};
use showhow::scenarios::{Described, Scenario};
use showhow::study::summarise;
use showhow::teach::{Backend, Blindfolded, ChunkPredictor, Seed, evaluate, trial_states};
use showhow::viewer::{self, LiveSimulator};

use super::progress::{Bar, is_interrupted};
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
    /// Seconds for a trial, for a policy that learned from slow demonstrations [default: the scenario's]
    #[arg(long, value_parser = count(600))]
    time_limit: Option<usize>,
    /// Show a camera policy plain grey, to see how much it relies on its pictures
    #[arg(long)]
    blank_cameras: bool,
    /// Watch the trials in a window, in real time
    #[arg(long)]
    pub view: bool,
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
        ensure!(
            !self.blank_cameras || !policy.interface().cameras.is_empty(),
            "--blank-cameras needs a policy that was trained with --inputs cameras"
        );
        let mut scenario = Scenario::load(&self.scenario)?;
        scenario.time_limit = self.time_limit.map_or(scenario.time_limit, |seconds| seconds as f64);
        let (backend, states) = (self.robot.connect(scenario, false)?, trial_states(Seed(self.seed), self.trials));
        let predictor: &dyn ChunkPredictor = if self.blank_cameras { &Blindfolded(&policy) } else { &policy };
        let run = |backend: &dyn Backend| {
            evaluate(backend, predictor, &states, &Bar::new("evaluate", self.trials), TrialResult::from)
        };
        let trials = match self.view {
            true => viewer::open(Some(backend.scenario()), is_interrupted, |screen| {
                run(&LiveSimulator::new(backend.clone(), screen))
            })??,
            false => run(&backend)?,
        };
        let evaluation = summarise(&trials, backend.scenario());

        let [steps, planned] = policy.steps();
        let stages: Vec<_> =
            evaluation.stages.iter().map(|stage| format!("{} {:.0}%", stage.name, 100.0 * stage.reached)).collect();
        let mut json = json!(evaluation);
        (json["training_steps"], json["simulated_operator"]) = (steps.into(), policy.simulated_operator().into());
        (json["blank_cameras"], json["time_limit"]) = (self.blank_cameras.into(), backend.scenario().time_limit.into());
        let paragraphs = [
            table(["success", "in distribution", "out of distribution"], [rates(&evaluation)]),
            format!("Stages reached in {} trials: {}.", self.trials, stages.join(", ")),
            if steps < planned && self.step.is_none() {
                format!("Its training is unfinished: {steps} of {planned} steps.")
            } else {
                String::new()
            },
            if self.blank_cameras { "Its pictures were blanked.".into() } else { String::new() },
            INTERVALS.into(),
            operator_note(policy.simulated_operator()),
        ];
        Ok(Output::new(paragraphs, json))
    }
}
