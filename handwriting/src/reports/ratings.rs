//! The perceptual study's answers, by method, case and letter. The rater is the unit of every interval.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use maud::html;
use serde::Serialize;
use showhow_analysis::Estimate;
use showhow_analysis::figures::dots;
use showhow_analysis::page::{self, Page};
use showhow_analysis::statistics::{deviation, holm, p_value};
use showhow_analysis::words::{ABSENT, estimate, number};
use showhow_base::statistics::mean;
use showhow_dataset::{CsvTable, DatasetError};

use crate::character_named;

/// The method's name for real people's letters.
pub const PEOPLE: &str = "people";
/// The subfolders of a study's folder.
pub const FOLDERS: [&str; 2] = ["ratings", "questionnaires"];
/// The columns of the files in each.
pub const COLUMNS: [&[&str]; 2] =
    [&["rating", "rater", "character", "method"], &["influence", "rater", "factor"]];
/// The scale's neutral point.
const MIDDLE: f64 = 50.0;

struct Answer {
    value: f64,
    /// The other columns: the rater, and then the character and the method, or the factor.
    labels: Vec<String>,
}

fn read(
    folder: &Path,
    columns: &[&'static str],
    range: std::ops::RangeInclusive<f64>,
) -> Result<Vec<Answer>> {
    let mut answers = Vec::new();
    for path in if folder.exists() { CsvTable::files_in(folder)? } else { Vec::new() } {
        let sheet = CsvTable::read(&path, columns)?;
        let missing =
            |name: &str| DatasetError::unsuitable(&path, format!("has no column `{name}`"));
        let labels = columns[1..]
            .iter()
            .map(|name| sheet.texts(name).map(Vec::from_iter).ok_or_else(|| missing(name)));
        let labels = labels.collect::<Result<Vec<_>, _>>()?;
        for (row, value) in sheet.numbers(columns[0])?.into_iter().flatten().enumerate() {
            let label = |(name, cells): (&&str, &Vec<&str>)| match (*name, cells[row]) {
                (_, "") => Err(sheet.error(row, format!("`{name}` is empty"))),
                ("character", cell) => character_named(cell)
                    .map(String::from)
                    .ok_or_else(|| sheet.error(row, format!("{cell:?} names no letter"))),
                (_, cell) => Ok(cell.to_owned()),
            };
            ensure!(
                range.contains(&value),
                sheet.error(
                    row,
                    format!("`{}` must be from {} to {}", columns[0], range.start(), range.end())
                )
            );
            answers.push(Answer {
                value,
                labels: columns[1..].iter().zip(&labels).map(label).collect::<Result<_, _>>()?,
            });
        }
    }
    Ok(answers)
}

fn by_rater<'a>(answers: impl Iterator<Item = &'a Answer>) -> BTreeMap<&'a str, f64> {
    let mut values = BTreeMap::<_, Vec<_>>::new();
    answers.for_each(|it| values.entry(&*it.labels[0]).or_default().push(it.value));
    values.into_iter().map(|(rater, values)| (rater, mean(&values))).collect()
}

/// The mean of the raters' means, with its interval kept on the scale.
fn over_raters<'a>(answers: impl Iterator<Item = &'a Answer>, scale: [f64; 2]) -> Option<Estimate> {
    let means = Vec::from_iter(by_rater(answers).into_values());
    let estimate = (!means.is_empty()).then(|| Estimate::of_mean(&means))?;
    Some(Estimate {
        interval: estimate.interval.map(|ends| ends.map(|end| end.clamp(scale[0], scale[1]))),
        ..estimate
    })
}

/// How one method was rated.
#[derive(Clone, Debug, Serialize)]
pub struct Rated {
    /// Its name.
    pub method: String,
    /// How many it got.
    pub ratings: usize,
    /// From 0, a robot, to 100, a person.
    pub mean: Option<Estimate>,
    /// Of the single ratings, as the paper gives it.
    pub deviation: f64,
    /// The share of them above the neutral point.
    pub above_neutral: f64,
    /// For capitals.
    pub uppercase: Option<Estimate>,
    /// For small letters.
    pub lowercase: Option<Estimate>,
    /// Its mean less that of people's letters, paired by rater.
    pub minus_people: Option<Estimate>,
    /// Of that difference, corrected by Holm's method for all methods.
    pub p_value: Option<f64>,
    /// For each letter.
    pub letters: BTreeMap<String, Estimate>,
}

/// A study's results.
#[derive(Clone, Debug, Serialize)]
pub struct Ratings {
    /// How many gave at least one rating.
    pub raters: usize,
    /// Those of them who have not answered the closing questions. What they rated counts.
    pub unfinished: Vec<String>,
    /// In the order of their names.
    pub methods: Vec<Rated>,
    /// How much each factor swayed the raters, from 1 to 5.
    pub influences: BTreeMap<String, Estimate>,
}

impl Ratings {
    /// Of its page.
    pub const TITLE: &str = "How human the letters looked";

