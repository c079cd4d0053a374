//! A study on a real rig, in three phases that can run on different days and machines.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde_json::json;
use showhow_base::{Unwatched, durable};
use showhow_dataset::Dataset;
use showhow_policy::Inputs;
use showhow_teach::{
    Backend, Capabilities, Collection, PolicyUnderTest, TeachError, conditions, logged,
    try_by_turns,
};

use crate::cells::Cell;
use crate::data::DataSource;
use crate::file::{Amount, Origin, Variant};
use crate::job::Job;
use crate::probing::{ChosenCheckpoint, choose_checkpoint, count_successes, probe_states};
use crate::runner::{EvalResult, JobRunner};
use crate::task::Task;
use crate::watch::Watch;

/// A part of a study's work.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    /// A person demonstrates.
    Collect,
    /// The policies are trained, which needs no rig.
    Train,
    /// A person judges the trials. The report follows.
    Eval,
}

/// Fits a variant to what its backend can do, and fails if it asks for more.
pub(super) fn adapt(variant: &mut Variant, capabilities: Capabilities) -> Result<()> {
    let name = &variant.name;
    if !capabilities.object_poses {
        let inputs = *variant.policy.inputs.get_or_insert(Inputs::Cameras);
        ensure!(
            inputs == Inputs::Cameras,
            "`{name}`: a real rig gives no poses of objects, so its policy needs \
             `inputs = \"cameras\"`"
        );
    }
    if capabilities.simulated_operator {
        return Ok(());
    }
    for share in &variant.supplies {
        let Origin::Collected { operator, noise, .. } = &share.origin else { continue };
        ensure!(
            operator.name == "expert" && variant.swept.is_none() && noise.system == 0.0,
            "`{name}`: operator profiles and system noise exist only in simulation"
        );
        ensure!(
            matches!(share.amount, Amount::Episodes(_)),
            "`{name}`: on a real rig, collect by `episodes`"
        );
    }
    Ok(())
}

/// A study's folder holds a file of this name if its work was done on the twin.
const REHEARSAL: &str = "rehearsal-on-the-twin.txt";

/// A collection that a person has to fill, and how far it is.
pub(crate) struct CollectionProgress {
    cell: Cell,
    pub collection: Collection,
    /// The number of episodes that it has.
    stored: usize,
    /// The most episodes that any job needs of it.
    needed: usize,
}

impl CollectionProgress {
    /// Gives the number of episodes that are still to be collected.
    pub fn missing(&self) -> usize {
        self.needed.saturating_sub(self.stored)
    }
}

