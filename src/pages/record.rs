//! The page on which a person writes letters. Each is on the disk before the next is shown.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use showhow_dataset::durable::{self, FolderLock};
use showhow_handwriting::templates::{self, BOX, LINES, Template};
use showhow_handwriting::{FORCE, Point, Pressing, TIME, name_of};

use super::App;

const MARKER: &str = "recording.json";
/// For one letter, s.
const LONGEST: f64 = 120.0;

/// One writer's sitting.
pub struct Recorder {
    /// Each letter that is asked for, with its template and its file.
    tasks: Vec<(char, Template, PathBuf)>,
    writer: String,
    _lock: FolderLock,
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
        durable::write_json(&out.join(MARKER), &json!({"box_mm": BOX, "pressure": "from 0 to 1, and not calibrated"}))?;
        let round = |repetition| {
            let file = move |letter| out.join(format!("{writer}-{}-{repetition}.csv", name_of(letter)));
            templates::all()
                .filter(|(it, _)| letters.contains(*it))
                .map(move |(letter, template)| (letter, template, file(letter)))
        };
        Ok(Self { tasks: (1..=repetitions).flat_map(round).collect(), writer: writer.into(), _lock: lock })
    }

    fn save(&self, number: usize, strokes: &[Vec<Point>]) -> Result<()> {
        let (letter, _, file) = self.tasks.get(number).context("no such letter is asked for")?;
        ensure!(!file.exists(), "this letter is saved already, and stays as it is; reload the page");
        let start = strokes.first().and_then(|it| it.first()).context("nothing was written")?[TIME];
        let mut rows = Vec::new();
        for stroke in strokes {
            rows.extend(stroke.iter().map(|point| (point.xyz().push(point[TIME] - start), true)));
            // A row without contact marks the lift.
            rows.extend(rows.last().map(|&(last, _)| (Point::new(last.x, last.y, 0.0, last[TIME]), false)));
        }
        let is_sound =
            |it: &Point| it.xy().amax() < 10.0 * BOX && (0.0..=1.0).contains(&it[FORCE]) && it[TIME].abs() <= LONGEST;
        ensure!(
            rows.iter().all(|(point, _)| is_sound(point)),
            "a letter must stay near the box and take at most {LONGEST} s; redo it"
        );
        Ok(durable::write(file, &Pressing::Pressure.csv(*letter, &self.writer, &[rows]))?)
    }
}

impl App for Recorder {
    const TITLE: &str = "Write the letters";
    const BODY: &str = include_str!("record.html");
    type Question = Question;

    fn answer(&mut self, question: Question) -> Result<Value> {
        if let Question::Save { number, strokes } = question {
            self.save(number, &strokes)?;
        }
        let left = Vec::from_iter(self.tasks.iter().enumerate().filter(|(_, (.., file))| !file.exists()));
        let mut answer =
            json!({"saved": self.tasks.len() - left.len(), "all": self.tasks.len(), "box": BOX, "lines": LINES});
        if let Some((number, (letter, template, _))) = left.first() {
            (answer["number"], answer["letter"], answer["template"]) = (json!(number), json!(letter), json!(template));
        }
        Ok(answer)
    }
}
