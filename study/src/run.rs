//! Runs a study: collect, curate, train, evaluate and report.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde_json::json;
use showhow_analysis::Evaluation;
use showhow_base::durable::{self, FolderLock};
use showhow_base::{Described, Monitor, Seed};
use showhow_policy::Device;
use showhow_scenarios::Scenario;
use showhow_teach::{BackendProvider, Capabilities, TeachError, TrialResult};

use crate::data::Pools;
use crate::file::{Study, Swept, Variant};
use crate::forecast::Forecast;
use crate::phases::{self, Phase};
use crate::record::Record;
use crate::report::{ScenarioResult, StudyReport};
use crate::runner::{Job, JobRunner, Silent, Watch};
use crate::task::Task;

pub(crate) const MANIFEST: &str = "study.json";
/// The report in a study's folder.
pub const PAGE: &str = "report.html";

/// Figures for trials in `scenario`.
pub fn summarise(trials: &[TrialResult], scenario: &Scenario) -> Evaluation {
    Evaluation::of(trials, scenario.stages.iter().map(|stage| stage.name.clone()))
}

/// The seed of a replicate. The first has the run's own, so that the other verbs can repeat it.
pub(crate) fn replicate_seed(seed: Seed, replicate: usize) -> Seed {
    // Within 53 bits, so that it survives any reader of JSON.
    if replicate == 0 { seed } else { Seed(seed.named("replicate").at(replicate).0 >> 11) }
}

/// One scenario's part of a study.
pub(crate) struct Plan<'a> {
    /// The scenario as the study lists it.
    pub entry: String,
    pub task: Task<'a>,
    pub variants: Vec<Variant>,
}

/// One run of a study.
pub struct StudyRun<'a> {
    pub(crate) study: &'a Study,
    seed: Seed,
    pub(crate) plans: Vec<Plan<'a>>,
    pub(crate) runner: JobRunner<'a>,
    pub(crate) capabilities: Capabilities,
}

impl<'a> StudyRun<'a> {
    /// Reads every file that the study names, so that a typo does not cost a run. `out` is the folder for the cells and
    /// the report, and `seed` the root of every random draw.
    pub fn new(
        study: &'a Study,
        provider: &'a dyn BackendProvider,
        seed: Seed,
        device: Device,
        out: &'a Path,
    ) -> Result<Self> {
        let capabilities = provider.capabilities();
        let plan = |entry: &String| {
            let task = Task::new(Scenario::load(entry)?, provider)?;
            let variants = study.variants(entry).map_err(|cause| anyhow!(cause))?;
            if task.scenario.variations.is_empty() {
                return Err(anyhow!(
                    "{entry}: has no [[vary]], so no trial would start in a new state"
                ));
            }
            Ok(Plan { entry: entry.clone(), task, variants })
        };
        let mut plans = study.scenarios.iter().map(plan).collect::<Result<Vec<_>>>()?;
        let names = Vec::from_iter(plans.iter().map(|plan| &plan.task.scenario.name));
        if let Some(at) = (1..names.len()).find(|&at| names[..at].contains(&names[at])) {
            return Err(anyhow!(
                "two of the scenarios have the `name` {:?}, so their results would merge",
                names[at]
            ));
        }
        let variants = || plans.iter().flat_map(|plan| &plan.variants);
        let origins = variants().flat_map(|variant| &variant.supplies).map(|supply| &supply.origin);
        let pools = Pools::open(origins, variants().map(|variant| &variant.policy))?;
        device.open()?;
        for variant in plans.iter_mut().flat_map(|plan| &mut plan.variants) {
            phases::adapt(variant, capabilities)?;
        }
        let runner = JobRunner { out, device, probes: study.probes, pools };
        Ok(Self { study, seed, plans, runner, capabilities })
    }

    fn claim(&self) -> Result<FolderLock> {
        let lock = FolderLock::claim_to_replace(self.runner.out, MANIFEST, &["study", "seed"])?;
        durable::write_json(
            &self.runner.out.join(MANIFEST),
            &json!({"study": self.study, "seed": self.seed}),
        )?;
        Ok(lock)
    }

    /// Does what is left of one phase on a real rig. In simulation there are none.
    pub fn work_on(&self, phase: Phase, watch: Watch) -> Result<()> {
        if self.capabilities.repeatable {
            return Ok(());
        }
        let _lock = self.claim()?;
        self.plans.iter().map(|plan| self.jobs(plan)).try_for_each(|jobs| match phase {
            Phase::Collect => self.runner.collect_by_turns(&jobs, self.study.switch_every),
            Phase::Train => self.runner.train_all(&jobs, watch),
            Phase::Eval => self.runner.try_all(&jobs),
        })
    }

