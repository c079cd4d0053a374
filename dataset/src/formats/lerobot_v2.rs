//! Writes LeRobot v2.1, which openpi reads: one table and one video for each episode, and metadata
//! in JSON lines.

use std::path::Path;

use arrow_array::ArrayRef;
use serde_json::{Map, Value, json};
use showhow_base::FileError;
use showhow_base::durable::{self, NewFolder};

use crate::description::Description;
use crate::episode::Episode;
use crate::error::{DatasetError, Result};
use crate::feature::Feature;
use crate::files::write_json_lines;
use crate::frame_table::{EpisodePosition, frame_columns};
use crate::info::{Info, Totals};
use crate::matrix::Matrix;
use crate::paths::{FILES_PER_CHUNK, FileNumber, INFO};
use crate::provenance::{SIDECAR, provenance_path};
use crate::reader::Dataset;
use crate::stats::Stats;
use crate::tasks::Tasks;
use crate::{extras, table};

const DATA_PATH: &str = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet";
const VIDEO_PATH: &str =
    "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4";

/// Copies `source` to `out`, which appears whole or not at all. `on_episode` follows each one, and
/// can stop it.
pub fn write_v2_1<E: From<DatasetError> + From<FileError>>(
    source: &Dataset,
    out: &Path,
    mut on_episode: impl FnMut() -> Result<(), E>,
) -> Result<Dataset, E> {
    let description = describe(source)?;
    source.check_videos()?;
    let folder = NewFolder::begin(out)?;
    extras::copy_files(std::slice::from_ref(source), folder.path())?;

    let mut writer = V2Writer {
        source,
        root: folder.path(),
        description,
        tasks: Tasks::of(source),
        frames: 0,
        episode_lines: Vec::new(),
        stats_lines: Vec::new(),
    };
    for episode in source.episodes(|_| true) {
        writer.write_episode(episode?)?;
        on_episode()?;
    }
    writer.write_metadata()?;
    folder.finish()?;
    Ok(Dataset::open(out)?)
}

/// Describes the copy, whose pictures are all encoded anew.
fn describe(source: &Dataset) -> Result<Description> {
    let mut description = source.description().clone();
    for (name, feature) in description.features.iter_mut().filter(|(_, it)| it.is_visual()) {
        let Some(size) = feature.picture_size() else {
            let cause = format!("`{name}` is not in colour, so it cannot be written as v2.1");
            return Err(DatasetError::unsuitable(source.root(), cause));
        };
        *feature = if feature.is_video() {
            Feature::video(size, description.fps)
        } else {
            Feature::image(size)
        };
    }
    Ok(description)
}

/// A copy that is being written.
struct V2Writer<'a> {
    source: &'a Dataset,
    root: &'a Path,
    description: Description,
    tasks: Tasks,
    /// The number of frames written so far.
    frames: usize,
    /// The lines of `meta/episodes.jsonl`.
    episode_lines: Vec<Value>,
    /// The lines of `meta/episodes_stats.jsonl`.
    stats_lines: Vec<Value>,
}

