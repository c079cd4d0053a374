//! Plays and scrubs the episodes of a playback.

use showhow_dataset::DatasetError;

use crate::clip::Clip;
use crate::playback::Playback;
use crate::screen::{Key, Pace, Screen};
use crate::view_frame::Caption;

const KEYS: &str = "Space: play, pause   Left, Right: one frame   N, P: next, previous episode   \
                    Q or Esc: close\n\
                    Drag the timeline: scrub   Drag, wheel: look around";
/// The longest that a key waits to be noticed, s.
const LONGEST_WAIT: f64 = 0.2;

/// Plays from the episode `first` until the screen is closed. Each episode rests on its last frame.
pub fn play(playback: &Playback, first: usize, screen: &Screen) -> Result<(), DatasetError> {
    let mut playhead = Playhead::start(playback, first)?;
    let mut pace = Pace::new();
    let mut shown = None;
    while !screen.is_closed() {
        // Follow the keys and the timeline.
        while let Some(key) = screen.take_key() {
            playhead.press(key)?;
        }
        let seek = screen.input().seek.take();
        if let Some(position) = seek {
            playhead.pause_at((position * playhead.last_frame() as f64).round() as usize);
        }

        // Show the frame, unless it is on the screen already.
        let place = Some((playhead.episode, playhead.frame));
        if shown != place {
            shown = place;
            screen.show(playhead.clip.view_frame(playhead.frame));
            *screen.caption() =
                Caption { keys: KEYS.into(), ..playback.caption(&playhead.clip, playhead.frame) };
        }

        pace.wait(playback.rate().recip().min(LONGEST_WAIT));
        playhead.advance();
    }
    Ok(())
}

/// The place that a playback has reached.
struct Playhead<'a> {
    playback: &'a Playback,
    episode: usize,
    clip: Clip<'a>,
    frame: usize,
    is_playing: bool,
}

impl<'a> Playhead<'a> {
    /// Loads an episode, and plays it from its first frame.
    fn start(playback: &'a Playback, episode: usize) -> Result<Self, DatasetError> {
        Ok(Self { playback, episode, clip: playback.clip(episode)?, frame: 0, is_playing: true })
    }

    fn last_frame(&self) -> usize {
        self.clip.frames - 1
    }

    fn pause_at(&mut self, frame: usize) {
        self.frame = frame;
        self.is_playing = false;
    }

    fn advance(&mut self) {
        self.frame = self.last_frame().min(self.frame + usize::from(self.is_playing));
    }

    fn press(&mut self, key: Key) -> Result<(), DatasetError> {
        let count = self.playback.episode_count();
        match key {
            Key::Space if self.frame == self.last_frame() => {
                self.frame = 0;
                self.is_playing = true;
            }
            Key::Space => self.is_playing = !self.is_playing,
            Key::Left => self.pause_at(self.frame.saturating_sub(1)),
            Key::Right => self.pause_at(self.last_frame().min(self.frame + 1)),
            Key::Letter('n') => *self = Self::start(self.playback, (self.episode + 1) % count)?,
            Key::Letter('p') => {
                *self = Self::start(self.playback, (self.episode + count - 1) % count)?
            }
            _ => {}
        }
        Ok(())
    }
}
