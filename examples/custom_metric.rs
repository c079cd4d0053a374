//! A metric of your own: score each episode by the length of its path, and keep the shorter half as a new dataset.

use showhow::analysis::Estimate;
use showhow::analysis::metrics::{Motion, Motions};
use showhow::analysis::words::estimate;
use showhow::dataset::{self, Dataset, DatasetError};
use showhow::scenarios::{Described, Modality, OperatorProfile, ReplayMethod, Scenario};
use showhow::sim::Simulator;
use showhow::teach::{Collection, Seed, Unwatched};

/// m.
fn path_length(episode: &Motion) -> f64 {
    episode.speed.iter().sum::<f64>() / episode.rate
}

fn main() -> anyhow::Result<()> {
    let (folder, operator) = (tempfile::tempdir()?, Some(OperatorProfile::load("novice")?));
    let (replay, noise) = (ReplayMethod::default().into(), Default::default());
    let collection = Collection {
        modality: Modality::Vr,
        operator,
        replay,
        noise,
        pictures: None,
        seed: Seed(0),
    };
    collection.run(
        &Simulator::new(Scenario::load("lift-cube")?)?,
        6,
        &folder.path().join("all"),
        &Unwatched,
    )?;

    let all = Dataset::open(&folder.path().join("all"))?;
    let lengths = |dataset: &Dataset| {
        Motions::of_datasets("", std::slice::from_ref(dataset))
            .map(|it| Vec::from_iter(it.episodes.iter().map(path_length)))
    };
    let (scores, mut order) = (lengths(&all)?, Vec::from_iter(0..all.episode_count()));
    order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
    let shorter = [all.select(order.into_iter().take(3))];
    let kept =
        dataset::join(&shorter, "the shortest paths".into(), &folder.path().join("kept"), || {
            Ok::<_, DatasetError>(())
        })?;

    let [before, after] = [scores, lengths(&kept)?].map(|it| Estimate::of_mean(&it));
    anyhow::ensure!(after.value < before.value, "the shorter half is not shorter");
    println!(
        "The simulated operator's paths: {} m in all, and {} m kept.",
        estimate(before),
        estimate(after)
    );
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
