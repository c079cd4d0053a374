//! `showhow study`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;
use showhow::base::{Described, Seed};
use showhow::study::file::Study;
use showhow::study::{Phase, Slurm, StudyRun};

use super::progress::{Bar, watch};
use super::results::describe;
use super::robot::RobotFlags;
use super::{LongRun, Output, choice, table};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("part").args(["list_cells", "cell", "slurm"]).conflicts_with_all(["phase", "dry_run"]))]
pub struct Arguments {
    /// quick, paper, paper-vision, paper-real, cameras, policies, scaling, operators, curation,
    /// noise, or a TOML file
    #[arg(default_value = "quick")]
    study: String,
    /// The folder for its datasets, checkpoints and report
    #[arg(long, default_value = "showhow-study")]
    out: PathBuf,
    #[command(flatten)]
    run: LongRun,
    #[command(flatten)]
    robot: RobotFlags,
    /// On a real rig, do only this part. `train` needs no rig, and `eval` ends with the report
    #[arg(long, value_parser = choice::<Phase>())]
    phase: Option<Phase>,
    /// List the cells, with what each needs and whether it is done
    #[arg(long, help_heading = "On a cluster")]
    list_cells: bool,
    /// Compute only this cell
    #[arg(long, value_name = "ID", help_heading = "On a cluster")]
    cell: Option<String>,
    /// Submit the missing cells to Slurm, and wait for them. Ctrl-C leaves them running
    #[arg(long, help_heading = "On a cluster")]
    slurm: bool,
    /// Only submit them
    #[arg(long, requires = "slurm", help_heading = "On a cluster")]
    no_wait: bool,
    /// Options for sbatch, such as --partition=gpu
    #[arg(last = true, requires = "slurm", help_heading = "On a cluster")]
    sbatch_options: Vec<String>,
}

impl Arguments {
    fn on_slurm(&self, run: &StudyRun) -> Result<Output> {
        let words = [
            "study".into(),
            self.study.clone(),
            format!("--seed={}", self.run.seed),
            format!("--device={}", self.run.device),
            "--out".into(),
        ];
        let command = [std::env::current_exe()?.into()]
            .into_iter()
            .chain(words.map(OsString::from))
            .chain([self.out.clone().into()]);
        let slurm = Slurm { run, command: command.collect(), options: &self.sbatch_options };
        let submitted = slurm.submit()?;
        let cells = run.cells()?;
        let name = slurm.name()?;
        let done = cells.iter().filter(|it| it.done).count();
        let summary = format!(
            "{done} of {} cells are done, and {submitted} were submitted under the job name \
             {name}.",
            cells.len()
        );
        let mut output = if self.no_wait {
            Output::new([summary], json!({}))
        } else {
            eprintln!("{summary}");
            slurm.wait(&Bar::new("cells", cells.len()))?;
            describe(&self.out)?
        };
        output.json["submitted"] = submitted.into();
        output.json["job_name"] = name.into();
        Ok(output)
    }

    pub fn run(self) -> Result<Output> {
        let study = Study::load(&self.study)?;
        ensure!(
            self.phase.is_none() || self.robot.is_real(),
            "--phase needs --robot franka, also where it only trains"
        );
        let run =
            StudyRun::new(&study, &self.robot, Seed(self.run.seed), self.run.device, &self.out)?;
        if self.list_cells {
            let cells = run.cells()?;
            let rows = cells.iter().map(|it| {
                let after = if it.after.len() > 2 {
                    "all above".into()
                } else {
                    Vec::from_iter(it.after.iter().cloned()).join(" ")
                };
                [
                    it.id.clone(),
                    it.stage.to_string(),
                    it.about.clone(),
                    after,
                    if it.done { "yes" } else { "no" }.into(),
                ]
            });
            return Ok(Output::new(
                [table(["cell", "stage", "about", "after", "done"], rows)],
                json!({"cells": cells}),
            ));
        } else if let Some(id) = &self.cell {
            return run
                .compute(id, &watch)
                .map(|()| Output::new([format!("`{id}` is done.")], json!({"cell": id})));
        } else if self.slurm {
            return self.on_slurm(&run);
        }
        self.run.announce(run.forecast()?, |watch| {
            match self.phase {
                None => drop(run.execute(watch)?),
                Some(Phase::Eval) => {
                    drop(run.work_on(Phase::Eval, watch).and_then(|()| run.report(watch))?)
                }
                Some(phase) => {
                    run.work_on(phase, watch)?;
                    return Ok(Output::new(
                        [format!("The phase `{phase}` is finished.")],
                        json!({"phase": phase.to_string()}),
                    ));
                }
            }
            describe(&self.out)
        })
    }
}
