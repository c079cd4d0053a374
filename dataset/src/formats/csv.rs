//! CSV files as people and spreadsheets save them.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::error::{DatasetError, Result};
use crate::formats::csv_header::{Header, records};
use crate::formats::csv_heading::Heading;

const MAX_BYTES: u64 = 256 << 20;
const MAX_ROWS: usize = 2_000_000;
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
    /// The line in the file of each row.
    lines: Vec<usize>,
}

impl CsvTable {
    /// Lists the CSV files in a folder, in order, without the hidden ones that editors and macOS
    /// leave.
    pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for entry in std::fs::read_dir(folder).map_err(DatasetError::io(folder))? {
            let entry = entry.map_err(DatasetError::io(folder))?;
            let path = entry.path();
            let is_csv = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"));
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            if is_csv && !is_hidden {
                paths.push(path);
            }
        }
        paths.sort();
        Ok(paths)
    }

    /// Reads the columns of these lower-case names that the file has. Its header is the first row
    /// that holds the first name and another. A heading may end in a unit, as `Time (ms)` does, and
    /// its numbers are then converted.
    pub fn read(path: &Path, known: &[&'static str]) -> Result<Self> {
        Self::read_with_other_names(path, known, &[])
    }

    /// Reads as [`CsvTable::read`] does, where a column may have another name. Each of
    /// `other_names` pairs such a name with the known one.
    pub fn read_with_other_names(
        path: &Path,
        known: &[&'static str],
        other_names: &[(&str, &'static str)],
    ) -> Result<Self> {
        let refuse = |cause: String| DatasetError::unsuitable(path, cause);
        let text = read_text(path)?;

        // Find the header, which must name each known column once at most.
        let Some(header) = Header::find(&text, known, other_names) else {
            let first = known[0];
            let others = known[1..].join("`, `");
            return Err(refuse(format!(
                "no header row names the column `{first}` and one of `{others}`"
            )));
        };
        if let Some(name) = header.repeated_name() {
            return Err(refuse(format!("two columns are called `{name}`")));
        }

        // Read the rows under it.
        let mut table = Self {
            path: path.into(),
            separator: header.separator,
            headings: header.headings.clone(),
            ignored: header.ignored(),
            columns: vec![csv::StringRecord::new(); header.headings.len()],
            lines: Vec::new(),
        };
        table.read_rows(&text, &header)?;
        if table.lines.is_empty() {
            return Err(refuse("it has no rows under its header".into()));
        }
        Ok(table)
    }

    /// Adds the known cells of each row under the header.
    fn read_rows(&mut self, text: &str, header: &Header) -> Result<()> {
        let mut line = 1;
        let mut counted_to = 0;
        for row in records(text, header.separator).skip(header.title_rows + 1) {
            // Keep the row's line, for messages.
            let start = start_of(&row, text);
            line += text[counted_to..start].matches('\n').count();
            counted_to = start;
            self.lines.push(line);

            if row.iter().skip(header.cells.len()).any(|cell| !cell.trim().is_empty()) {
                let cause = "it has more cells than the header; decimal commas need quotes, or \
                             another separator";
                return Err(self.error(self.lines.len() - 1, cause));
            }
            if self.lines.len() > MAX_ROWS {
                let cause = format!("longer than the limit of {MAX_ROWS} rows");
                return Err(DatasetError::unsuitable(&self.path, cause));
            }
            for (column, heading) in self.columns.iter_mut().zip(&header.headings) {
                column.push_field(row.get(heading.cell).unwrap_or_default().trim());
            }
        }
        Ok(())
    }

    /// Makes an error that names the line of this row.
    pub fn error(&self, row: usize, cause: impl Display) -> DatasetError {
        DatasetError::unsuitable(&self.path, format!("line {}: {cause}", self.lines[row]))
    }

    /// Counts the rows.
    pub fn row_count(&self) -> usize {
        self.lines.len()
    }

    /// Lists the headings of the columns that were not read.
    pub fn ignored(&self) -> &[String] {
        &self.ignored
    }

    /// Tells whether a cell says that it has no value, as an empty one or `NA` does.
    pub fn is_gap(cell: &str) -> bool {
        GAPS.iter().any(|gap| cell.eq_ignore_ascii_case(gap))
    }

    /// Gives a column's cells, if the file has it.
    pub fn texts(&self, name: &str) -> Option<impl Iterator<Item = &str> + Clone> {
        Some(self.columns[self.column_index(name)?].iter())
    }

    /// Gives a column's numbers, if the file has it. They may have decimal commas.
    pub fn numbers(&self, name: &str) -> Result<Option<Vec<f64>>> {
        Ok(self.parse(name, |_| false)?.map(|cells| cells.into_iter().flatten().collect()))
    }

    /// Gives a column's numbers, if the file has it, with `None` for each cell that has no value.
    pub fn numbers_or_gaps(&self, name: &str) -> Result<Option<Vec<Option<f64>>>> {
        self.parse(name, Self::is_gap)
    }

    fn parse(&self, name: &str, is_gap: fn(&str) -> bool) -> Result<Option<Vec<Option<f64>>>> {
        let Some(column) = self.column_index(name) else { return Ok(None) };
        let cells = &self.columns[column];
        if let Some((row, cell)) = self.first_ambiguous(cells) {
            let cause = format!(
                "`{cell}` may have decimals or thousands; save the numbers with decimal points \
                 alone"
            );
            return Err(self.error(row, cause));
        }

        // Convert each number to the known column's unit.
        let factor = self.headings[column].factor;
        let mut numbers = Vec::new();
        for (row, cell) in cells.iter().enumerate() {
            let number = parse_number(cell);
            if number.is_none() && !is_gap(cell) {
                return Err(self.error(row, format!("`{name}` is {cell:?}, and must be a number")));
            }
            numbers.push(number.map(|number| number * factor));
        }
        Ok(Some(numbers))
    }

    fn column_index(&self, name: &str) -> Option<usize> {
        self.headings.iter().position(|heading| heading.name == name)
    }

    /// Finds the row and the text of the first cell whose comma or point may mark either decimals
    /// or thousands.
    fn first_ambiguous<'a>(&self, cells: &'a csv::StringRecord) -> Option<(usize, &'a str)> {
        let first_with = |marks: &[char]| {
            let has_all = |cell: &str| marks.iter().all(|&mark| cell.contains(mark));
            cells.iter().enumerate().find(|(_, cell)| has_all(cell))
        };
        let may_group = |mark: char| {
            let mut marked = cells.iter().filter(|cell| cell.contains(mark));
            marked.all(|cell| groups_thousands(cell, mark))
        };
        let has_decimal_comma =
            |cell: &str| cell.contains(',') && cell.replace(',', ".").parse::<f64>().is_ok();
        match (first_with(&[',']), first_with(&['.'])) {
            // A column with both marks is never clear.
            (Some(comma), Some(_)) => first_with(&[',', '.']).or(Some(comma)),
            // Where the separator is a semicolon, that is because the comma is the decimal mark.
            (Some(comma), None) => (self.separator != b';' && may_group(',')).then_some(comma),
            // Points are in doubt only if another column has decimal commas.
            (None, point) => point
                .filter(|_| may_group('.') && self.columns.iter().flatten().any(has_decimal_comma)),
        }
    }
}

/// Reads a file of UTF-8 text, unless it is too large.
fn read_text(path: &Path) -> Result<String> {
    if std::fs::metadata(path).map_err(DatasetError::io(path))?.len() > MAX_BYTES {
        let cause = format!("larger than the limit of {} MiB", MAX_BYTES >> 20);
        return Err(DatasetError::unsuitable(path, cause));
    }
    let bytes = std::fs::read(path).map_err(DatasetError::io(path))?;
    String::from_utf8(bytes)
        .map_err(|_| DatasetError::unsuitable(path, "not UTF-8 text; save it as CSV in UTF-8"))
}

/// Gives the byte of `text` at which a row starts.
fn start_of(row: &csv::StringRecord, text: &str) -> usize {
    // The reader's own position is where it began to skip empty lines.
    let position = row.position().map_or(0, |position| position.byte() as usize);
    let rest = text[position..].trim_start_matches(['\r', '\n']);
    text.len() - rest.len()
}

/// Reads a finite number, which may have a decimal comma or a typographic minus sign.
fn parse_number(cell: &str) -> Option<f64> {
    let number: f64 = cell.replace(',', ".").replace('\u{2212}', "-").parse().ok()?;
    (number.abs() < 1e30).then_some(number)
}

/// Tells whether `mark` stands where it would between thousands, as in `12,345`.
fn groups_thousands(cell: &str, mark: char) -> bool {
    let mut groups = cell.trim_start_matches(['-', '+']).split(mark);
    let can_lead = |first: &str| (1..=3).contains(&first.len()) && !first.starts_with('0');
    groups.next().is_some_and(can_lead) && groups.all(|group| group.len() == 3)
}

/// Writes rows of one width as CSV. Text that a spreadsheet would run as a formula gets an
/// apostrophe.
pub fn to_csv(
    header: impl IntoIterator<Item = impl Into<String>>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let header = Vec::from_iter(header.into_iter().map(Into::into));
    for row in std::iter::once(header).chain(rows) {
        let cells = row.into_iter().map(escape_formula);
        writer.write_record(cells).expect("rows as wide as the header");
    }
    writer.into_inner().expect("writing to memory")
}

fn escape_formula(cell: String) -> String {
    let is_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}") } else { cell }
}