impl V2Writer<'_> {
    fn write_episode(&mut self, mut episode: Episode) -> Result<()> {
        let index = self.episode_lines.len();
        let number = FileNumber { chunk: index / FILES_PER_CHUNK, file: index };

        // Write its videos.
        self.encode_pictures(&mut episode)?;
        for (name, clip) in &episode.clips {
            durable::copy(&clip.file, &self.root.join(number.video_path(VIDEO_PATH, name)))?;
        }

        // Write its table and its provenance.
        let position = EpisodePosition { index, first_frame: self.frames };
        let columns = frame_columns(&episode, self.description.fps, position, &mut self.tasks);
        let stats = episode_stats(&episode, &columns);
        let metadata = ("huggingface", image_types(&self.description).to_string());
        table::write(&self.root.join(number.path(DATA_PATH)), columns, Some(metadata))?;
        if let Some(provenance) = &episode.provenance {
            durable::write_json(&provenance_path(self.root, index), provenance)?;
        }

        // Keep its lines of metadata until the end.
        let tasks = self.tasks.named_by(&episode);
        let length = episode.frame_count();
        let mut line = json!({"episode_index": index, "tasks": tasks, "length": length});
        for (key, value) in &episode.extra_metadata {
            line[key] = value.clone();
        }
        self.episode_lines.push(line);
        self.stats_lines.push(json!({"episode_index": index, "stats": stats}));
        self.frames += length;
        Ok(())
    }

    /// Encodes an episode's pictures anew, so that each of its videos is a file of its own.
    fn encode_pictures(&self, episode: &mut Episode) -> Result<()> {
        let former_clips = episode.clips.clone();
        for (name, size) in self.source.description().cameras() {
            let pictures = self.source.pictures(episode, &name, size)?;
            let pictures = pictures.into_iter().map(Ok::<_, DatasetError>);
            episode.set_pictures(&self.description, &name, pictures)?;
        }

        // Irregular timestamps point between the frames' own pictures, so those videos keep all of
        // theirs.
        if let Some(&end) = episode.timestamps.as_ref().and_then(|times| times.last()) {
            episode.clips.clear();
            for (name, clip) in former_clips {
                let format =
                    self.source.description().video_format(&name).expect("it is in colour");
                episode.clips.push((name, clip.cut_out(format, end)?));
            }
        }
        Ok(())
    }

    /// Writes the files that cover all episodes.
    fn write_metadata(self) -> Result<()> {
        durable::write_json(&self.root.join(INFO), &self.info()?)?;
        let tasks = self.tasks.texts.iter().enumerate();
        let task_lines =
            Vec::from_iter(tasks.map(|(at, task)| json!({"task_index": at, "task": task})));
        write_json_lines(&self.root.join("meta/tasks.jsonl"), &task_lines)?;
        write_json_lines(&self.root.join("meta/episodes.jsonl"), &self.episode_lines)?;
        write_json_lines(&self.root.join("meta/episodes_stats.jsonl"), &self.stats_lines)?;
        if let Some(sidecar) = &self.description.sidecar {
            durable::write_json(&self.root.join(SIDECAR), sidecar)?;
        }
        Ok(())
    }

    fn info(&self) -> Result<Info> {
        let episodes = self.episode_lines.len();
        let totals = Totals { episodes, frames: self.frames, tasks: self.tasks.texts.len() };
        let mut info = Info::new(&self.description, totals);

        // Change what differs from v3.0, and add the source's further keys.
        info.codebase_version = "v2.1".into();
        info.data_path = DATA_PATH.into();
        info.video_path = info.video_path.map(|_| VIDEO_PATH.into());
        let videos = self.description.features.values().filter(|it| it.is_video()).count();
        info.other.extend([
            ("total_videos".into(), json!(episodes * videos)),
            ("total_chunks".into(), json!(episodes.div_ceil(FILES_PER_CHUNK))),
        ]);
        info.other.extend(extras::info_keys(std::slice::from_ref(self.source))?);
        Ok(info)
    }
}

/// Gives the statistics of one episode's pictures and of each of its numeric columns.
fn episode_stats(episode: &Episode, columns: &[(String, ArrayRef)]) -> Map<String, Value> {
    let mut stats = Map::from_iter(episode.picture_stats.iter().cloned());
    for (name, column) in columns {
        if let Some(matrix) = Matrix::from_array(column) {
            let mut column_stats = Stats::default();
            column_stats.add(&matrix);
            stats.insert(name.clone(), column_stats.to_json());
        }
    }
    stats
}

/// Marks the `image` columns for the `datasets` library, which would not decode them otherwise.
fn image_types(description: &Description) -> Value {
    let mut types = Map::new();
    for (name, feature) in &description.features {
        if feature.is_visual() && !feature.is_video() {
            types.insert(name.clone(), json!({"_type": "Image"}));
        }
    }
    json!({"info": {"features": types}})
}
