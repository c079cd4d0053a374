//! Lists folders, and reads and writes JSON lines.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;
use showhow_base::durable;

use crate::error::{DatasetError, Result};

/// Lists the names in a folder in order, without unfinished files and those that an operating
/// system hides.
pub(crate) fn visible_names(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).map_err(DatasetError::io(folder))? {
        let entry = entry.map_err(DatasetError::io(folder))?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') && !name.ends_with(".partial") {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}

/// Lists the paths of a folder's [`visible_names`].
pub(crate) fn visible_paths(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(visible_names(folder)?.iter().map(|name| folder.join(name)).collect())
}

/// Reads a file that has one JSON value on each line.
pub(crate) fn read_json_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let bytes = fs::read(path).map_err(DatasetError::io(path))?;
    let values = serde_json::Deserializer::from_slice(&bytes).into_iter();
    values.map(|value| value.map_err(|cause| DatasetError::damaged(path, cause))).collect()
}

/// Writes one JSON value on each line.
pub(crate) fn write_json_lines(path: &Path, lines: &[Value]) -> Result<()> {
    let text = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
    Ok(durable::write(path, text.as_bytes())?)
}
