//! Running statistics for `meta/stats.json`, so that adding an episode costs the same however many there are.

use serde_json::{Value, json};

use crate::Matrix;

#[derive(Clone, Copy, Debug)]
struct Column {
    min: f64,
    max: f64,
    mean: f64,
    squared_deviations: f64,
}

/// Welford's sums for each column of one feature.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stats {
    count: usize,
    columns: Vec<Column>,
}

impl Stats {
    pub fn add(&mut self, matrix: &Matrix) {
        let empty = Column { min: f64::INFINITY, max: f64::NEG_INFINITY, mean: 0.0, squared_deviations: 0.0 };
        self.columns.resize(matrix.width, empty);
        for row in matrix.rows() {
            self.count += 1;
            for (column, value) in self.columns.iter_mut().zip(row.iter().copied().map(f64::from)) {
                let deviation = value - column.mean;
                column.mean += deviation / self.count as f64;
                column.squared_deviations += deviation * (value - column.mean);
                column.min = column.min.min(value);
                column.max = column.max.max(value);
            }
        }
    }

    pub fn to_json(&self) -> Value {
        let each = |figure: &dyn Fn(&Column) -> f64| self.columns.iter().map(figure).collect::<Vec<_>>();
        json!({
            "min": each(&|column| column.min),
            "max": each(&|column| column.max),
            "mean": each(&|column| column.mean),
            "std": each(&|column| (column.squared_deviations / self.count as f64).sqrt()),
            "count": [self.count],
        })
    }
}