    /// Reads the folder that the rating page wrote to.
    pub fn read(folder: &Path) -> Result<Self> {
        let ratings = read(&folder.join(FOLDERS[0]), COLUMNS[0], 0.0..=100.0)?;
        let answers = read(&folder.join(FOLDERS[1]), COLUMNS[1], 1.0..=5.0)?;
        ensure!(
            !ratings.is_empty(),
            "{}: holds no ratings; `showhow handwriting rate` collects them",
            folder.display()
        );
        let labels = |answers: &[Answer], at: usize| {
            BTreeSet::from_iter(answers.iter().map(|it| it.labels[at].clone()))
        };
        let people = by_rater(ratings.iter().filter(|it| it.labels[2] == PEOPLE));
        let rated = |method: String| {
            let own = Vec::from_iter(ratings.iter().filter(|it| it.labels[2] == method));
            let among = |is_in: &dyn Fn(&str) -> bool| {
                over_raters(own.iter().copied().filter(|it| is_in(&it.labels[1])), [0.0, 100.0])
            };
            let leads = by_rater(own.iter().copied())
                .into_iter()
                .filter_map(|(rater, mean)| Some(mean - people.get(rater)?));
            let (leads, values) = (
                Vec::from_iter(leads.filter(|_| method != PEOPLE)),
                Vec::from_iter(own.iter().map(|it| it.value)),
            );
            Rated {
                ratings: own.len(),
                mean: among(&|_| true),
                deviation: deviation(&values),
                above_neutral: values.iter().filter(|&&it| it > MIDDLE).count() as f64
                    / values.len() as f64,
                uppercase: among(&|letter| letter != letter.to_lowercase()),
                lowercase: among(&|letter| letter != letter.to_uppercase()),
                minus_people: (!leads.is_empty()).then(|| Estimate::of_mean(&leads)),
                p_value: p_value(&leads),
                letters: labels(&ratings, 1)
                    .into_iter()
                    .filter_map(|letter| Some((letter.clone(), among(&|it| it == letter)?)))
                    .collect(),
                method,
            }
        };
        let mut methods = Vec::from_iter(labels(&ratings, 2).into_iter().map(rated));
        let corrected = holm(&Vec::from_iter(methods.iter().filter_map(|it| it.p_value)));
        methods
            .iter_mut()
            .filter_map(|it| it.p_value.as_mut())
            .zip(corrected)
            .for_each(|(p, corrected)| *p = corrected);
        let influence = |factor: String| {
            Some((
                factor.clone(),
                over_raters(answers.iter().filter(|it| it.labels[1] == factor), [1.0, 5.0])?,
            ))
        };
        Ok(Self {
            raters: labels(&ratings, 0).len(),
            unfinished: labels(&ratings, 0).difference(&labels(&answers, 0)).cloned().collect(),
            methods,
            influences: labels(&answers, 1).into_iter().filter_map(influence).collect(),
        })
    }

    /// A header, and a row for each method.
    pub fn table(&self) -> ([&'static str; 9], Vec<Vec<String>>) {
        let shown = |it: Option<Estimate>| it.map_or(ABSENT.into(), estimate);
        let row = |it: &Rated| {
            let spread =
                Some(it.deviation).filter(|it| it.is_finite()).map_or(ABSENT.into(), number);
            let first = [
                it.method.clone(),
                it.ratings.to_string(),
                shown(it.mean),
                spread,
                format!("{:.0}%", 100.0 * it.above_neutral),
            ];
            first
                .into_iter()
                .chain([it.uppercase, it.lowercase, it.minus_people].map(shown))
                .chain([it.p_value.map_or(ABSENT.into(), number)])
                .collect()
        };
        (
            [
                "method",
                "ratings",
                "mean",
                "SD",
                "above 50",
                "capitals",
                "small letters",
                "less people's",
                "p",
            ],
            self.methods.iter().map(row).collect(),
        )
    }

    /// What a reader must know about the table.
    pub fn notes(&self) -> String {
        let finished = match self.unfinished.join(", ") {
            names if names.is_empty() => "All finished.".into(),
            names => format!("These have not finished, and count with what they rated: {names}."),
        };
        format!(
            "0 is a robot and 100 a person. Brackets hold 95% intervals over the {} raters; p is Holm-corrected. {finished}",
            self.raters
        )
    }

    /// Writes the page.
    pub fn write(&self, path: &Path) -> Result<()> {
        let (mut page, (header, rows)) = (Page::new(path), self.table());
        let names = Vec::from_iter(self.methods.iter().map(|it| &*it.method));
        let letters = BTreeSet::from_iter(self.methods.iter().flat_map(|it| it.letters.keys()));
        let by_letter = letters.into_iter().map(|letter| {
            (
                letter.clone(),
                self.methods.iter().map(|it| it.letters.get(letter).copied()).collect(),
            )
        });
        let by_case = Vec::from_iter(
            self.methods
                .iter()
                .map(|it| (it.method.clone(), vec![it.mean, it.uppercase, it.lowercase])),
        );
        let factors = Vec::from_iter(
            self.influences.iter().map(|(factor, &it)| (factor.clone(), vec![Some(it)])),
        );
        let (axis, scale) = ("human-likeness", Some(0.0..100.0));
        let body = html! {
            (page::table(header, rows))
            p { (self.notes()) " Kenan et al. report 71.5, with an SD of 22.6, from their own raters and display." }
            (page.figure("methods", dots(axis, scale.clone(), &["all", "capitals", "small letters"], &by_case), "By method and case."))
            @if !factors.is_empty() {
                (page.figure("influences", dots("influence", Some(1.0..5.0), &["influence"], &factors), "What swayed the raters."))
            }
            (page.figure("letters", dots(axis, scale, &names, &Vec::from_iter(by_letter)), "By letter."))
        };
        Ok(page.write(Self::TITLE, body)?)
    }
}
