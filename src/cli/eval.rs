//! `showhow eval`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use showhow::analysis::{Evaluation, TrialResult};
use showhow::policy::{Device, Policy};
use showhow::scenarios::{Described, Scenario};
use showhow::sim::Simulator;
use showhow::study::{hash_of, summarise};
use showhow::teach::{Backend, Blindfolded, ChunkPredictor, Delayed, Seed, evaluate, trial_states};
use showhow::trials::{Entrant, conditions, try_by_turns};
use showhow::viewer::{self, LiveSimulator};

use super::progress::{Bar, is_interrupted};
use super::robot::RobotFlags;
use super::{Output, choice, count, operator_note, table};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that `train` wrote
    checkpoint: PathBuf,
    /// open-drawer, flip-glass, push-sanitizer, or a TOML file
    scenario: String,
    /// More checkpoints, for the same states. On a real rig all take turns, and the person is not told which runs
    #[arg(long, num_args = 1..)]
    against: Vec<PathBuf>,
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
    /// In simulation, let each chunk arrive this many steps after its observation
    #[arg(long, default_value_t = 0)]
    latency_steps: usize,
    /// Watch the simulated trials in a window, in real time
    #[arg(long)]
    pub view: bool,
    #[command(flatten)]
    robot: RobotFlags,
    /// Where the policy computes
    #[arg(long, value_parser = choice::<Device>(), default_value_t)]
    device: Device,
    /// Decides the initial states and the policy's noise
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Arguments {
    fn folders(&self) -> impl Iterator<Item = &Path> {
        [&self.checkpoint].into_iter().chain(&self.against).map(PathBuf::as_path)
    }

    /// Each policy's trials.
    fn try_out(&self, policies: &[Policy], scenario: &Scenario) -> Result<Vec<Vec<TrialResult>>> {
        let blind = Vec::from_iter(policies.iter().map(|policy| Blindfolded(policy)));
        let seeing = |at: usize| -> &dyn ChunkPredictor { if self.blank_cameras { &blind[at] } else { &policies[at] } };
        let predictors = Vec::from_iter((0..policies.len()).map(|at| Delayed(seeing(at), self.latency_steps)));
        let states = trial_states(Seed(self.seed), self.trials);
        if self.robot.is_real() {
            ensure!(!self.view && self.latency_steps == 0, "--view and --latency-steps are for the simulator");
            let entrants = self.folders().zip(policies).zip(&predictors).map(|((folder, trained), policy)| {
                let settings = hash_of(&json!([conditions(scenario), trained.steps(), self.blank_cameras]));
                Entrant { policy, log: folder.join(format!("trials-{settings}.json")) }
            });
            return try_by_turns(&*self.robot.connect(scenario.clone(), false)?, &Vec::from_iter(entrants), &states);
        }
        let run = |backend: &dyn Backend| {
            let bar = Bar::new("evaluate", self.trials * policies.len());
            predictors.iter().map(|it| Ok(evaluate(backend, it, &states, &bar, TrialResult::from)?)).collect()
        };
        let simulator = Simulator::new(scenario.clone())?;
        match self.view {
            true => viewer::open(Some(scenario), is_interrupted, |screen| run(&LiveSimulator::new(simulator, screen)))?,
            false => run(&simulator),
        }
    }

    pub fn run(self) -> Result<Output> {
        let load = |folder| Policy::load_step(folder, self.step, self.device);
        let policies = self.folders().map(load).collect::<Result<Vec<_>, _>>()?;
        ensure!(
            !self.blank_cameras || policies.iter().all(|policy| !policy.interface().cameras.is_empty()),
            "--blank-cameras needs a policy that was trained with --inputs cameras"
        );
        let mut scenario = Scenario::load(&self.scenario)?;
        scenario.time_limit = self.time_limit.map_or(scenario.time_limit, |seconds| seconds as f64);
        let evaluations = Vec::from_iter(self.try_out(&policies, &scenario)?.iter().map(|it| summarise(it, &scenario)));

        let (mut rows, mut notes, mut entries) = (Vec::new(), Vec::new(), Vec::new());
        for ((folder, policy), evaluation) in self.folders().zip(&policies).zip(&evaluations) {
            let (name, rates) = (
                folder.display().to_string(),
                [evaluation.overall, evaluation.in_distribution, evaluation.out_of_distribution],
            );
            rows.push([vec![name.clone()], rates.map(|rate| rate.to_string()).into()].concat());
            notes.push(format!("{name}: {}", self.remarks(policy, evaluation)));
            let mut entry = json!(evaluation);
            (entry["training_steps"], entry["simulated_operator"]) =
                (policy.steps()[0].into(), policy.simulated_operator().into());
            entry["checkpoint"] = name.into();
            entries.push(entry);
        }
        let mut json = entries.remove(0);
        (json["blank_cameras"], json["time_limit"]) = (self.blank_cameras.into(), scenario.time_limit.into());
        (json["against"], json["simulated"]) = (Value::Array(entries), (!self.robot.is_real()).into());
        let setting = if self.robot.is_real() { "On the rig, as a person judged" } else { "In simulation" };
        let paragraphs = [
            table(["policy", "success", "in distribution", "out of distribution"], rows),
            notes.join("\n"),
            if self.blank_cameras { "The pictures were blanked.".into() } else { String::new() },
            format!("{setting}. Brackets hold 95% intervals, which cover trials only."),
            operator_note(policies.iter().any(Policy::simulated_operator)),
        ];
        Ok(Output::new(paragraphs, json))
    }

    fn remarks(&self, policy: &Policy, Evaluation { stages, late_steps, reflexes, .. }: &Evaluation) -> String {
        let stages = Vec::from_iter(stages.iter().map(|stage| format!("{} {:.0}%", stage.name, 100.0 * stage.reached)));
        let [steps, planned] = policy.steps();
        let remarks = [
            Some(format!("stages reached in {} trials: {}.", self.trials, stages.join(", "))),
            (self.robot.is_real() || *late_steps > 0).then(|| format!("{late_steps} steps were late.")),
            (*reflexes > 0).then(|| format!("{reflexes} trials ended in a reflex, and count as failures.")),
            (steps < planned && self.step.is_none())
                .then(|| format!("Its training is unfinished: {steps} of {planned} steps.")),
        ];
        Vec::from_iter(remarks.into_iter().flatten()).join(" ")
    }
}
