//! Plays and scrubs a reel.

use showhow_dataset::DatasetError;

use crate::screen::Pace;
use crate::{Caption, Key, Playback, Screen};

const KEYS: &str = "Space: play, pause   Left, Right: one frame   N, P: next, previous episode   Q or Esc: close\n\
                    Drag the timeline: scrub   Drag, wheel: look around";
/// The longest that a key waits to be noticed, s.
const LONGEST_WAIT: f64 = 0.2;

/// Plays from the episode `first` until the screen is closed. Each episode rests on its last frame.
pub fn play(reel: &Playback, first: usize, screen: &Screen) -> Result<(), DatasetError> {
    let (mut episode, mut clip, mut pace) = (first, reel.clip(first)?, Pace::new());
    let (mut frame, mut is_playing, mut shown) = (0usize, true, None);
    while !screen.is_closed() {
        while let Some(key) = screen.take_key() {
            let (last, count) = (clip.frames - 1, reel.episode_count());
            match key {
                Key::Space if frame == last => (frame, is_playing) = (0, true),
                Key::Space => is_playing = !is_playing,
                Key::Left => (frame, is_playing) = (frame.saturating_sub(1), false),
                Key::Right => (frame, is_playing) = (last.min(frame + 1), false),
                Key::Letter(letter @ ('n' | 'p')) => {
                    episode = (episode + if letter == 'n' { 1 } else { count - 1 }) % count;
                    (clip, frame, is_playing) = (reel.clip(episode)?, 0, true);
                }
                _ => {}
            }
        }
        let seek = screen.input().seek.take();
        if let Some(position) = seek {
            (frame, is_playing) = ((position * (clip.frames - 1) as f64).round() as usize, false);
        }
        if shown.replace((episode, frame)) != Some((episode, frame)) {
            screen.show(clip.moment(frame));
            *screen.caption() = Caption { keys: KEYS.into(), ..reel.caption(&clip, frame) };
        }
        pace.wait(reel.rate().recip().min(LONGEST_WAIT));
        frame = (clip.frames - 1).min(frame + usize::from(is_playing));
    }
    Ok(())
}
