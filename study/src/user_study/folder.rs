//! The layout of a user study's folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use showhow_base::{Described, durable};
use showhow_dataset::CsvTable;
use showhow_scenarios::{Modality, Scenario};

use super::analysis::Answers;
use super::protocol::UserStudy;

const FORMAT_VERSION: u32 = 1;
/// The file that marks a folder as that of a user study.
pub const MANIFEST: &str = "user-study.json";
const ANSWERS: &str = "answers";
/// The setting of a study in which nobody demonstrates.
pub const SIMULATED_OPERATOR: &str = "simulated operator";
/// The setting of a rehearsal on the twin, whose arm only a simulated hand can guide.
pub const TWIN: &str = "twin";

/// What stays the same for all participants.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    format_version: u32,
    pub name: String,
    pub modalities: Vec<Modality>,
    practice: String,
    /// The names of the scenarios, which do not depend on where their files are.
    pub tasks: Vec<Vec<String>>,
    demonstrations: usize,
    pub setting: String,
}

impl Manifest {
    pub fn of(study: &UserStudy, setting: &str) -> Result<Self> {
        // Name the tasks. Each needs a folder of its own.
        let name_of = |entry: &String| Ok(Scenario::load(entry)?.name);
        let mut tasks = Vec::new();
        for choices in &study.tasks {
            tasks.push(choices.iter().map(name_of).collect::<Result<Vec<_>>>()?);
        }
        let mut folders = BTreeSet::new();
        for task in tasks.iter().flatten() {
            let is_new = folders.insert(task_folder_name(task));
            ensure!(is_new, "two of the tasks have the same name");
        }

        Ok(Self {
            format_version: FORMAT_VERSION,
            name: study.name.clone(),
            modalities: study.modalities.clone(),
            practice: name_of(&study.practice)?,
            tasks,
            demonstrations: study.demonstrations,
            setting: setting.into(),
        })
    }

    /// Reads the manifest in the folder `out`.
    pub fn read(out: &Path) -> Result<Self> {
        Ok(durable::read_versioned(&out.join(MANIFEST), FORMAT_VERSION)?)
    }

    /// Writes it to the folder `out`, unless that holds another study.
    pub fn write(&self, out: &Path) -> Result<()> {
        let path = out.join(MANIFEST);
        ensure!(
            !path.exists() || Self::read(out)? == *self,
            "{}: holds a study with another protocol or robot, which stays as it is; choose \
             another folder",
            out.display()
        );
        Ok(durable::write_json(&path, self)?)
    }
}

fn task_folder_name(task: &str) -> String {
    showhow_analysis::page::slug(task).to_lowercase()
}

/// Gives the folder of a participant's demonstrations of one task with one modality.
pub fn demonstrations_folder(
    out: &Path,
    participant: &str,
    modality: Modality,
    task: &str,
) -> PathBuf {
    let folder = out.join("demonstrations").join(participant).join(modality.to_string());
    folder.join(task_folder_name(task))
}

/// Gives the file of a participant's answers.
pub fn answers_file(out: &Path, participant: &str) -> PathBuf {
    out.join(ANSWERS).join(format!("{participant}.csv"))
}

/// Reads every participant's answers.
pub fn read_answers(out: &Path) -> Result<Answers> {
    let mut answers = Answers::default();
    let folder = out.join(ANSWERS);
    if folder.exists() {
        for file in CsvTable::files_in(&folder)? {
            answers.read(&file)?;
        }
    }
    Ok(answers)
}
