//! `showhow curate`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use showhow::analysis::metrics::curation::{apply, curate};
use showhow::analysis::metrics::{Curation, Score, Trim};
use showhow::analysis::words::{ABSENT, number};
use showhow::base::Seed;
use showhow::dataset;

use super::progress::Bar;
use super::{Output, choice, operator_note, table, written};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("job").args(["by", "episodes", "drop", "trim"]).multiple(true).required(true))]
pub struct Arguments {
    /// A LeRobot dataset, which stays as it is
    dataset: PathBuf,
    /// The score that ranks the episodes of each task
    #[arg(long, value_parser = choice::<Score>(), requires = "keep")]
    by: Option<Score>,
    /// How many of the best to keep, or a share such as 50%
    #[arg(long, requires = "by")]
    keep: Option<String>,
    /// Take only these episodes, such as 0,4,10-19
    #[arg(long, value_delimiter = ',', value_parser = range)]
    episodes: Vec<RangeInclusive<usize>>,
    /// Leave these episodes out
    #[arg(long, value_delimiter = ',', value_parser = range)]
    drop: Vec<RangeInclusive<usize>>,
    /// Cut idle frames: at the two ends, or pauses too
    #[arg(long, value_parser = choice::<Trim>(), num_args = 0..=1, default_missing_value = "ends")]
    trim: Option<Trim>,
    /// The new dataset's folder
    #[arg(long, required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// Leave the videos out, as for a dataset of which only the tables were downloaded
    #[arg(long)]
    no_videos: bool,
    /// Show what would be kept, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Decides the `random` score
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn range(text: &str) -> Result<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.trim().parse()?..=last.trim().parse()?;
    ensure!(!range.is_empty(), "the range runs backward");
    Ok(range)
}

fn count(keep: &str, episodes: usize) -> Result<usize> {
    let share = |percent: &str| {
        percent
            .parse()
            .ok()
            .filter(|it| *it > 0.0 && *it <= 100.0)
            .map(|it: f64| it * episodes as f64 / 100.0)
    };
    let count = keep
        .strip_suffix('%')
        .map_or(keep.parse().ok(), |it| share(it).map(|it| it.round().max(1.0) as usize));
    count
        .filter(|&count| count > 0)
        .with_context(|| format!("--keep is `{keep}`; give a count from 1, or a share up to 100%"))
}

impl Arguments {
    pub fn run(self) -> Result<Output> {
        let whole = super::open_dataset(&self.dataset, self.no_videos)?;
        let end =
            whole.episode_count().checked_sub(1).map_or(0, |last| whole.stored_number(last) + 1);
        if let Some(past) = self.episodes.iter().chain(&self.drop).find(|it| *it.end() >= end) {
            bail!(
                "{}: has no episode {}; its {end} are numbered from 0",
                self.dataset.display(),
                past.end()
            );
        }
        let is_in = |ranges: &[RangeInclusive<usize>], episode: &usize| {
            ranges.iter().any(|it| it.contains(episode))
        };
        let is_listed = |it: &usize| {
            (self.episodes.is_empty() || is_in(&self.episodes, it)) && !is_in(&self.drop, it)
        };
        let listed = [whole
            .select((0..whole.episode_count()).filter(|&at| is_listed(&whole.stored_number(at))))];
        ensure!(
            listed[0].episode_count() > 0,
            "{}: no episode would be left",
            self.dataset.display()
        );
        let keep = self.keep.map(|keep| count(&keep, listed[0].episode_count())).transpose()?;
        let curation = Curation { by: self.by, keep, trim: self.trim };
        let choices = curate(&listed, &curation, Seed(self.seed))?;
        let kept = apply(&listed, &choices);

        let mut rows = Vec::new();
        let mut entries = Vec::new();
        for (at, choice) in choices.iter().enumerate() {
            let episode = listed[0].stored_number(at);
            let frames = listed[0].frame_count(at);
            let left =
                if choice.kept { choice.frames.as_ref().map_or(frames, Vec::len) } else { 0 };
            rows.push([
                episode.to_string(),
                choice.score.map_or(ABSENT.into(), number),
                frames.to_string(),
                left.to_string(),
            ]);
            entries.push(json!({"episode": episode, "score": choice.score, "kept": choice.kept, "frames": frames, "kept_frames": left}));
        }
        let numbers =
            Vec::from_iter((0..kept[0].episode_count()).map(|at| kept[0].stored_number(at)));
        let [before, after] = [&whole, &kept[0]]
            .map(|it| (0..it.episode_count()).map(|at| it.frame_count(at)).sum::<usize>());
        let summary = format!(
            "{} of {} episodes and {after} of {before} frames",
            numbers.len(),
            whole.episode_count()
        );
        let mut json = json!({"episodes": numbers.len(), "frames": after, "kept": numbers, "choices": entries, "dry_run": self.dry_run});
        let Some(out) = self.out.filter(|_| !self.dry_run) else {
            let is_simulated = kept[0].is_simulated()?;
            json["simulated_operator"] = is_simulated.into();
            let table = table(["episode", "score", "frames", "frames kept"], rows);
            return Ok(Output::new(
                [
                    table,
                    format!("This would keep {summary}. Nothing was written."),
                    operator_note(is_simulated),
                ],
                json,
            ));
        };
        let bar = Bar::new("curate", numbers.len());
        let origin = json!({"curated": whole.name(), "curation": curation, "episodes": numbers});
        written(
            &dataset::join(&kept, origin, &out, || bar.step())?,
            format!("Kept {summary}."),
            json,
        )
    }
}
