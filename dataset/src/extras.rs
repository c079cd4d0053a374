//! What other tools keep in a dataset besides its frames. showhow does not use it, and a copy carries it along.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use showhow_base::durable;

use crate::error::Result;
use crate::info::{INFO, Info};
use crate::{Dataset, DatasetError};

/// The file for each episode's further entries, in the layout that has no JSON lines of its own.
pub(crate) const NOTES: &str = "meta/episode_notes.jsonl";
/// What is under `meta` and is written anew.
const OWN_FILES: [&str; 10] = [
    "info.json",
    "stats.json",
    "tasks.parquet",
    "tasks.jsonl",
    "episodes",
    "episodes.jsonl",
    "episodes_stats.jsonl",
    "episode_notes.jsonl",
    "showhow.json",
    "provenance",
];
/// The same among the keys of `meta/info.json`.
const OWN_KEYS: [&str; 7] = [
    "total_tasks",
    "total_videos",
    "total_chunks",
    "chunks_size",
    "splits",
    "data_files_size_in_mb",
    "video_files_size_in_mb",
];
/// Folders deeper than this are taken to be links in a circle.
const DEEPEST: usize = 8;

/// The further keys of the sources' `meta/info.json`. The first source's value counts.
pub(crate) fn info_keys(sources: &[Dataset]) -> Result<Map<String, Value>> {
    let mut keys = Map::new();
    for source in sources {
        for (key, value) in Info::read(&source.root().join(INFO))?.other {
            if !OWN_KEYS.contains(&key.as_str()) {
                keys.entry(key).or_insert(value);
            }
        }
    }
    Ok(keys)
}

/// Copies the sources' other files under `meta`, and their READMEs and licences. A file that differs from an earlier
/// one of its name goes to `meta/sources/N`, where N counts the sources from 1.
pub(crate) fn copy_files(sources: &[Dataset], root: &Path) -> Result<()> {
    for (number, source) in (1..).zip(sources) {
        for file in other_files(source.root())? {
            let (from, to) = (source.root().join(&file), root.join(&file));
            if !to.exists() {
                durable::copy(&from, &to)?;
            } else if fs::read(&from).ok() == fs::read(&to).ok() {
                continue;
            } else if file.to_string_lossy().contains("task") {
                let cause = "differs from an earlier dataset's, so a column that points into it would be wrong in a mix";
                return Err(DatasetError::unsuitable(&from, cause));
            } else {
                let name = file.strip_prefix("meta").unwrap_or(&file);
                durable::copy(&from, &root.join(format!("meta/sources/{number}")).join(name))?;
            }
        }
    }
    Ok(())
}

/// From `root`.
fn other_files(root: &Path) -> Result<Vec<PathBuf>> {
    let is_about_it = |name: &String| {
        ["README", "LICEN"].iter().any(|start| name.to_uppercase().starts_with(start))
    };
    let mut pending =
        Vec::from_iter(visible_names(root)?.into_iter().filter(is_about_it).map(PathBuf::from));
    let under_meta = visible_names(&root.join("meta"))?
        .into_iter()
        .filter(|name| !OWN_FILES.contains(&name.as_str()));
    pending.extend(under_meta.map(|name| Path::new("meta").join(name)));

    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        if root.join(&path).is_file() {
            files.push(path);
        } else if root.join(&path).is_dir() && path.components().count() < DEEPEST {
            pending.extend(visible_names(&root.join(&path))?.iter().map(|name| path.join(name)));
        }
    }
    Ok(files)
}

/// The names in a folder, in order, without unfinished files and those that an operating system hides.
pub(crate) fn visible_names(folder: &Path) -> Result<Vec<String>> {
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.collect::<std::io::Result<Vec<_>>>());
    let names = entries
        .map_err(DatasetError::io(folder))?
        .into_iter()
        .map(|it| it.file_name().to_string_lossy().into_owned());
    let mut names =
        Vec::from_iter(names.filter(|name| !name.starts_with('.') && !name.ends_with(".partial")));
    names.sort();
    Ok(names)
}

/// Writes one JSON value on each line.
pub(crate) fn write_lines(path: &Path, lines: &[Value]) -> Result<()> {
    Ok(durable::write(
        path,
        String::from_iter(lines.iter().map(|line| format!("{line}\n"))).as_bytes(),
    )?)
}
