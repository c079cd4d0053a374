//! `showhow eval`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use showhow::analysis::Evaluation;
use showhow::base::hash::hash_of;
use showhow::base::{Described, Seed};
use showhow::policy::remote::RemotePolicy;
use showhow::policy::{Device, TrainedPolicy};
use showhow::scenarios::Scenario;
use showhow::sim::Simulator;
use showhow::study::summarise;
use showhow::teach::{
    Backend, Blindfolded, Delayed, InitialState, Policy, PolicySpec, PolicyUnderTest, StateSet,
    TrialResult, conditions, evaluate, trial_states, try_by_turns,
};
use showhow::viewer::{self, LiveSimulator};

use super::progress::{Bar, is_interrupted};
use super::robot::RobotFlags;
use super::{Output, choice, count, operator_note, picture_size, table};

const ONE_STATE: &str =
    "The scenario has no [[vary]], so every trial starts where the demonstrations did.";

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that `train` wrote, or ws://HOST:PORT for a policy that is served
    checkpoint: String,
    /// open-drawer, flip-glass, push-sanitizer, lift-cube, write, or a TOML file
    scenario: String,
    /// More policies, for the same states. On a real rig all take turns, and the person is not told
    /// which runs
    #[arg(long, num_args = 1..)]
    against: Vec<String>,
    /// Half start in distribution and half out of it
    #[arg(long, value_parser = count(100_000), default_value_t = 100)]
    trials: usize,
    /// The checkpoint that was kept at this step [default: the last]
    #[arg(long)]
    step: Option<usize>,
    /// Seconds for a trial, for a policy that learned from slow demonstrations [default: the
    /// scenario's]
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
    #[command(flatten)]
    served: Served,
}

#[derive(clap::Args)]
#[command(next_help_heading = "A served policy")]
struct Served {
    /// Seconds that an answer may take. A real arm is held after 1 s without an action, whatever
    /// this is
    #[arg(long, value_parser = count(3600), default_value_t = 10)]
    timeout: usize,
    /// Send pictures of this WIDTHxHEIGHT, where the server's metadata names no cameras [default:
    /// none, or a real rig's]
    #[arg(long, value_parser = picture_size)]
    picture_size: Option<[usize; 2]>,
    /// On a real rig, vouch that its actions are showhow's seven numbers, where its metadata does
    /// not say so
    #[arg(long)]
    pose_deltas: bool,
    /// On a real rig, the folder for its trials. Use a new one whenever the server's policy changes
    #[arg(long)]
    log: Option<PathBuf>,
}

/// One of the policies.
enum Candidate {
    Local(Box<TrainedPolicy>),
    RemotePolicy(Box<RemotePolicy>),
}

impl Candidate {
    fn predictor(&self) -> &dyn Policy {
        match self {
            Self::Local(policy) => &**policy,
            Self::RemotePolicy(remote) => &**remote,
        }
    }

    fn local(&self) -> Option<&TrainedPolicy> {
        if let Self::Local(policy) = self { Some(policy) } else { None }
    }
}

impl Arguments {
    fn names(&self) -> impl Iterator<Item = &String> {
        [&self.checkpoint].into_iter().chain(&self.against)
    }

    fn open(&self, name: &str, backend: &dyn Backend) -> Result<Candidate> {
        if !name.contains("://") {
            return Ok(Candidate::Local(
                TrainedPolicy::load_step(name.as_ref(), self.step, self.device)?.into(),
            ));
        }
        let pictures =
            self.served.picture_size.or(backend.cameras().always_kept().map(|it| it.size));
        let assumed = PolicySpec::offered_by(backend, pictures)?;
        let timeout = Duration::from_secs(self.served.timeout as u64);
        let remote =
            RemotePolicy::connect(name, &assumed, &backend.scenario().instruction, timeout)?;
        ensure!(
            !self.robot.is_real() || remote.declares_actions() || self.served.pose_deltas,
            "{name}: does not declare what its actions mean, so it may not move an arm; see \
             --pose-deltas"
        );
        Ok(Candidate::RemotePolicy(remote.into()))
    }

    /// The file of a policy's trials on a real rig.
    fn log(&self, name: &str, candidate: &Candidate, backend: &dyn Backend) -> Result<PathBuf> {
        let (folder, identity) = match candidate.local() {
            Some(policy) => (name.as_ref(), json!(policy.steps())),
            None => (
                self.served
                    .log
                    .as_deref()
                    .context("a served policy's trials on a real rig need --log")?,
                json!(name),
            ),
        };
        let kind = if backend.is_rehearsal() { "twin-trials" } else { "trials" };
        let settings = json!([conditions(backend.scenario()), identity, self.blank_cameras]);
        Ok(folder.join(format!("{kind}-{}.json", hash_of(&settings))))
    }

