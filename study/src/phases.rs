//! A study on a real rig, in three phases that can run on different days and machines.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde_json::json;
use showhow_base::{Unwatched, durable};
use showhow_dataset::Dataset;
use showhow_policy::{Inputs, TrainedPolicy};
use showhow_teach::{
    Backend, Capabilities, Collection, PolicyUnderTest, TeachError, conditions, logged,
    trial_states, try_by_turns,
};

use crate::Watch;
use crate::cells::Cell;
use crate::data::DataSource;
use crate::file::{Amount, Origin, Variant};
use crate::runner::{EvalResult, Job, JobRunner, choose, probe_states};
use crate::task::Task;

/// A part of a study's work.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    /// A person demonstrates.
    Collect,
    /// It needs no rig.
    Train,
    /// A person judges the trials. The report follows.
    Eval,
}

/// Fits a variant to what its backend can do, and fails if it asks for more.
pub(super) fn adapt(variant: &mut Variant, capabilities: Capabilities) -> Result<()> {
    let name = &variant.name;
    ensure!(
        capabilities.object_poses
            || *variant.policy.inputs.get_or_insert(Inputs::Cameras) == Inputs::Cameras,
        "`{name}`: a real rig gives no poses of objects, so its policy needs `inputs = \"cameras\"`"
    );
    if capabilities.simulated_operator {
        return Ok(());
    }
    for supply in &variant.supplies {
        let Origin::Collected { operator, noise, .. } = &supply.origin else { continue };
        ensure!(
            operator.name == "expert" && variant.swept.is_none() && noise.system == 0.0,
            "`{name}`: operator profiles and system noise exist only in simulation"
        );
        ensure!(
            matches!(supply.amount, Amount::Episodes(_)),
            "`{name}`: on a real rig, collect by `episodes`"
        );
    }
    Ok(())
}

/// A study's folder holds a file of this name if its work was done on the twin.
const REHEARSAL: &str = "rehearsal-on-the-twin.txt";

impl JobRunner<'_> {
    /// Whether the work in this folder was done on the twin.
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

    /// Each collection that these jobs draw from, with the episodes that it has and those that it needs.
    pub(super) fn collections(
        &self,
        jobs: &[Job],
    ) -> Result<BTreeMap<Cell, (Collection, [usize; 2])>> {
        let mut collections = BTreeMap::new();
        for job in jobs {
            let mut end = 0;
            for (well, supply) in
                job.wells(self.out, &self.pools).into_iter().zip(&job.variant.supplies)
            {
                end += if let Amount::Episodes(count) = supply.amount { count } else { 0 };
                let DataSource::Collected(cell, collection) = well else { continue };
                let stored = Dataset::episodes_in(&cell.folder)?;
                let (_, [_, needed]) =
                    collections.entry(cell).or_insert((*collection, [stored, 0]));
                *needed = end.max(*needed);
            }
        }
        Ok(collections)
    }

    /// Changes the modality after every `turn` episodes, and the first one with every round, so that practice and
    /// tiredness favour none.
    pub(super) fn collect_by_turns(&self, jobs: &[Job], turn: usize) -> Result<()> {
        let mut collections = Vec::from_iter(self.collections(jobs)?);
        if collections.iter().all(|(_, (_, [stored, needed]))| stored >= needed) {
            return Ok(());
        }
        let backend = self.connect(jobs[0].task)?;
        let most = collections.iter().map(|(_, (_, [_, needed]))| *needed).max().unwrap_or(0);
        for round in 1..=most.div_ceil(turn) {
            for (cell, (collection, [stored, needed])) in &collections {
                let episodes = (round * turn).min(*needed);
                if episodes > *stored {
                    eprintln!(
                        "\nThe modality is now {}, up to its episode {episodes} of {needed}.",
                        collection.modality
                    );
                    ensure!(
                        collection.run(&*backend, episodes, &cell.folder, &Unwatched)?.episodes
                            >= episodes,
                        TeachError::Stopped
                    );
                }
            }
            collections.rotate_left(1);
        }
        Ok(())
    }

    pub(super) fn is_trained(&self, job: &Job) -> bool {
        showhow_policy::is_finished(&self.cells(job)[0].folder)
    }

    /// The file of a checkpoint's trials. It does not depend on their number, so that more can be added.
    fn log(&self, job: &Job, step: usize) -> PathBuf {
        let settings = json!([self.cells(job)[0].id, conditions(&job.task.scenario)]);
        Cell::lasting(self.out, "trials", settings).folder.join(format!("{step}.json"))
    }

    /// The fewest probes and trials that a person has still to judge for a job.
    pub(super) fn trials_left(&self, job: &Job) -> Result<usize> {
        let logs = self
            .settings(job)
            .checkpoint_steps()
            .into_iter()
            .map(|step| logged(&self.log(job, step)));
        let done = logs.collect::<Result<Vec<_>, _>>()?.concat();
        let wanted =
            [probe_states(job.seed, self.probes), trial_states(job.seed, job.trials)].concat();
        Ok(wanted.iter().filter(|&state| done.iter().all(|trial| trial.state != *state)).count())
    }

    pub(super) fn train_all(&self, jobs: &[Job], watch: Watch) -> Result<()> {
        for job in jobs.iter().filter(|job| !self.is_trained(job)) {
            let (data, settings) =
                (job.gather(self.out, &self.pools, &Unwatched)?, self.settings(job));
            let monitor = watch(
                &format!("{}: train {}", job.task.scenario.name, job.variant.name),
                settings.steps(),
            );
            showhow_policy::train(
                &data.datasets,
                &settings,
                job.seed,
                self.device,
                &self.cells(job)[0].folder,
                &*monitor,
            )?;
        }
        Ok(())
    }

    /// Evaluates the policies of each replicate by turns and blind.
    pub(super) fn try_all(&self, jobs: &[Job]) -> Result<()> {
        let mut replicates = BTreeMap::<_, Vec<&Job>>::new();
        for job in jobs.iter().filter(|job| !self.cells(job)[1].has_result()) {
            if !self.is_trained(job) {
                bail!(
                    "`{}` is not trained yet; run the study with --phase train",
                    job.variant.name
                );
            }
            replicates.entry(job.seed.0).or_default().push(job);
        }
        for jobs in replicates.into_values() {
            let backend = self.connect(jobs[0].task)?;
            let load = |job: &Job, step| {
                TrainedPolicy::load_step(&self.cells(job)[0].folder, Some(step), self.device)
            };
            let mut chosen = Vec::new();
            for job in &jobs {
                let states = probe_states(job.seed, self.probes);
                let successes = |step| {
                    let entrant =
                        PolicyUnderTest { policy: &load(job, step)?, log: self.log(job, step) };
                    Ok(try_by_turns(&*backend, &[entrant], &states)?[0]
                        .iter()
                        .filter(|trial| trial.success)
                        .count())
                };
                let (step, probes) =
                    choose(&self.settings(job).checkpoint_steps(), self.probes, successes)?;
                chosen.push((load(job, step)?, step, probes));
            }
            let entrants = jobs.iter().zip(&chosen).map(|(job, (policy, step, _))| {
                PolicyUnderTest { policy, log: self.log(job, *step) }
            });
            let results = try_by_turns(
                &*backend,
                &Vec::from_iter(entrants),
                &trial_states(jobs[0].seed, jobs[0].trials),
            )?;
            for ((job, (_, step, probes)), trials) in jobs.iter().zip(chosen).zip(results) {
                self.cells(job)[1].result(|| Ok(EvalResult { probes, step, trials }))?;
            }
        }
        Ok(())
    }
}
