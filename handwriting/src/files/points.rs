//! Reads a table's numbers as points, and checks their ranges.

use std::path::Path;

use showhow_dataset::{CsvTable, DatasetError};

use crate::corpus::Pressing;
use crate::writing::Point;

/// The pressure of a file that has none. A browser reports the same for a mouse.
const EVEN_PRESSURE: f64 = 0.5;
/// The limit on a position, in mm.
const FURTHEST: f64 = 10_000.0;

/// A table's forces or pressures, with their range.
struct PressingColumn {
    pressing: Pressing,
    values: Vec<f64>,
    /// The top of the range, which begins at zero.
    strongest: f64,
    /// A sensor's offset may take a value this far past either end of the range.
    offset: f64,
}

impl PressingColumn {
    fn read(table: &CsvTable, path: &Path) -> Result<Self, DatasetError> {
        let forces = table.numbers("force_n")?;
        let pressures = table.numbers("pressure")?;
        if let Some(values) = forces {
            return Ok(Self {
                pressing: Pressing::Newtons,
                values,
                strongest: 100.0,
                offset: 0.25,
            });
        }
        if let Some(values) = pressures {
            return Ok(Self { pressing: Pressing::Pressure, values, strongest: 1.0, offset: 0.1 });
        }

        // A file may have neither, but a misnamed column must not be dropped in silence.
        if let Some(name) = table.ignored().iter().find(|heading| names_pressing(heading)) {
            let cause = format!("call its column {name:?} `force_N` or `pressure`");
            return Err(DatasetError::unsuitable(path, cause));
        }
        let values = vec![EVEN_PRESSURE; table.row_count()];
        Ok(Self { pressing: Pressing::Pressure, values, strongest: 1.0, offset: 0.0 })
    }
}

fn names_pressing(heading: &str) -> bool {
    ["force", "press"].iter().any(|word| heading.to_lowercase().contains(word))
}

/// Gives how the table measures pressing, and one point for each of its rows.
pub fn read_points(table: &CsvTable, path: &Path) -> Result<(Pressing, Vec<Point>), DatasetError> {
    let column = |name: &str| {
        let missing = || DatasetError::unsuitable(path, format!("has no column `{name}`"));
        table.numbers(name)?.ok_or_else(missing)
    };
    let PressingColumn { pressing, values, strongest, offset } = PressingColumn::read(table, path)?;
    let xs = column("x_mm")?;
    let ys = column("y_mm")?;
    let times = column("time")?;

    let mut points = Vec::with_capacity(table.row_count());
    for row in 0..table.row_count() {
        let point = Point::new(xs[row], ys[row], values[row].clamp(0.0, strongest), times[row]);
        if point.xy().amax() > FURTHEST {
            return Err(table.error(row, format!("a position is past {FURTHEST} mm")));
        }
        if !(-offset..=strongest + offset).contains(&values[row]) {
            let cause = format!("`{}` must be from 0 to {strongest}", pressing.column());
            return Err(table.error(row, cause));
        }
        points.push(point);
    }
    Ok((pressing, points))
}
