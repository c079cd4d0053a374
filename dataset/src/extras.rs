//! What other tools keep in a dataset besides its frames. showhow does not use it, and a copy
//! carries it along.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use showhow_base::durable;

use crate::error::{DatasetError, Result};
use crate::files::visible_names;
use crate::info::Info;
use crate::paths::INFO;
use crate::reader::Dataset;

/// The files and folders under `meta` that are written anew.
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
/// The keys of `meta/info.json` that are written anew.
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

/// Gathers the further keys of the sources' `meta/info.json`. The first source's value counts.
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

/// Copies the sources' other files under `meta`, and their READMEs and licences. A file that
/// differs from an earlier one of its name goes to `meta/sources/N`, where N counts the sources
/// from 1.
pub(crate) fn copy_files(sources: &[Dataset], root: &Path) -> Result<()> {
    for (number, source) in (1..).zip(sources) {
        for file in other_files(source.root())? {
            let from = source.root().join(&file);
            let to = root.join(&file);
            if !to.exists() {
                durable::copy(&from, &to)?;
            } else if fs::read(&from).ok() == fs::read(&to).ok() {
                continue;
            } else if file.to_string_lossy().contains("task") {
                let cause = "differs from an earlier dataset's, so a column that points into it \
                             would be wrong in a mix";
                return Err(DatasetError::unsuitable(&from, cause));
            } else {
                let name = file.strip_prefix("meta").unwrap_or(&file);
                durable::copy(&from, &root.join(format!("meta/sources/{number}")).join(name))?;
            }
        }
    }
    Ok(())
}

/// Lists the files to carry along, with paths relative to `root`.
fn other_files(root: &Path) -> Result<Vec<PathBuf>> {
    // Start from the READMEs, the licences and whatever under `meta` is not written anew.
    let is_about_it = |name: &String| {
        ["README", "LICEN"].iter().any(|start| name.to_uppercase().starts_with(start))
    };
    let mut pending =
        Vec::from_iter(visible_names(root)?.into_iter().filter(is_about_it).map(PathBuf::from));
    let under_meta = visible_names(&root.join("meta"))?
        .into_iter()
        .filter(|name| !OWN_FILES.contains(&name.as_str()));
    pending.extend(under_meta.map(|name| Path::new("meta").join(name)));

    // Walk down the folders among them.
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
