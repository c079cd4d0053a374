//! Runs a study or a ratio search: collect, curate, train, evaluate and report.

mod cells;
mod data;
mod forecast;
mod graph;
mod halving;
mod labour;
mod protocol;
mod real;
mod record;
mod results;
mod search;
mod slurm;
mod workshop;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
pub use cells::hash_of;
use data::Pools;
pub use forecast::Forecast;
pub use graph::{Listed, Stage};
pub use halving::Mix;
pub use labour::Labour;
pub use real::{Connect, Phase};
pub use record::{Record, Standing};
pub use search::{Confirmed, Found, Search};
use serde_json::json;
use showhow_analysis::study::{Report, ScenarioResult};
use showhow_analysis::{Evaluation, TrialResult};
use showhow_dataset::durable::{self, FolderLock};
use showhow_policy::Device;
use showhow_scenarios::{Described, Scenario, Study, Swept, Variant};
use showhow_sim::Simulator;
use showhow_teach::{Backend, Monitor, Seed, TeachError};
pub use slurm::Slurm;
pub use workshop::Watch;
use workshop::{Job, Silent, Workshop};

const MANIFEST: &str = "study.json";
/// The report in a study's folder.
pub const PAGE: &str = "report.html";

/// Figures for trials in `scenario`.
pub fn summarise(trials: &[TrialResult], scenario: &Scenario) -> Evaluation {
    Evaluation::of(trials, scenario.stages.iter().map(|stage| stage.name.clone()))
}

/// The seed of a replicate. The first has the run's own, so that the other verbs can repeat it.
fn replicate_seed(seed: Seed, replicate: usize) -> Seed {
    // Within 53 bits, so that it survives any reader of JSON.
    if replicate == 0 { seed } else { Seed(seed.named("replicate").at(replicate).0 >> 11) }
}

/// One scenario's part of a study.
struct Plan {
    /// As the study lists it.
    entry: String,
    simulator: Simulator,
    variants: Vec<Variant>,
}

/// One run of a study.
pub struct Run<'a> {
    study: &'a Study,
    seed: Seed,
    plans: Vec<Plan>,
    workshop: Workshop<'a>,
    rig: Option<Connect<'a>>,
}

impl<'a> Run<'a> {
    /// Reads every file that the study names, so that a typo does not cost a run. `out` is the folder for the cells and
    /// the report, and `seed` the root of every random draw.
    pub fn new(study: &'a Study, seed: Seed, device: Device, out: &'a Path) -> Result<Self> {
        let plan = |entry: &String| {
            let (simulator, variants) =
                (Simulator::new(Scenario::load(entry)?)?, study.variants(entry).map_err(|it| anyhow!(it))?);
            if simulator.scenario().variations.is_empty() {
                return Err(anyhow!("{entry}: has no [[vary]], so no trial would start in a new state"));
            }
            Ok(Plan { entry: entry.clone(), simulator, variants })
        };
        let plans = study.scenarios.iter().map(plan).collect::<Result<Vec<_>>>()?;
        let names = Vec::from_iter(plans.iter().map(|plan| &plan.simulator.scenario().name));
        if let Some(at) = (1..names.len()).find(|&at| names[..at].contains(&names[at])) {
            return Err(anyhow!("two of the scenarios have the `name` {:?}, so their results would merge", names[at]));
        }
        let variants = || plans.iter().flat_map(|plan| &plan.variants);
        let origins = variants().flat_map(|variant| &variant.supplies).map(|supply| &supply.origin);
        let pools = Pools::open(origins, variants().map(|variant| &variant.policy))?;
        device.open()?;
        Ok(Self { study, seed, plans, rig: None, workshop: Workshop { out, device, probes: study.probes, pools } })
    }

    /// The same with a person and a real rig, and so with cameras. It fails on what only the simulator can do.
    pub fn on_rig(mut self, connect: Connect<'a>) -> Result<Self> {
        self.plans.iter_mut().flat_map(|plan| &mut plan.variants).try_for_each(real::adapt)?;
        Ok(Self { rig: Some(connect), ..self })
    }

    fn claim(&self) -> Result<FolderLock> {
        let lock = FolderLock::claim_to_replace(self.workshop.out, MANIFEST, &["study", "seed"])?;
        durable::write_json(&self.workshop.out.join(MANIFEST), &json!({"study": self.study, "seed": self.seed}))?;
        Ok(lock)
    }

    /// Does what is left of one phase on a real rig. In simulation there are none.
    pub fn work_on(&self, phase: Phase, watch: Watch) -> Result<()> {
        let Some(connect) = self.rig else { return Ok(()) };
        let _lock = self.claim()?;
        self.plans.iter().map(|plan| self.jobs(plan)).try_for_each(|jobs| match phase {
            Phase::Collect => self.workshop.collect_by_turns(&jobs, self.study.switch_every, connect),
            Phase::Train => self.workshop.train_all(&jobs, watch),
            Phase::Eval => self.workshop.try_all(&jobs, connect),
        })
    }

