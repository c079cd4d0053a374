//! Finds a description by name or path, and reads it.

use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::FileError;
use crate::checks::list;

const MAX_TOML_BYTES: u64 = 1 << 20;

/// Something that is written as a TOML file.
pub trait Described: DeserializeOwned {
    /// What to call it in messages.
    const KIND: &'static str;
    /// The name and text of each built-in file.
    const BUILT_IN: &'static [(&'static str, &'static str)];

    /// Loads what the file refers to, relative to `folder`, and checks every value.
    fn resolve(&mut self, folder: &Path) -> Result<(), String>;

    /// Reads the built-in of that name, or else the file at that path.
    fn load(name: &str) -> Result<Self, FileError> {
        let error = |cause: String| FileError::unsuitable(name.as_ref(), cause);
        let path = Path::new(name);
        let text = match Self::BUILT_IN.iter().find(|(built_in, _)| *built_in == name) {
            Some((_, text)) => (*text).to_owned(),
            None if path.is_file() => {
                let bytes = read_bounded(path, MAX_TOML_BYTES).map_err(error)?;
                String::from_utf8(bytes)
                    .map_err(|_| error("not UTF-8 text; save it as UTF-8".into()))?
            }
            None => {
                let names = list(Self::BUILT_IN.iter().map(|(name, _)| name));
                let others = if names.is_empty() { names } else { format!(", or one of {names}") };
                return Err(error(format!("no such {}; give a TOML file{others}", Self::KIND)));
            }
        };
        Self::parse(&text, path.parent().unwrap_or(path)).map_err(error)
    }

    /// Reads TOML text whose paths are relative to `folder`.
    fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        let mut value: Self =
            toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())?;
        value.resolve(folder)?;
        Ok(value)
    }
}

/// Locates a description that a file names. A built-in's name stays as it is; a path becomes
/// relative to `folder`.
pub fn locate<T: Described>(name: &str, folder: &Path) -> String {
    let is_built_in = T::BUILT_IN.iter().any(|(built_in, _)| *built_in == name);
    if is_built_in { name.into() } else { folder.join(name).display().to_string() }
}

/// Reads a whole file, and fails if it has more than `limit` bytes.
pub fn read_bounded(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > limit {
        return Err(format!("larger than the limit of {} MiB", limit >> 20));
    }
    Ok(bytes)
}
