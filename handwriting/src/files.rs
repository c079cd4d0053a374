//! Demonstrations as CSV files: in the layout of Kenan et al., in that of their generated letters, and in ours.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use showhow_dataset::{DatasetError, Sheet, to_csv};

use crate::{FORCE, LiftRule, Point, Stroke, TIME, Writing};

const COLUMNS: [&str; 12] = [
    "x_mm",
    "y_mm",
    "time",
    "time_s",
    "force_n",
    "pressure",
    "character",
    "participant",
    "repetition",
    "stroke",
    "contact",
    "contact_yes_no",
];
/// The limits on a position, mm, and on a demonstration's duration, s.
const FURTHEST: f64 = 10_000.0;
const LONGEST: f64 = 600.0;

type Result<T> = std::result::Result<T, DatasetError>;

/// What the third number of a point is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pressing {
    /// A measured force.
    Newtons,
    /// What a stylus reports, from 0 to 1. It is not calibrated.
    Pressure,
}

impl Pressing {
    /// The force that a full pressure is taken as where one is needed, N. It is an assumption.
    pub const FULL: f64 = 2.5;

    /// A force for the arm or for a drawing.
    pub fn as_newtons(self, value: f64) -> f64 {
        if self == Self::Newtons { value } else { value * Self::FULL }
    }

    /// Its column in files.
    pub fn column(self) -> &'static str {
        if self == Self::Newtons { "force_N" } else { "pressure" }
    }
}

/// Such as `A_Uppercase`, which a file system that ignores case can tell from `A_Lowercase`.
pub fn name_of(letter: char) -> String {
    format!("{}_{}", letter.to_ascii_uppercase(), if letter.is_ascii_uppercase() { "Uppercase" } else { "Lowercase" })
}

/// The letter that a text is, or that it names anywhere as [`name_of`] does.
pub fn character_named(text: &str) -> Option<char> {
    let letter = |word: &str| word.parse().ok().filter(char::is_ascii_alphabetic);
    let words = Vec::from_iter(text.split(['_', '-', ' ', '.']));
    let named = words.windows(2).find_map(|pair| match pair[1].to_lowercase().as_str() {
        "uppercase" => Some(letter(pair[0])?.to_ascii_uppercase()),
        "lowercase" => Some(letter(pair[0])?.to_ascii_lowercase()),
        _ => None,
    });
    named.or(letter(text))
}

/// One character, written once.
#[derive(Clone, Debug, PartialEq)]
pub struct Demonstration {
    /// What was written.
    pub character: char,
    /// By whom. It is empty where the file does not say.
    pub writer: String,
    /// One stroke, unless the lifts are marked.
    pub recorded: Writing,
    /// Whether they are.
    pub has_lifts: bool,
}

impl Demonstration {
    /// Its strokes: as marked, or else as `rule` finds them.
    pub fn writing(&self, rule: LiftRule) -> Writing {
        if self.has_lifts { self.recorded.clone() } else { rule.split(&self.recorded.0[0]) }
    }
}

/// Demonstrations that measure pressing alike.
#[derive(Clone, Debug, PartialEq)]
pub struct Corpus {
    /// At least one, in the order of their characters and writers.
    pub demonstrations: Vec<Demonstration>,
    /// How.
    pub pressing: Pressing,
    /// Whether the writers were simulated.
    pub is_simulated: bool,
}

impl Corpus {
    /// The names of simulated writers begin with this, so that their files say what they are.
    pub const SIMULATED: &str = "simulated";

    /// Reads every CSV file in a folder.
    pub fn read(folder: &Path) -> Result<Self> {
        let paths = Sheet::files_in(folder)?;
        let files: Vec<_> = paths.par_iter().map(|path| read_file(path)).collect();
        let files = files.into_iter().collect::<Result<Vec<_>>>()?;
        let &(pressing, _) = files.first().ok_or_else(|| DatasetError::unsuitable(folder, "holds no CSV files"))?;
        if let Some(at) = files.iter().position(|(other, _)| *other != pressing) {
            let [own, first] = [files[at].0, pressing].map(Pressing::column);
            let cause = format!("has `{own}` where {} has `{first}`; keep them in two folders", paths[0].display());
            return Err(DatasetError::unsuitable(&paths[at], cause));
        }
        let mut demonstrations = Vec::from_iter(files.into_iter().flat_map(|(_, them)| them));
        demonstrations.sort_by(|a, b| (a.character, &a.writer).cmp(&(b.character, &b.writer)));
        let is_simulated = demonstrations.iter().any(|it| it.writer.starts_with(Self::SIMULATED));
        Ok(Self { demonstrations, pressing, is_simulated })
    }

    /// The writer's name for letters that `method` learned from these.
    pub fn author(&self, method: &str) -> String {
        if self.is_simulated { format!("{}-{method}", Self::SIMULATED) } else { method.into() }
    }

    /// Each character's demonstrations.
    pub fn by_character(&self) -> impl Iterator<Item = &[Demonstration]> {
        self.demonstrations.chunk_by(|a, b| a.character == b.character)
    }

