//! Chooses the episodes and frames that a curation keeps.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use showhow_base::{Seed, choice};
use showhow_dataset::{Dataset, DatasetError};

use super::comparison::NEIGHBOURS;
use super::episodes::{EpisodeMetrics, by_task};
use super::frames::{Frames, Neighbourhood};
use super::motion::Motion;
use super::motions::Motions;
use super::normaliser::Normalisers;
use super::split::{Sums, means};
use super::table::Score;

choice! {
    /// Which idle frames are cut.
    Trim {
        /// Cuts those before the first movement and after the last.
        Ends,
        /// Cuts the pauses too.
        All,
    }
}

/// Which episodes and frames are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Curation {
    /// The score that ranks the episodes.
    pub by: Option<Score>,
    /// How many of the best episodes are kept.
    pub keep: Option<usize>,
    /// Which idle frames are cut.
    pub trim: Option<Trim>,
}

/// What becomes of one episode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// The episode's score, if episodes were ranked and it has one.
    pub score: Option<f64>,
    /// Whether the episode stays.
    pub kept: bool,
    /// The frames that stay, if the episode is trimmed.
    pub frames: Option<Vec<usize>>,
}

/// Gives one choice for each episode of `datasets`, which are ranked together. `seed` decides the
/// `random` score.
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

    // Rank the episodes, and keep the best.
    if let Some(score) = curation.by
        && let Some(keep) = curation.keep
    {
        if keep > count {
            return Err(refuse(format!("there are {count} episodes, and {keep} were to be kept")));
        }
        let episodes: Vec<_> = motions.par_iter().map(EpisodeMetrics::of).collect();
        let values = match joint_scores(&motions, score, seed) {
            Some(sums) => Vec::from_iter(means(&sums)),
            None => episodes.iter().map(|episode| episode.score(score)).collect(),
        };
        if values.iter().all(Option::is_none) {
            let cause = format!("none of its episodes has the score `{score}`; choose another");
            return Err(refuse(cause));
        }
        for (rank, index) in best_first(&episodes, &values, score).into_iter().enumerate() {
            choices[index] = Choice { score: values[index], kept: rank < keep, frames: None };
        }
    }

    // Cut the idle frames of those that stay.
    if let Some(trim) = curation.trim {
        for (choice, motion) in choices.iter_mut().zip(&motions) {
            if choice.kept {
                choice.frames = busy_frames(motion, trim);
            }
        }
    }
    Ok(choices)
}

/// Gives views of `datasets` with only what the choices keep. A dataset of which nothing is left
/// gets no view.
pub fn apply(datasets: &[Dataset], choices: &[Choice]) -> Vec<Dataset> {
    let mut choices = choices.iter();
    let mut views = Vec::new();
    for dataset in datasets {
        // Select the episodes.
        let own_choices = choices.by_ref().take(dataset.episode_count());
        let kept = Vec::from_iter(own_choices.enumerate().filter(|(_, choice)| choice.kept));
        let mut view = dataset.select(kept.iter().map(|&(episode, _)| episode));

        // Trim them, under the numbers that they have in the view.
        for (episode, (_, choice)) in kept.into_iter().enumerate() {
            if let Some(frames) = &choice.frames {
                view.keep_frames(episode, frames);
            }
        }
        if view.episode_count() > 0 {
            views.push(view);
        }
    }
    views
}

/// Computes a score that needs all episodes at once. It gives `None` for any other score.
fn joint_scores(motions: &[Motion], score: Score, seed: Seed) -> Option<Sums> {
    let normalisers = Normalisers::fit(motions);
    match score {
        Score::MutualInformation => Frames::new(motions, &normalisers)?.information(),
        Score::ActionVariance => {
            let frames = Frames::new(motions, &normalisers)?;
            Some(frames.spreads(NEIGHBOURS, Neighbourhood::OtherEpisodes).actions?.position)
        }
        Score::Random => {
            let lots = seed.named("curation").random().permutation(motions.len());
            Some(lots.into_iter().map(|lot| (lot as f64, 1)).collect())
        }
        _ => None,
    }
}

/// An episode's place within its task.
struct RankedEpisode {
    index: usize,
    /// The share of the task's episodes that are better.
    quantile: f64,
    badness: f64,
}

/// Gives the episodes' indices from the best to the worst, such that any number of the best keeps
/// the tasks' proportions.
fn best_first(episodes: &[EpisodeMetrics], values: &[Option<f64>], score: Score) -> Vec<usize> {
    // No score should reward an episode that never moves.
    let badness = |index: usize| match values[index] {
        Some(value) if episodes[index].moves || score == Score::Random => score.badness(value),
        _ => f64::INFINITY,
    };

    // Rank within each task.
    let mut ranked = Vec::new();
    for mut task in by_task(episodes) {
        task.sort_by(|&a, &b| badness(a).total_cmp(&badness(b)));
        for (rank, &index) in task.iter().enumerate() {
            let quantile = (rank as f64 + 0.5) / task.len() as f64;
            ranked.push(RankedEpisode { index, quantile, badness: badness(index) });
        }
    }

    // Interleave the tasks. Among equals the score decides, as it does throughout where each
    // episode has an instruction of its own.
    ranked.sort_by(|a, b| a.quantile.total_cmp(&b.quantile).then(a.badness.total_cmp(&b.badness)));

    // Episodes without the score come last.
    ranked.sort_by_key(|episode| episode.badness == f64::INFINITY);
    ranked.into_iter().map(|episode| episode.index).collect()
}

/// Gives the stored frames that stay, or `None` for an episode that is idle throughout, which is
/// left whole.
fn busy_frames(motion: &Motion, trim: Trim) -> Option<Vec<usize>> {
    let idle = motion.stored_idle_frames();
    let busy = Vec::from_iter((0..idle.len()).filter(|&frame| !idle[frame]));
    let first = *busy.first()?;
    let last = *busy.last()?;
    Some(match trim {
        Trim::All => busy,
        Trim::Ends => (first..=last).collect(),
    })
}
