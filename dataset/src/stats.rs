//! Running statistics for `meta/stats.json`, so that adding an episode costs the same however many there are.

use std::path::Path;

use serde_json::{Value, json};

use crate::error::Result;
use crate::info::STATS;
use crate::{Image, Matrix, catalogue, durable};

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
            self.counts.iter_mut().zip(pixel).for_each(|(counts, &value)| counts[usize::from(value)] += 1);
        }
    }

    pub fn to_json(&self) -> Value {
        let channel = |counts: &[u64; 256]| {
            let seen = (0..=255).zip(counts).filter(|(_, count)| **count > 0);
            pooled(seen.map(|(value, &count)| (f64::from(value) / 255.0, count)).map(|(it, n)| ([it, it, it, 0.0], n)))
        };
        channels_json(&self.counts.each_ref().map(channel), self.pictures as u64)
    }
}

/// Pools the minimum, maximum, mean and deviation of parts, each with its count.
fn pooled(parts: impl Iterator<Item = ([f64; 4], u64)> + Clone) -> [f64; 4] {
    let total = parts.clone().map(|(_, count)| count).sum::<u64>() as f64;
    let average = |of: &dyn Fn([f64; 4]) -> f64| parts.clone().map(|(it, n)| of(it) * n as f64 / total).sum::<f64>();
    let mean = average(&|it| it[2]);
    let [min, max] = parts.clone().fold([f64::MAX, f64::MIN], |[min, max], (it, _)| [min.min(it[0]), max.max(it[1])]);
    [min, max, mean, average(&|it| it[3].powi(2) + (it[2] - mean).powi(2)).sqrt()]
}

/// LeRobot gives each figure of pictures the shape `[channels, 1, 1]`.
fn channels_json(channels: &[[f64; 4]], count: u64) -> Value {
    let [min, max, mean, std] = [0, 1, 2, 3].map(|figure| Vec::from_iter(channels.iter().map(|it| [[it[figure]]])));
    json!({"min": min, "max": max, "mean": mean, "std": std, "count": [count]})
}

/// Pools LeRobot's statistics of pictures by each part's count. A part without figures is left out.
pub(crate) fn pool_channels<'a>(parts: impl Iterator<Item = &'a Value>) -> Value {
    let parts = Vec::from_iter(parts.filter(|part| part["mean"].is_array()));
    let Some(channels) = parts.first().and_then(|first| first["mean"].as_array()) else { return json!({}) };
    let count = |part: &Value| part["count"][0].as_u64().unwrap_or(1).clamp(1, u32::MAX.into());
    let channel = |channel: usize| {
        let of = move |part: &Value, figure| part[figure][channel][0][0].as_f64().unwrap_or_default();
        pooled(parts.iter().map(move |part| (["min", "max", "mean", "std"].map(|it| of(part, it)), count(part))))
    };
    channels_json(&Vec::from_iter((0..channels.len()).map(channel)), parts.iter().map(|part| count(part)).sum())
}

/// A picture feature's statistics in a dataset. v2.1 has them only for each episode, so there they are pooled.
pub(crate) fn stored_channels(root: &Path, name: &str) -> Result<Value> {
    if root.join(STATS).exists() {
        return Ok(durable::read_json::<Value>(&root.join(STATS))?[name].clone());
    }
    let episodes: Vec<Value> = catalogue::json_lines(&root.join("meta/episodes_stats.jsonl"))?;
    Ok(pool_channels(episodes.iter().map(|episode| &episode["stats"][name])))
}