    /// Each once, with numbers in their order.
    pub fn writers(&self) -> Vec<&str> {
        let names =
            std::collections::BTreeSet::from_iter(self.demonstrations.iter().map(|it| (it.writer.len(), &*it.writer)));
        names.into_iter().map(|(_, name)| name).collect()
    }
}

impl Pressing {
    /// A file in our layout, of one writer's repetitions of a letter. Rows without contact are lifts.
    pub fn csv(self, letter: char, writer: &str, repetitions: &[Vec<(Point, bool)>]) -> Vec<u8> {
        let header = ["character", "participant", "repetition", "x_mm", "y_mm", "time", self.column(), "contact"];
        let rows = (1usize..).zip(repetitions).flat_map(|(repetition, rows)| {
            rows.iter().map(move |(point, touches)| {
                let numbers = [point.x, point.y, point[TIME], point[FORCE]].map(|it| format!("{it:.4}"));
                let names = [name_of(letter), writer.into(), repetition.to_string()];
                names.into_iter().chain(numbers).chain([u8::from(*touches).to_string()]).collect()
            })
        });
        to_csv(header, rows)
    }
}

fn points(sheet: &Sheet, path: &Path) -> Result<(Pressing, Vec<Point>)> {
    let column = |names: &[&str]| {
        let missing = || DatasetError::unsuitable(path, format!("has no column `{}`", names.join("` or `")));
        names.iter().find_map(|name| sheet.numbers(name).transpose()).unwrap_or_else(|| Err(missing()))
    };
    let (pressing, strongest) =
        if sheet.texts("force_n").is_some() { (Pressing::Newtons, 100.0) } else { (Pressing::Pressure, 1.0) };
    let columns =
        [column(&["x_mm"])?, column(&["y_mm"])?, column(&["force_n", "pressure"])?, column(&["time", "time_s"])?];
    let point = |row| match Point::from_fn(|at, _| columns[at][row]) {
        point if point.xy().amax() > FURTHEST => Err(sheet.error(row, format!("a position is past {FURTHEST} mm"))),
        point if !(0.0..=strongest).contains(&point[FORCE]) => {
            Err(sheet.error(row, format!("`{}` must be from 0 to {strongest}", pressing.column())))
        }
        point => Ok(point),
    };
    Ok((pressing, (0..sheet.row_count()).map(point).collect::<Result<_>>()?))
}

fn read_file(path: &Path) -> Result<(Pressing, Vec<Demonstration>)> {
    let sheet = Sheet::read(path, &COLUMNS)?;
    let (pressing, points) = points(&sheet, path)?;
    let texts = |name| sheet.texts(name).map(Vec::from_iter);
    let [characters, writers, repetitions, strokes] = ["character", "participant", "repetition", "stroke"].map(texts);
    let contacts = texts("contact").or(texts("contact_yes_no"));
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();

    // For each demonstration, the label of the stroke in progress, and its strokes.
    let mut found = BTreeMap::<_, (Option<&str>, Vec<Stroke>)>::new();
    for (row, &point) in points.iter().enumerate() {
        let label = |name: &str, column: &'_ Option<Vec<&str>>| match column.as_ref().map(|cells| cells[row]) {
            Some("") => Err(sheet.error(row, format!("`{name}` is empty"))),
            cell => Ok(cell.unwrap_or_default().to_owned()),
        };
        let name = characters.as_ref().map_or(&*stem, |cells| cells[row]);
        let unnamed =
            || sheet.error(row, format!("{name:?} names no letter; call the file or its `character` like A_Uppercase"));
        let key = (
            character_named(name).ok_or_else(unnamed)?,
            label("participant", &writers)?,
            label("repetition", &repetitions)?,
        );
        let (current, own) = found.entry(key).or_default();
        let stroke = match contacts.as_ref().map_or("1".into(), |cells| cells[row].to_lowercase()).as_str() {
            "1" | "yes" | "true" => Some(strokes.as_ref().map_or("", |cells| cells[row])),
            "0" | "no" | "false" => None,
            other => return Err(sheet.error(row, format!("`contact` is {other:?}, and must be 1, 0, yes or no"))),
        };
        if own.first().is_some_and(|first| (point[TIME] - first[0][TIME]).abs() > LONGEST) {
            return Err(sheet.error(row, format!("a letter may take at most {LONGEST} s; is `time` in seconds?")));
        }
        match (std::mem::replace(current, stroke) == stroke, stroke, own.last_mut()) {
            (true, Some(_), Some(last)) => last.push(point),
            (_, Some(_), _) => own.push(vec![point]),
            _ => {}
        }
    }
    let has_lifts = strokes.is_some() || contacts.is_some();
    let demonstration = |((character, writer, _), (_, mut strokes)): ((char, String, String), (_, Vec<Stroke>))| {
        let mut latest = strokes.first()?[0][TIME];
        for point in strokes.iter_mut().flatten().filter(|_| has_lifts) {
            latest = latest.max(point[TIME]);
            point[TIME] = latest;
        }
        Some(Demonstration { character, writer, recorded: Writing(strokes), has_lifts })
    };
    let demonstrations = Vec::from_iter(found.into_iter().filter_map(demonstration));
    if demonstrations.is_empty() {
        return Err(DatasetError::unsuitable(path, "the pen touches in none of its rows"));
    }
    Ok((pressing, demonstrations))
}
