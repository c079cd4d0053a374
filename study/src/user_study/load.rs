//! Reads a user study's folder, or a file of answers, for the analysis.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use showhow_analysis::metrics::{Comparison, Motions};
use showhow_dataset::Dataset;

use super::analysis::{Analysis, Answers, Quality};
use super::folder::{
    MANIFEST, Manifest, SIMULATED_OPERATOR, TWIN, demonstrations_folder, read_answers,
};

/// The paper's K for a few demonstrations.
const NEIGHBOURS: usize = 50;

/// Gives the name and the analysis of a study's folder, or of a CSV file of answers.
pub fn analyse(source: &Path) -> Result<(String, Analysis)> {
    if source.is_dir() { analyse_folder(source) } else { analyse_file(source) }
}

fn analyse_file(path: &Path) -> Result<(String, Analysis)> {
    let mut answers = Answers::default();
    let ignored_columns = answers.read(path)?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    Ok((name.into(), Analysis { ignored_columns, ..Analysis::of(&answers, Vec::new()) }))
}

fn analyse_folder(folder: &Path) -> Result<(String, Analysis)> {
    ensure!(
        folder.join(MANIFEST).exists(),
        "{}: holds no user study; give what `user-study run` wrote, or a CSV file",
        folder.display()
    );
    let manifest = Manifest::read(folder)?;
    let answers = read_answers(folder)?;
    let mut analysis = Analysis::of(&answers, measure_quality(folder, &manifest, &answers)?);
    // A folder may be passed on without its demonstrations.
    analysis.simulated_operator |= [SIMULATED_OPERATOR, TWIN].contains(&&*manifest.setting);
    Ok((format!("User study: {}", manifest.name), analysis))
}

/// Measures all demonstrations, in the order of participant, task and modality.
fn measure_quality(out: &Path, manifest: &Manifest, answers: &Answers) -> Result<Vec<Quality>> {
    let mut qualities = BTreeMap::new();
    for task in manifest.tasks.iter().flatten() {
        // Load everybody's demonstrations of this task.
        let mut givers = Vec::new();
        let mut sets = Vec::new();
        for participant in answers.0.keys() {
            for &modality in &manifest.modalities {
                let folder = demonstrations_folder(out, participant, modality, task);
                if Dataset::episodes_in(&folder)? > 0 {
                    sets.push(Motions::of_datasets("", &[Dataset::open(&folder)?])?);
                    givers.push((participant, modality));
                }
            }
        }

        // Measure them under one normalisation.
        let comparison = Comparison { neighbours: NEIGHBOURS, equal_counts: false };
        for ((participant, modality), metrics) in givers.into_iter().zip(comparison.run(&sets)) {
            let quality = Quality {
                participant: participant.clone(),
                task: task.clone(),
                modality: modality.to_string(),
                episodes: metrics.episodes.len(),
                measures: metrics.measures(),
                simulated_operator: metrics.simulated_operator,
            };
            qualities.insert((participant, task, modality), quality);
        }
    }
    Ok(qualities.into_values().collect())
}
