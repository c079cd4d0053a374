//! Takes participants through a user study, and reads its folder for the analysis.

pub mod analysis;
mod protocol;
mod session;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
pub use protocol::UserStudy;
use serde::{Deserialize, Serialize};
pub use session::{Interviewer, ParticipantSession};
use showhow_analysis::metrics::{Comparison, Motions};
use showhow_base::{Described, durable};
use showhow_dataset::{CsvTable, Dataset};
use showhow_scenarios::{Modality, Scenario};

use crate::user_study::analysis::{Analysis, Answers, Quality};

const FORMAT_VERSION: u32 = 1;
const MANIFEST: &str = "user-study.json";
const ANSWERS: &str = "answers";
/// The paper's K for a few demonstrations.
const NEIGHBOURS: usize = 50;
/// The setting of a study in which nobody demonstrates.
pub const SIMULATED_OPERATOR: &str = "simulated operator";
/// The setting of a rehearsal on the twin, whose arm only a simulated hand can guide.
pub const TWIN: &str = "twin";

/// What stays the same for all participants.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    name: String,
    modalities: Vec<Modality>,
    practice: String,
    /// The names of the scenarios, which do not depend on where their files are.
    tasks: Vec<Vec<String>>,
    demonstrations: usize,
    setting: String,
}

impl Manifest {
    fn of(study: &UserStudy, setting: &str) -> Result<Self> {
        let name = |entry: &String| Ok(Scenario::load(entry)?.name);
        let tasks = study
            .tasks
            .iter()
            .map(|choices| choices.iter().map(name).collect())
            .collect::<Result<Vec<Vec<_>>>>()?;
        let names = Vec::from_iter(tasks.iter().flatten().map(|it| folder_for(it)));
        ensure!(
            (1..names.len()).all(|at| !names[..at].contains(&names[at])),
            "two of the tasks have the same name"
        );
        let (modalities, practice) = (study.modalities.clone(), name(&study.practice)?);
        Ok(Self {
            format_version: FORMAT_VERSION,
            name: study.name.clone(),
            modalities,
            practice,
            tasks,
            demonstrations: study.demonstrations,
            setting: setting.into(),
        })
    }
}

fn folder_for(task: &str) -> String {
    showhow_analysis::page::slug(task).to_lowercase()
}

fn demonstrations(out: &Path, participant: &str, modality: Modality, task: &str) -> PathBuf {
    out.join("demonstrations").join(participant).join(modality.to_string()).join(folder_for(task))
}

fn answers(out: &Path) -> Result<Answers> {
    let (mut answers, folder) = (Answers::default(), out.join(ANSWERS));
    for file in if folder.exists() { CsvTable::files_in(&folder)? } else { Vec::new() } {
        answers.read(&file)?;
    }
    Ok(answers)
}

/// The name and the analysis of a study's folder, or of a CSV file of answers.
pub fn analyse(source: &Path) -> Result<(String, Analysis)> {
    if !source.is_dir() {
        let mut answers = Answers::default();
        let ignored_columns = answers.read(source)?;
        return Ok((
            source.file_stem().unwrap_or_default().to_string_lossy().into(),
            Analysis { ignored_columns, ..Analysis::of(&answers, Vec::new()) },
        ));
    }
    ensure!(
        source.join(MANIFEST).exists(),
        "{}: holds no user study; give what `user-study run` wrote, or a CSV file",
        source.display()
    );
    let (manifest, answers): (Manifest, _) =
        (durable::read_versioned(&source.join(MANIFEST), FORMAT_VERSION)?, answers(source)?);
    let mut quality = BTreeMap::new();
    for task in manifest.tasks.iter().flatten() {
        let (mut keys, mut sets) = (Vec::new(), Vec::new());
        for (participant, &modality) in
            answers.0.keys().flat_map(|id| manifest.modalities.iter().map(move |it| (id, it)))
        {
            let folder = demonstrations(source, participant, modality, task);
            if Dataset::episodes_in(&folder)? > 0 {
                sets.push(Motions::of_datasets("", &[Dataset::open(&folder)?])?);
                keys.push((participant, task, modality));
            }
        }
        for (key, it) in keys
            .into_iter()
            .zip(Comparison { neighbours: NEIGHBOURS, equal_counts: false }.run(&sets))
        {
            let (participant, task, modality) = (key.0.clone(), task.clone(), key.2.to_string());
            let (episodes, simulated_operator) = (it.episodes.len(), it.simulated_operator);
            quality.insert(
                key,
                Quality {
                    participant,
                    task,
                    modality,
                    episodes,
                    measures: it.measures(),
                    simulated_operator,
                },
            );
        }
    }
    let mut analysis = Analysis::of(&answers, quality.into_values().collect());
    // A folder may be passed on without its demonstrations.
    analysis.simulated_operator |= [SIMULATED_OPERATOR, TWIN].contains(&&*manifest.setting);
    Ok((format!("User study: {}", manifest.name), analysis))
}
