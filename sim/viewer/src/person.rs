//! A person as the operator: they begin each attempt, and keep it, redo it or stop, with LeRobot's
//! keys.

use std::sync::{Arc, OnceLock};

use showhow_base::Seed;
use showhow_robot::{Command, Delta, Gripper, Motion};
use showhow_scenarios::Modality;
use showhow_sim::{Handle, Simulator};
use showhow_teach::{
    ActionSource, Backend, Observation, Operator, TeachError, Trajectory, Verdict,
};

use crate::screen::{POLL, Steering, WATCHING_KEYS};
use crate::{Device, Key, Screen};

const KEYS: &str =
    "N or Right: keep   R or Left: redo   Q or Esc: stop   Drag elsewhere, wheel: look around";
const READY: &str = "Ready. Move, or press Enter, to begin.";
const READY_ELSEWHERE: &str = "Ready. Press Enter to begin.";
const RECORDING: &str = "Recording.";
const UNFINISHED: &str = "Recording. The task is not done yet: go on, or redo.";
const DONE: &str = "The task is done. Keep it, or redo.";
const REPLAYING: &str = "Replaying the recording.";

fn verdict_of(key: Key) -> Option<Verdict> {
    match key {
        Key::Right | Key::Letter('n') => Some(Verdict::Keep),
        Key::Left | Key::Letter('r') => Some(Verdict::Redo),
        _ => None,
    }
}

/// The person who demonstrates in the window.
pub(crate) struct ScreenOperator {
    simulator: Simulator,
    handle: Handle,
    screen: Screen,
    device: Device,
    /// The verdict that the person gave during the attempt.
    said: Arc<OnceLock<Verdict>>,
    /// Why there is another attempt, if there is one.
    setback: &'static str,
}

impl ScreenOperator {
    pub fn new(simulator: Simulator, handle: Handle, screen: Screen, device: Device) -> Self {
        Self { simulator, handle, screen, device, said: Arc::default(), setback: "" }
    }

    /// Waits for a verdict. A finished task is kept unless they ask to redo it.
    fn ask(&self) -> Verdict {
        self.screen.caption().status = DONE.into();
        while !self.screen.is_closed() {
            match self.screen.take_key().map(verdict_of) {
                Some(Some(verdict)) => return verdict,
                Some(None) => {}
                None => std::thread::sleep(POLL),
            }
        }
        Verdict::Keep
    }
}

impl Operator for ScreenOperator {
    fn is_simulated(&self) -> bool {
        false
    }

    fn demonstrate(&mut self, _: Modality, _: Seed) -> Result<Box<dyn ActionSource>, TeachError> {
        self.said = Arc::default();
        let scenario = self.simulator.scenario();
        let screen = self.screen.clone();
        let said = self.said.clone();
        screen.steer(self.device.steering);
        screen.caption().keys = format!("{}\n{KEYS}", self.device.keys);
        let source = (self.device.connect)(scenario, &self.handle, &screen);
        Ok(Box::new(AttemptSource {
            source,
            screen,
            said,
            stages: scenario.stages.len(),
            setback: self.setback,
        }))
    }

    fn review(&mut self, attempt: &Trajectory) -> Result<Verdict, TeachError> {
        // Take the verdict that was given during the attempt, or else settle one now.
        let has_failed_unjudged = self.said.get().is_none() && !attempt.outcome.success;
        let verdict = match self.said.get() {
            Some(&verdict) => verdict,
            None if attempt.outcome.success => self.ask(),
            None if self.screen.is_closed() => return Err(TeachError::Stopped),
            None => Verdict::Redo,
        };

        // A kept attempt is followed by another try only if its replay fails.
        self.setback = match verdict {
            Verdict::Keep => "The replay failed, and the recording is kept. ",
            Verdict::Redo if has_failed_unjudged => "That attempt failed. ",
            Verdict::Redo => "",
        };

        // The person now watches, and a guided recording that is kept gets replayed.
        self.screen.steer(Steering::Watching);
        let first_motion = attempt.frames.first().map(|frame| frame.applied.motion);
        let is_replayed = matches!(first_motion, Some(Motion::Guide)) && verdict == Verdict::Keep;
        let mut caption = self.screen.caption();
        caption.status = if is_replayed { REPLAYING.into() } else { String::new() };
        caption.keys = if is_replayed { WATCHING_KEYS.into() } else { String::new() };
        Ok(verdict)
    }

    fn hand_work(&self) -> f64 {
        self.handle.hand_work()
    }
}

/// A device's commands, from when the person begins until they decide.
struct AttemptSource {
    source: Box<dyn ActionSource>,
    screen: Screen,
    said: Arc<OnceLock<Verdict>>,
    stages: usize,
    setback: &'static str,
}

impl AttemptSource {
    /// Waits until the person moves or presses Enter. The robot owns the clock, so the wait is not
    /// part of the episode.
    fn wait_for_start(&self) {
        let ready =
            if self.screen.input().steering == Steering::Other { READY_ELSEWHERE } else { READY };
        self.screen.caption().status = format!("{}{ready}", self.setback);
        let has_begun = || {
            let mut input = self.screen.input();
            let has_moved = input.motion != Delta::zeros() || input.gripper != Gripper::Open;
            let has_pressed_enter = input.keys.drain(..).any(|key| key == Key::Enter);
            has_moved || has_pressed_enter
        };
        while !has_begun() && !self.screen.is_closed() {
            std::thread::sleep(POLL);
        }
        self.screen.caption().status = RECORDING.into();
    }
}

impl ActionSource for AttemptSource {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>, TeachError> {
        if observation.step == 0 {
            self.wait_for_start();
        }

        // A verdict ends the attempt, but an unfinished task cannot be kept.
        let is_done = observation.progress.stages == self.stages;
        match std::iter::from_fn(|| self.screen.take_key()).find_map(verdict_of) {
            Some(Verdict::Keep) if !is_done => self.screen.caption().status = UNFINISHED.into(),
            Some(verdict) => {
                self.said.get_or_init(|| verdict);
                return Ok(None);
            }
            None if is_done => self.screen.caption().status = DONE.into(),
            None => {}
        }
        if self.screen.is_closed() { Ok(None) } else { self.source.next_command(observation) }
    }
}
