//! CSV files as people and spreadsheets save them.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::DatasetError;
use crate::error::Result;

const MAX_BYTES: u64 = 256 << 20;
const MAX_ROWS: usize = 2_000_000;
/// The header may follow this many title lines.
const MAX_TITLE_ROWS: usize = 20;
const SEPARATORS: [u8; 4] = *b",;\t|";

/// The known columns of a table, without its title lines and empty rows.
#[derive(Debug)]
pub struct Sheet {
    path: PathBuf,
    separator: u8,
    names: Vec<&'static str>,
    /// The cells under each name.
    columns: Vec<csv::StringRecord>,
    /// Of each row.
    lines: Vec<usize>,
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // Text in memory, with rows of any length, cannot fail to parse.
    reader.into_records().flatten().filter(|row| row.iter().any(|cell| !cell.trim().is_empty()))
}

/// A column's name in lower case and without its marks, so that `Force (N)` is `force_n`.
fn words(name: &str) -> impl Iterator<Item = String> {
    name.split([' ', '\t', '\u{a0}', '_', '/', '(', ')', '[', ']'])
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

impl Sheet {
    /// The CSV files in a folder, in order, without the hidden ones that editors and macOS leave.
    pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
        let entries = std::fs::read_dir(folder).and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = entries.map_err(DatasetError::io(folder))?;
        let is_hidden = |path: &Path| path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        paths.retain(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv")) && !is_hidden(path));
        paths.sort();
        Ok(paths)
    }

    /// Reads the columns of these lower-case names that the file has. Its header is the first row that holds the first
    /// name and another.
    pub fn read(path: &Path, known: &[&'static str]) -> Result<Self> {
        let refuse = |cause: String| DatasetError::unsuitable(path, cause);
        if std::fs::metadata(path).map_err(DatasetError::io(path))?.len() > MAX_BYTES {
            return Err(refuse(format!("larger than the limit of {} MiB", MAX_BYTES >> 20)));
        }
        let bytes = std::fs::read(path).map_err(DatasetError::io(path))?;
        let text = String::from_utf8(bytes).map_err(|_| refuse("not UTF-8 text; save it as CSV in UTF-8".into()))?;

        let columns_in = |row: &csv::StringRecord| -> Vec<(usize, &'static str)> {
            let name = |cell: &str| known.iter().copied().find(|name| words(cell).eq(words(name)));
            row.iter().enumerate().filter_map(|(at, cell)| Some((at, name(cell)?))).collect()
        };
        let is_header =
            |columns: &[(usize, &str)]| columns.len() > 1 && columns.iter().any(|(_, name)| *name == known[0]);
        let header = SEPARATORS.into_iter().find_map(|separator| {
            let mut rows = records(&text, separator).take(MAX_TITLE_ROWS + 1).enumerate();
            rows.find(|(_, row)| is_header(&columns_in(row))).map(|(at, row)| (separator, at, row))
        });
        let Some((separator, titles, header)) = header else {
            let (first, others) = (known[0], known[1..].join("`, `"));
            return Err(refuse(format!("no header row names the column `{first}` and one of `{others}`")));
        };
        let (places, names): (Vec<_>, Vec<_>) = columns_in(&header).into_iter().unzip();
        if let Some(name) = names.iter().find(|name| names.iter().filter(|other| other == name).count() > 1) {
            return Err(refuse(format!("two columns are called `{name}`")));
        }

        let columns = vec![csv::StringRecord::new(); names.len()];
        let mut sheet = Self { path: path.into(), separator, names, columns, lines: Vec::new() };
        let (mut line, mut counted) = (1, 0);
        for row in records(&text, separator).skip(titles + 1) {
            // The reader's own count is of where it began to skip empty lines.
            let start = text.len()
                - text[row.position().map_or(0, |it| it.byte() as usize)..].trim_start_matches(['\r', '\n']).len();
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
        if sheet.lines.is_empty() { Err(refuse("it has no rows under its header".into())) } else { Ok(sheet) }
    }

    /// An error that names the line of this row.
    pub fn error(&self, row: usize, cause: impl Display) -> DatasetError {
        DatasetError::unsuitable(&self.path, format!("line {}: {cause}", self.lines[row]))
    }

    /// The number of its rows.
    pub fn row_count(&self) -> usize {
        self.lines.len()
    }

    /// A column's cells, if the file has it.
    pub fn texts(&self, name: &str) -> Option<impl Iterator<Item = &str> + Clone> {
        let column = self.names.iter().position(|other| *other == name)?;
        Some(self.columns[column].iter())
    }

    /// A column's numbers, if the file has it. They may have decimal commas.
    pub fn numbers(&self, name: &str) -> Result<Option<Vec<f64>>> {
        let Some(cells) = self.numbers_or_gaps(name)? else { return Ok(None) };
        let number = |(row, cell): (usize, Option<f64>)| {
            cell.ok_or_else(|| self.error(row, format!("`{name}` is \"\", and must be a number")))
        };
        cells.into_iter().enumerate().map(number).collect::<Result<_>>().map(Some)
    }

    /// The same for a column whose cells may be empty.
    pub fn numbers_or_gaps(&self, name: &str) -> Result<Option<Vec<Option<f64>>>> {
        let Some(cells) = self.texts(name) else { return Ok(None) };
        if let Some((row, cell)) = self.unclear(cells.clone()) {
            let cause = format!("`{cell}` may have decimals or thousands; save the numbers with decimal points alone");
            return Err(self.error(row, cause));
        }
        let number = |(row, cell): (usize, &str)| {
            let value = cell.replace(',', ".").replace('\u{2212}', "-").parse().ok().filter(|it: &f64| it.abs() < 1e30);
            (value.is_some() || cell.is_empty())
                .then_some(value)
                .ok_or_else(|| self.error(row, format!("`{name}` is {cell:?}, and must be a number")))
        };
        cells.enumerate().map(number).collect::<Result<_>>().map(Some)
    }

    /// The first of a column's cells whose comma or point may mark either decimals or thousands.
    fn unclear<'a>(&self, cells: impl Iterator<Item = &'a str> + Clone) -> Option<(usize, &'a str)> {
        let first =
            |marks: &[char]| cells.clone().enumerate().find(|(_, cell)| marks.iter().all(|&mark| cell.contains(mark)));
        let may_group = |mark: char| cells.clone().filter(|it| it.contains(mark)).all(|it| groups_thousands(it, mark));
        let has_decimal_comma = |cell: &str| cell.contains(',') && cell.replace(',', ".").parse::<f64>().is_ok();
        match (first(&[',']), first(&['.'])) {
            (Some(comma), Some(_)) => first(&[',', '.']).or(Some(comma)),
            // Where the separator is a semicolon, that is because the comma is the decimal mark.
            (Some(comma), None) => (self.separator != b';' && may_group(',')).then_some(comma),
            (None, point) => point.filter(|_| may_group('.') && self.columns.iter().flatten().any(has_decimal_comma)),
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
        let is_formula =
            |cell: &str| cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
        let cells = row.into_iter().map(|cell| if is_formula(&cell) { format!("'{cell}") } else { cell });
        writer.write_record(cells).expect("rows as wide as the header");
    }
    writer.into_inner().expect("writing to memory")
}
