//! Runs a study: collect, curate, train, evaluate and report.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;
use showhow_base::durable::{self, FolderLock};
use showhow_base::{Monitor, Seed};
use showhow_policy::Device;
use showhow_teach::{BackendProvider, Capabilities, TeachError};

use crate::cells::{Cell, MANIFEST};
use crate::file::{Origin, Study, Swept};
use crate::forecast::Forecast;
use crate::job::{Job, replicate_seed};
use crate::phases::{self, Phase};
use crate::plan::ScenarioPlan;
use crate::pools::Pools;
use crate::protocol::departures;
use crate::record::Record;
use crate::report::{ScenarioResult, StudyReport};
use crate::runner::JobRunner;
use crate::watch::{Silent, Watch};

/// The name of the report in a study's folder.
pub const PAGE: &str = "report.html";

/// One run of a study.
pub struct StudyRun<'a> {
    pub(crate) study: &'a Study,
    seed: Seed,
    pub(crate) plans: Vec<ScenarioPlan<'a>>,
    pub(crate) runner: JobRunner<'a>,
    pub(crate) capabilities: Capabilities,
}

impl<'a> StudyRun<'a> {
    /// Reads every file that the study names, so that a typo does not cost a run. `out` is the
    /// folder for the cells and the report, and `seed` the root of every random draw.
    pub fn new(
        study: &'a Study,
        provider: &'a dyn BackendProvider,
        seed: Seed,
        device: Device,
        out: &'a Path,
    ) -> Result<Self> {
        // Load the scenarios.
        let capabilities = provider.capabilities();
        let mut plans = Vec::new();
        for entry in &study.scenarios {
            plans.push(ScenarioPlan::load(study, entry, provider)?);
        }
        let mut names = BTreeSet::new();
        for plan in &plans {
            let name = &plan.task.scenario.name;
            let is_new = names.insert(name);
            ensure!(
                is_new,
                "two of the scenarios have the `name` {name:?}, so their results would merge"
            );
        }

        // Open the existing datasets.
        let variants = || plans.iter().flat_map(|plan| &plan.variants);
        let origins = variants().flat_map(|variant| variant.origins());
        let pools = Pools::open(origins, variants().map(|variant| &variant.policy))?;

        // Check that the device and the backend can do what is asked.
        device.open()?;
        for variant in plans.iter_mut().flat_map(|plan| &mut plan.variants) {
            phases::adapt(variant, capabilities)?;
        }
        let runner = JobRunner { out, device, probes: study.probes, pools };
        Ok(Self { study, seed, plans, runner, capabilities })
    }

    /// Tells how long [`StudyRun::execute`] should take. It writes nothing.
    pub fn forecast(&self) -> Result<Forecast> {
        let jobs = Vec::from_iter(self.plans.iter().map(|plan| self.jobs(plan)));
        let effort = if self.capabilities.repeatable {
            None
        } else {
            Some(self.runner.estimate_effort(&jobs, self.study.trials * self.study.replicates)?)
        };
        Ok(Forecast { effort, ..self.runner.forecast(&jobs.concat())? })
    }

    /// Computes the cells that are missing, and gives the results and the page that shows them.
    pub fn execute(&self, watch: Watch) -> Result<(StudyReport, PathBuf)> {
        for phase in [Phase::Collect, Phase::Train, Phase::Eval] {
            self.work_on(phase, watch)?;
        }
        self.report(watch)
    }

    /// Does what is left of one phase on a real rig. In simulation there are no phases.
    pub fn work_on(&self, phase: Phase, watch: Watch) -> Result<()> {
        if self.capabilities.repeatable {
            return Ok(());
        }
        let _lock = self.claim()?;
        for plan in &self.plans {
            let jobs = self.jobs(plan);
            match phase {
                Phase::Collect => self.runner.collect_by_turns(&jobs, self.study.switch_every)?,
                Phase::Train => self.runner.train_all(&jobs, watch)?,
                Phase::Eval => self.runner.evaluate_all(&jobs)?,
            }
        }
        Ok(())
    }

