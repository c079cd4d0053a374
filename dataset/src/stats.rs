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

/// Pools LeRobot's statistics of pictures, whose figures have the shape `[3, 1, 1]`, by each part's count.
pub(crate) fn pool_channels<'a>(parts: impl Iterator<Item = &'a Value> + Clone) -> Value {
    let count = |part: &Value| part["count"][0].as_f64().unwrap_or(1.0);
    let total: f64 = parts.clone().map(count).sum();
    let channel = |channel: usize| {
        let of = |part: &Value, figure: &str| part[figure][channel][0][0].as_f64().unwrap_or_default();
        let average =
            |value: &dyn Fn(&Value) -> f64| parts.clone().map(|it| value(it) * count(it) / total).sum::<f64>();
        let mean = average(&|part| of(part, "mean"));
        let variance = average(&|part| of(part, "std").powi(2) + (of(part, "mean") - mean).powi(2));
        let min = parts.clone().map(|part| of(part, "min")).fold(1.0, f64::min);
        [min, parts.clone().map(|part| of(part, "max")).fold(0.0, f64::max), mean, variance.sqrt()]
    };
    let channels = [0, 1, 2].map(channel);
    let [min, max, mean, std] = [0, 1, 2, 3].map(|figure| channels.map(|it| [[it[figure]]]));
    json!({"min": min, "max": max, "mean": mean, "std": std, "count": [total as usize]})
}
