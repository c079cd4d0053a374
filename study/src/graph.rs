//! A study as cells that other programs can schedule: collecting for each replicate, then each
//! policy, then the report.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::json;
use showhow_base::durable::FolderLock;

use crate::cells::{Cell, MANIFEST};
use crate::job::Job;
use crate::record::Record;
use crate::run::StudyRun;
use crate::runner::JobCells;
use crate::watch::{Silent, Watch};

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
    /// The name that [`StudyRun::compute`] takes.
    pub id: String,
    /// What it does.
    pub stage: CellKind,
    /// The scenario, replicate and condition, in words.
    pub about: String,
    /// The cells that must be done first. They stand earlier in the list.
    pub after: BTreeSet<String>,
    /// Whether its result is there.
    pub done: bool,
}

/// A cell, with the jobs that computing it takes.
struct Node<'a> {
    status: CellStatus,
    jobs: Vec<Job<'a>>,
}

impl StudyRun<'_> {
    /// Lists every cell, each after those that it needs. It writes nothing.
    pub fn cells(&self) -> Result<Vec<CellStatus>> {
        Ok(self.graph()?.into_iter().map(|node| node.status).collect())
    }

    /// Computes one cell, unless it is done. Cells that do not need each other may run side by
    /// side.
    pub fn compute(&self, id: &str, watch: Watch) -> Result<()> {
        // Find the cell, and check that all that it needs is done.
        let graph = self.graph()?;
        let Node { status: cell, jobs } = graph
            .iter()
            .find(|node| node.status.id == id)
            .with_context(|| format!("this study has no cell `{id}`; see --list-cells"))?;
        let mut unfinished = graph.iter().map(|node| &node.status).filter(|other| !other.done);
        if !cell.done
            && let Some(missing) = unfinished.find(|other| cell.after.contains(&other.id))
        {
            bail!("`{id}` needs `{}` ({}) first", missing.id, missing.about);
        }

        // Cells share the folder, except for the report, which claims it for itself.
        let _lock = match cell.stage {
            CellKind::Report => None,
            _ => Some(FolderLock::share(self.runner.out, MANIFEST)?),
        };
        if cell.done {
            return Ok(());
        }
        match cell.stage {
            CellKind::Collect => self.gather_replicate(&cell.about, jobs, watch),
            CellKind::Policy => self.runner.run(&cell.about, jobs, watch).map(drop),
            CellKind::Report => self.report(watch).map(drop),
        }
    }

    fn gather_replicate(&self, about: &str, jobs: &[Job], watch: Watch) -> Result<()> {
        let monitor = watch(about, jobs.len());
        let mut impossible = Vec::new();
        for job in jobs {
            if !self.try_gather(job, &Silent(&*monitor))? {
                impossible.push(&job.variant.name);
            }
            monitor.advance(1);
        }
        self.gather_cell(jobs).result(|| Ok(json!(impossible)))?;
        Ok(())
    }

    /// Names the cell that gathers these jobs' data. Its result lists the swept variants that the
    /// operator could not do.
    fn gather_cell(&self, jobs: &[Job]) -> Cell {
        let identity = |job: &Job| {
            let data = job.data_cell(self.runner.out, &self.runner.pools);
            json!([job.task.scenario.name, job.variant.name, data.id])
        };
        Cell::new(self.runner.out, "gather", jobs.iter().map(identity).collect())
    }

    fn graph(&self) -> Result<Vec<Node<'_>>> {
        ensure!(
            self.capabilities.repeatable,
            "a study on a real rig has phases in place of cells; see --phase"
        );

        // Each replicate of each scenario collects in one cell, which its policies follow.
        let mut nodes = Vec::new();
        let mut policies = BTreeMap::new();
        for plan in &self.plans {
            let all_jobs = self.jobs(plan);
            for replicate in 0..self.study.replicates {
                let jobs = all_jobs.iter().skip(replicate).step_by(self.study.replicates);
                let about = format!("{}, replicate {}", plan.task.scenario.name, replicate + 1);
                nodes.push(self.replicate_node(jobs.copied().collect(), about, &mut policies)?);
            }
        }
        nodes.extend(policies.into_values());

        // The report follows all other cells.
        let id = self.report_id();
        let is_written = Record::read(self.runner.out).is_ok_and(|record| record.cell == id);
        let status = CellStatus {
            id,
            stage: CellKind::Report,
            about: self.study.name.clone(),
            after: nodes.iter().map(|node| node.status.id.clone()).collect(),
            done: is_written && nodes.iter().all(|node| node.status.done),
        };
        nodes.push(Node { status, jobs: Vec::new() });
        Ok(nodes)
    }

    /// Gives the node that collects for one replicate, and adds its jobs to `policies`. Jobs with
    /// the same training share a node there.
    fn replicate_node<'j>(
        &self,
        jobs: Vec<Job<'j>>,
        about: String,
        policies: &mut BTreeMap<String, Node<'j>>,
    ) -> Result<Node<'j>> {
        let gather = self.gather_cell(&jobs);
        let impossible: Vec<String> = gather.stored()?.unwrap_or_default();
        // A local run gathers without this cell.
        let done =
            gather.has_result() || jobs.iter().all(|job| self.runner.cells(job).eval.has_result());

        for job in &jobs {
            let JobCells { train, eval } = self.runner.cells(job);
            let status = CellStatus {
                id: train.id.clone(),
                stage: CellKind::Policy,
                about: format!("{about}: {}", job.variant.name),
                after: BTreeSet::new(),
                done: true,
            };
            let policy = policies.entry(train.id).or_insert(Node { status, jobs: Vec::new() });
            policy.status.after.insert(gather.id.clone());
            if !eval.has_result() && !impossible.contains(&job.variant.name) {
                policy.jobs.push(*job);
                policy.status.done = false;
            }
        }

        let status = CellStatus {
            id: gather.id,
            stage: CellKind::Collect,
            about,
            after: BTreeSet::new(),
            done,
        };
        Ok(Node { status, jobs })
    }
}
