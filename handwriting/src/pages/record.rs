//! The page on which a person writes letters. Each is on the disk before the next is shown.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use showhow_base::durable::{self, FolderLock};

use super::site::App;
use crate::corpus::Pressing;
use crate::files::name_of;
use crate::templates::{self, BOX, LINES, Template};
use crate::writing::{FORCE, Point, TIME};

const MARKER: &str = "recording.json";
/// The longest time that one letter may take, in s.
const LONGEST: f64 = 120.0;

/// One writer's recording session.
pub struct Recorder {
    tasks: Vec<LetterTask>,
    writer: String,
    _lock: FolderLock,
}

/// One letter that is asked for.
struct LetterTask {
    letter: char,
    /// The repetition's number, from 1.
    repetition: usize,
    template: Template,
    file: PathBuf,
}

/// What the page asks.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// Asks which letter is due.
    Next,
    /// Keeps one letter.
    Save {
        /// The letter's index in the session.
        number: usize,
        /// The strokes, with the pressure in the place of the force.
        strokes: Vec<Vec<Point>>,
    },
    /// Makes the letter at this index due again. Its file is hidden, and not deleted.
    TakeBack(usize),
}

impl Recorder {
    /// Asks for each of `letters` in turn, so many times over. What `out` holds of this writer's is
    /// not asked for again.
    pub fn open(out: &Path, writer: &str, letters: &str, repetitions: usize) -> Result<Self> {
        let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '_';
        ensure!(
            (1..=32).contains(&writer.len()) && writer.chars().all(is_plain),
            "a writer's id is up to 32 small letters, digits and underscores"
        );
        ensure!(
            !letters.is_empty() && letters.chars().all(|it| it.is_ascii_alphabetic()),
            "only A to Z and a to z can be recorded"
        );
        let lock = FolderLock::claim_to_replace(out, MARKER, &["box_mm"])?;
        let marker = json!({"box_mm": BOX, "pressure": "from 0 to 1, and not calibrated"});
        durable::write_json(&out.join(MARKER), &marker)?;

        let mut tasks = Vec::new();
        for repetition in 1..=repetitions {
            for (letter, template) in templates::all().filter(|(it, _)| letters.contains(*it)) {
                let file = out.join(format!("{writer}-{}-{repetition}.csv", name_of(letter)));
                tasks.push(LetterTask { letter, repetition, template, file });
            }
        }
        Ok(Self { tasks, writer: writer.into(), _lock: lock })
    }

    fn task(&self, number: usize) -> Result<&LetterTask> {
        self.tasks.get(number).context("no such letter is asked for")
    }

    fn take_back(&self, number: usize) -> Result<()> {
        let file = &self.task(number)?.file;
        let name = file.file_name().unwrap_or_default();
        let hidden = file.with_file_name(format!(".taken-back-{}", name.display()));
        std::fs::rename(file, hidden).context("this letter is not saved; reload the page")
    }

    fn save(&self, number: usize, strokes: &[Vec<Point>]) -> Result<()> {
        let LetterTask { letter, repetition, file, .. } = self.task(number)?;
        ensure!(
            !file.exists(),
            "this letter is saved already, and stays as it is; reload the page"
        );

        // The rows' time begins at the first touch, and a row without contact marks each lift.
        let first = strokes.first().and_then(|stroke| stroke.first());
        let start = first.context("nothing was written")?[TIME];
        let mut rows = Vec::new();
        for stroke in strokes {
            rows.extend(stroke.iter().map(|point| (point.xyz().push(point[TIME] - start), true)));
            if let Some(&(last, _)) = rows.last() {
                rows.push((Point::new(last.x, last.y, 0.0, last[TIME]), false));
            }
        }

        // Keep only what a person can have written in the box.
        let is_sound = |point: &Point| {
            point.xy().amax() < 10.0 * BOX
                && (0.0..=1.0).contains(&point[FORCE])
                && point[TIME].abs() <= LONGEST
        };
        ensure!(
            rows.iter().all(|(point, _)| is_sound(point)),
            "a letter must stay near the box and take at most {LONGEST} s; redo it"
        );
        let csv = Pressing::Pressure.csv_from(*repetition, *letter, &self.writer, &[rows]);
        Ok(durable::write(file, &csv)?)
    }

    /// Gives the page how far the session is, and the letter that is due, if any.
    fn progress(&self) -> Value {
        let all = self.tasks.len();
        let unsaved = Vec::from_iter((0..all).filter(|&number| !self.tasks[number].file.exists()));
        let due = unsaved.first().copied();
        let mut progress = json!({
            "saved": all - unsaved.len(),
            "all": all,
            "box": BOX,
            "lines": LINES,
            "previous": due.unwrap_or(all).checked_sub(1),
        });
        if let Some(number) = due {
            let task = &self.tasks[number];
            progress["number"] = json!(number);
            progress["letter"] = json!(task.letter);
            progress["template"] = json!(task.template);
        }
        progress
    }
}

impl App for Recorder {
    const TITLE: &str = "Write the letters";
    const BODY: &str = include_str!("record.html");
    type Question = Question;

    fn answer(&mut self, question: Question) -> Result<Value> {
        match question {
            Question::Next => {}
            Question::Save { number, strokes } => self.save(number, &strokes)?,
            Question::TakeBack(number) => self.take_back(number)?,
        }
        Ok(self.progress())
    }
}
