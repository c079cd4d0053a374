//! `showhow user-study`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use showhow::analysis::page::check_replaceable;
use showhow::scenarios::{Described, Modality, UserStudy};
use showhow::user_study::{Interviewer, SIMULATED_OPERATOR, Sitting, TWIN, analyse};

use super::collect::OperatorChoice;
use super::robot::RobotFlags;
use super::{Output, operator_note, table};

const USUAL_FOLDER: &str = "showhow-user-study";
const POLL: Duration = Duration::from_millis(50);
/// More than anybody practises.
const PRACTICE_EPISODES: usize = 999;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Take the next participant through the protocol, or go on with one who was interrupted
    Run(Run),
    /// Analyse a study's folder, or a CSV file of answers
    Report(Report),
}

#[derive(clap::Args)]
pub struct Run {
    /// paper, desk, or a TOML file [default: paper, or desk for a person at the simulator]
    protocol: Option<String>,
    /// The folder for all participants
    #[arg(long, default_value = USUAL_FOLDER)]
    out: PathBuf,
    /// Such as P03 [default: the next new one]
    #[arg(long)]
    participant: Option<String>,
    /// `simulated` rehearses the protocol, with the simulated operator at the arm
    #[arg(long, value_enum, default_value_t = OperatorChoice::Human)]
    operator: OperatorChoice,
    #[command(flatten)]
    robot: RobotFlags,
}

#[derive(clap::Args)]
pub struct Report {
    /// What `run` wrote, or a CSV file with one row for each participant and modality
    #[arg(default_value = USUAL_FOLDER)]
    source: PathBuf,
    /// The page [default: report.html in the folder, or the file's name with .html]
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl Verb {
    pub fn run(self) -> Result<Output> {
        match self {
            Self::Run(arguments) => arguments.run(),
            Self::Report(arguments) => arguments.run(),
        }
    }
}

impl Interviewer for &Run {
    fn ask(&mut self, question: &str, choices: &[String]) -> Result<usize> {
        loop {
            let hint =
                if choices.len() == 1 { "Press Enter".into() } else { format!("Type one of {}", choices.join(", ")) };
            eprintln!("\n{}\n{hint}:", super::printable(question));
            let mut line = String::new();
            ensure!(std::io::stdin().read_line(&mut line)? > 0, "the input has ended; every answer is kept");
            // Any start of a choice will do, if it is that of only one.
            let fitting =
                Vec::from_iter((0..choices.len()).filter(|&at| choices[at].starts_with(&line.trim().to_lowercase())));
            if let [only] = fitting[..] {
                return Ok(only);
            }
        }
    }

    /// A process can open only one window and hand its terminal to only one rig, so each block is a `collect` of its own.
    fn collect(
        &mut self,
        scenario: &str,
        modality: Modality,
        episodes: Option<usize>,
        out: &Path,
        meanwhile: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let (operator, practice) =
            if self.operator == OperatorChoice::Human { ("human", PRACTICE_EPISODES) } else { ("simulated", 1) };
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["collect", "--operator", operator, "--modality", &modality.to_string()]).args(self.robot.words());
        command
            .arg(format!("--episodes={}", episodes.unwrap_or(practice)))
            .arg("--out")
            .arg(std::path::absolute(out)?)
            .args(["--", scenario]);
        let (mut child, mut polls) = (command.stdout(Stdio::null()).spawn()?, 0);
        loop {
            if let Some(status) = child.try_wait()? {
                return status.success().then_some(()).context("the collection failed");
            }
            std::thread::sleep(POLL);
            polls += 1;
            if polls % 20 == 0 {
                // The arm is in the participant's hands, so a clock that cannot be saved waits until they are done.
                drop(meanwhile());
            }
        }
    }
}

impl Run {
    fn run(self) -> Result<Output> {
        let (is_simulated, is_real) = (self.operator == OperatorChoice::Simulated, self.robot.is_real());
        let study = UserStudy::load(self.protocol.as_deref().unwrap_or(if is_real || is_simulated {
            "paper"
        } else {
            "desk"
        }))?;
        study.modalities.iter().try_for_each(|&it| super::collect::check_possible(it, !is_simulated, is_real))?;
        let setting = if self.robot.is_twin()? {
            TWIN
        } else if is_real {
            "rig"
        } else if is_simulated {
            SIMULATED_OPERATOR
        } else {
            "simulator"
        };
        let mut sitting = Sitting::open(&study, &self.out, setting, self.participant.as_deref())?;
        let id = sitting.id.clone();
        eprintln!(
            "This is participant {id}. Every answer is saved at once; Ctrl-C stops, and --participant {id} goes on."
        );
        sitting.run(&mut &self).with_context(|| format!("{id} has not finished (add --participant {id} to go on)"))?;
        let text = format!(
            "{id} has finished. `showhow user-study report {}` analyses all participants so far.",
            self.out.display()
        );
        Ok(Output::new(
            [text, operator_note(is_simulated)],
            json!({"participant": id, "simulated_operator": is_simulated}),
        ))
    }
}

impl Report {
    fn run(self) -> Result<Output> {
        let usual =
            if self.source.is_dir() { self.source.join("report.html") } else { self.source.with_extension("html") };
        let (page, (name, analysis)) = (self.report.unwrap_or(usual), analyse(&self.source)?);
        ensure!(
            !analysis.outcomes.is_empty(),
            "{}: holds no answers yet, or no column that showhow knows",
            self.source.display()
        );
        check_replaceable(&page, "User study: ")?;
        analysis.write(&name, &page)?;
        let (medians, clear) = (analysis.medians(), analysis.tests(|pair| pair.corrected_p_value < 0.05));
        let mut json = json!(analysis);
        json["report"] = page.display().to_string().into();
        let paragraphs = [
            table(medians.0, medians.1),
            if clear.1.is_empty() {
                "No pair differs at a corrected p below 0.05.".into()
            } else {
                format!("\n{}", table(clear.0, clear.1))
            },
            analysis.notes(),
            operator_note(analysis.simulated_operator),
            format!("Report: {}", page.display()),
        ];
        Ok(Output::new(paragraphs, json))
    }
}
