//! Running statistics for `meta/stats.json`, so that adding an episode costs the same however many
//! there are.

use serde_json::{Value, json};

use crate::matrix::Matrix;

/// LeRobot's quantiles, each with its share.
pub(crate) const QUANTILES: [(&str, f64); 5] =
    [("q01", 0.01), ("q10", 0.1), ("q50", 0.5), ("q90", 0.9), ("q99", 0.99)];
/// The quantiles come from an even sample of at most this many rows, and this many numbers.
const SAMPLE_ROWS: usize = 1 << 15;
const SAMPLE_NUMBERS: usize = 1 << 21;
/// The quantiles are renewed each time that the frames have grown by this share, so that most
/// episodes cost nothing.
const RENEWAL: f64 = 0.02;

/// Welford's sums over the finite values of one column.
#[derive(Clone, Copy, Debug, Default)]
struct ColumnStats {
    count: usize,
    min: f64,
    max: f64,
    mean: f64,
    squared_deviations: f64,
}

impl ColumnStats {
    fn add(&mut self, value: f64) {
        self.min = if self.count == 0 { value } else { self.min.min(value) };
        self.max = if self.count == 0 { value } else { self.max.max(value) };
        self.count += 1;
        let deviation = value - self.mean;
        self.mean += deviation / self.count as f64;
        self.squared_deviations += deviation * (value - self.mean);
    }
}

/// A row in the sample that the quantiles come from.
#[derive(Clone, Debug)]
struct SampledRow {
    /// Half of all rows draw at least 1, a quarter at least 2, and so on.
    lot: u32,
    values: Box<[f32]>,
}

/// The statistics of one feature.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stats {
    count: usize,
    columns: Vec<ColumnStats>,
    /// The rows whose lot is at least `least_lot`. Raising that by one halves the sample.
    sample: Vec<SampledRow>,
    least_lot: u32,
    /// The quantiles of each column.
    quantiles: Vec<[f64; QUANTILES.len()]>,
    /// The count at which the quantiles were taken.
    renewed_at: usize,
}

impl Stats {
    pub fn add(&mut self, matrix: &Matrix) {
        self.columns.resize(matrix.width, ColumnStats::default());
        let most_rows = (SAMPLE_NUMBERS / matrix.width.max(1)).clamp(1, SAMPLE_ROWS);
        for row in matrix.rows() {
            self.count += 1;
            for (column, &value) in self.columns.iter_mut().zip(row) {
                if value.is_finite() {
                    column.add(value.into());
                }
            }

            // Multiples of the golden ratio spread evenly, whatever the episodes' length.
            let lot = (self.count as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).leading_zeros();
            if lot >= self.least_lot {
                self.sample.push(SampledRow { lot, values: row.into() });
            }
            if self.sample.len() > most_rows {
                self.least_lot += 1;
                self.sample.retain(|row| row.lot >= self.least_lot);
            }
        }
        if self.count as f64 > self.renewed_at as f64 * (1.0 + RENEWAL) {
            self.quantiles = (0..matrix.width).map(|column| self.quantiles_of(column)).collect();
            self.renewed_at = self.count;
        }
    }

    /// Gives a column's quantiles, with NumPy's linear interpolation.
    fn quantiles_of(&self, column: usize) -> [f64; QUANTILES.len()] {
        let mut values = Vec::from_iter(
            self.sample.iter().map(|row| row.values[column]).filter(|it| it.is_finite()),
        );
        QUANTILES.map(|(_, share)| {
            let Some(last) = values.len().checked_sub(1) else { return 0.0 };
            let rank = share * last as f64;
            let (_, &mut low, above) = values.select_nth_unstable_by(rank as usize, f32::total_cmp);
            let high = above.iter().copied().reduce(f32::min).unwrap_or(low);
            f64::from(low) + rank.fract() * f64::from(high - low)
        })
    }

    pub fn to_json(&self) -> Value {
        let each = |figure: &dyn Fn(&ColumnStats) -> f64| {
            self.columns.iter().map(figure).collect::<Vec<_>>()
        };
        let mut stats = json!({
            "min": each(&|column| column.min),
            "max": each(&|column| column.max),
            "mean": each(&|column| column.mean),
            "std": each(&|column| (column.squared_deviations / column.count.max(1) as f64).sqrt()),
            "count": [self.count],
        });
        for (at, (key, _)) in QUANTILES.into_iter().enumerate() {
            stats[key] = self.quantiles.iter().map(|column| column[at]).collect();
        }
        stats
    }
}
