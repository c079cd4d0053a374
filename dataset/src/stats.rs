//! Running statistics for `meta/stats.json`, so that adding an episode costs the same however many there are.

use std::path::Path;

use serde_json::{Value, json};
use showhow_base::durable;

use crate::error::Result;
use crate::info::STATS;
use crate::{Image, Matrix, episode_index};

/// LeRobot's quantiles, each with its share.
const QUANTILES: [(&str, f64); 5] =
    [("q01", 0.01), ("q10", 0.1), ("q50", 0.5), ("q90", 0.9), ("q99", 0.99)];
/// They come from an even sample of at most this many rows, and this many numbers.
const SAMPLE_ROWS: usize = 1 << 15;
const SAMPLE_NUMBERS: usize = 1 << 21;
/// They are renewed each time that the frames have grown by this share, so that most episodes cost nothing.
const RENEWAL: f64 = 0.02;

/// Welford's sums over the finite values of one column.
#[derive(Clone, Copy, Debug, Default)]
struct Column {
    count: usize,
    min: f64,
    max: f64,
    mean: f64,
    squared_deviations: f64,
}

impl Column {
    fn add(&mut self, value: f64) {
        (self.min, self.max) = if self.count == 0 {
            (value, value)
        } else {
            (self.min.min(value), self.max.max(value))
        };
        self.count += 1;
        let deviation = value - self.mean;
        self.mean += deviation / self.count as f64;
        self.squared_deviations += deviation * (value - self.mean);
    }
}

/// The statistics of one feature.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stats {
    count: usize,
    columns: Vec<Column>,
    /// Rows whose lot is at least `least_lot`, each with its lot. One more halves the sample.
    sample: Vec<(u32, Box<[f32]>)>,
    least_lot: u32,
    /// For each column, and the count at which they were taken.
    quantiles: Vec<[f64; QUANTILES.len()]>,
    renewed_at: usize,
}

impl Stats {
    pub fn add(&mut self, matrix: &Matrix) {
        self.columns.resize(matrix.width, Column::default());
        let most_rows = (SAMPLE_NUMBERS / matrix.width.max(1)).clamp(1, SAMPLE_ROWS);
        for row in matrix.rows() {
            self.count += 1;
            let values = self.columns.iter_mut().zip(row).filter(|(_, value)| value.is_finite());
            values.for_each(|(column, &value)| column.add(value.into()));

            // Multiples of the golden ratio spread evenly, whatever the episodes' length.
            let lot = (self.count as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).leading_zeros();
            self.sample.extend((lot >= self.least_lot).then(|| (lot, row.into())));
            if self.sample.len() > most_rows {
                self.least_lot += 1;
                self.sample.retain(|(lot, _)| *lot >= self.least_lot);
            }
        }
        if self.count as f64 > self.renewed_at as f64 * (1.0 + RENEWAL) {
            self.quantiles = (0..matrix.width).map(|column| self.quantiles_of(column)).collect();
            self.renewed_at = self.count;
        }
    }

