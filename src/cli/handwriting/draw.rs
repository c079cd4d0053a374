//! `showhow handwriting draw`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use showhow::base::durable::{self, FolderLock};
use showhow::base::{Described, Seed};
use showhow::handwriting::pen::WritingRig;
use showhow::handwriting::reports::drawing::animated;
use showhow::handwriting::{
    Alphabet, FORCE, Pressing, Settings, TIME, lay_out, simulated_writers, templates,
};
use showhow::scenarios::Scenario;

use super::shared::writer_note;
use crate::cli::robot::RobotFlags;
use crate::cli::{Output, table};

const RESULT: &str = "errors.json";
const SIMULATED_WRITERS: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// Letters, digits and . , ! ? ' - :
    text: String,
    /// The folder that `fit` wrote [default: our templates, traced by a simulated writer]
    #[arg(long, visible_alias = "model")]
    alphabet: Option<PathBuf>,
    /// The folder for the ink, the trajectory and the errors. Those of an earlier text are replaced
    /// [default: a new one]
    #[arg(long)]
    out: Option<PathBuf>,
    /// Vary each letter; 1 is as much as the demonstrations vary
    #[arg(long, num_args = 0..=1, default_value_t = 0.0, default_missing_value = "0.7")]
    vary: f64,
    /// The letters' size, over that which was learned
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// The height of the paper's top in the base frame, in metres [default: found by touch]
    #[arg(long, allow_negative_numbers = true)]
    paper_height: Option<f64>,
    /// `write`, or a TOML file like it
    #[arg(long, default_value = "write")]
    scenario: String,
    #[command(flatten)]
    robot: RobotFlags,
    /// Decides the variation and the simulated writer
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Arguments {
    /// The models of the text's characters, and the characters whose models come from the
    /// templates.
    fn letters(&self) -> Result<(Alphabet, String)> {
        let learned = self.alphabet.as_deref().map(Alphabet::load).transpose()?;
        // Few corpora have digits or marks. A letter that an alphabet lacks stays an error.
        let is_traced = |it: char| {
            learned
                .as_ref()
                .is_none_or(|own| !it.is_ascii_alphabetic() && !own.letters.contains_key(&it))
        };
        let traced = String::from_iter(
            templates::all()
                .map(|(it, _)| it)
                .filter(|&it| is_traced(it) && self.text.contains(it)),
        );
        let mut corpus =
            simulated_writers(|it| traced.contains(it), SIMULATED_WRITERS, Seed(self.seed));
        let seed = Seed(self.seed);
        // The simulated writer presses in newtons, which need not be the alphabet's unit.
        let unit = learned.as_ref().map_or(1.0, |it| it.pressing.as_newtons(1.0));
        for point in
            corpus.demonstrations.iter_mut().flat_map(|it| it.recorded.0.iter_mut().flatten())
        {
            point[FORCE] /= unit;
        }
        let own = Alphabet::fit(&corpus, &Settings::default(), seed)?;
        let mut alphabet = learned.unwrap_or_else(|| own.clone());
        alphabet.letters.extend(own.letters);
        Ok((alphabet, traced))
    }

    pub fn run(self) -> Result<Output> {
        ensure!((0.0..=1.5).contains(&self.vary), "--vary must be from 0 to 1.5");
        ensure!((0.1..=2.0).contains(&self.scale), "--scale must be from 0.1 to 2");
        let scenario = Scenario::load(&self.scenario)?;
        let (alphabet, traced) = self.letters()?;
        let desk = WritingRig::of(&scenario)?;
        let writing = lay_out(
            &self.text,
            &alphabet,
            desk.sheet,
            self.scale,
            self.vary,
            Seed(self.seed).named("vary"),
        )?;
        let mut names = (1..).map(|at| PathBuf::from(format!("showhow-writing-{at}")));
        let out = self
            .out
            .clone()
            .or_else(|| names.find(|it| !it.join(RESULT).exists()))
            .unwrap_or_default();
        let _lock = FolderLock::claim_to_replace(&out, RESULT, &["strokes", "simulated_writer"])?;

        let backend = self.robot.connect(scenario, false)?;
        let strokes = writing.0.len();
        let written =
            desk.write(&*backend, &writing, self.paper_height, &self.robot.bar("write", strokes))?;
        let errors = written.errors();
        let seconds = written.rows[written.rows.len() - 1].target[TIME];
        let [drawing, trajectory] = ["writing.svg", "trajectory.csv"].map(|name| out.join(name));
        let mut json = json!({
            "strokes": strokes,
            "seconds": seconds,
            "paper_height": written.paper_height,
            "simulated": !self.robot.is_real() || backend.is_rehearsal(),
            "simulated_writer": alphabet.simulated_writer,
            "from_templates": traced,
            "svg": drawing.display().to_string(),
            "trajectory": trajectory.display().to_string(),
        });
        json["errors"] = json!(errors);
        durable::write_json(&out.join(RESULT), &json)?;
        durable::write(&trajectory, &written.csv())?;
        let setting = match self.robot.is_real() {
            true if backend.is_rehearsal() => {
                "In simulation, on the twin: drawn from the arm's measured poses."
            }
            true => "Drawn from the arm's measured poses; the force is estimated from the spring.",
            false => "In simulation: the ink is where the pen pressed on the paper.",
        };
        let ink = written.ink().context("the pen never touched the paper; check --paper-height")?;
        let note = format!(
            "{setting}{}",
            if alphabet.simulated_writer { " The writer was simulated." } else { "" }
        );
        durable::write(&drawing, animated(&ink, &self.text, &note).as_bytes())?;

        let rows = [
            Some(("strokes", format!("{strokes} in {seconds:.1} s"))),
            Some((
                "paper's height",
                format!(
                    "{:.2} mm, {}",
                    1e3 * written.paper_height,
                    if self.paper_height.is_some() { "as given" } else { "by touch" }
                ),
            )),
            Some((
                "position error",
                format!(
                    "{:.2} mm RMS, {:.2} at most",
                    errors.position_rms_mm, errors.position_max_mm
                ),
            )),
            errors.force_rms_n.map(|it| ("force error", format!("{it:.3} N RMS"))),
            errors.ink_during_lifts.map(|it| ("ink during lifts", format!("{it} samples"))),
        ];
        let remarks = [
            (!alphabet.simulated_writer && !traced.is_empty())
                .then(|| format!("A simulated writer traced these from our templates: {traced}")),
            (alphabet.pressing == Pressing::Pressure).then(|| {
                format!(
                    "The pressure is not calibrated: a full one is taken as {} N.",
                    Pressing::FULL
                )
            }),
        ];
        let paragraphs = [
            table(
                ["figure", "value"],
                rows.into_iter().flatten().map(|(name, value)| [name.into(), value]),
            ),
            setting.into(),
            Vec::from_iter(remarks.into_iter().flatten()).join("\n"),
            writer_note(alphabet.simulated_writer),
            format!("Ink: {}\nTrajectory: {}", drawing.display(), trajectory.display()),
        ];
        Ok(Output::new(paragraphs, json))
    }
}
