//! A person as the operator: they begin each attempt, and keep it, redo it or stop, with LeRobot's keys.

use std::sync::{Arc, OnceLock};

use showhow_base::Seed;
use showhow_robot::{Command, Delta, Gripper};
use showhow_scenarios::Modality;
use showhow_sim::{Handle, Simulator};
use showhow_teach::{
    ActionSource, Backend, Observation, Operator, TeachError, Trajectory, Verdict,
};

use crate::live::WATCHING_KEYS;
use crate::screen::{POLL, Steering};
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

pub(crate) struct Person {
    simulator: Simulator,
    handle: Handle,
    screen: Screen,
    device: Device,
    /// What they said during the attempt.
    said: Arc<OnceLock<Verdict>>,
    /// Why there is another attempt, if there is one.
    setback: &'static str,
}

impl Person {
    pub fn new(simulator: Simulator, handle: Handle, screen: Screen, device: Device) -> Self {
        Self { simulator, handle, screen, device, said: Arc::default(), setback: "" }
    }

    /// A finished task is kept unless they ask to redo it.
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

impl Operator for Person {
    fn is_simulated(&self) -> bool {
        false
    }

    fn demonstrate(&mut self, _: Modality, _: Seed) -> Result<Box<dyn ActionSource>, TeachError> {
        self.said = Arc::default();
        let (scenario, screen, said) =
            (self.simulator.scenario(), self.screen.clone(), self.said.clone());
        screen.steer(self.device.steering);
        screen.caption().keys = format!("{}\n{KEYS}", self.device.keys);
        let source = (self.device.connect)(scenario, &self.handle, &screen);
        Ok(Box::new(Attempt {
            source,
            screen,
            said,
            stages: scenario.stages.len(),
            setback: self.setback,
        }))
    }

    fn review(&mut self, attempt: &Trajectory) -> Result<Verdict, TeachError> {
        let verdict;
        (verdict, self.setback) = match self.said.get() {
            Some(Verdict::Redo) => (Verdict::Redo, ""),
            None if !attempt.outcome.success && self.screen.is_closed() => {
                return Err(TeachError::Stopped);
            }
            None if !attempt.outcome.success => (Verdict::Redo, "That attempt failed. "),
            said => match said.copied().unwrap_or_else(|| self.ask()) {
                Verdict::Keep => (Verdict::Keep, "The replay failed, and the recording is kept. "),
                Verdict::Redo => (Verdict::Redo, ""),
            },
        };
        self.screen.steer(Steering::Watching);
        let mut caption = self.screen.caption();
        (caption.status, caption.keys) =
            match attempt.frames.first().map(|frame| frame.applied.motion) {
                Some(showhow_robot::Motion::Guide) if verdict == Verdict::Keep => {
                    (REPLAYING.into(), WATCHING_KEYS.into())
                }
                _ => Default::default(),
            };
        Ok(verdict)
    }

    fn hand_work(&self) -> f64 {
        self.handle.hand_work()
    }
}

/// A device's commands, from when the person begins until they decide.
struct Attempt {
    source: Box<dyn ActionSource>,
    screen: Screen,
    said: Arc<OnceLock<Verdict>>,
    stages: usize,
    setback: &'static str,
}

impl Attempt {
    /// The robot owns the clock, so the wait is not part of the episode.
    fn wait_for_start(&self) {
        let ready =
            if self.screen.input().steering == Steering::Other { READY_ELSEWHERE } else { READY };
        self.screen.caption().status = format!("{}{ready}", self.setback);
        let has_begun = || {
            let mut input = self.screen.input();
            let has_moved = input.motion != Delta::zeros() || input.gripper != Gripper::Open;
            has_moved | input.keys.drain(..).any(|key| key == Key::Enter)
        };
        while !has_begun() && !self.screen.is_closed() {
            std::thread::sleep(POLL);
        }
        self.screen.caption().status = RECORDING.into();
    }
}

impl ActionSource for Attempt {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>, TeachError> {
        if observation.step == 0 {
            self.wait_for_start();
        }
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
