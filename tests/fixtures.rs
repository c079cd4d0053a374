//! What earlier versions wrote, from simulated and synthetic input. Every later one must open it
//! whole, so none of it may be written anew.

mod common;

use std::path::{Path, PathBuf};

use common::{Lab, json_of};
use showhow::base::Seed;
use showhow::dataset::{ACTION, Dataset, ENVIRONMENT_STATE, STATE};
use showhow::handwriting::Alphabet;
use showhow::policy::{Device, TrainedPolicy};
use showhow::teach::{ObservationWindow, Policy};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/1").join(name)
}

fn assert_near(values: &[f32], expected: &[f32]) {
    assert!(
        values.len() == expected.len()
            && values.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5),
        "{values:?}"
    );
}

#[test]
fn the_dataset_opens_with_its_numbers_pictures_and_provenance_and_replays() {
    let dataset = Dataset::open(&fixture("dataset")).unwrap();
    let episode = dataset.episodes(|_| true).next().unwrap().unwrap();
    assert_eq!((episode.frame_count(), episode.task()), (128, "Pick the cube up."));
    assert_near(
        episode.matrix(ACTION).unwrap().row(20),
        &[0.01951, 0.006145, -0.047221, 0.002033, -0.032808, -0.057696, 0.0],
    );
    assert_eq!(
        dataset.pictures(&episode, "observation.images.wrist", [32, 32]).unwrap().len(),
        episode.frame_count()
    );
    let made = episode.provenance.unwrap();
    assert!(made.modality == "kinesthetic" && made.simulated_operator && made.replay.is_some());
    let lab = Lab::new();
    json_of(lab.command("replay --out again").arg(fixture("dataset")));
    assert_eq!(Dataset::open(&lab.path("again")).unwrap().episode_count(), 1);
}

#[test]
fn the_checkpoint_gives_the_actions_that_it_gave() {
    let episode =
        Dataset::open(&fixture("dataset")).unwrap().episodes(|_| true).next().unwrap().unwrap();
    let inputs = [20, 21].into_iter().flat_map(|at| {
        [STATE, ENVIRONMENT_STATE].map(|it| episode.matrix(it).unwrap().row(at).to_vec())
    });
    let query = ObservationWindow {
        step: 0,
        inputs: inputs.flatten().collect(),
        pictures: Vec::new(),
        seed: Seed(0),
    };
    let chunk = TrainedPolicy::load(&fixture("checkpoint"), Device::Cpu)
        .unwrap()
        .predict(&[query])
        .unwrap()
        .remove(0);
    assert_near(
        chunk.actions.row(1),
        &[0.014726, -0.001016, -0.008933, -0.000554, -0.050409, 0.000048, 0.184753],
    );
}

#[test]
fn the_studys_results_and_the_alphabet_open() {
    let lab = Lab::new();
    let results = json_of(lab.command("results").arg(fixture("study")));
    assert_eq!(
        [&results["conditions"][0]["success"]["value"], &results["cells"][0]["trials"]],
        [0.25, 8.0]
    );
    assert!(
        lab.refusal("results nowhere").contains("no finished study")
            && lab.run("completions bash")["script"].as_str().unwrap().contains("user-study")
    );
    let letter = Alphabet::load(&fixture("alphabet")).unwrap().letters[&'t'].write();
    assert!(letter.0.len() == 2 && (letter.path() - 42.8).abs() < 0.01, "{}", letter.path());
}

#[test]
fn the_user_studys_answers_open() {
    let report = json_of(
        Lab::new().command("user-study report --report page.html").arg(fixture("user-study")),
    );
    let mental = &report["outcomes"][1];
    assert_eq!(mental["measure"], "mental");
    assert_eq!(report["participants"]["P01"], 4.0);
    assert_eq!(
        report["simulated_operator"], true,
        "the label must not depend on the demonstrations, which are left out"
    );
    assert_eq!([0, 1].map(|at| &mental["levels"][at]["median"]), [1.0, 7.0]);
}