    /// Each policy's trials.
    fn try_out(
        &self,
        candidates: &[Candidate],
        backend: &dyn Backend,
    ) -> Result<Vec<Vec<TrialResult>>> {
        let blind = Vec::from_iter(candidates.iter().map(|it| Blindfolded(it.predictor())));
        let seeing =
            |at: usize| if self.blank_cameras { &blind[at] } else { candidates[at].predictor() };
        let predictors =
            Vec::from_iter((0..candidates.len()).map(|at| Delayed(seeing(at), self.latency_steps)));
        let mut states = trial_states(Seed(self.seed), self.trials);
        let scenario = backend.scenario();
        if scenario.variations.is_empty() {
            // There is no state outside the demonstrations' own.
            let inside =
                |(number, state)| InitialState { set: StateSet::InDistribution, number, ..state };
            states = states.into_iter().enumerate().map(inside).collect();
        }
        if self.robot.is_real() {
            ensure!(
                !self.view && self.latency_steps == 0,
                "--view and --latency-steps are for the simulator"
            );
            let entrants = self.names().zip(candidates).zip(&predictors);
            let entrants = entrants.map(|((name, it), policy)| {
                Ok(PolicyUnderTest { policy, log: self.log(name, it, backend)? })
            });
            return Ok(try_by_turns(backend, &entrants.collect::<Result<Vec<_>>>()?, &states)?);
        }
        let run = |backend: &dyn Backend| {
            let bar = Bar::new("evaluate", self.trials * candidates.len());
            predictors
                .iter()
                .map(|it| Ok(evaluate(backend, it, &states, &bar, TrialResult::from)?))
                .collect()
        };
        if !self.view {
            return run(backend);
        }
        let simulator = Simulator::new(scenario.clone())?;
        viewer::open(Some(scenario), is_interrupted, |screen| {
            run(&LiveSimulator::new(simulator, screen))
        })?
    }

    pub fn run(self) -> Result<Output> {
        let mut scenario = Scenario::load(&self.scenario)?;
        scenario.time_limit = self.time_limit.map_or(scenario.time_limit, |seconds| seconds as f64);
        let backend = self.robot.connect(scenario.clone(), false)?;
        let candidates =
            self.names().map(|name| self.open(name, &*backend)).collect::<Result<Vec<_>>>()?;
        ensure!(
            !self.blank_cameras
                || candidates.iter().all(|it| !it.predictor().spec().cameras.is_empty()),
            "--blank-cameras needs a policy that was trained with --inputs cameras"
        );
        let evaluations = Vec::from_iter(
            self.try_out(&candidates, &*backend)?.iter().map(|it| summarise(it, &scenario)),
        );

        let mut rows = Vec::new();
        let mut notes = Vec::new();
        let mut entries = Vec::new();
        for ((name, candidate), evaluation) in self.names().zip(&candidates).zip(&evaluations) {
            let rates =
                [evaluation.overall, evaluation.in_distribution, evaluation.out_of_distribution];
            rows.push([vec![name.clone()], rates.map(|rate| rate.to_string()).into()].concat());
            notes.push(format!("{name}: {}", self.remarks(candidate, evaluation)));
            let mut entry = json!(evaluation);
            let policy = candidate.local();
            entry["training_steps"] =
                json!(policy.filter(|it| !it.is_imported()).map(|it| it.steps()[0]));
            entry["checkpoint"] = json!(name);
            entry["simulated_operator"] = json!(policy.map(TrainedPolicy::simulated_operator));
            entries.push(entry);
        }
        let mut json = entries.remove(0);
        json["blank_cameras"] = self.blank_cameras.into();
        json["time_limit"] = scenario.time_limit.into();
        json["against"] = Value::Array(entries);
        json["simulated"] = (!self.robot.is_real() || backend.is_rehearsal()).into();
        let setting = match self.robot.is_real() {
            true if backend.is_rehearsal() => "In simulation, on the twin, as a person judged",
            true => "On the rig, as a person judged",
            false => "In simulation",
        };
        let paragraphs = [
            table(["policy", "success", "in distribution", "out of distribution"], rows),
            notes.join("\n"),
            if scenario.variations.is_empty() { ONE_STATE.into() } else { String::new() },
            if self.blank_cameras { "The pictures were blanked.".into() } else { String::new() },
            format!("{setting}. Brackets hold 95% intervals, which cover trials only."),
            operator_note(
                candidates
                    .iter()
                    .filter_map(Candidate::local)
                    .any(TrainedPolicy::simulated_operator),
            ),
        ];
        Ok(Output::new(paragraphs, json))
    }

    fn remarks(
        &self,
        candidate: &Candidate,
        Evaluation { stages, late_steps, reflexes, cut_short, .. }: &Evaluation,
    ) -> String {
        let stages = Vec::from_iter(
            stages.iter().map(|stage| format!("{} {:.0}%", stage.name, 100.0 * stage.reached)),
        );
        let [steps, planned] = candidate.local().map_or([0; 2], TrainedPolicy::steps);
        let remarks = [
            Some(format!("stages reached in {} trials: {}.", self.trials, stages.join(", "))),
            (self.robot.is_real() || *late_steps > 0)
                .then(|| format!("{late_steps} steps were late.")),
            matches!(candidate, Candidate::RemotePolicy(it) if !it.declares_actions())
                .then(|| "Its actions were taken to be showhow's pose deltas.".into()),
            (*reflexes > 0)
                .then(|| format!("{reflexes} trials ended in a reflex, and count as failures.")),
            (*cut_short > 0).then(|| {
                format!("{cut_short} trials were stopped or broke off, and count as failures.")
            }),
            (steps < planned && self.step.is_none())
                .then(|| format!("Its training is unfinished: {steps} of {planned} steps.")),
        ];
        Vec::from_iter(remarks.into_iter().flatten()).join(" ")
    }
}
