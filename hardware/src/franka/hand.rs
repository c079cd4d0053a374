//! The Franka Hand. Each of its calls blocks, so one thread moves it and another reads it.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use franka::{FrankaError, FrankaResult, GripperState};
use showhow_robot::{Gripper, RobotError};

use super::faults::fault;

/// The longest that the fingers may take to open or close. A blocked hand can take minutes to say so itself.
const LONGEST_MOVE: Duration = Duration::from_secs(5);
const LONGEST_HOMING: Duration = Duration::from_secs(20);
/// Fingers this near to an end of their travel have reached it, m.
const NEAR: f64 = 0.005;

/// What the hand is told to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Fingers(Gripper),
    /// Close and open fully, to measure the travel.
    Home,
}

#[derive(Clone, Copy)]
struct Sent {
    order: Order,
    at: Instant,
}

impl Sent {
    fn is_overdue(&self) -> bool {
        self.at.elapsed() > if self.order == Order::Home { LONGEST_HOMING } else { LONGEST_MOVE }
    }
}

type Newest = Mutex<FrankaResult<GripperState>>;

pub struct Hand {
    host: String,
    driver: Arc<franka::Gripper>,
    newest: Arc<Newest>,
    orders: Sender<Sent>,
    /// For each order that was carried out, when it was sent and why it failed.
    outcomes: Receiver<(Instant, Result<(), String>)>,
    /// The last order, unless it has failed.
    last: Option<Sent>,
    is_busy: bool,
}

/// A hand that has not measured its travel since it was switched on reports none, and so cannot be told to open.
pub fn is_homed(state: &GripperState) -> bool {
    state.max_width > NEAR
}

impl Hand {
    /// Its threads end soon after this value does.
    pub fn connect(host: &str, model: showhow_robot::GripperModel) -> FrankaResult<Self> {
        let driver = Arc::new(franka::Gripper::new(host)?);
        let newest = Arc::new(Mutex::new(Ok(driver.read_once()?)));
        let (orders, received) = mpsc::channel();
        let (finished, outcomes) = mpsc::channel();

        let (reader, shared) = (driver.clone(), Arc::downgrade(&newest));
        std::thread::spawn(move || keep_reading(&reader, &shared));
        let mover = Mover { driver: driver.clone(), newest: Arc::downgrade(&newest), model };
        std::thread::spawn(move || {
            while let Ok(oldest) = received.recv() {
                // An order that has waited behind a blocked one must not move the fingers out of the blue.
                let sent: Sent = received.try_iter().last().unwrap_or(oldest);
                if !sent.is_overdue() {
                    drop(finished.send((sent.at, mover.carry_out(sent.order))));
                }
            }
        });
        Ok(Self { host: host.into(), driver, newest, orders, outcomes, last: None, is_busy: false })
    }

    /// The newest state. It fails only if the connection is lost.
    pub fn state(&self) -> Result<GripperState, RobotError> {
        let state = self.newest.lock().expect("nothing panics here").clone();
        state.map_err(|error| fault(&format!("the hand at {}", self.host), error))
    }

    /// What the fingers were last told, or else what they look like.
    pub fn fingers(&self) -> Result<Gripper, RobotError> {
        let state = self.state()?;
        Ok(match self.last {
            Some(Sent { order: Order::Fingers(told), .. }) => told,
            _ if state.width > state.max_width - NEAR => Gripper::Open,
            _ => Gripper::Closed,
        })
    }

    /// Returns at once. An order that is the same as the last is not sent again.
    pub fn order(&mut self, order: Order) -> Result<(), RobotError> {
        if self.last.is_some_and(|last| last.order == order) {
            return Ok(());
        }
        self.order_anew(order)
    }

    /// The same, whatever the last order was.
    pub fn order_anew(&mut self, order: Order) -> Result<(), RobotError> {
        if order != Order::Home && !is_homed(&self.state()?) {
            return Err(RobotError::Hindered(
                "the hand is not homed, so its fingers cannot be moved; home it".into(),
            ));
        }
        let sent = Sent { order, at: Instant::now() };
        self.is_busy = self.orders.send(sent).is_ok();
        self.last = Some(sent);
        Ok(())
    }

    /// Whether the last order is still under way. If it has failed or is overdue, that is an error, once.
    pub fn is_busy(&mut self) -> Result<bool, RobotError> {
        self.state()?;
        let Some(last) = self.last.filter(|_| self.is_busy) else { return Ok(false) };
        let outcome = match self.outcomes.try_iter().find(|(sent_at, _)| *sent_at == last.at) {
            Some((_, outcome)) => outcome,
            None if last.is_overdue() => {
                // A stop frees the blocked call, if the hand heeds it. It blocks too.
                let driver = self.driver.clone();
                std::thread::spawn(move || driver.stop());
                Err("it does not finish".into())
            }
            None => return Ok(true),
        };
        self.is_busy = false;
        outcome.map(|()| false).map_err(|cause| {
            self.last = None;
            let task = match last.order {
                Order::Fingers(Gripper::Open) => "open",
                Order::Fingers(Gripper::Closed) => "close",
                Order::Home => "home",
            };
            RobotError::Hindered(format!("the hand did not {task} ({cause}); free its fingers"))
        })
    }
}

fn keep_reading(driver: &franka::Gripper, newest: &Weak<Newest>) {
    loop {
        let state = driver.read_once();
        let is_lost = state.is_err();
        let Some(newest) = newest.upgrade() else { return };
        *newest.lock().expect("nothing panics here") = state;
        if is_lost {
            return;
        }
    }
}

/// The side that makes the blocking calls.
struct Mover {
    driver: Arc<franka::Gripper>,
    newest: Weak<Newest>,
    model: showhow_robot::GripperModel,
}

impl Mover {
    fn state(&self) -> Result<GripperState, String> {
        let newest = self.newest.upgrade().ok_or("it is no longer in use")?;
        let state = newest.lock().expect("nothing panics here").clone();
        state.map_err(|error| error.to_string())
    }

    fn carry_out(&self, order: Order) -> Result<(), String> {
        let showhow_robot::GripperModel { max_width, speed, grip_force, .. } = self.model;
        let widest = self.state()?.max_width.min(max_width);
        let answer = match order {
            Order::Home => self.driver.homing(),
            Order::Fingers(Gripper::Open) => self.driver.move_gripper(widest, speed),
            // A move hangs against an object, so closing is a grasp that any width satisfies.
            Order::Fingers(Gripper::Closed) => {
                self.driver.grasp(0.0, speed, grip_force, max_width, max_width)
            }
        };
        let width = self.state()?.width;
        match answer {
            Ok(true) => Ok(()),
            // A grasp of nothing may count as unsuccessful.
            Ok(false) if order == Order::Fingers(Gripper::Closed) && width < NEAR => Ok(()),
            Ok(false) => Err(format!("it stopped at an opening of {:.0} mm", 1e3 * width)),
            Err(FrankaError::Command(_)) => Err("its command was aborted".into()),
            Err(other) => Err(other.to_string()),
        }
    }
}
