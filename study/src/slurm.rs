//! Submits a study's cells to Slurm as job arrays. It needs only `sbatch`, `squeue` and `scancel`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use showhow_base::Monitor;
use showhow_base::durable::{self, FolderLock};
use showhow_base::hash::hash_of;

use crate::run::MANIFEST;
use crate::{CellStatus, StudyRun};

const SCRIPT: &str = "cell.sh";
/// Each cell's last task, such as `17_3`.
const TASKS: &str = "tasks.json";
/// The cells and the command reach the script as arguments, so that no path or name is ever read as shell code.
const SCRIPT_TEXT: &str = r#"#!/bin/sh
cell=$(echo "$1" | cut -d, -f$((SLURM_ARRAY_TASK_ID + 1)))
shift
exec "$@" --cell "$cell"
"#;
/// Slurm's usual `MaxArraySize` allows this many.
const LONGEST_ARRAY: usize = 1000;
/// The time between two looks at the queue is a tenth of the time waited so far, within these bounds.
const POLL: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(120)];
/// A busy or restarting controller fails calls for a while. They may fail for this long.
const OUTAGE: Duration = Duration::from_secs(15 * 60);

/// A study on a cluster whose nodes share its folder.
pub struct Slurm<'a> {
    /// The study.
    pub run: &'a StudyRun<'a>,
    /// The program and the arguments that run it, to which `--cell ID` is added.
    pub command: Vec<OsString>,
    /// The user's own, for `sbatch`.
    pub options: &'a [String],
}

fn call(program: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
    let output = Command::new(program)
        .args(arguments)
        .output()
        .with_context(|| format!("`{program}` cannot be run; is this a Slurm login node?"))?;
    ensure!(
        output.status.success(),
        "{program}: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn pause(waited: Duration, monitor: &dyn Monitor) -> Result<()> {
    let end = Instant::now() + (waited / 10).clamp(POLL[0], POLL[1]);
    while Instant::now() < end {
        monitor.check()?;
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

impl Slurm<'_> {
    /// The folder of the script and of the jobs' logs.
    pub fn folder(&self) -> Result<PathBuf> {
        Ok(std::path::absolute(self.run.runner.out)?.join("slurm"))
    }

    /// The jobs' name, by which they are told from others that have their numbers by now.
    pub fn name(&self) -> Result<String> {
        Ok(format!(
            "showhow-{}",
            &hash_of(&json!(self.folder()?.canonicalize()?.to_string_lossy()))[..8]
        ))
    }

    /// The cells, and the task of each that is waiting or running. The queue is read first, so that a cell that ends in
    /// between is seen as done.
    fn survey(&self) -> Result<(Vec<CellStatus>, BTreeMap<String, String>)> {
        let (queue, path) = (
            call(
                "squeue",
                ["--noheader", "--array", "--all", "--format=%i", "--name", &self.name()?],
            )?,
            self.folder()?.join(TASKS),
        );
        let mut tasks: BTreeMap<String, String> =
            if path.exists() { durable::read_json(&path)? } else { BTreeMap::new() };
        let queue = BTreeSet::from_iter(queue.split_whitespace());
        tasks.retain(|_, task| queue.contains(task.as_str()));
        Ok((self.run.cells()?, tasks))
    }

    /// Submits each cell that is neither done nor on its way, and gives their number.
    pub fn submit(&self) -> Result<usize> {
        // The lock is not kept, since the report's cell needs the folder to itself.
        if !self.run.runner.out.join(MANIFEST).exists() {
            FolderLock::share(self.run.runner.out, MANIFEST)?;
        }
        let folder = self.folder()?;
        let _lock = FolderLock::claim(&folder, SCRIPT)?;
        durable::write(&folder.join(SCRIPT), SCRIPT_TEXT.as_bytes())?;
        let (cells, mut tasks) = self.survey()?;
        let left = BTreeSet::from_iter(cells.iter().filter(|it| !it.done).map(|it| &it.id));
        let mut arrays = BTreeMap::<_, Vec<&str>>::new();
        for cell in cells.iter().filter(|it| !it.done) {
            // A task that waits for a lost one would wait for ever.
            let needs = Vec::from_iter(cell.after.iter().filter(|it| left.contains(it)));
            if let Some(stranded) = needs
                .iter()
                .any(|&it| !tasks.contains_key(it))
                .then(|| tasks.remove(&cell.id))
                .flatten()
            {
                drop(call("scancel", [stranded]));
            }
            if !tasks.contains_key(&cell.id) {
                arrays.entry((cell.stage, needs)).or_default().push(&cell.id);
            }
        }
        for ((stage, needs), ids) in arrays
            .iter()
            .flat_map(|(key, ids)| ids.chunks(LONGEST_ARRAY).map(move |ids| (key, ids)))
        {
            let log = format!(
                "--output={}/{stage}-%A_%a.log",
                folder.to_string_lossy().replace('%', "%%")
            );
            let after = Vec::from_iter(needs.iter().map(|&it| tasks[it].as_str())).join(":");
            let ours = [
                "--parsable".into(),
                "--kill-on-invalid-dep=yes".into(),
                format!("--job-name={}", self.name()?),
                format!("--array=0-{}", ids.len() - 1),
            ];
            let options = [log]
                .into_iter()
                .chain(self.options.to_vec())
                .chain(ours)
                .chain((!needs.is_empty()).then(|| format!("--dependency=afterok:{after}")));
            let arguments = options
                .map(OsString::from)
                .chain([folder.join(SCRIPT).into(), ids.join(",").into()])
                .chain(self.command.clone());
            let printed = call("sbatch", arguments)?;
            let job: u64 = printed
                .trim()
                .split(';')
                .next()
                .and_then(|it| it.parse().ok())
                .with_context(|| format!("sbatch gave no job's number: {printed}"))?;
            tasks
                .extend(ids.iter().enumerate().map(|(at, &id)| (id.into(), format!("{job}_{at}"))));
            durable::write_json(&folder.join(TASKS), &tasks)?;
        }
        Ok(arrays.values().map(Vec::len).sum())
    }

    /// Waits until every cell is done, or none is on its way any more. An interruption leaves the jobs running.
    pub fn wait(&self, monitor: &dyn Monitor) -> Result<()> {
        let (mut counted, started, mut last_answer) = (0, Instant::now(), Instant::now());
        loop {
            let (cells, tasks) = match self.survey() {
                Ok(survey) => survey,
                Err(error) if last_answer.elapsed() > OUTAGE => return Err(error),
                Err(_) => {
                    pause(started.elapsed(), monitor)?;
                    continue;
                }
            };
            last_answer = Instant::now();
            let left = Vec::from_iter(cells.iter().filter(|it| !it.done));
            let done = counted.max(cells.len() - left.len());
            monitor.advance(done - std::mem::replace(&mut counted, done));
            let is_missing = |id: &String| left.iter().any(|it| it.id == *id);
            match left.first() {
                None => return Ok(()),
                Some(first)
                    if !left.iter().any(|it| {
                        tasks.contains_key(&it.id) && !it.after.iter().any(is_missing)
                    }) =>
                {
                    bail!(
                        "{} of {} cells were cancelled, failed or wait for those, first `{}` ({}); the logs are in {}. The same command submits \
                     only what is missing",
                        left.len(),
                        cells.len(),
                        first.id,
                        first.about,
                        self.folder()?.display()
                    )
                }
                Some(_) => pause(started.elapsed(), monitor)?,
            }
        }
    }
}
