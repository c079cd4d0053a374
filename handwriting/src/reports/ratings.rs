//! The perceptual study's answers, by method, case and letter. The rater is the unit of every
//! interval.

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

use crate::answers::{AnswerFiles, QUESTIONNAIRES, RATINGS, RaterAnswer};

/// The method's name for real people's letters.
pub const PEOPLE: &str = "people";
/// The scale's neutral point.
const MIDDLE: f64 = 50.0;

/// How one method was rated.
#[derive(Clone, Debug, Serialize)]
pub struct Rated {
    /// The method's name.
    pub method: String,
    /// The number of ratings that it got.
    pub ratings: usize,
    /// The mean rating, from 0, a robot, to 100, a person.
    pub mean: Option<Estimate>,
    /// The standard deviation of the single ratings, as the paper gives it.
    pub deviation: f64,
    /// The share of the ratings above the neutral point.
    pub above_neutral: f64,
    /// The mean rating of capitals.
    pub uppercase: Option<Estimate>,
    /// The mean rating of small letters.
    pub lowercase: Option<Estimate>,
    /// Its mean less that of people's letters, paired by rater.
    pub minus_people: Option<Estimate>,
    /// The p-value of the difference from people's letters, corrected by Holm's method for all
    /// methods.
    pub p_value: Option<f64>,
    /// The mean rating of each letter.
    pub letters: BTreeMap<String, Estimate>,
}

impl Rated {
    /// Sums up one method's share of `all` ratings. Its p-value is not yet corrected.
    fn of(method: &str, all: &[RaterAnswer]) -> Self {
        let ratings = Vec::from_iter(all.iter().filter(|rating| rating.method == method));
        let values = Vec::from_iter(ratings.iter().map(|rating| rating.value));
        let above_neutral = values.iter().filter(|&&value| value > MIDDLE).count();
        let differences = differences_from_people(method, all);

        // Take means over all letters, over each case, and over each letter.
        let mean_where = |is_included: &dyn Fn(&str) -> bool| {
            let included = ratings.iter().copied().filter(|rating| is_included(&rating.item));
            mean_over_raters(included, &RATINGS)
        };
        let mut letters = BTreeMap::new();
        for letter in distinct(all, |rating| &rating.item) {
            if let Some(mean) = mean_where(&|other| other == letter) {
                letters.insert(letter.clone(), mean);
            }
        }
        Self {
            method: method.into(),
            ratings: ratings.len(),
            mean: mean_where(&|_| true),
            deviation: deviation(&values),
            above_neutral: above_neutral as f64 / values.len() as f64,
            uppercase: mean_where(&|letter| letter != letter.to_lowercase()),
            lowercase: mean_where(&|letter| letter != letter.to_uppercase()),
            minus_people: (!differences.is_empty()).then(|| Estimate::of_mean(&differences)),
            p_value: p_value(&differences),
            letters,
        }
    }

    fn row(&self) -> Vec<String> {
        let cell = |value: Option<Estimate>| value.map_or(ABSENT.into(), estimate);
        vec![
            self.method.clone(),
            self.ratings.to_string(),
            cell(self.mean),
            if self.deviation.is_finite() { number(self.deviation) } else { ABSENT.into() },
            format!("{:.0}%", 100.0 * self.above_neutral),
            cell(self.uppercase),
            cell(self.lowercase),
            cell(self.minus_people),
            self.p_value.map_or(ABSENT.into(), number),
        ]
    }
}

/// A study's results.
#[derive(Clone, Debug, Serialize)]
pub struct Ratings {
    /// The number of raters who gave at least one rating.
    pub raters: usize,
    /// The raters who have not answered the closing questions. What they rated counts.
    pub unfinished: Vec<String>,
    /// The methods' ratings, in the order of their names.
    pub methods: Vec<Rated>,
    /// How much each factor swayed the raters, from 1 to 5.
    pub influences: BTreeMap<String, Estimate>,
}

impl Ratings {
    /// The title of the report's page.
    pub const TITLE: &str = "How human the letters looked";

    /// Reads the folder that the rating page wrote to.
    pub fn read(folder: &Path) -> Result<Self> {
        let ratings = RATINGS.read_all(folder)?;
        let questionnaires = QUESTIONNAIRES.read_all(folder)?;
        ensure!(
            !ratings.is_empty(),
            "{}: holds no ratings; `showhow handwriting rate` collects them",
            folder.display()
        );

        // Sum up each method, and correct the p-values for their number.
        let names = distinct(&ratings, |rating| &rating.method);
        let mut methods = Vec::from_iter(names.into_iter().map(|name| Rated::of(name, &ratings)));
        let corrected = holm(&Vec::from_iter(methods.iter().filter_map(|rated| rated.p_value)));
        let p_values = methods.iter_mut().filter_map(|rated| rated.p_value.as_mut());
        for (p_value, corrected) in p_values.zip(corrected) {
            *p_value = corrected;
        }

        // Sum up each factor of the closing questions.
        let mut influences = BTreeMap::new();
        for factor in distinct(&questionnaires, |answer| &answer.item) {
            let answers = questionnaires.iter().filter(|answer| answer.item == *factor);
            if let Some(influence) = mean_over_raters(answers, &QUESTIONNAIRES) {
                influences.insert(factor.clone(), influence);
            }
        }

        let raters = distinct(&ratings, |rating| &rating.rater);
        let finished = distinct(&questionnaires, |answer| &answer.rater);
        let unfinished = raters.difference(&finished).map(|&rater| rater.clone()).collect();
        Ok(Self { raters: raters.len(), unfinished, methods, influences })
    }

