//! Reads a folder of CSV files as a corpus.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use showhow_dataset::{CsvTable, DatasetError};

use super::names::character_named;
use super::points::read_points;
use super::takes::Take;
use crate::corpus::{Corpus, Demonstration, Pressing};
use crate::writing::{Point, TIME, Writing};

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
/// Headings in other people's files, each with the column that it stands for.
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
/// The limit on a demonstration's duration, in s.
const LONGEST: f64 = 600.0;

type Result<T> = std::result::Result<T, DatasetError>;

impl Corpus {
    /// Reads every CSV file in a folder.
    pub fn read(folder: &Path) -> Result<Self> {
        // Read in parallel, but report the first bad file in the folder's order.
        let paths = CsvTable::files_in(folder)?;
        let files: Vec<_> = paths.par_iter().map(|path| read_file(path)).collect();
        let files = files.into_iter().collect::<Result<Vec<_>>>()?;

        // All files must measure pressing as the first does.
        let Some(pressing) = files.first().map(|file| file.pressing) else {
            return Err(DatasetError::unsuitable(folder, "holds no CSV files"));
        };
        if let Some(index) = files.iter().position(|file| file.pressing != pressing) {
            let cause = format!(
                "has `{}` where {} has `{}`; keep them in two folders",
                files[index].pressing.column(),
                paths[0].display(),
                pressing.column()
            );
            return Err(DatasetError::unsuitable(&paths[index], cause));
        }

        let mut demonstrations =
            Vec::from_iter(files.into_iter().flat_map(|file| file.demonstrations));
        demonstrations.sort_by(|a, b| (a.character, &a.writer).cmp(&(b.character, &b.writer)));
        let is_simulated = demonstrations.iter().any(|it| it.writer.starts_with(Self::SIMULATED));
        Ok(Self { demonstrations, pressing, is_simulated })
    }
}

/// What one file holds.
struct FileContents {
    pressing: Pressing,
    demonstrations: Vec<Demonstration>,
}

fn read_file(path: &Path) -> Result<FileContents> {
    let table = CsvTable::read_with_other_names(path, &COLUMNS, &OTHER_NAMES)?;
    let (pressing, points) = read_points(&table, path)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let labels = LabelColumns::new(&table, &stem);
    let has_lifts = labels.strokes.is_some() || labels.contacts.is_some();

    // Each take in which the pen touched is a demonstration.
    let mut demonstrations = Vec::new();
    for (key, takes) in group_into_takes(&points, &labels)? {
        for mut take in takes.into_iter().filter(|take| !take.strokes.is_empty()) {
            if has_lifts {
                take.make_time_monotonic();
            }
            demonstrations.push(Demonstration {
                character: key.character,
                writer: key.writer.clone(),
                recorded: Writing(take.strokes),
                has_lifts,
            });
        }
    }
    if demonstrations.is_empty() {
        return Err(DatasetError::unsuitable(path, "the pen touches in none of its rows"));
    }
    Ok(FileContents { pressing, demonstrations })
}

fn group_into_takes<'a>(
    points: &[Point],
    labels: &LabelColumns<'a>,
) -> Result<BTreeMap<TakeKey, Vec<Take<'a>>>> {
    let mut groups = BTreeMap::<_, Vec<Take>>::new();
    for (row, &point) in points.iter().enumerate() {
        let takes = groups.entry(labels.key(row)?).or_default();
        let stroke = labels.stroke(row)?;

        // Where the file does not number the repetitions, the points tell where one ends.
        let is_over = |take: &Take| labels.repetitions.is_none() && take.ends_at(&point, stroke);
        if takes.last().is_none_or(is_over) {
            takes.push(Take::default());
        }

        let take = takes.last_mut().expect("there is one by now");
        if take.start_time().is_some_and(|start| (point[TIME] - start).abs() > LONGEST) {
            let cause = format!("a letter may take at most {LONGEST} s; is `time` in seconds?");
            return Err(labels.table.error(row, cause));
        }
        take.add(point, stroke);
    }
    Ok(groups)
}

/// What a row says about the demonstration that it belongs to.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TakeKey {
    character: char,
    writer: String,
    repetition: String,
}

/// A table's text columns, any of which may be missing.
struct LabelColumns<'a> {
    table: &'a CsvTable,
    /// The file's name without its ending, which names the character if no column does.
    stem: &'a str,
    characters: Option<Vec<&'a str>>,
    writers: Option<Vec<&'a str>>,
    repetitions: Option<Vec<&'a str>>,
    strokes: Option<Vec<&'a str>>,
    contacts: Option<Vec<&'a str>>,
}

impl<'a> LabelColumns<'a> {
    fn new(table: &'a CsvTable, stem: &'a str) -> Self {
        let column = |name: &'static str| table.texts(name).map(Vec::from_iter);
        Self {
            table,
            stem,
            characters: column("character"),
            writers: column("participant"),
            repetitions: column("repetition"),
            strokes: column("stroke"),
            contacts: column("contact"),
        }
    }

    fn key(&self, row: usize) -> Result<TakeKey> {
        let label = |name: &str, column: Option<&[&str]>| match column.map(|cells| cells[row]) {
            Some("") => Err(self.table.error(row, format!("`{name}` is empty"))),
            cell => Ok(cell.unwrap_or_default().to_owned()),
        };
        Ok(TakeKey {
            character: self.character(row)?,
            writer: label("participant", self.writers.as_deref())?,
            repetition: label("repetition", self.repetitions.as_deref())?,
        })
    }

    fn character(&self, row: usize) -> Result<char> {
        let name = self.characters.as_ref().map_or(self.stem, |cells| cells[row]);
        // A file called 3.csv is the third one, and not the digit.
        let is_file_number = self.characters.is_none() && name.parse::<u8>().is_ok();
        if !is_file_number && let Some(character) = character_named(name) {
            return Ok(character);
        }
        let cause =
            format!("{name:?} names no letter; call the file or its `character` like A_Uppercase");
        Err(self.table.error(row, cause))
    }

    /// Gives the label of a row's stroke, or `None` if the pen is lifted.
    fn stroke(&self, row: usize) -> Result<Option<&'a str>> {
        let contact = self.contacts.as_ref().map(|cells| cells[row].to_lowercase());
        match contact.as_deref() {
            None | Some("1" | "yes" | "true") => {
                Ok(Some(self.strokes.as_ref().map_or("", |cells| cells[row])))
            }
            Some("0" | "no" | "false") => Ok(None),
            Some(other) => {
                let cause = format!("`contact` is {other:?}, and must be 1, 0, yes or no");
                Err(self.table.error(row, cause))
            }
        }
    }
}