    /// Does what [`StudyRun::execute`] does, except that it never calls on a person or a rig.
    pub fn report(&self, watch: Watch) -> Result<(StudyReport, PathBuf)> {
        let _lock = self.claim()?;

        // Finish each scenario's jobs, and measure their data.
        let mut scenarios = Vec::new();
        for plan in &self.plans {
            let (jobs, impossible) = self.possible_jobs(plan, watch)?;
            let results = self.runner.run(&plan.task.scenario.name, &jobs, watch)?;
            let scenario =
                self.runner.scenario_result(plan, &results, self.study.replicates, watch)?;
            scenarios.push(ScenarioResult { impossible, ..scenario });
        }

        // Say what the results rest on.
        let variants = Vec::from_iter(self.plans.iter().flat_map(|plan| &plan.variants));
        let mut origins = variants.iter().flat_map(|variant| variant.origins());
        let report = StudyReport {
            name: self.study.name.clone(),
            provenance: format!("showhow {}, seed {}.", env!("CARGO_PKG_VERSION"), self.seed.0),
            is_simulated: self.capabilities.repeatable || self.runner.is_rehearsal(),
            draws_from_pools: origins.any(|origin| matches!(origin, Origin::Pool(_))),
            scenarios,
            findings: self.study.findings.clone(),
            baselines: self.study.baselines.clone(),
            departures: departures(self.study, &variants, self.capabilities.repeatable),
        };

        // Write the page, and then the record that marks the study as finished.
        let page = self.runner.out.join(PAGE);
        report.write(&page)?;
        Record::of(&report, self.report_id()).write(self.runner.out)?;
        Ok((report, page))
    }

    /// Locks the study's folder, and writes its manifest.
    fn claim(&self) -> Result<FolderLock> {
        let lock = FolderLock::claim_to_replace(self.runner.out, MANIFEST, &["study", "seed"])?;
        let manifest = json!({"study": self.study, "seed": self.seed});
        durable::write_json(&self.runner.out.join(MANIFEST), &manifest)?;
        Ok(lock)
    }

    /// Gives the id of the report's cell. Studies may share a folder, which holds only the last
    /// one's report.
    pub(crate) fn report_id(&self) -> String {
        let jobs = self.plans.iter().flat_map(|plan| self.jobs(plan));
        let eval_ids = Vec::from_iter(jobs.map(|job| self.runner.cells(&job).eval.id));
        Cell::new(self.runner.out, "report", json!([self.study, eval_ids])).id
    }

    /// Gives a scenario's jobs: each variant's replicates in turn.
    pub(crate) fn jobs<'p>(&self, plan: &'p ScenarioPlan) -> Vec<Job<'p>> {
        let mut jobs = Vec::new();
        for variant in &plan.variants {
            for replicate in 0..self.study.replicates {
                let seed = replicate_seed(self.seed, replicate);
                jobs.push(Job { task: &plan.task, variant, seed, trials: self.study.trials });
            }
        }
        jobs
    }

    /// Gathers a job's data, and tells whether that worked. At a sweep's value the operator may be
    /// unable to do the task, which is a result of the sweep and no reason to stop it.
    pub(crate) fn try_gather(&self, job: &Job, monitor: &dyn Monitor) -> Result<bool> {
        let Err(error) = job.gather(self.runner.out, &self.runner.pools, monitor) else {
            return Ok(true);
        };
        let gave_up = matches!(error.downcast_ref(), Some(TeachError::Refused(_)));
        if gave_up && job.variant.swept.is_some() { Ok(false) } else { Err(error) }
    }

    /// Gives the jobs that the operator can do, and the values of the sweep at which it cannot.
    fn possible_jobs<'p>(
        &self,
        plan: &'p ScenarioPlan,
        watch: Watch,
    ) -> Result<(Vec<Job<'p>>, Vec<Swept>)> {
        let all_jobs = self.jobs(plan);
        let swept_count = plan.variants.iter().filter(|variant| variant.swept.is_some()).count();
        if swept_count == 0 {
            return Ok((all_jobs, Vec::new()));
        }

        let monitor =
            watch(&format!("{}: collect the sweep", plan.task.scenario.name), swept_count);
        let mut jobs = Vec::new();
        let mut impossible = Vec::new();
        for replicates in all_jobs.chunks(self.study.replicates) {
            // A swept value is dropped at the first replicate that fails.
            if let Some(swept) = &replicates[0].variant.swept {
                let mut is_possible = true;
                for job in replicates {
                    is_possible = is_possible && self.try_gather(job, &Silent(&*monitor))?;
                }
                monitor.advance(1);
                if !is_possible {
                    impossible.push(swept.clone());
                    continue;
                }
            }
            jobs.extend(replicates);
        }
        Ok((jobs, impossible))
    }
}