    /// Gives a header, and a row for each method.
    pub fn table(&self) -> ([&'static str; 9], Vec<Vec<String>>) {
        let header = [
            "method",
            "ratings",
            "mean",
            "SD",
            "above 50",
            "capitals",
            "small letters",
            "less people's",
            "p",
        ];
        (header, self.methods.iter().map(Rated::row).collect())
    }

    /// Gives what a reader must know about the table.
    pub fn notes(&self) -> String {
        let finished = match self.unfinished.join(", ") {
            names if names.is_empty() => "All finished.".into(),
            names => format!("These have not finished, and count with what they rated: {names}."),
        };
        format!(
            "0 is a robot and 100 a person. Brackets hold 95% intervals over the {} raters; p is \
             Holm-corrected. {finished}",
            self.raters
        )
    }

    /// Writes the page.
    pub fn write(&self, path: &Path) -> Result<()> {
        // Draw the ratings by case and by letter.
        let axis = "human-likeness";
        let cases = |rated: &Rated| {
            (rated.method.clone(), vec![rated.mean, rated.uppercase, rated.lowercase])
        };
        let by_case = Vec::from_iter(self.methods.iter().map(cases));
        let by_case = dots(axis, Some(0.0..100.0), &["all", "capitals", "small letters"], &by_case);
        let names = Vec::from_iter(self.methods.iter().map(|rated| rated.method.as_str()));
        let by_letter = dots(axis, Some(0.0..100.0), &names, &self.by_letter());
        let factors =
            self.influences.iter().map(|(factor, &mean)| (factor.clone(), vec![Some(mean)]));
        let factors = Vec::from_iter(factors);

        // Put the table above the figures.
        let mut page = Page::new(path);
        let (header, rows) = self.table();
        let body = html! {
            (page::table(header, rows))
            p {
                (self.notes())
                " Kenan et al. report 71.5, with an SD of 22.6, from their own raters and display."
            }
            (page.figure("methods", by_case, "By method and case."))
            @if !factors.is_empty() {
                @let figure = dots("influence", Some(1.0..5.0), &["influence"], &factors);
                (page.figure("influences", figure, "What swayed the raters."))
            }
            (page.figure("letters", by_letter, "By letter."))
        };
        Ok(page.write(Self::TITLE, body)?)
    }

    /// Gives each letter with its rating under each method.
    fn by_letter(&self) -> Vec<(String, Vec<Option<Estimate>>)> {
        let letters =
            BTreeSet::from_iter(self.methods.iter().flat_map(|rated| rated.letters.keys()));
        let row = |letter: &String| {
            let means = self.methods.iter().map(|rated| rated.letters.get(letter).copied());
            (letter.clone(), means.collect())
        };
        letters.into_iter().map(row).collect()
    }
}

/// Gives each value that a `label` takes among the answers.
fn distinct(answers: &[RaterAnswer], label: fn(&RaterAnswer) -> &String) -> BTreeSet<&String> {
    answers.iter().map(label).collect()
}

fn mean_by_rater<'a>(answers: impl Iterator<Item = &'a RaterAnswer>) -> BTreeMap<&'a str, f64> {
    let mut values = BTreeMap::<_, Vec<_>>::new();
    for answer in answers {
        values.entry(answer.rater.as_str()).or_default().push(answer.value);
    }
    values.into_iter().map(|(rater, values)| (rater, mean(&values))).collect()
}

/// Gives the mean of the raters' means, with its interval kept on the scale of that kind of answer.
fn mean_over_raters<'a>(
    answers: impl Iterator<Item = &'a RaterAnswer>,
    kind: &AnswerFiles,
) -> Option<Estimate> {
    let means = Vec::from_iter(mean_by_rater(answers).into_values());
    if means.is_empty() {
        return None;
    }
    let estimate = Estimate::of_mean(&means);
    let clamp = |end: f64| end.clamp(*kind.scale.start(), *kind.scale.end());
    Some(Estimate { interval: estimate.interval.map(|ends| ends.map(clamp)), ..estimate })
}

/// Gives each rater's mean for `method` less their mean for people, if they rated both.
fn differences_from_people(method: &str, ratings: &[RaterAnswer]) -> Vec<f64> {
    if method == PEOPLE {
        return Vec::new();
    }
    let means_of = |name: &str| mean_by_rater(ratings.iter().filter(|it| it.method == name));
    let people = means_of(PEOPLE);
    let means = means_of(method).into_iter();
    means.filter_map(|(rater, mean)| Some(mean - people.get(rater)?)).collect()
}