    /// With NumPy's linear interpolation.
    fn quantiles_of(&self, column: usize) -> [f64; QUANTILES.len()] {
        let mut values = Vec::from_iter(
            self.sample.iter().map(|(_, row)| row[column]).filter(|it| it.is_finite()),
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
        let each =
            |figure: &dyn Fn(&Column) -> f64| self.columns.iter().map(figure).collect::<Vec<_>>();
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

/// How often each channel of some pictures has each value.
pub(crate) struct Channels {
    pub pictures: usize,
    counts: [[u64; 256]; 3],
}

impl Default for Channels {
    fn default() -> Self {
        Self { pictures: 0, counts: [[0; 256]; 3] }
    }
}

impl Channels {
    /// Every this many pixels are counted.
    const STRIDE: usize = 7;

    pub fn add(&mut self, picture: &Image) {
        self.pictures += 1;
        for pixel in picture.pixels.iter().step_by(Self::STRIDE) {
            self.counts
                .iter_mut()
                .zip(pixel)
                .for_each(|(counts, &value)| counts[usize::from(value)] += 1);
        }
    }

    pub fn to_json(&self) -> Value {
        let channel = |counts: &[u64; 256]| {
            let seen = (0..=255).zip(counts).filter(|(_, count)| **count > 0);
            pooled(
                seen.map(|(value, &count)| (f64::from(value) / 255.0, count))
                    .map(|(it, n)| ([it, it, it, 0.0], n)),
            )
        };
        let mut stats = channels_json(&self.counts.each_ref().map(channel), self.pictures as u64);
        for (key, share) in QUANTILES {
            let quantile = |counts: &[u64; 256]| {
                let mut left = share * counts.iter().sum::<u64>() as f64;
                let is_reached = |&count: &u64| {
                    left -= count as f64;
                    left <= 0.0
                };
                [[counts.iter().position(is_reached).unwrap_or(255) as f64 / 255.0]]
            };
            stats[key] = json!(self.counts.each_ref().map(quantile));
        }
        stats
    }
}

/// Pools the minimum, maximum, mean and deviation of parts, each with its count.
fn pooled(parts: impl Iterator<Item = ([f64; 4], u64)> + Clone) -> [f64; 4] {
    let total = parts.clone().map(|(_, count)| count).sum::<u64>() as f64;
    let average = |of: &dyn Fn([f64; 4]) -> f64| {
        parts.clone().map(|(it, n)| of(it) * n as f64 / total).sum::<f64>()
    };
    let mean = average(&|it| it[2]);
    let [min, max] = parts
        .clone()
        .fold([f64::MAX, f64::MIN], |[min, max], (it, _)| [min.min(it[0]), max.max(it[1])]);
    [min, max, mean, average(&|it| it[3].powi(2) + (it[2] - mean).powi(2)).sqrt()]
}

/// LeRobot gives each figure of pictures the shape `[channels, 1, 1]`.
fn channels_json(channels: &[[f64; 4]], count: u64) -> Value {
    let [min, max, mean, std] =
        [0, 1, 2, 3].map(|figure| Vec::from_iter(channels.iter().map(|it| [[it[figure]]])));
    json!({"min": min, "max": max, "mean": mean, "std": std, "count": [count]})
}

/// Pools LeRobot's statistics of pictures by each part's count. A part without figures is left out.
pub(crate) fn pool_channels<'a>(parts: impl Iterator<Item = &'a Value>) -> Value {
    let parts = Vec::from_iter(parts.filter(|part| part["mean"].is_array()));
    let Some(channels) = parts.first().and_then(|first| first["mean"].as_array()) else {
        return json!({});
    };
    let count = |part: &Value| part["count"][0].as_u64().unwrap_or(1).clamp(1, u32::MAX.into());
    let channel = |channel: usize| {
        let of =
            move |part: &Value, figure| part[figure][channel][0][0].as_f64().unwrap_or_default();
        pooled(
            parts.iter().map(move |part| {
                (["min", "max", "mean", "std"].map(|it| of(part, it)), count(part))
            }),
        )
    };
    let total = parts.iter().map(|part| count(part)).sum();
    let mut stats = channels_json(&Vec::from_iter((0..channels.len()).map(channel)), total);

    // Quantiles are averaged, as LeRobot does it.
    for (key, _) in
        QUANTILES.into_iter().filter(|(key, _)| parts.iter().all(|part| part[key].is_array()))
    {
        let share = |part: &Value, channel: usize| {
            part[key][channel][0][0].as_f64().unwrap_or_default() * count(part) as f64
        };
        let average =
            |channel| [[parts.iter().map(|part| share(part, channel)).sum::<f64>() / total as f64]];
        stats[key] = json!(Vec::from_iter((0..channels.len()).map(average)));
    }
    stats
}

/// A picture feature's statistics in a dataset. v2.1 has them only for each episode, so there they are pooled.
pub(crate) fn stored_channels(root: &Path, name: &str) -> Result<Value> {
    if root.join(STATS).exists() {
        return Ok(durable::read_json::<Value>(&root.join(STATS))?[name].clone());
    }
    let each = root.join("meta/episodes_stats.jsonl");
    let episodes: Vec<Value> =
        if each.exists() { episode_index::json_lines(&each)? } else { Vec::new() };
    Ok(pool_channels(episodes.iter().map(|episode| &episode["stats"][name])))
}
