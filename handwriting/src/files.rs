//! Demonstrations as CSV files: in the layout of Kenan et al., in that of their generated letters, and in ours.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use showhow_dataset::{CsvTable, DatasetError, to_csv};

use crate::{FORCE, LiftRule, Point, Stroke, TIME, Writing};

const COLUMNS: [&str; 10] = [
    "x_mm",
    "y_mm",
    "time",
    "force_n",
    "pressure",
    "character",
    "participant",
    "repetition",
    "stroke",
    "contact",
];
const OTHER_NAMES: [(&str, &str); 9] = [
    ("contact_yes_no", "contact"),
    ("letter", "character"),
    ("writer", "participant"),
    ("subject", "participant"),
    ("trial", "repetition"),
    ("attempt", "repetition"),
    ("rep", "repetition"),
    ("repeat", "repetition"),
    ("stroke_id", "stroke"),
];
/// The pressure of a file that has none. A browser reports the same for a mouse.
const EVEN_PRESSURE: f64 = 0.5;
/// A time that falls back by this much, to where its demonstration began, begins another, s.
const RESTART: f64 = 0.25;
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

/// Such as `A_Uppercase`, which a file system that ignores case can tell from `A_Lowercase`. Other characters than A to Z
/// go by their code, as `U+00E4` does.
pub fn name_of(letter: char) -> String {
    let case = if letter.is_ascii_uppercase() { "Uppercase" } else { "Lowercase" };
    if letter.is_ascii_alphabetic() {
        format!("{}_{case}", letter.to_ascii_uppercase())
    } else {
        format!("U+{:04X}", u32::from(letter))
    }
}

/// The character that a text is, or that it names anywhere as [`name_of`] does.
pub fn character_named(text: &str) -> Option<char> {
    let letter = |word: &str| word.parse::<char>().ok().filter(|it| it.is_alphabetic());
    let words = Vec::from_iter(text.split(['_', '-', ' ', '.']));
    let cased = words.windows(2).find_map(|pair| match pair[1].to_lowercase().as_str() {
        "uppercase" => letter(pair[0])?.to_uppercase().next(),
        "lowercase" => letter(pair[0])?.to_lowercase().next(),
        _ => None,
    });
    let coded = words
        .iter()
        .find_map(|word| char::from_u32(u32::from_str_radix(word.strip_prefix("U+")?, 16).ok()?));
    cased.or(coded).or(text.parse().ok()).filter(|it| !it.is_whitespace() && !it.is_control())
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
        let paths = CsvTable::files_in(folder)?;
        let files: Vec<_> = paths.par_iter().map(|path| read_file(path)).collect();
        let files = files.into_iter().collect::<Result<Vec<_>>>()?;
        let &(pressing, _) =
            files.first().ok_or_else(|| DatasetError::unsuitable(folder, "holds no CSV files"))?;
        if let Some(at) = files.iter().position(|(other, _)| *other != pressing) {
            let [own, first] = [files[at].0, pressing].map(Pressing::column);
            let cause = format!(
                "has `{own}` where {} has `{first}`; keep them in two folders",
                paths[0].display()
            );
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
        let names = std::collections::BTreeSet::from_iter(
            self.demonstrations.iter().map(|it| (it.writer.len(), &*it.writer)),
        );
        names.into_iter().map(|(_, name)| name).collect()
    }
}

impl Pressing {
    /// A file in our layout, of one writer's repetitions of a letter. Rows without contact are lifts.
    pub fn csv(self, letter: char, writer: &str, repetitions: &[Vec<(Point, bool)>]) -> Vec<u8> {
        self.csv_from(1, letter, writer, repetitions)
    }

    /// The same, with the repetitions numbered from `first`.
    pub fn csv_from(
        self,
        first: usize,
        letter: char,
        writer: &str,
        repetitions: &[Vec<(Point, bool)>],
    ) -> Vec<u8> {
        let header = [
            "character",
            "participant",
            "repetition",
            "x_mm",
            "y_mm",
            "time",
            self.column(),
            "contact",
        ];
        let rows = (first..).zip(repetitions).flat_map(|(repetition, rows)| {
            rows.iter().map(move |(point, touches)| {
                let numbers =
                    [point.x, point.y, point[TIME], point[FORCE]].map(|it| format!("{it:.4}"));
                let names = [name_of(letter), writer.into(), repetition.to_string()];
                names.into_iter().chain(numbers).chain([u8::from(*touches).to_string()]).collect()
            })
        });
        to_csv(header, rows)
    }
}

fn points(sheet: &CsvTable, path: &Path) -> Result<(Pressing, Vec<Point>)> {
    let column = |name: &str| {
        sheet
            .numbers(name)?
            .ok_or_else(|| DatasetError::unsuitable(path, format!("has no column `{name}`")))
    };
    // A sensor's offset may take it this far past either end of its range.
    let (pressing, pressed, strongest, offset) =
        match (sheet.numbers("force_n")?, sheet.numbers("pressure")?) {
            (Some(forces), _) => (Pressing::Newtons, forces, 100.0, 0.25),
            (None, Some(pressures)) => (Pressing::Pressure, pressures, 1.0, 0.1),
            (None, None) => match sheet.ignored().iter().find(|it| names_pressing(it)) {
                None => (Pressing::Pressure, vec![EVEN_PRESSURE; sheet.row_count()], 1.0, 0.0),
                Some(name) => {
                    return Err(DatasetError::unsuitable(
                        path,
                        format!("call its column {name:?} `force_N` or `pressure`"),
                    ));
                }
            },
        };
    let columns = [column("x_mm")?, column("y_mm")?, pressed, column("time")?];
    let point = |row| match Point::from_fn(|at, _| columns[at][row]) {
        point if point.xy().amax() > FURTHEST => {
            Err(sheet.error(row, format!("a position is past {FURTHEST} mm")))
        }
        point if !(-offset..=strongest + offset).contains(&point[FORCE]) => {
            Err(sheet.error(row, format!("`{}` must be from 0 to {strongest}", pressing.column())))
        }
        point => Ok(Point::new(point.x, point.y, point[FORCE].clamp(0.0, strongest), point[TIME])),
    };
    Ok((pressing, (0..sheet.row_count()).map(point).collect::<Result<_>>()?))
}

