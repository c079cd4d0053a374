//! Chooses the episodes and frames that a curation keeps.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use showhow_base::Seed;
use showhow_dataset::{Dataset, DatasetError};

use super::episodes::{by_task, worse};
use super::frames::Frames;
use super::{EpisodeMetrics, Motion, Motions, NEIGHBOURS, means, shared_scales};
use crate::metrics::{Curation, Score, Trim};

/// What becomes of one episode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// Its score, if episodes were ranked and it has one.
    pub score: Option<f64>,
    /// Whether it stays.
    pub kept: bool,
    /// The frames that stay, if it is trimmed.
    pub frames: Option<Vec<usize>>,
}

/// One choice for each episode of `datasets`, which are ranked together. `seed` decides the `random` score.
pub fn curate(
    datasets: &[Dataset],
    curation: &Curation,
    seed: Seed,
) -> Result<Vec<Choice>, DatasetError> {
    let count = datasets.iter().map(Dataset::episode_count).sum();
    let mut choices = vec![Choice { score: None, kept: true, frames: None }; count];
    if curation.by.is_none() && curation.trim.is_none() {
        return Ok(choices);
    }
    let refuse = |cause: String| DatasetError::unsuitable(datasets[0].root(), cause);
    let motions = Motions::of_datasets("", datasets)?.episodes;
    if let Some((score, keep)) = curation.by.zip(curation.keep) {
        if keep > count {
            return Err(refuse(format!("there are {count} episodes, and {keep} were to be kept")));
        }
        let (episodes, values) = scores(&motions, score, seed);
        if values.iter().all(Option::is_none) {
            return Err(refuse(format!(
                "none of its episodes has the score `{score}`; choose another"
            )));
        }
        for (rank, at) in best_first(&episodes, &values, score).into_iter().enumerate() {
            choices[at] = Choice { score: values[at], kept: rank < keep, frames: None };
        }
    }
    if let Some(trim) = curation.trim {
        for (choice, motion) in choices.iter_mut().zip(&motions).filter(|(choice, _)| choice.kept) {
            choice.frames = busy_frames(motion, trim);
        }
    }
    Ok(choices)
}

/// Views of `datasets` with only what the choices keep, and without those of which nothing is left.
pub fn apply(datasets: &[Dataset], choices: &[Choice]) -> Vec<Dataset> {
    let mut choices = choices.iter();
    let view = |dataset: &Dataset| {
        let kept: Vec<_> = choices
            .by_ref()
            .take(dataset.episode_count())
            .enumerate()
            .filter(|(_, it)| it.kept)
            .collect();
        let mut view = dataset.select(kept.iter().map(|&(episode, _)| episode));
        for (episode, (_, choice)) in kept.into_iter().enumerate() {
            choice.frames.iter().for_each(|frames| view.keep_frames(episode, frames));
        }
        Some(view).filter(|view| view.episode_count() > 0)
    };
    datasets.iter().filter_map(view).collect()
}

fn scores(motions: &[Motion], score: Score, seed: Seed) -> (Vec<EpisodeMetrics>, Vec<Option<f64>>) {
    let episodes: Vec<_> = motions.par_iter().map(EpisodeMetrics::of).collect();
    let scales = shared_scales(motions.iter());
    let frames = || Frames::new(motions, &scales);
    let sums = match score {
        Score::MutualInformation => frames().and_then(|it| it.information()),
        Score::ActionVariance => {
            frames().and_then(|it| it.spreads(NEIGHBOURS, true)[1].take()).map(|it| it.0)
        }
        Score::Random => Some(
            seed.named("curation")
                .random()
                .permutation(motions.len())
                .into_iter()
                .map(|lot| (lot as f64, 1))
                .collect(),
        ),
        _ => None,
    };
    let values = sums.map_or_else(
        || episodes.iter().map(|it| it.score(score)).collect(),
        |sums| means(&sums).collect(),
    );
    (episodes, values)
}

/// Ranks within each task, and interleaves the tasks so that any number of the best keeps their proportions.
/// Episodes without the score come last, as do those that never move, which no score should reward.
fn best_first(episodes: &[EpisodeMetrics], values: &[Option<f64>], score: Score) -> Vec<usize> {
    let is_eligible = |at: usize| episodes[at].moves || score == Score::Random;
    let badness = |at: usize| {
        values[at].filter(|_| is_eligible(at)).map_or(f64::INFINITY, |value| worse(score) * value)
    };
    let mut standings = Vec::new();
    for mut task in by_task(episodes) {
        task.sort_by(|&a, &b| badness(a).total_cmp(&badness(b)));
        standings.extend(
            task.iter()
                .enumerate()
                .map(|(rank, &at)| ((rank as f64 + 0.5) / task.len() as f64, at)),
        );
    }
    // Among equals the score decides, as it does throughout where each episode has an instruction of its own.
    standings.sort_by(|a, b| a.0.total_cmp(&b.0).then(badness(a.1).total_cmp(&badness(b.1))));
    standings.sort_by_key(|&(_, at)| badness(at) == f64::INFINITY);
    standings.into_iter().map(|(_, at)| at).collect()
}

/// Which of the stored frames stay. `None` for an episode that is idle throughout, which is left whole.
fn busy_frames(motion: &Motion, trim: Trim) -> Option<Vec<usize>> {
    let busy: Vec<usize> = motion
        .stored_idle_frames()
        .into_iter()
        .enumerate()
        .filter(|(_, idle)| !idle)
        .map(|it| it.0)
        .collect();
    let (&first, &last) = busy.first().zip(busy.last())?;
    Some(if trim == Trim::All { busy } else { (first..=last).collect() })
}
