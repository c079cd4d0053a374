//! The statistics of pictures for `meta/stats.json`, for each colour channel on a scale of 0 to 1.

use std::path::Path;

use serde_json::{Value, json};
use showhow_base::durable;

use crate::error::Result;
use crate::files::read_json_lines;
use crate::paths::STATS;
use crate::picture::Image;
use crate::stats::QUANTILES;

/// How often one channel has each value.
type Histogram = [u64; 256];

/// The histogram of each channel of some pictures.
pub(crate) struct ChannelHistograms {
    pub pictures: usize,
    histograms: [Histogram; 3],
}

impl Default for ChannelHistograms {
    fn default() -> Self {
        Self { pictures: 0, histograms: [[0; 256]; 3] }
    }
}

impl ChannelHistograms {
    /// One pixel in this many is counted.
    const STRIDE: usize = 7;

    pub fn add(&mut self, picture: &Image) {
        self.pictures += 1;
        for pixel in picture.pixels.iter().step_by(Self::STRIDE) {
            for (histogram, &value) in self.histograms.iter_mut().zip(pixel) {
                histogram[usize::from(value)] += 1;
            }
        }
    }

    pub fn to_json(&self) -> Value {
        let channels = self.histograms.each_ref().map(ChannelStats::of_histogram);
        let mut stats = channels_json(&channels, self.pictures as u64);
        for (key, share) in QUANTILES {
            let quantiles = self.histograms.each_ref().map(|counts| [[quantile(counts, share)]]);
            stats[key] = json!(quantiles);
        }
        stats
    }
}

/// Gives the least value at or below which `share` of the pixels lie.
fn quantile(histogram: &Histogram, share: f64) -> f64 {
    let mut left = share * histogram.iter().sum::<u64>() as f64;
    for (value, &count) in histogram.iter().enumerate() {
        left -= count as f64;
        if left <= 0.0 {
            return value as f64 / 255.0;
        }
    }
    1.0
}

/// The statistics of one channel over `count` samples.
struct ChannelStats {
    min: f64,
    max: f64,
    mean: f64,
    std: f64,
    count: u64,
}

impl ChannelStats {
    fn of_histogram(histogram: &Histogram) -> Self {
        let seen = (0..=255).zip(histogram).filter(|(_, count)| **count > 0);
        let bins = seen.map(|(value, &count)| {
            let value = f64::from(value) / 255.0;
            Self { min: value, max: value, mean: value, std: 0.0, count }
        });
        Self::pooled(bins)
    }

    /// Reads one channel of LeRobot's statistics.
    fn of_json(stats: &Value, channel: usize) -> Self {
        let read = |key| stored_figure(stats, key, channel);
        Self {
            min: read("min"),
            max: read("max"),
            mean: read("mean"),
            std: read("std"),
            count: stored_count(stats),
        }
    }

    /// Pools parts by their counts. The variance is the mean variance within the parts, plus the
    /// variance of their means.
    fn pooled(parts: impl Iterator<Item = Self> + Clone) -> Self {
        let count = parts.clone().map(|part| part.count).sum::<u64>();
        let average = |figure: &dyn Fn(&Self) -> f64| -> f64 {
            parts.clone().map(|part| figure(&part) * part.count as f64 / count as f64).sum()
        };
        let mean = average(&|part| part.mean);
        let variance = average(&|part| part.std.powi(2) + (part.mean - mean).powi(2));
        let min = parts.clone().map(|part| part.min).fold(f64::MAX, f64::min);
        let max = parts.clone().map(|part| part.max).fold(f64::MIN, f64::max);
        Self { min, max, mean, std: variance.sqrt(), count }
    }
}

/// Writes each figure in LeRobot's shape for pictures, which is `[channels, 1, 1]`.
fn channels_json(channels: &[ChannelStats], count: u64) -> Value {
    let each = |figure: fn(&ChannelStats) -> f64| {
        Vec::from_iter(channels.iter().map(|channel| [[figure(channel)]]))
    };
    json!({
        "min": each(|channel| channel.min),
        "max": each(|channel| channel.max),
        "mean": each(|channel| channel.mean),
        "std": each(|channel| channel.std),
        "count": [count],
    })
}

fn stored_figure(stats: &Value, key: &str, channel: usize) -> f64 {
    stats[key][channel][0][0].as_f64().unwrap_or_default()
}

fn stored_count(stats: &Value) -> u64 {
    stats["count"][0].as_u64().unwrap_or(1).clamp(1, u32::MAX.into())
}

/// Pools LeRobot's statistics of pictures by each part's count. A part without figures is left out.
pub(crate) fn pool_channels<'a>(parts: impl Iterator<Item = &'a Value>) -> Value {
    let parts = Vec::from_iter(parts.filter(|part| part["mean"].is_array()));
    let Some(means) = parts.first().and_then(|first| first["mean"].as_array()) else {
        return json!({});
    };
    let channels = 0..means.len();
    let total = parts.iter().map(|part| stored_count(part)).sum();

    // The extremes, the mean and the standard deviation pool exactly.
    let pool = |channel| {
        ChannelStats::pooled(parts.iter().map(|part| ChannelStats::of_json(part, channel)))
    };
    let mut stats = channels_json(&Vec::from_iter(channels.clone().map(pool)), total);

    // Quantiles are averaged, as LeRobot does it.
    for (key, _) in QUANTILES {
        let average = |channel| {
            let weighted = parts
                .iter()
                .map(|part| stored_figure(part, key, channel) * stored_count(part) as f64);
            [[weighted.sum::<f64>() / total as f64]]
        };
        if parts.iter().all(|part| part[key].is_array()) {
            stats[key] = json!(Vec::from_iter(channels.clone().map(average)));
        }
    }
    stats
}

/// Reads a picture feature's statistics from a dataset. v2.1 has them only for each episode, so
/// there they are pooled.
pub(crate) fn stored_channels(root: &Path, name: &str) -> Result<Value> {
    if root.join(STATS).exists() {
        return Ok(durable::read_json::<Value>(&root.join(STATS))?[name].clone());
    }
    let path = root.join("meta/episodes_stats.jsonl");
    let episodes: Vec<Value> = if path.exists() { read_json_lines(&path)? } else { Vec::new() };
    Ok(pool_channels(episodes.iter().map(|episode| &episode["stats"][name])))
}
