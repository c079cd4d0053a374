//! The files in which the perceptual study keeps its answers.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use showhow_base::durable;
use showhow_dataset::{CsvTable, DatasetError, to_csv};

use crate::files::character_named;

/// One kind of answer, which has a subfolder with a CSV file for each rater.
pub struct AnswerFiles {
    pub folder: &'static str,
    /// The value's column, then the labels': the rater, what was judged, and perhaps the method.
    columns: &'static [&'static str],
    pub scale: RangeInclusive<f64>,
}

/// The ratings of how human each letter looked.
pub const RATINGS: AnswerFiles = AnswerFiles {
    folder: "ratings",
    columns: &["rating", "rater", "character", "method"],
    scale: 0.0..=100.0,
};

/// The closing answers, on how much each factor swayed the rater.
pub const QUESTIONNAIRES: AnswerFiles = AnswerFiles {
    folder: "questionnaires",
    columns: &["influence", "rater", "factor"],
    scale: 1.0..=5.0,
};

/// One row of a rater's file.
pub struct RaterAnswer {
    pub value: f64,
    pub rater: String,
    /// The character or the factor that was judged.
    pub item: String,
    /// The method that wrote the character. It is empty in a questionnaire.
    pub method: String,
}

impl AnswerFiles {
    /// Gives the path of a rater's file in the folder of a study.
    pub fn path(&self, study: &Path, rater: usize) -> PathBuf {
        study.join(self.folder).join(format!("rater-{rater:03}.csv"))
    }

    /// Gives the numbers of the raters who have a file.
    pub fn raters(&self, study: &Path) -> Result<Vec<usize>> {
        let number =
            |path: &PathBuf| path.file_stem()?.to_str()?.strip_prefix("rater-")?.parse().ok();
        Ok(self.paths(study)?.iter().filter_map(number).collect())
    }

    /// Replaces a rater's file.
    pub fn write(
        &self,
        study: &Path,
        rater: usize,
        rows: impl Iterator<Item = Vec<String>>,
    ) -> Result<()> {
        Ok(durable::write(&self.path(study, rater), &to_csv(self.columns.iter().copied(), rows))?)
    }

    /// Reads the values that one rater has given so far.
    pub fn read_values(&self, study: &Path, rater: usize) -> Result<Vec<f64>> {
        let path = self.path(study, rater);
        if !path.exists() {
            return Ok(Vec::new());
        }
        let table = CsvTable::read(&path, self.columns)?;
        Ok(table.numbers(self.columns[0])?.unwrap_or_default())
    }

    /// Reads and checks every rater's answers.
    pub fn read_all(&self, study: &Path) -> Result<Vec<RaterAnswer>> {
        let mut answers = Vec::new();
        for path in self.paths(study)? {
            answers.extend(self.read_file(&path)?);
        }
        Ok(answers)
    }

    fn paths(&self, study: &Path) -> Result<Vec<PathBuf>> {
        let folder = study.join(self.folder);
        Ok(if folder.exists() { CsvTable::files_in(&folder)? } else { Vec::new() })
    }

    fn read_file(&self, path: &Path) -> Result<Vec<RaterAnswer>> {
        // Every label's column must be there.
        let table = CsvTable::read(path, self.columns)?;
        let mut label_columns = Vec::new();
        for &name in &self.columns[1..] {
            let missing = || DatasetError::unsuitable(path, format!("has no column `{name}`"));
            let cells = Vec::from_iter(table.texts(name).ok_or_else(missing)?);
            label_columns.push((name, cells));
        }

        // Every row needs a value on the scale, and all its labels.
        let value_name = self.columns[0];
        let mut answers = Vec::new();
        for (row, value) in table.numbers(value_name)?.into_iter().flatten().enumerate() {
            let off_scale = || {
                format!(
                    "`{value_name}` must be from {} to {}",
                    self.scale.start(),
                    self.scale.end()
                )
            };
            ensure!(self.scale.contains(&value), table.error(row, off_scale()));
            let label = |index: usize| match label_columns.get(index) {
                Some((name, cells)) => {
                    read_label(name, cells[row]).map_err(|cause| table.error(row, cause))
                }
                None => Ok(String::new()),
            };
            answers.push(RaterAnswer {
                value,
                rater: label(0)?,
                item: label(1)?,
                method: label(2)?,
            });
        }
        Ok(answers)
    }
}

/// Gives a cell's label, or what is wrong with it.
fn read_label(column: &str, cell: &str) -> Result<String, String> {
    if cell.is_empty() {
        Err(format!("`{column}` is empty"))
    } else if column == "character" {
        character_named(cell).map(String::from).ok_or_else(|| format!("{cell:?} names no letter"))
    } else {
        Ok(cell.to_owned())
    }
}
