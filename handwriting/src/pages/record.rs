//! The page on which a person writes letters. Each is on the disk before the next is shown.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use showhow_base::durable::{self, FolderLock};

use super::App;
use crate::templates::{self, BOX, LINES, Template};
use crate::{FORCE, Point, Pressing, TIME, name_of};

const MARKER: &str = "recording.json";
/// For one letter, s.
const LONGEST: f64 = 120.0;

/// One writer's sitting.
pub struct Recorder {
    tasks: Vec<Task>,
    writer: String,
    _lock: FolderLock,
}

/// One letter that is asked for.
struct Task {
    letter: char,
    /// From 1.
    repetition: usize,
    template: Template,
    file: PathBuf,
}

/// What the page asks.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// Which letter is due.
    Next,
    /// To keep one.
    Save {
        /// Its place in the sitting.
        number: usize,
        /// With the pressure in the place of the force.
        strokes: Vec<Vec<Point>>,
    },
    /// To be asked again for the one at this place. Its file is hidden, and not deleted.
    TakeBack(usize),
}

impl Recorder {
    /// Asks for each of `letters` in turn, so many times over. What `out` holds of this writer's is not asked for again.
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
        durable::write_json(
            &out.join(MARKER),
            &json!({"box_mm": BOX, "pressure": "from 0 to 1, and not calibrated"}),
        )?;
        let round = |repetition| {
            let file =
                move |letter| out.join(format!("{writer}-{}-{repetition}.csv", name_of(letter)));
            templates::all().filter(|(it, _)| letters.contains(*it)).map(
                move |(letter, template)| Task { letter, repetition, template, file: file(letter) },
            )
        };
        Ok(Self {
            tasks: (1..=repetitions).flat_map(round).collect(),
            writer: writer.into(),
            _lock: lock,
        })
    }

    fn task(&self, number: usize) -> Result<&Task> {
        self.tasks.get(number).context("no such letter is asked for")
    }

    fn take_back(&self, number: usize) -> Result<()> {
        let file = &self.task(number)?.file;
        let hidden = file.with_file_name(format!(
            ".taken-back-{}",
            file.file_name().unwrap_or_default().display()
        ));
        std::fs::rename(file, hidden).context("this letter is not saved; reload the page")
    }

    fn save(&self, number: usize, strokes: &[Vec<Point>]) -> Result<()> {
        let Task { letter, repetition, file, .. } = self.task(number)?;
        ensure!(
            !file.exists(),
            "this letter is saved already, and stays as it is; reload the page"
        );
        let start = strokes.first().and_then(|it| it.first()).context("nothing was written")?[TIME];
        let mut rows = Vec::new();
        for stroke in strokes {
            rows.extend(stroke.iter().map(|point| (point.xyz().push(point[TIME] - start), true)));
            // A row without contact marks the lift.
            rows.extend(
                rows.last().map(|&(last, _)| (Point::new(last.x, last.y, 0.0, last[TIME]), false)),
            );
        }
        let is_sound = |it: &Point| {
            it.xy().amax() < 10.0 * BOX
                && (0.0..=1.0).contains(&it[FORCE])
                && it[TIME].abs() <= LONGEST
        };
        ensure!(
            rows.iter().all(|(point, _)| is_sound(point)),
            "a letter must stay near the box and take at most {LONGEST} s; redo it"
        );
        Ok(durable::write(
            file,
            &Pressing::Pressure.csv_from(*repetition, *letter, &self.writer, &[rows]),
        )?)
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
        let left =
            Vec::from_iter(self.tasks.iter().enumerate().filter(|(_, task)| !task.file.exists()));
        let mut answer = json!({"saved": self.tasks.len() - left.len(), "all": self.tasks.len(), "box": BOX, "lines": LINES});
        answer["previous"] =
            json!(left.first().map_or(self.tasks.len(), |(number, _)| *number).checked_sub(1));
        if let Some((number, Task { letter, template, .. })) = left.first() {
            (answer["number"], answer["letter"], answer["template"]) =
                (json!(number), json!(letter), json!(template));
        }
        Ok(answer)
    }
}