fn names_pressing(heading: &str) -> bool {
    ["force", "press"].iter().any(|word| heading.to_lowercase().contains(word))
}

/// One demonstration, as far as it has been read.
#[derive(Default)]
struct Reading<'a> {
    strokes: Vec<Stroke>,
    /// The label of the first stroke, and that of the one in progress.
    first: &'a str,
    current: Option<&'a str>,
}

impl<'a> Reading<'a> {
    /// Whether this point begins the letter anew: it is in the first stroke again, after another or at the first time.
    fn ends_at(&self, point: &Point, stroke: Option<&str>) -> bool {
        let Some((first, last)) = self.strokes.first().zip(self.strokes.last()) else {
            return false;
        };
        let (start, end) = (first[0][TIME], last[last.len() - 1][TIME]);
        let is_restart = end - point[TIME] > RESTART && point[TIME] - start < (end - start) / 10.0;
        let is_return = !self.first.is_empty()
            && self.strokes.len() > 1
            && self.current.is_some_and(|it| it != self.first);
        stroke == Some(self.first) && (is_restart || is_return)
    }

    /// `stroke` is its stroke's label, or nothing in a lift.
    fn add(&mut self, point: Point, stroke: Option<&'a str>) {
        match (
            std::mem::replace(&mut self.current, stroke) == stroke,
            stroke,
            self.strokes.last_mut(),
        ) {
            (true, Some(_), Some(last)) => last.push(point),
            (_, Some(_), Some(_)) => self.strokes.push(vec![point]),
            (_, Some(label), None) => (self.first, self.strokes) = (label, vec![vec![point]]),
            (_, None, _) => {}
        }
    }
}

fn read_file(path: &Path) -> Result<(Pressing, Vec<Demonstration>)> {
    let sheet = CsvTable::read_with_other_names(path, &COLUMNS, &OTHER_NAMES)?;
    let (pressing, points) = points(&sheet, path)?;
    let [characters, writers, repetitions, strokes, contacts] =
        ["character", "participant", "repetition", "stroke", "contact"]
            .map(|it| sheet.texts(it).map(Vec::from_iter));
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();

    let mut found = BTreeMap::<_, Vec<Reading>>::new();
    for (row, &point) in points.iter().enumerate() {
        let label = |name: &str, column: &'_ Option<Vec<&str>>| match column
            .as_ref()
            .map(|cells| cells[row])
        {
            Some("") => Err(sheet.error(row, format!("`{name}` is empty"))),
            cell => Ok(cell.unwrap_or_default().to_owned()),
        };
        let name = characters.as_ref().map_or(&*stem, |cells| cells[row]);
        let unnamed = || {
            sheet.error(
                row,
                format!(
                    "{name:?} names no letter; call the file or its `character` like A_Uppercase"
                ),
            )
        };
        // A file called 3.csv is the third one, and not the digit.
        let character =
            character_named(name).filter(|_| characters.is_some() || name.parse::<u8>().is_err());
        let key = (
            character.ok_or_else(unnamed)?,
            label("participant", &writers)?,
            label("repetition", &repetitions)?,
        );
        let stroke = match contacts
            .as_ref()
            .map_or("1".into(), |cells| cells[row].to_lowercase())
            .as_str()
        {
            "1" | "yes" | "true" => Some(strokes.as_ref().map_or("", |cells| cells[row])),
            "0" | "no" | "false" => None,
            other => {
                return Err(sheet
                    .error(row, format!("`contact` is {other:?}, and must be 1, 0, yes or no")));
            }
        };

        let readings = found.entry(key).or_default();
        if readings.last().is_none_or(|it| repetitions.is_none() && it.ends_at(&point, stroke)) {
            readings.push(Reading::default());
        }
        let reading = readings.last_mut().expect("there is one by now");
        if reading
            .strokes
            .first()
            .is_some_and(|first| (point[TIME] - first[0][TIME]).abs() > LONGEST)
        {
            return Err(sheet.error(
                row,
                format!("a letter may take at most {LONGEST} s; is `time` in seconds?"),
            ));
        }
        reading.add(point, stroke);
    }

    let (has_lifts, mut demonstrations) = (strokes.is_some() || contacts.is_some(), Vec::new());
    for ((character, writer, _), readings) in found {
        for Reading { mut strokes, .. } in readings.into_iter().filter(|it| !it.strokes.is_empty())
        {
            let mut latest = strokes[0][0][TIME];
            for point in strokes.iter_mut().flatten().filter(|_| has_lifts) {
                latest = latest.max(point[TIME]);
                point[TIME] = latest;
            }
            demonstrations.push(Demonstration {
                character,
                writer: writer.clone(),
                recorded: Writing(strokes),
                has_lifts,
            });
        }
    }
    if demonstrations.is_empty() {
        return Err(DatasetError::unsuitable(path, "the pen touches in none of its rows"));
    }
    Ok((pressing, demonstrations))
}
