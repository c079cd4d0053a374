//! `showhow user-study`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use showhow::analysis::page::check_replaceable;
use showhow::base::{Described, Monitor, console};
use showhow::scenarios::{Modality, OperatorProfile, Scenario};
use showhow::sim::Simulator;
use showhow::study::user_study::{
    Interviewer, ParticipantSession, SIMULATED_OPERATOR, TWIN, UserStudy, analyse,
};
use showhow::teach::Backend;
use showhow::viewer::{self, LiveSimulator, Screen};

use super::collect::OperatorChoice;
use super::progress::{Bar, is_interrupted};
use super::robot::RobotFlags;
use super::{Output, operator_note, table};

const USUAL_FOLDER: &str = "showhow-user-study";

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
    pub fn opens_window(&self) -> bool {
        matches!(self, Self::Run(arguments) if arguments.opens_window())
    }

    pub fn run(self) -> Result<Output> {
        match self {
            Self::Run(arguments) => arguments.run(),
            Self::Report(arguments) => arguments.run(),
        }
    }
}

/// Asks at the terminal, and gives the arm that the flags name.
struct TerminalInterviewer<'a> {
    robot: &'a RobotFlags,
    simulated_operator: Option<OperatorProfile>,
    /// The window, for a person at the simulator.
    screen: Option<Screen>,
}

impl Interviewer for TerminalInterviewer<'_> {
    fn ask(&mut self, question: &str, choices: &[String]) -> Result<usize> {
        // The window of the last block would hide the question.
        self.screen.iter().for_each(Screen::close);
        loop {
            let hint = if choices.len() == 1 {
                "Press Enter".into()
            } else {
                format!("Type one of {}", choices.join(", "))
            };
            eprintln!("\n{}\n{hint}:", super::printable(question));
            let line = console::read_line(&Bar::hidden())?;
            let line = line.context("the input has ended; every answer is kept")?;
            // Any start of a choice will do, if it is that of only one.
            let fitting = Vec::from_iter(
                (0..choices.len())
                    .filter(|&at| choices[at].starts_with(&line.trim().to_lowercase())),
            );
            if let [only] = fitting[..] {
                return Ok(only);
            }
        }
    }

    fn backend(
        &mut self,
        scenario: Scenario,
        modality: Modality,
        episodes: usize,
    ) -> Result<Box<dyn Backend>> {
        let Some(screen) = &self.screen else { return self.robot.connect(scenario, false) };
        let device = super::collect::device(modality, self.robot)?;
        let simulator = Simulator::new(scenario)?;
        screen.reopen(simulator.scenario());
        Ok(Box::new(LiveSimulator::new(simulator, screen.clone()).with_person(device, episodes)))
    }

    fn simulated_operator(&self) -> Option<&OperatorProfile> {
        self.simulated_operator.as_ref()
    }

    fn monitor(&self, episodes: usize) -> Box<dyn Monitor> {
        Box::new(self.robot.bar("collect", episodes))
    }
}

impl Run {
    fn opens_window(&self) -> bool {
        self.operator == OperatorChoice::Human && !self.robot.is_real()
    }

    fn run(self) -> Result<Output> {
        let is_simulated = self.operator == OperatorChoice::Simulated;
        let is_real = self.robot.is_real();
        let study =
            UserStudy::load(self.protocol.as_deref().unwrap_or(if is_real || is_simulated {
                "paper"
            } else {
                "desk"
            }))?;
        study
            .modalities
            .iter()
            .try_for_each(|&it| super::collect::check_possible(it, !is_simulated, is_real))?;
        let setting = if self.robot.is_twin()? {
            TWIN
        } else if is_real {
            "rig"
        } else if is_simulated {
            SIMULATED_OPERATOR
        } else {
            "simulator"
        };
        let mut sitting =
            ParticipantSession::open(&study, &self.out, setting, self.participant.as_deref())?;
        let id = sitting.id.clone();
        eprintln!(
            "This is participant {id}. Every answer is saved at once; Ctrl-C stops, and \
             --participant {id} goes on."
        );
        let simulated_operator =
            is_simulated.then(|| OperatorProfile::load("expert")).transpose()?;
        let interview = |screen| {
            sitting.run(&mut TerminalInterviewer { robot: &self.robot, simulated_operator, screen })
        };
        let finished = if self.opens_window() {
            viewer::open_on_demand(is_interrupted, |screen| interview(Some(screen)))?
        } else {
            interview(None)
        };
        finished
            .with_context(|| format!("{id} has not finished (add --participant {id} to go on)"))?;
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
        let usual = if self.source.is_dir() {
            self.source.join("report.html")
        } else {
            self.source.with_extension("html")
        };
        let page = self.report.unwrap_or(usual);
        let (name, analysis) = analyse(&self.source)?;
        ensure!(
            !analysis.outcomes.is_empty(),
            "{}: holds no answers yet, or no column that showhow knows",
            self.source.display()
        );
        check_replaceable(&page, "User study: ")?;
        analysis.write(&name, &page)?;
        let medians = analysis.medians();
        let clear = analysis.tests(|pair| pair.corrected_p_value < 0.05);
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