impl JobRunner<'_> {
    /// Tells whether the work in this folder was done on the twin.
    pub(super) fn is_rehearsal(&self) -> bool {
        self.out.join(REHEARSAL).exists()
    }

    /// Connects, unless that would mix a rehearsal on the twin with work on a real arm.
    fn connect(&self, task: &Task) -> Result<Box<dyn Backend>> {
        let backend = task.open()?;
        if backend.is_rehearsal() && !durable::is_occupied(&self.out.join("cells")) {
            durable::write(
                &self.out.join(REHEARSAL),
                b"Nothing in this folder ran on a physical arm.\n",
            )?;
        }
        let held = if self.is_rehearsal() {
            "a rehearsal on the twin"
        } else {
            "work that was not done on the twin"
        };
        ensure!(
            backend.is_rehearsal() == self.is_rehearsal(),
            "{}: holds {held}; choose another --out",
            self.out.display()
        );
        Ok(backend)
    }

    /// Lists the collections that these jobs draw from, in the order of their cells.
    pub(super) fn collections(&self, jobs: &[Job]) -> Result<Vec<CollectionProgress>> {
        let mut collections = BTreeMap::new();
        for job in jobs {
            // Each share goes on where the last one ended, so its collection must reach that far.
            let mut end = 0;
            for (source, amount) in job.sources(self.out, &self.pools) {
                end += amount.episodes().unwrap_or(0);
                let DataSource::Collected { cell, collection } = source else { continue };
                let stored = Dataset::episodes_in(&cell.folder)?;
                let new = CollectionProgress { cell, collection: *collection, stored, needed: 0 };
                let progress = collections.entry(new.cell.clone()).or_insert(new);
                progress.needed = progress.needed.max(end);
            }
        }
        Ok(collections.into_values().collect())
    }

    /// Collects what is missing. The modality changes after every `turn` episodes, and each round
    /// starts with another, so that practice and tiredness favour none.
    pub(super) fn collect_by_turns(&self, jobs: &[Job], turn: usize) -> Result<()> {
        let mut collections = self.collections(jobs)?;
        if collections.iter().all(|progress| progress.missing() == 0) {
            return Ok(());
        }
        let backend = self.connect(jobs[0].task)?;
        let longest = collections.iter().map(|progress| progress.needed).max().unwrap_or(0);
        for round in 1..=longest.div_ceil(turn) {
            for CollectionProgress { cell, collection, stored, needed } in &collections {
                let episodes = (round * turn).min(*needed);
                if episodes > *stored {
                    eprintln!(
                        "\nThe modality is now {}, up to its episode {episodes} of {needed}.",
                        collection.modality
                    );
                    let summary = collection.run(&*backend, episodes, &cell.folder, &Unwatched)?;
                    ensure!(summary.episodes >= episodes, TeachError::Stopped);
                }
            }
            collections.rotate_left(1);
        }
        Ok(())
    }

    pub(super) fn is_trained(&self, job: &Job) -> bool {
        showhow_policy::is_finished(&self.cells(job).train.folder)
    }

    /// Names the file of a checkpoint's trials. It does not depend on their number, so that more
    /// can be added.
    fn trial_log(&self, job: &Job, step: usize) -> PathBuf {
        let settings = json!([self.cells(job).train.id, conditions(&job.task.scenario)]);
        Cell::lasting(self.out, "trials", settings).folder.join(format!("{step}.json"))
    }

    /// Gives the fewest probes and trials that a person has still to judge for a job.
    pub(super) fn trials_left(&self, job: &Job) -> Result<usize> {
        let mut judged = Vec::new();
        for step in self.settings(job).checkpoint_steps() {
            judged.extend(logged(&self.trial_log(job, step))?);
        }
        let mut wanted = [probe_states(job.seed, self.probes), job.trial_states()].concat();
        wanted.retain(|state| judged.iter().all(|trial| trial.state != *state));
        Ok(wanted.len())
    }

    /// Trains each policy that is not trained yet.
    pub(super) fn train_all(&self, jobs: &[Job], watch: Watch) -> Result<()> {
        for job in jobs.iter().filter(|job| !self.is_trained(job)) {
            let datasets = job.gather(self.out, &self.pools, &Unwatched)?.datasets;
            let settings = self.settings(job);
            let title = format!("{}: train {}", job.task.scenario.name, job.variant.name);
            let monitor = watch(&title, settings.steps());
            let folder = self.cells(job).train.folder;
            showhow_policy::train(&datasets, &settings, job.seed, self.device, &folder, &*monitor)?;
        }
        Ok(())
    }

    /// Evaluates each policy that has no result yet, one replicate at a time.
    pub(super) fn evaluate_all(&self, jobs: &[Job]) -> Result<()> {
        let mut replicates = BTreeMap::<_, Vec<&Job>>::new();
        for job in jobs.iter().filter(|job| !self.cells(job).eval.has_result()) {
            if !self.is_trained(job) {
                bail!(
                    "`{}` is not trained yet; run the study with --phase train",
                    job.variant.name
                );
            }
            replicates.entry(job.seed.0).or_default().push(job);
        }
        for jobs in replicates.into_values() {
            self.evaluate_replicate(&jobs)?;
        }
        Ok(())
    }

    fn evaluate_replicate(&self, jobs: &[&Job]) -> Result<()> {
        // Choose each job's checkpoint.
        let backend = self.connect(jobs[0].task)?;
        let mut checkpoints = Vec::new();
        let mut policies = Vec::new();
        for job in jobs {
            let checkpoint = self.probe(&*backend, job)?;
            policies.push(self.load_policy(&self.cells(job).train, checkpoint.step)?);
            checkpoints.push(checkpoint);
        }

        // The policies take turns, and the person who judges does not know which one runs.
        let mut under_test = Vec::new();
        for (at, policy) in policies.iter().enumerate() {
            let log = self.trial_log(jobs[at], checkpoints[at].step);
            under_test.push(PolicyUnderTest { policy, log });
        }
        let results = try_by_turns(&*backend, &under_test, &jobs[0].trial_states())?;

        // Store each policy's trials in its cell.
        for ((job, checkpoint), trials) in jobs.iter().zip(checkpoints).zip(results) {
            let ChosenCheckpoint { step, probes } = checkpoint;
            self.cells(job).eval.result(|| Ok(EvalResult { probes, step, trials }))?;
        }
        Ok(())
    }

    /// Probes a job's last checkpoints on the rig, and chooses the best.
    fn probe(&self, backend: &dyn Backend, job: &Job) -> Result<ChosenCheckpoint> {
        let states = probe_states(job.seed, self.probes);
        let successes_at = |step| {
            let policy = self.load_policy(&self.cells(job).train, step)?;
            let under_test = PolicyUnderTest { policy: &policy, log: self.trial_log(job, step) };
            let results = try_by_turns(backend, &[under_test], &states)?;
            Ok(count_successes(&results[0]))
        };
        choose_checkpoint(&self.settings(job).checkpoint_steps(), self.probes, successes_at)
    }
}
