//! Finds a description by name or path, and reads it.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;

const MAX_TOML_BYTES: u64 = 1 << 20;

/// Declares a choice that files and the command line spell in lower case.
#[doc(hidden)]
#[macro_export]
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::VariantNames, strum::EnumIter)]
        $(#[$doc])*
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }
    };
}
pub(crate) use crate::choice;

/// A description that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct FileError {
    /// The file, or the name of the built-in.
    pub file: String,
    /// The place, the cause and the remedy.
    pub cause: String,
}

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
        let error = |cause: String| FileError { file: name.into(), cause };
        let path = Path::new(name);
        let text = match Self::BUILT_IN.iter().find(|(built_in, _)| *built_in == name) {
            Some((_, text)) => (*text).to_owned(),
            None if path.is_file() => {
                let bytes = read_bounded(path, MAX_TOML_BYTES).map_err(error)?;
                String::from_utf8(bytes).map_err(|_| error("not UTF-8 text; save it as UTF-8".into()))?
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
        let mut value: Self = toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())?;
        value.resolve(folder)?;
        Ok(value)
    }
}

/// A name of a built-in stays as it is; a path becomes relative to `folder`.
pub(crate) fn locate<T: Described>(name: &str, folder: &Path) -> String {
    let is_built_in = T::BUILT_IN.iter().any(|(built_in, _)| *built_in == name);
    if is_built_in { name.into() } else { folder.join(name).display().to_string() }
}

pub(crate) fn read_bounded(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > limit {
        return Err(format!("larger than the limit of {} MiB", limit >> 20));
    }
    Ok(bytes)
}

pub(crate) fn list(names: impl IntoIterator<Item = impl Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// Fails unless `value` is within `range`. NaN is within none.
pub(crate) fn within<T: PartialOrd + Display>(
    name: impl Display,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<(), String> {
    match range.contains(&value) {
        true => Ok(()),
        false => Err(format!("{name} is {value}, and must be from {} to {}", range.start(), range.end())),
    }
}

/// Fails if a name is empty, holds a control character or stands twice.
pub(crate) fn distinct<'a>(kind: &str, names: impl IntoIterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = std::collections::BTreeSet::new();
    match names
        .into_iter()
        .find(|name| name.trim().is_empty() || name.contains(char::is_control) || !seen.insert(*name))
    {
        Some(name) => Err(format!("the {kind} name {name:?} is empty, unprintable or used twice")),
        None => Ok(()),
    }
}

/// The text of a file from a CAD tool, in which only names and comments may be other than ASCII.
pub(crate) fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').into()
}