    /// Each variant's replicates in turn.
    fn jobs<'p>(&self, Plan { simulator, variants, .. }: &'p Plan) -> Vec<Job<'p>> {
        let job = |variant, replicate| Job {
            simulator,
            variant,
            seed: replicate_seed(self.seed, replicate),
            trials: self.study.trials,
            is_real: self.rig.is_some(),
        };
        variants
            .iter()
            .flat_map(|variant| (0..self.study.replicates).map(move |replicate| job(variant, replicate)))
            .collect()
    }

    /// Gathers a job's data. At a sweep's value the operator may be unable to do the task, which is a result of the
    /// sweep and no reason to stop it.
    fn is_possible(&self, job: &Job, monitor: &dyn Monitor) -> Result<bool> {
        match job.gather(self.workshop.out, &self.workshop.pools, monitor) {
            Err(error)
                if job.variant.swept.is_some() && matches!(error.downcast_ref(), Some(TeachError::Refused(_))) =>
            {
                Ok(false)
            }
            gathered => gathered.map(|_| true),
        }
    }

    /// The jobs, less those of a sweep's impossible values.
    fn possible_jobs<'p>(&self, plan: &'p Plan, watch: Watch) -> Result<(Vec<Job<'p>>, Vec<Swept>)> {
        let (all, mut jobs, mut impossible) = (self.jobs(plan), Vec::new(), Vec::new());
        let swept = plan.variants.iter().flat_map(|variant| &variant.swept).count();
        let monitor =
            (swept > 0).then(|| watch(&format!("{}: collect the sweep", plan.simulator.scenario().name), swept));
        for replicates in all.chunks(self.study.replicates) {
            if let Some((swept, monitor)) = replicates[0].variant.swept.as_ref().zip(monitor.as_deref()) {
                let is_possible = |all, job| anyhow::Ok(all && self.is_possible(job, &Silent(monitor))?);
                let are_possible = replicates.iter().try_fold(true, is_possible)?;
                monitor.advance(1);
                if !are_possible {
                    impossible.push(swept.clone());
                    continue;
                }
            }
            jobs.extend(replicates);
        }
        Ok((jobs, impossible))
    }

    /// How long [`Run::execute`] should take. It writes nothing.
    pub fn forecast(&self) -> Result<Forecast> {
        let (jobs, trials) =
            (Vec::from_iter(self.plans.iter().map(|plan| self.jobs(plan))), self.study.trials * self.study.replicates);
        let labour = self.rig.map(|_| self.workshop.labour(&jobs, trials)).transpose()?;
        Ok(Forecast { labour, ..self.workshop.forecast(&jobs.concat())? })
    }

    /// Computes the cells that are missing, and gives the results and the page that shows them.
    pub fn execute(&self, watch: Watch) -> Result<(Report, PathBuf)> {
        [Phase::Collect, Phase::Train, Phase::Eval].into_iter().try_for_each(|phase| self.work_on(phase, watch))?;
        self.report(watch)
    }

    /// The same, except that it never calls on a person or a rig.
    pub fn report(&self, watch: Watch) -> Result<(Report, PathBuf)> {
        let (out, _lock) = (self.workshop.out, self.claim()?);
        let mut scenarios = Vec::new();
        for plan in &self.plans {
            let (jobs, impossible) = self.possible_jobs(plan, watch)?;
            let done = self.workshop.run(&plan.simulator.scenario().name, &jobs, watch)?;
            scenarios.push(ScenarioResult { impossible, ..self.results(plan, &jobs, &done, watch)? });
        }
        let variants: Vec<_> = self.plans.iter().flat_map(|plan| &plan.variants).collect();
        let report = Report {
            name: self.study.name.clone(),
            provenance: format!("showhow {}, seed {}.", env!("CARGO_PKG_VERSION"), self.seed.0),
            is_simulated: self.rig.is_none() || self.workshop.is_rehearsal(),
            draws_from_pools: variants
                .iter()
                .flat_map(|it| &it.supplies)
                .any(|it| matches!(it.origin, showhow_scenarios::Origin::Pool(_))),
            scenarios,
            findings: self.study.findings.clone(),
            baselines: self.study.baselines.clone(),
            departures: protocol::departures(self.study, &variants, self.rig.is_none()),
        };
        let page = out.join(PAGE);
        report.write(&page)?;
        Record::of(&report, self.report_id()).write(out)?;
        Ok((report, page))
    }
}
