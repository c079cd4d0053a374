//! What a job and the window share.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use showhow_robot::{Delta, Gripper};
use showhow_scenarios::Scenario;

use crate::{Caption, ViewFrame};

/// How often a job that waits for a person looks at the keys.
pub(crate) const POLL: Duration = Duration::from_millis(10);

/// The help line for a person who only watches.
pub(crate) const WATCHING_KEYS: &str =
    "N: skip ahead   Q or Esc: finish unwatched   Drag, wheel: look around";

/// A key that means something here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// A key that types a character, in lower case.
    Letter(char),
    /// The left arrow.
    Left,
    /// The right arrow.
    Right,
    /// The space bar.
    Space,
    /// Enter.
    Enter,
    /// Escape.
    Escape,
    /// Either Shift.
    Shift,
}

/// What moves the arm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Steering {
    /// Nobody: the person watches.
    #[default]
    Watching,
    Mouse,
    Keyboard,
    /// A device that the window knows nothing of.
    Other,
}

/// What the person has done, and the job has not yet taken.
#[derive(Debug, Default)]
pub(crate) struct Input {
    pub steering: Steering,
    pub keys: VecDeque<Key>,
    /// The motion asked of the tool, along the base frame's axes.
    pub motion: Delta,
    pub gripper: Gripper,
    /// The place on the timeline that was asked for, from 0 to 1.
    pub seek: Option<f64>,
    is_closed: bool,
}

#[derive(Debug, Default)]
struct Shared {
    frame: Mutex<Arc<ViewFrame>>,
    caption: Mutex<Caption>,
    input: Mutex<Input>,
    /// A scenario that the window has still to change to.
    next_scenario: Mutex<Option<Scenario>>,
}

/// The link between a job and the window. The job shows frames on it, and the window or a test puts
/// in what the person does.
#[derive(Clone, Debug, Default)]
pub struct Screen(Arc<Shared>);

fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

impl Screen {
    /// Replaces what is shown.
    pub fn show(&self, frame: ViewFrame) {
        *locked(&self.0.frame) = frame.into();
    }

    /// Gives the frame that is shown.
    pub fn view_frame(&self) -> Arc<ViewFrame> {
        locked(&self.0.frame).clone()
    }

    /// Locks the words around the frame, to read or to change.
    pub fn caption(&self) -> MutexGuard<'_, Caption> {
        locked(&self.0.caption)
    }

    pub(crate) fn input(&self) -> MutexGuard<'_, Input> {
        locked(&self.0.input)
    }

    /// Hands the arm to something else, and forgets what was done before.
    pub(crate) fn steer(&self, steering: Steering) {
        let mut input = self.input();
        *input = Input { steering, is_closed: input.is_closed, ..Input::default() };
    }

    /// Takes the oldest key press that has not been taken.
    pub(crate) fn take_key(&self) -> Option<Key> {
        self.input().keys.pop_front()
    }

    /// Ends the window. Its job finishes what it must, without waiting for anybody.
    pub fn close(&self) {
        self.input().is_closed = true;
    }

    /// Opens the screen anew, on another scenario. See [`crate::open_on_demand`].
    pub fn reopen(&self, scenario: &Scenario) {
        self.show(ViewFrame::default());
        *self.caption() = Caption::default();
        *locked(&self.0.next_scenario) = Some(scenario.clone());
        *self.input() = Input::default();
    }

    /// Takes the scenario that [`Screen::reopen`] asked for, once.
    #[cfg(feature = "bevy")]
    pub(crate) fn take_scenario(&self) -> Option<Scenario> {
        locked(&self.0.next_scenario).take()
    }

    /// Tells whether the screen has been closed.
    pub fn is_closed(&self) -> bool {
        self.input().is_closed
    }
}

/// Keeps steps to real time.
pub(crate) struct Pace {
    /// When the last step was due.
    due: Instant,
}

impl Pace {
    pub fn new() -> Self {
        Self { due: Instant::now() }
    }

    /// Waits until `period` seconds after the last step was due. Time that was lost is not made up
    /// by hurrying.
    pub fn wait(&mut self, period: f64) {
        let now = Instant::now();
        self.due = now.max(self.due + Duration::from_secs_f64(period));
        std::thread::sleep(self.due - now);
    }
}
