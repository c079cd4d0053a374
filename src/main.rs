//! The `showhow` command line.

mod cli;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Collect, replay, score, mix, train and evaluate with robot demonstrations.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
    /// Print one JSON object in place of the table
    #[arg(long, global = true, help_heading = "Every verb")]
    json: bool,
    /// Threads to use; they do not change the results [default: one for each core]
    #[arg(long, global = true, help_heading = "Every verb", value_parser = cli::count(1024))]
    threads: Option<usize>,
}

#[derive(Subcommand)]
enum Verb {
    /// Compare kinds of demonstration from collection to report, or go on with an interrupted study
    Study(cli::study::Arguments),
    /// Print a finished study's results again, without computing anything
    Results(cli::results::Arguments),
    /// Find the mix of modalities that makes the most of a budget
    Search(cli::search::Arguments),
    /// Collect demonstrations into a LeRobot dataset, or add to one
    Collect(cli::collect::Arguments),
    /// Replay a kinesthetic dataset's raw recordings by another method
    Replay(cli::replay::Arguments),
    /// Draw the cameras' pictures from a simulated dataset's scene states, into a new dataset
    Render(cli::render::Arguments),
    /// Measure the quality of demonstrations
    Metrics(cli::metrics::Arguments),
    /// Keep the best episodes, or listed ones, and trim idle frames, into a new dataset
    Curate(cli::curate::Arguments),
    /// Bring somebody else's dataset to showhow's conventions, or write LeRobot v2.1
    Convert(cli::convert::Arguments),
    /// Join episodes of several datasets into a new one
    Mix(cli::mix::Arguments),
    /// Train a policy, or go on with an interrupted training
    Train(cli::train::Arguments),
    /// Measure a policy's success in a scenario
    Eval(cli::eval::Arguments),
    /// Answer openpi clients with a policy's actions
    Serve(cli::serve::Arguments),
    /// Write a U-Net diffusion checkpoint for LeRobot
    Export(cli::export::Arguments),
    /// Read one of LeRobot's diffusion checkpoints
    Import(cli::import::Arguments),
    /// Play a dataset or look at a scenario in a window, or make a video of an episode
    View(cli::view::Arguments),
    /// Learn letters from people, write them with the arm, and have them rated
    #[command(subcommand)]
    Handwriting(cli::handwriting::Verb),
    /// Run the paper's protocol with human participants, and analyse their answers
    #[command(subcommand)]
    UserStudy(cli::user_study::Verb),
    /// Look for faults in a scenario, and draw it
    Check(cli::check::Arguments),
    /// Check each part of a real rig, without moving the arm
    Doctor(cli::doctor::Arguments),
    /// Serve the simulator behind the Panda's own protocol, to rehearse a real rig or to try any
    /// libfranka program
    Twin(cli::twin::Arguments),
    /// Print a script that completes these verbs in a shell
    Completions(cli::completions::Arguments),
}

impl Verb {
    fn opens_window(&self) -> bool {
        match self {
            Self::Collect(arguments) => arguments.opens_window(),
            Self::Eval(arguments) => arguments.view,
            Self::UserStudy(verb) => verb.opens_window(),
            verb => matches!(verb, Self::View(_)),
        }
    }

    fn run(self) -> anyhow::Result<cli::Output> {
        match self {
            Self::Study(arguments) => arguments.run(),
            Self::Search(arguments) => arguments.run(),
            Self::Collect(arguments) => arguments.run(),
            Self::Replay(arguments) => arguments.run(),
            Self::Render(arguments) => arguments.run(),
            Self::Metrics(arguments) => arguments.run(),
            Self::Curate(arguments) => arguments.run(),
            Self::Convert(arguments) => arguments.run(),
            Self::Mix(arguments) => arguments.run(),
            Self::Train(arguments) => arguments.run(),
            Self::Eval(arguments) => arguments.run(),
            Self::Serve(arguments) => arguments.run(),
            Self::Export(arguments) => arguments.run(),
            Self::Import(arguments) => arguments.run(),
            Self::View(arguments) => arguments.run(),
            Self::Handwriting(verb) => verb.run(),
            Self::Results(arguments) => arguments.run(),
            Self::UserStudy(verb) => verb.run(),
            Self::Completions(arguments) => arguments.run(Cli::command()),
            Self::Check(arguments) => arguments.run(),
            Self::Doctor(arguments) => arguments.run(),
            Self::Twin(arguments) => arguments.run(),
        }
    }
}

fn run(cli: Cli) -> anyhow::Result<ExitCode> {
    // These have nothing left to save, so Ctrl-C may end them at once.
    if !matches!(
        cli.verb,
        Verb::Metrics(_) | Verb::Doctor(_) | Verb::UserStudy(cli::user_study::Verb::Report(_))
    ) {
        cli::progress::handle_interrupts()?;
    }
    rayon::ThreadPoolBuilder::new().num_threads(cli.threads.unwrap_or(0)).build_global()?;
    let started = std::time::Instant::now();
    // A window needs the main thread. All else runs on a worker, so that each parallel step does
    // not have to wake one.
    let mut output =
        if cli.verb.opens_window() { cli.verb.run() } else { rayon::scope(|_| cli.verb.run()) }?;
    output.json["wall_seconds"] = started.elapsed().as_secs_f64().into();
    writeln!(
        std::io::stdout(),
        "{}",
        if cli.json { format!("{:#}", output.json) } else { cli::printable(&output.text) }
    )?;
    Ok(if output.is_failure { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        eprintln!("error: {}", cli::printable(&format!("{error:#}")));
        if cli::progress::is_interrupted() {
            cli::progress::INTERRUPTED.into()
        } else {
            ExitCode::FAILURE
        }
    })
}
