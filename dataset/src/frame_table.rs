//! The table of one episode's frames as it is written, with LeRobot's bookkeeping columns.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array};

use crate::episode::Episode;
use crate::info::BOOKKEEPING;
use crate::table::integers;
use crate::tasks::Tasks;

/// The timestamps of an episode that starts later than this, in s, are counted from its start.
const LATEST_START: f64 = 10_000.0;

/// Where an episode stands in the dataset that it is written to.
#[derive(Clone, Copy)]
pub(crate) struct EpisodePosition {
    /// The number of episodes before it.
    pub index: usize,
    /// The number of frames before it.
    pub first_frame: usize,
}

/// Gives the columns of an episode's table. Its new tasks are added to `tasks`.
pub(crate) fn frame_columns(
    episode: &Episode,
    fps: f64,
    position: EpisodePosition,
    tasks: &mut Tasks,
) -> Vec<(String, ArrayRef)> {
    // LeRobot's timestamps have 32 bits, which cannot hold a calendar's clock.
    let times = episode.times(fps);
    let origin = if times[0].abs() > LATEST_START { times[0] } else { 0.0 };
    let timestamps =
        Float32Array::from_iter_values(times.iter().map(|time| (time - origin) as f32));

    // Number the frames, in the order of `BOOKKEEPING`.
    let length = episode.frame_count();
    let bookkeeping = [
        Arc::new(timestamps),
        integers(0..length),
        integers(std::iter::repeat_n(position.index, length)),
        integers(position.first_frame..position.first_frame + length),
        integers(episode.tasks.iter().map(|task| tasks.number(task))),
    ];

    // The episode's own columns come first.
    let mut columns = Vec::new();
    for (field, column) in episode.frames.schema().fields().iter().zip(episode.frames.columns()) {
        columns.push((field.name().clone(), tasks.renumbered(episode, field.name(), column)));
    }
    columns.extend(BOOKKEEPING.map(String::from).into_iter().zip(bookkeeping));
    columns
}
