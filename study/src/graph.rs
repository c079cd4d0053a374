//! A study as cells that other programs can schedule: collecting for each replicate, then each policy, then the report.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::json;
use showhow_base::durable::FolderLock;

use crate::cells::Cell;
use crate::run::MANIFEST;
use crate::runner::{Job, Silent};
use crate::{Record, StudyRun, Watch};

/// What a cell does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CellKind {
    /// Collects and curates all that one replicate of a scenario learns from.
    Collect,
    /// Trains one policy and evaluates it.
    Policy,
    /// Measures the data, and writes the results and the page.
    Report,
}

/// A piece of work that any machine with the study's folder can do.
#[derive(Clone, Debug, Serialize)]
pub struct CellStatus {
    /// For [`StudyRun::compute`].
    pub id: String,
    /// What it does.
    pub stage: CellKind,
    /// In words.
    pub about: String,
    /// The cells that must be done first. They stand earlier in the list.
    pub after: BTreeSet<String>,
    /// Whether its result is there.
    pub done: bool,
}

impl StudyRun<'_> {
    /// The cell that gathers these jobs' data. Its result names the swept variants that the operator could not do.
    fn gathering(&self, jobs: &[Job]) -> Cell {
        let (out, pools) = (self.runner.out, &self.runner.pools);
        Cell::new(
            out,
            "gather",
            jobs.iter()
                .map(|job| {
                    json!([job.task.scenario.name, job.variant.name, job.data_cell(out, pools).id])
                })
                .collect(),
        )
    }

    /// The id of the report's cell. Studies may share a folder, which holds only the last one's report.
    pub(super) fn report_id(&self) -> String {
        let trials = self
            .plans
            .iter()
            .flat_map(|plan| self.jobs(plan))
            .map(|job| self.runner.cells(&job)[1].id.clone());
        Cell::new(self.runner.out, "report", json!([self.study, Vec::from_iter(trials)])).id
    }

    /// Each cell, with the jobs that it has still to do.
    fn graph(&self) -> Result<Vec<(CellStatus, Vec<Job<'_>>)>> {
        ensure!(
            self.capabilities.repeatable,
            "a study on a real rig has phases in place of cells; see --phase"
        );
        let (mut cells, mut policies) =
            (Vec::new(), BTreeMap::<String, (CellStatus, Vec<Job>)>::new());
        let all = Vec::from_iter(self.plans.iter().map(|plan| self.jobs(plan)));
        for (jobs, replicate) in
            all.iter().flat_map(|jobs| (0..self.study.replicates).map(move |it| (jobs, it)))
        {
            let jobs =
                Vec::from_iter(jobs.iter().copied().skip(replicate).step_by(self.study.replicates));
            let (gathering, about) = (
                self.gathering(&jobs),
                format!("{}, replicate {}", jobs[0].task.scenario.name, replicate + 1),
            );
            let impossible: Vec<String> = gathering.stored()?.unwrap_or_default();
            // A local run gathers without this cell.
            let done = gathering.has_result()
                || jobs.iter().all(|job| self.runner.cells(job)[1].has_result());
            for job in &jobs {
                let ([train, eval], about) =
                    (self.runner.cells(job), format!("{about}: {}", job.variant.name));
                let new = CellStatus {
                    id: train.id.clone(),
                    stage: CellKind::Policy,
                    about,
                    after: BTreeSet::new(),
                    done: true,
                };
                let (listed, left) = policies.entry(train.id).or_insert((new, Vec::new()));
                listed.after.insert(gathering.id.clone());
                left.extend(
                    (!eval.has_result() && !impossible.contains(&job.variant.name)).then_some(*job),
                );
                listed.done = left.is_empty();
            }
            cells.push((
                CellStatus {
                    done,
                    id: gathering.id,
                    stage: CellKind::Collect,
                    about,
                    after: BTreeSet::new(),
                },
                jobs,
            ));
        }
        cells.extend(policies.into_values());
        let (id, after) = (self.report_id(), cells.iter().map(|(it, _)| it.id.clone()).collect());
        let done = Record::read(self.runner.out).is_ok_and(|it| it.cell == id)
            && cells.iter().all(|(it, _)| it.done);
        cells.push((
            CellStatus { id, stage: CellKind::Report, about: self.study.name.clone(), after, done },
            Vec::new(),
        ));
        Ok(cells)
    }

    /// Every cell, each after those that it needs. It writes nothing.
    pub fn cells(&self) -> Result<Vec<CellStatus>> {
        Ok(self.graph()?.into_iter().map(|(listed, _)| listed).collect())
    }

    /// Computes one cell, unless it is done. Cells that do not need each other may run side by side.
    pub fn compute(&self, id: &str, watch: Watch) -> Result<()> {
        let (graph, out) = (self.graph()?, self.runner.out);
        let (cell, jobs) = graph
            .iter()
            .find(|(it, _)| it.id == id)
            .with_context(|| format!("this study has no cell `{id}`; see --list-cells"))?;
        if let Some((missing, _)) =
            graph.iter().find(|(it, _)| !cell.done && !it.done && cell.after.contains(&it.id))
        {
            anyhow::bail!("`{id}` needs `{}` ({}) first", missing.id, missing.about);
        }
        let _lock = (cell.stage != CellKind::Report)
            .then(|| FolderLock::share(out, MANIFEST))
            .transpose()?;
        match cell.stage {
            _ if cell.done => Ok(()),
            CellKind::Collect => {
                let (monitor, mut impossible) = (watch(&cell.about, jobs.len()), Vec::new());
                for job in jobs {
                    impossible.extend(
                        (!self.is_possible(job, &Silent(&*monitor))?).then_some(&job.variant.name),
                    );
                    monitor.advance(1);
                }
                self.gathering(jobs).result(|| Ok(json!(impossible))).map(drop)
            }
            CellKind::Policy => self.runner.run(&cell.about, jobs, watch).map(drop),
            CellKind::Report => self.report(watch).map(drop),
        }
    }
}
