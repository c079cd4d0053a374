//! CSV files as people and spreadsheets save them.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::DatasetError;
use crate::error::Result;
use crate::formats::csv_heading::Heading;

const MAX_BYTES: u64 = 256 << 20;
const MAX_ROWS: usize = 2_000_000;
/// The header may follow this many title lines.
const MAX_TITLE_ROWS: usize = 20;
const SEPARATORS: [u8; 4] = *b",;\t|";
/// What R, pandas and people write into a cell that has no value.
const GAPS: [&str; 7] = ["", "na", "n/a", "#n/a", "nan", "null", "-"];

/// The known columns of a table, without its title lines and empty rows.
#[derive(Debug)]
pub struct CsvTable {
    path: PathBuf,
    separator: u8,
    headings: Vec<Heading>,
    ignored: Vec<String>,
    /// The cells under each name.
    columns: Vec<csv::StringRecord>,
    /// Of each row.
    lines: Vec<usize>,
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    // Text in memory, with rows of any length, cannot fail to parse.
    reader.into_records().flatten().filter(|row| row.iter().any(|cell| !cell.trim().is_empty()))
}

impl CsvTable {
    /// The CSV files in a folder, in order, without the hidden ones that editors and macOS leave.
    pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
        let entries =
            std::fs::read_dir(folder).and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = entries.map_err(DatasetError::io(folder))?;
        let is_hidden = |path: &Path| {
            path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."))
        };
        paths.retain(|path| {
            path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv")) && !is_hidden(path)
        });
        paths.sort();
        Ok(paths)
    }

    /// Reads the columns of these lower-case names that the file has. Its header is the first row that holds the first
    /// name and another. A heading may end in a unit, as `Time (ms)` does, and its numbers are then converted.
    pub fn read(path: &Path, known: &[&'static str]) -> Result<Self> {
        Self::read_with_other_names(path, known, &[])
    }

    /// The same, with pairs of another name that a column may have and its known one.
    pub fn read_with_other_names(
        path: &Path,
        known: &[&'static str],
        other_names: &[(&str, &'static str)],
    ) -> Result<Self> {
        let refuse = |cause: String| DatasetError::unsuitable(path, cause);
        if std::fs::metadata(path).map_err(DatasetError::io(path))?.len() > MAX_BYTES {
            return Err(refuse(format!("larger than the limit of {} MiB", MAX_BYTES >> 20)));
        }
        let bytes = std::fs::read(path).map_err(DatasetError::io(path))?;
        let text = String::from_utf8(bytes)
            .map_err(|_| refuse("not UTF-8 text; save it as CSV in UTF-8".into()))?;

        let columns_in = |row: &csv::StringRecord| {
            let heading = |(at, cell)| Some((at, Heading::of(cell, known, other_names)?));
            let mut columns = Vec::from_iter(row.iter().enumerate().filter_map(heading));
            let exact =
                Vec::from_iter(columns.iter().filter(|(_, it)| it.is_exact).map(|(_, it)| it.name));
            columns.retain(|(_, it)| it.is_exact || !exact.contains(&it.name));
            columns
        };
        let is_header = |columns: &[(usize, Heading)]| {
            columns.len() > 1 && columns.iter().any(|(_, it)| it.name == known[0])
        };
        let header = SEPARATORS.into_iter().find_map(|separator| {
            let mut rows = records(&text, separator).take(MAX_TITLE_ROWS + 1).enumerate();
            rows.find(|(_, row)| is_header(&columns_in(row))).map(|(at, row)| (separator, at, row))
        });
        let Some((separator, titles, header)) = header else {
            let (first, others) = (known[0], known[1..].join("`, `"));
            return Err(refuse(format!(
                "no header row names the column `{first}` and one of `{others}`"
            )));
        };
        let (places, headings): (Vec<_>, Vec<_>) = columns_in(&header).into_iter().unzip();
        let names = Vec::from_iter(headings.iter().map(|it| it.name));
        if let Some(name) =
            names.iter().find(|name| names.iter().filter(|other| other == name).count() > 1)
        {
            return Err(refuse(format!("two columns are called `{name}`")));
        }

        let columns = vec![csv::StringRecord::new(); names.len()];
        let others = header
            .iter()
            .enumerate()
            .filter(|(at, cell)| !places.contains(at) && !cell.trim().is_empty());
        let ignored = others.map(|(_, cell)| cell.trim().into()).collect();
        let mut sheet =
            Self { path: path.into(), separator, headings, ignored, columns, lines: Vec::new() };
        let (mut line, mut counted) = (1, 0);
        for row in records(&text, separator).skip(titles + 1) {
            // The reader's own count is of where it began to skip empty lines.
            let start = text.len()
                - text[row.position().map_or(0, |it| it.byte() as usize)..]
                    .trim_start_matches(['\r', '\n'])
                    .len();
            (line, counted) = (line + text[counted..start].matches('\n').count(), start);
            sheet.lines.push(line);
            if row.iter().skip(header.len()).any(|cell| !cell.trim().is_empty()) {
                let cause = "it has more cells than the header; decimal commas need quotes, or another separator";
                return Err(sheet.error(sheet.lines.len() - 1, cause));
            } else if sheet.lines.len() > MAX_ROWS {
                return Err(refuse(format!("longer than the limit of {MAX_ROWS} rows")));
            }
            for (column, &at) in sheet.columns.iter_mut().zip(&places) {
                column.push_field(row.get(at).unwrap_or_default().trim());
            }
        }
        if sheet.lines.is_empty() {
            Err(refuse("it has no rows under its header".into()))
        } else {
            Ok(sheet)
        }
    }

    /// An error that names the line of this row.
    pub fn error(&self, row: usize, cause: impl Display) -> DatasetError {
        DatasetError::unsuitable(&self.path, format!("line {}: {cause}", self.lines[row]))
    }

    /// The number of its rows.
    pub fn row_count(&self) -> usize {
        self.lines.len()
    }

    /// The headings of the columns that were not read.
    pub fn ignored(&self) -> &[String] {
        &self.ignored
    }

    /// Whether a cell says that it has no value, as an empty one or `NA` does.
    pub fn is_gap(cell: &str) -> bool {
        GAPS.iter().any(|gap| cell.eq_ignore_ascii_case(gap))
    }

    /// A column's cells, if the file has it.
    pub fn texts(&self, name: &str) -> Option<impl Iterator<Item = &str> + Clone> {
        let column = self.headings.iter().position(|it| it.name == name)?;
        Some(self.columns[column].iter())
    }

    /// A column's numbers, if the file has it. They may have decimal commas.
    pub fn numbers(&self, name: &str) -> Result<Option<Vec<f64>>> {
        Ok(self.parse(name, |_| false)?.map(|cells| cells.into_iter().flatten().collect()))
    }

    /// The same for a column whose cells may have no value.
    pub fn numbers_or_gaps(&self, name: &str) -> Result<Option<Vec<Option<f64>>>> {
        self.parse(name, Self::is_gap)
    }

    fn parse(&self, name: &str, is_gap: fn(&str) -> bool) -> Result<Option<Vec<Option<f64>>>> {
        let factor = self.headings.iter().find(|it| it.name == name).map_or(1.0, |it| it.factor);
        let Some(cells) = self.texts(name) else { return Ok(None) };
        if let Some((row, cell)) = self.unclear(cells.clone()) {
            let cause = format!(
                "`{cell}` may have decimals or thousands; save the numbers with decimal points alone"
            );
            return Err(self.error(row, cause));
        }
        let number = |(row, cell): (usize, &str)| {
            let value = cell
                .replace(',', ".")
                .replace('\u{2212}', "-")
                .parse()
                .ok()
                .filter(|it: &f64| it.abs() < 1e30);
            (value.is_some() || is_gap(cell)).then_some(value.map(|it| it * factor)).ok_or_else(
                || self.error(row, format!("`{name}` is {cell:?}, and must be a number")),
            )
        };
        cells.enumerate().map(number).collect::<Result<_>>().map(Some)
    }

    /// The first of a column's cells whose comma or point may mark either decimals or thousands.
    fn unclear<'a>(
        &self,
        cells: impl Iterator<Item = &'a str> + Clone,
    ) -> Option<(usize, &'a str)> {
        let first = |marks: &[char]| {
            cells
                .clone()
                .enumerate()
                .find(|(_, cell)| marks.iter().all(|&mark| cell.contains(mark)))
        };
        let may_group = |mark: char| {
            cells.clone().filter(|it| it.contains(mark)).all(|it| groups_thousands(it, mark))
        };
        let has_decimal_comma =
            |cell: &str| cell.contains(',') && cell.replace(',', ".").parse::<f64>().is_ok();
        match (first(&[',']), first(&['.'])) {
            (Some(comma), Some(_)) => first(&[',', '.']).or(Some(comma)),
            // Where the separator is a semicolon, that is because the comma is the decimal mark.
            (Some(comma), None) => (self.separator != b';' && may_group(',')).then_some(comma),
            (None, point) => point
                .filter(|_| may_group('.') && self.columns.iter().flatten().any(has_decimal_comma)),
        }
    }
}

fn groups_thousands(cell: &str, mark: char) -> bool {
    let mut groups = cell.trim_start_matches(['-', '+']).split(mark);
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.all(|it| it.len() == 3)
}

/// Rows of one width as CSV. Text that a spreadsheet would run as a formula gets an apostrophe.
pub fn to_csv(
    header: impl IntoIterator<Item = impl Into<String>>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in [Vec::from_iter(header.into_iter().map(Into::into))].into_iter().chain(rows) {
        let is_formula = |cell: &str| {
            cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err()
        };
        let cells =
            row.into_iter().map(|cell| if is_formula(&cell) { format!("'{cell}") } else { cell });
        writer.write_record(cells).expect("rows as wide as the header");
    }
    writer.into_inner().expect("writing to memory")
}
