//! Reads episodes from a CSV file of times with positions or speeds.

use std::collections::HashMap;
use std::path::Path;

use nalgebra::DMatrix;
use showhow_dataset::{Columns, CsvTable, DatasetError};

use super::layout::Layout;
use super::motion::{Motion, Parts};
use super::motions::Motions;

/// The numeric columns of a file, with a value for each row.
struct Signals {
    times: Vec<f64>,
    /// The path's two or three coordinates. There are none where the file has only a speed.
    axes: Vec<Vec<f64>>,
    speeds: Option<Vec<f64>>,
}

impl Signals {
    fn read(table: &CsvTable, path: &Path) -> Result<Self, DatasetError> {
        let times = table.numbers("time")?.unwrap_or_default();
        let coordinates = [table.numbers("x")?, table.numbers("y")?, table.numbers("z")?];
        if let [Some(x), Some(y), z] = coordinates {
            let axes = [x, y].into_iter().chain(z).collect();
            return Ok(Self { times, axes, speeds: None });
        }
        let Some(speeds) = table.numbers("speed")? else {
            let cause = "it needs a column `speed`, or the columns `x` and `y`";
            return Err(DatasetError::unsuitable(path, cause));
        };
        Ok(Self { times, axes: Vec::new(), speeds: Some(speeds) })
    }
}

/// The rows of a file that make one episode.
struct EpisodeRows<'a> {
    label: &'a str,
    rows: Vec<usize>,
}

impl EpisodeRows<'_> {
    fn motion(&self, table: &CsvTable, signals: &Signals) -> Result<Motion, DatasetError> {
        let rows = &self.rows;
        if rows.len() < 2 {
            return Err(table.error(rows[0], "its episode has no other row"));
        }

        // A label is a number only if it is written as one would print it.
        let label = match self.label.parse::<u64>() {
            Ok(number) if number.to_string() == self.label => serde_json::Value::from(number),
            _ => serde_json::Value::from(self.label),
        };

        // The rate of 1 Hz stands only until the times are applied.
        let pick = |column: &[f64]| Vec::from_iter(rows.iter().map(|&row| column[row]));
        let axes = &signals.axes;
        let path = DMatrix::from_fn(axes.len(), rows.len(), |axis, frame| axes[axis][rows[frame]]);
        let mut motion = Motion::new(label, 1.0, Parts::of_path(path));
        if let Some(speeds) = &signals.speeds {
            motion.speed = pick(speeds);
        }
        let timed = motion.timed(&pick(&signals.times));
        timed.map_err(|(frame, cause)| table.error(rows[frame], cause))
    }
}

/// Groups a table's `count` rows by episode, in the order in which the episodes first appear.
fn group_rows(table: &CsvTable, count: usize) -> Result<Vec<EpisodeRows<'_>>, DatasetError> {
    let labels = table.texts("episode").map_or_else(|| vec!["0"; count], Iterator::collect);
    let mut episodes = Vec::new();
    let mut indices = HashMap::new();
    for (row, label) in labels.into_iter().enumerate() {
        if label.is_empty() {
            return Err(table.error(row, "`episode` is empty"));
        }
        let index = *indices.entry(label).or_insert(episodes.len());
        if index == episodes.len() {
            episodes.push(EpisodeRows { label, rows: Vec::new() });
        }
        episodes[index].rows.push(row);
    }
    Ok(episodes)
}

impl Motions {
    /// Reads a CSV file with the columns `time`, in seconds, and either `speed` or `x`, `y` and
    /// perhaps `z`. An `episode` column splits it. With both a speed and a path, the path is used.
    pub fn of_csv(path: &Path) -> Result<Self, DatasetError> {
        let table = CsvTable::read(path, &["time", "speed", "x", "y", "z", "episode"])?;
        let signals = Signals::read(&table, path)?;
        let groups = group_rows(&table, signals.times.len())?;
        let episodes = groups.iter().map(|rows| rows.motion(&table, &signals));
        let names = ["x", "y", "z"].map(String::from);
        let names = &names[..signals.axes.len()];
        Ok(Self {
            name: path.display().to_string(),
            state_columns: Layout::of_columns(names, Columns::find(names, &[])),
            episodes: episodes.collect::<Result<_, _>>()?,
            ..Self::default()
        })
    }
}
