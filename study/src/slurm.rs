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

use crate::cells::MANIFEST;
use crate::graph::{CellKind, CellStatus};
use crate::run::StudyRun;

const SCRIPT: &str = "cell.sh";
/// Each cell's last task, such as `17_3`.
const TASKS: &str = "tasks.json";
/// The cells and the command reach the script as arguments, so that no path or name is ever read as
/// shell code.
const SCRIPT_TEXT: &str = r#"#!/bin/sh
cell=$(echo "$1" | cut -d, -f$((SLURM_ARRAY_TASK_ID + 1)))
shift
exec "$@" --cell "$cell"
"#;
/// Slurm's usual `MaxArraySize` allows this many.
const LONGEST_ARRAY: usize = 1000;
const SHORTEST_POLL: Duration = Duration::from_secs(5);
const LONGEST_POLL: Duration = Duration::from_secs(120);
/// A busy or restarting controller fails calls for a while. They may fail for this long.
const OUTAGE: Duration = Duration::from_secs(15 * 60);

/// A study on a cluster whose nodes share its folder.
pub struct Slurm<'a> {
    /// The study whose cells are submitted.
    pub run: &'a StudyRun<'a>,
    /// The program and the arguments that run it, to which `--cell ID` is added.
    pub command: Vec<OsString>,
    /// The user's own options for `sbatch`.
    pub options: &'a [String],
}

/// The Slurm task of each cell, by the cell's id.
type Tasks = BTreeMap<String, String>;

/// The state of a study on the cluster.
struct Survey {
    cells: Vec<CellStatus>,
    /// The tasks that are waiting or running.
    tasks: Tasks,
}

/// Runs one of Slurm's programs, and gives what it prints.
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

/// Waits until the next look at the queue: a tenth of the time waited so far, within bounds.
fn pause(waited: Duration, monitor: &dyn Monitor) -> Result<()> {
    let end = Instant::now() + (waited / 10).clamp(SHORTEST_POLL, LONGEST_POLL);
    while Instant::now() < end {
        monitor.check()?;
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

impl Slurm<'_> {
    /// Gives the folder of the script and of the jobs' logs.
    pub fn folder(&self) -> Result<PathBuf> {
        Ok(std::path::absolute(self.run.runner.out)?.join("slurm"))
    }

    /// Gives the jobs' name, by which they are told from others that have their numbers by now.
    pub fn name(&self) -> Result<String> {
        let folder = self.folder()?.canonicalize()?;
        let hash = hash_of(&json!(folder.to_string_lossy()));
        Ok(format!("showhow-{}", &hash[..8]))
    }

    /// Reads the queue before the cells, so that a cell that ends in between is seen as done.
    fn survey(&self) -> Result<Survey> {
        let name = self.name()?;
        let queue =
            call("squeue", ["--noheader", "--array", "--all", "--format=%i", "--name", &name])?;
        let queue = BTreeSet::from_iter(queue.split_whitespace());
        let path = self.folder()?.join(TASKS);
        let mut tasks = if path.exists() { durable::read_json(&path)? } else { Tasks::new() };
        tasks.retain(|_, task| queue.contains(task.as_str()));
        Ok(Survey { cells: self.run.cells()?, tasks })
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

        // Group the cells that have no task by their stage and by the cells that they wait for.
        let Survey { cells, mut tasks } = self.survey()?;
        let unfinished = || cells.iter().filter(|cell| !cell.done);
        let unfinished_ids = BTreeSet::from_iter(unfinished().map(|cell| &cell.id));
        let mut arrays = BTreeMap::<_, Vec<&str>>::new();
        for cell in unfinished() {
            // A task that waits for a lost one would wait for ever.
            let needs = Vec::from_iter(cell.after.iter().filter(|id| unfinished_ids.contains(id)));
            let is_stranded = needs.iter().any(|&id| !tasks.contains_key(id));
            if is_stranded && let Some(task) = tasks.remove(&cell.id) {
                drop(call("scancel", [task]));
            }
            if !tasks.contains_key(&cell.id) {
                arrays.entry((cell.stage, needs)).or_default().push(&cell.id);
            }
        }

        // Submit each group as job arrays, and record their tasks at once.
        for ((stage, needs), ids) in &arrays {
            for ids in ids.chunks(LONGEST_ARRAY) {
                let after = Vec::from_iter(needs.iter().map(|&id| tasks[id].as_str()));
                let job = self.submit_array(*stage, ids, &after)?;
                for (at, &id) in ids.iter().enumerate() {
                    tasks.insert(id.into(), format!("{job}_{at}"));
                }
                durable::write_json(&folder.join(TASKS), &tasks)?;
            }
        }
        Ok(arrays.values().map(Vec::len).sum())
    }

    /// Submits the cells `ids` to run once the tasks `after` have succeeded, and gives the job's
    /// number.
    fn submit_array(&self, stage: CellKind, ids: &[&str], after: &[&str]) -> Result<u64> {
        // A later option wins, so the user's may replace the log's name but not what follows them.
        let folder = self.folder()?;
        let log_folder = folder.to_string_lossy().replace('%', "%%");
        let mut options = vec![format!("--output={log_folder}/{stage}-%A_%a.log")];
        options.extend_from_slice(self.options);
        options.extend([
            "--parsable".into(),
            "--kill-on-invalid-dep=yes".into(),
            format!("--job-name={}", self.name()?),
            format!("--array=0-{}", ids.len() - 1),
        ]);
        if !after.is_empty() {
            options.push(format!("--dependency=afterok:{}", after.join(":")));
        }

        // The script follows, with the cells and the command as its arguments.
        let mut arguments = Vec::from_iter(options.into_iter().map(OsString::from));
        arguments.push(folder.join(SCRIPT).into());
        arguments.push(ids.join(",").into());
        arguments.extend_from_slice(&self.command);

        let printed = call("sbatch", arguments)?;
        let number = printed.trim().split(';').next().and_then(|text| text.parse().ok());
        number.with_context(|| format!("sbatch gave no job's number: {printed}"))
    }

    /// Waits until every cell is done, or none is on its way any more. An interruption leaves the
    /// jobs running.
    pub fn wait(&self, monitor: &dyn Monitor) -> Result<()> {
        let started = Instant::now();
        let mut last_answer = Instant::now();
        let mut counted = 0;
        loop {
            // Look at the queue, and sit out a short outage.
            let Survey { cells, tasks } = match self.survey() {
                Ok(survey) => survey,
                Err(error) if last_answer.elapsed() > OUTAGE => return Err(error),
                Err(_) => {
                    pause(started.elapsed(), monitor)?;
                    continue;
                }
            };
            last_answer = Instant::now();

            // Count the cells that have finished since the last look.
            let left = Vec::from_iter(cells.iter().filter(|cell| !cell.done));
            let done = counted.max(cells.len() - left.len());
            monitor.advance(done - counted);
            counted = done;
            let Some(first) = left.first() else { return Ok(()) };

            // Give up once no cell is both queued and free to run.
            let is_missing = |id: &String| left.iter().any(|cell| cell.id == *id);
            let can_run = |cell: &&CellStatus| {
                tasks.contains_key(&cell.id) && !cell.after.iter().any(is_missing)
            };
            if !left.iter().any(can_run) {
                bail!(
                    "{} of {} cells were cancelled, failed or wait for those, first `{}` ({}); \
                     the logs are in {}. The same command submits only what is missing",
                    left.len(),
                    cells.len(),
                    first.id,
                    first.about,
                    self.folder()?.display()
                );
            }
            pause(started.elapsed(), monitor)?;
        }
    }
}