    /// Each variant's replicates in turn.
    pub(crate) fn jobs<'p>(&self, Plan { task, variants, .. }: &'p Plan) -> Vec<Job<'p>> {
        let job = |variant, replicate| Job {
            task,
            variant,
            seed: replicate_seed(self.seed, replicate),
            trials: self.study.trials,
        };
        variants
            .iter()
            .flat_map(|variant| {
                (0..self.study.replicates).map(move |replicate| job(variant, replicate))
            })
            .collect()
    }

    /// Gathers a job's data. At a sweep's value the operator may be unable to do the task, which is a result of the
    /// sweep and no reason to stop it.
    pub(crate) fn is_possible(&self, job: &Job, monitor: &dyn Monitor) -> Result<bool> {
        match job.gather(self.runner.out, &self.runner.pools, monitor) {
            Err(error)
                if job.variant.swept.is_some()
                    && matches!(error.downcast_ref(), Some(TeachError::Refused(_))) =>
            {
                Ok(false)
            }
            gathered => gathered.map(|_| true),
        }
    }

    /// The jobs, less those of a sweep's impossible values.
    fn possible_jobs<'p>(
        &self,
        plan: &'p Plan,
        watch: Watch,
    ) -> Result<(Vec<Job<'p>>, Vec<Swept>)> {
        let (all, mut jobs, mut impossible) = (self.jobs(plan), Vec::new(), Vec::new());
        let swept = plan.variants.iter().flat_map(|variant| &variant.swept).count();
        let monitor = (swept > 0)
            .then(|| watch(&format!("{}: collect the sweep", plan.task.scenario.name), swept));
        for replicates in all.chunks(self.study.replicates) {
            if let Some((swept, monitor)) =
                replicates[0].variant.swept.as_ref().zip(monitor.as_deref())
            {
                let is_possible =
                    |all, job| anyhow::Ok(all && self.is_possible(job, &Silent(monitor))?);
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

    /// How long [`StudyRun::execute`] should take. It writes nothing.
    pub fn forecast(&self) -> Result<Forecast> {
        let (jobs, trials) = (
            Vec::from_iter(self.plans.iter().map(|plan| self.jobs(plan))),
            self.study.trials * self.study.replicates,
        );
        let labour = (!self.capabilities.repeatable)
            .then(|| self.runner.labour(&jobs, trials))
            .transpose()?;
        Ok(Forecast { labour, ..self.runner.forecast(&jobs.concat())? })
    }

    /// Computes the cells that are missing, and gives the results and the page that shows them.
    pub fn execute(&self, watch: Watch) -> Result<(StudyReport, PathBuf)> {
        [Phase::Collect, Phase::Train, Phase::Eval]
            .into_iter()
            .try_for_each(|phase| self.work_on(phase, watch))?;
        self.report(watch)
    }

    /// The same, except that it never calls on a person or a rig.
    pub fn report(&self, watch: Watch) -> Result<(StudyReport, PathBuf)> {
        let (out, _lock) = (self.runner.out, self.claim()?);
        let mut scenarios = Vec::new();
        for plan in &self.plans {
            let (jobs, impossible) = self.possible_jobs(plan, watch)?;
            let done = self.runner.run(&plan.task.scenario.name, &jobs, watch)?;
            scenarios
                .push(ScenarioResult { impossible, ..self.results(plan, &jobs, &done, watch)? });
        }
        let variants: Vec<_> = self.plans.iter().flat_map(|plan| &plan.variants).collect();
        let report = StudyReport {
            name: self.study.name.clone(),
            provenance: format!("showhow {}, seed {}.", env!("CARGO_PKG_VERSION"), self.seed.0),
            is_simulated: self.capabilities.repeatable || self.runner.is_rehearsal(),
            draws_from_pools: variants
                .iter()
                .flat_map(|it| &it.supplies)
                .any(|it| matches!(it.origin, crate::file::Origin::Pool(_))),
            scenarios,
            findings: self.study.findings.clone(),
            baselines: self.study.baselines.clone(),
            departures: crate::protocol::departures(
                self.study,
                &variants,
                self.capabilities.repeatable,
            ),
        };
        let page = out.join(PAGE);
        report.write(&page)?;
        Record::of(&report, self.report_id()).write(out)?;
        Ok((report, page))
    }
}
