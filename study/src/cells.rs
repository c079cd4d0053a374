//! The cells of a study. Each has a folder named by a hash of all that shapes its result.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use showhow_base::durable;
use showhow_base::hash::hash_of;

/// The file that marks a folder as that of a study or a search.
pub const MANIFEST: &str = "study.json";
const RESULT: &str = "result.json";

/// A folder of results.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    /// Its kind and hash. A later cell's settings name it by this.
    pub id: String,
    pub folder: PathBuf,
}

impl Cell {
    /// Names a cell that is computed again once the code that decides it has changed; see
    /// `build.rs`.
    pub fn new(out: &Path, kind: &str, settings: Value) -> Self {
        Self::lasting(out, kind, json!([env!("SHOWHOW_BEHAVIOUR"), settings]))
    }

    /// Names a cell that outlives this version of showhow, since a person's work is in it.
    pub fn lasting(out: &Path, kind: &str, settings: Value) -> Self {
        let id = format!("{kind}-{}", hash_of(&settings));
        Self { folder: out.join("cells").join(&id), id }
    }

    pub fn has_result(&self) -> bool {
        self.folder.join(RESULT).exists()
    }

    pub fn stored<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        if !self.has_result() {
            return Ok(None);
        }
        Ok(Some(durable::read_json(&self.folder.join(RESULT))?))
    }

    /// Gives the result stored here, which `compute` gives if there is none yet.
    pub fn result<T: Serialize + DeserializeOwned>(
        &self,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if let Some(result) = self.stored()? {
            return Ok(result);
        }
        let result = compute()?;
        durable::write(&self.folder.join(RESULT), &serde_json::to_vec(&result)?)?;
        Ok(result)
    }
}
