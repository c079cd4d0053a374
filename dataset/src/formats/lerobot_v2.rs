//! Writes LeRobot v2.1, which openpi reads: one table and one video for each episode, and metadata in JSON lines.

use std::path::Path;

use serde_json::{Map, json};
use showhow_base::FileError;
use showhow_base::durable::{self, NewFolder};

use crate::info::{INFO, Info, file_path};
use crate::provenance::{SIDECAR, provenance_path};
use crate::stats::Stats;
use crate::tasks::Tasks;
use crate::writer::{FILES_PER_CHUNK, frame_columns};
use crate::{Dataset, DatasetError, Feature, Matrix, extras, table};

const DATA_PATH: &str = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet";
const VIDEO_PATH: &str =
    "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4";

/// Copies `source` to `out`, which appears whole or not at all. `on_episode` follows each one, and can stop it.
pub fn write_v2_1<E: From<DatasetError> + From<FileError>>(
    source: &Dataset,
    out: &Path,
    mut on_episode: impl FnMut() -> Result<(), E>,
) -> Result<Dataset, E> {
    let (mut description, cameras) = (source.description().clone(), source.description().cameras());
    for (name, feature) in description.features.iter_mut().filter(|(_, it)| it.is_visual()) {
        let unknown = || {
            DatasetError::unsuitable(
                source.root(),
                format!("`{name}` is not in colour, so it cannot be written as v2.1"),
            )
        };
        let size = feature.picture_size().ok_or_else(unknown)?;
        *feature = if feature.is_video() {
            Feature::video(size, description.fps)
        } else {
            Feature::image(size)
        };
    }
    // Without this, the `datasets` library would not decode the pictures in a table.
    let images = description.features.iter().filter(|(_, it)| it.is_visual() && !it.is_video());
    let types = json!({"info": {"features": Map::from_iter(images.map(|(name, _)| (name.clone(), json!({"_type": "Image"}))))}});

    source.check_videos()?;
    let folder = NewFolder::begin(out)?;
    let (root, mut tasks, mut frames) = (folder.path(), Tasks::of(source), 0);
    extras::copy_files(std::slice::from_ref(source), root)?;
    let [mut listed, mut statistics] = [Vec::new(), Vec::new()];
    for (index, episode) in source.episodes(|_| true).enumerate() {
        let (mut episode, place) =
            (episode?, |template| file_path(template, index / FILES_PER_CHUNK, index));
        let former_clips = episode.clips.clone();
        for (name, size) in &cameras {
            let pictures = source.pictures(&episode, name, *size)?;
            episode.set_pictures(
                &description,
                name,
                pictures.into_iter().map(Ok::<_, DatasetError>),
            )?;
        }
        // Irregular timestamps point between the frames' own pictures, so those videos keep all of theirs.
        if let Some(&end) = episode.timestamps.as_ref().and_then(|times| times.last()) {
            episode.clips.clear();
            for (name, clip) in former_clips {
                let form = source.description().video_form(&name).expect("it is in colour");
                episode.clips.push((name, clip.cut_out(form, end)?));
            }
        }
        for (name, clip) in &episode.clips {
            durable::copy(&clip.file, &root.join(place(VIDEO_PATH).replace("{video_key}", name)))?;
        }
        let columns = frame_columns(&episode, description.fps, [index, frames], &mut tasks);
        let mut stats = Map::from_iter(episode.picture_stats.iter().cloned());
        for (name, matrix) in
            columns.iter().filter_map(|(name, column)| Some((name, Matrix::from_array(column)?)))
        {
            let mut own = Stats::default();
            own.add(&matrix);
            stats.insert(name.clone(), own.to_json());
        }
        table::write(
            &root.join(place(DATA_PATH)),
            columns,
            Some(("huggingface", types.to_string())),
        )?;
        episode
            .provenance
            .iter()
            .try_for_each(|it| durable::write_json(&provenance_path(root, index), it))?;
        let mut line = json!({"episode_index": index, "tasks": tasks.named_by(&episode), "length": episode.frame_count()});
        episode.notes.iter().for_each(|(key, value)| line[key] = value.clone());
        listed.push(line);
        statistics.push(json!({"episode_index": index, "stats": stats}));
        frames += episode.frame_count();
        on_episode()?;
    }

    let (episodes, videos) =
        (listed.len(), description.features.values().filter(|it| it.is_video()).count());
    let mut info = Info::new(&description, [episodes, frames, tasks.texts.len()]);
    (info.codebase_version, info.data_path) = ("v2.1".into(), DATA_PATH.into());
    info.video_path = info.video_path.map(|_| VIDEO_PATH.into());
    info.other.extend([
        ("total_videos".into(), json!(episodes * videos)),
        ("total_chunks".into(), json!(episodes.div_ceil(FILES_PER_CHUNK))),
    ]);
    info.other.extend(extras::info_keys(std::slice::from_ref(source))?);
    durable::write_json(&root.join(INFO), &info)?;
    let tasks = tasks
        .texts
        .iter()
        .enumerate()
        .map(|(at, task)| json!({"task_index": at, "task": task}))
        .collect();
    for (name, lines) in [("tasks", tasks), ("episodes", listed), ("episodes_stats", statistics)] {
        extras::write_lines(&root.join(format!("meta/{name}.jsonl")), &lines)?;
    }
    description.sidecar.iter().try_for_each(|it| durable::write_json(&root.join(SIDECAR), it))?;
    folder.finish()?;
    Ok(Dataset::open(out)?)
}
