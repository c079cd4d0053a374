//! Writes LeRobot v2.1 folders without our own writer, as other tools leave them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::types::Float32Type;
use arrow_array::{ArrayRef, Float32Array, Int64Array, ListArray, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use serde_json::{Value, json};

/// GR00T's column of numbers into the table of tasks.
pub const ANNOTATION: &str = "annotation.human.validity";

#[derive(Clone, Debug, Default)]
pub struct Take {
    pub number: usize,
    /// Places in the table of tasks.
    pub task: usize,
    pub annotation: usize,
    pub times: Vec<f32>,
    /// For each feature, a row for each frame.
    pub values: Vec<Vec<Vec<f32>>>,
}

#[derive(Clone, Debug, Default)]
pub struct Theirs {
    pub fps: u32,
    /// Each with its `names`.
    pub features: Vec<(String, Value)>,
    pub tasks: Vec<String>,
    pub takes: Vec<Take>,
    pub is_gzipped: bool,
    /// The rate of the video of a camera `top`, whose files the test adds.
    pub video_rate: Option<u32>,
}

pub fn names(text: &str) -> Value {
    text.split(' ').collect()
}

/// A minimum-jerk reach of 60 frames between two rests, m.
pub fn reach(episode: usize, rest: usize) -> Vec<Vec<f32>> {
    let point = |frame: usize| {
        let time = (frame.saturating_sub(rest) as f32 / 59.0).min(1.0);
        let share = time.powi(3) * (10.0 - 15.0 * time + 6.0 * time * time);
        vec![0.3 + 0.2 * share, 0.02 * episode as f32 - 0.1 * share, 0.4 - 0.15 * share]
    };
    (0..60 + 2 * rest).map(point).collect()
}

/// Each row's successor.
pub fn next(rows: &[Vec<f32>]) -> Vec<Vec<f32>> {
    rows[1..].iter().chain(rows.last()).cloned().collect()
}

pub fn data_file(root: &Path, number: usize) -> PathBuf {
    root.join(format!("data/chunk-000/episode_{number:06}.parquet"))
}

fn lines(entries: impl Iterator<Item = Value>) -> String {
    entries.map(|entry| format!("{entry}\n")).collect()
}

impl Theirs {
    /// Three episodes of one task at 20 Hz. `values` gives each one's rows for each feature.
    pub fn new(features: &[(&str, Value)], values: impl Fn(usize) -> Vec<Vec<Vec<f32>>>) -> Self {
        let take = |number| {
            let values = values(number);
            let times = (0..values[0].len()).map(|frame| frame as f32 / 20.0).collect();
            Take { number, times, values, ..Take::default() }
        };
        let features =
            features.iter().map(|(name, names)| (name.to_string(), names.clone())).collect();
        Self {
            fps: 20,
            features,
            tasks: vec!["reach".into()],
            takes: (0..3).map(take).collect(),
            ..Self::default()
        }
    }

    /// Reaches, with the next position as the action.
    pub fn plain() -> Self {
        let features = [("observation.state", names("x y z")), ("action", names("x y z"))];
        Self::new(&features, |episode| vec![reach(episode, 0), next(&reach(episode, 0))])
    }

    fn table(&self, take: &Take) -> RecordBatch {
        let whole = |value: &dyn Fn(usize) -> usize| -> ArrayRef {
            Arc::new(Int64Array::from_iter_values(
                (0..take.times.len()).map(|frame| value(frame) as i64),
            ))
        };
        let lists = |rows: &Vec<Vec<f32>>| -> ArrayRef {
            let rows = rows.iter().map(|row| Some(row.iter().copied().map(Some)));
            Arc::new(ListArray::from_iter_primitive::<Float32Type, _, _>(rows))
        };
        let own =
            self.features.iter().map(|(name, _)| name.as_str()).zip(take.values.iter().map(lists));
        let usual = [
            (ANNOTATION, whole(&|_| take.annotation)),
            ("timestamp", Arc::new(Float32Array::from(take.times.clone()))),
            ("frame_index", whole(&|frame| frame)),
            ("episode_index", whole(&|_| take.number)),
            ("task_index", whole(&|_| take.task)),
        ];
        RecordBatch::try_from_iter(own.chain(usual)).unwrap()
    }

    fn info(&self) -> Value {
        let mut features = json!({"timestamp": {"dtype": "float32", "shape": [1]}});
        for name in [ANNOTATION, "frame_index", "episode_index", "task_index"] {
            features[name] = json!({"dtype": "int64", "shape": [1]});
        }
        for ((name, names), rows) in self.features.iter().zip(&self.takes[0].values) {
            features[name] = json!({"dtype": "float32", "shape": [rows[0].len()], "names": names});
        }
        if let Some(rate) = self.video_rate {
            features["top"] =
                json!({"dtype": "video", "shape": [32, 32, 3], "info": {"video.fps": rate}});
        }
        json!({
            "codebase_version": "v2.1",
            "fps": self.fps,
            "total_episodes": self.takes.len(),
            "total_frames": self.takes.iter().map(|take| take.times.len()).sum::<usize>(),
            "data_path": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
            "video_path": "videos/{video_key}/{episode_index:06d}.mp4",
            "features": features,
            "lab": "their own key",
        })
    }

    pub fn write(&self, root: &Path) {
        ["meta", "data/chunk-000"]
            .iter()
            .for_each(|folder| fs::create_dir_all(root.join(folder)).unwrap());
        for take in &self.takes {
            let compression = if self.is_gzipped {
                Compression::GZIP(Default::default())
            } else {
                Compression::SNAPPY
            };
            let table = self.table(take);
            let file = fs::File::create(data_file(root, take.number)).unwrap();
            let properties = WriterProperties::builder().set_compression(compression).build();
            let mut writer = ArrowWriter::try_new(file, table.schema(), Some(properties)).unwrap();
            writer.write(&table).and_then(|()| writer.close()).unwrap();
        }
        let episode = |it: &Take| json!({"episode_index": it.number, "length": it.times.len(), "rated": it.number + 7});
        let task = |(number, text)| json!({"task_index": number, "task": text});
        fs::write(root.join("meta/episodes.jsonl"), lines(self.takes.iter().map(episode))).unwrap();
        fs::write(root.join("meta/tasks.jsonl"), lines(self.tasks.iter().enumerate().map(task)))
            .unwrap();
        fs::write(root.join("meta/info.json"), self.info().to_string()).unwrap();
    }
}
