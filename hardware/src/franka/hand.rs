//! The Franka Hand. Each of its calls blocks, so one thread moves it and another reads it.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, mpsc};

use franka::{FrankaError, FrankaResult};
use showhow_robot::Gripper;

#[derive(Default)]
struct Status {
    /// The bits of the opening, m.
    width: AtomicU64,
    /// Commands that have been carried out or passed over.
    done: AtomicUsize,
    fault: OnceLock<FrankaError>,
}

pub struct Hand {
    status: Arc<Status>,
    commands: mpsc::Sender<Gripper>,
    /// The last command, and how many were sent.
    sent: (Option<Gripper>, usize),
}

impl Hand {
    /// Its threads end soon after this value does.
    pub fn connect(host: &str, model: showhow_robot::Hand) -> FrankaResult<Self> {
        let (hand, status) = (Arc::new(franka::Gripper::new(host)?), Arc::new(Status::default()));
        let first = hand.read_once()?;
        status.width.store(first.width.to_bits(), Ordering::Relaxed);
        let (commands, received) = mpsc::channel();

        let (reader, watched) = (hand.clone(), Arc::downgrade(&status));
        std::thread::spawn(move || {
            while let Some(status) = watched.upgrade().filter(|status| status.fault.get().is_none()) {
                match reader.read_once() {
                    Ok(state) => status.width.store(state.width.to_bits(), Ordering::Relaxed),
                    Err(error) => drop(status.fault.set(error)),
                }
            }
        });
        let shared = status.clone();
        std::thread::spawn(move || {
            while let Ok(oldest) = received.recv() {
                let (count, newest) = received.try_iter().fold((1, oldest), |(count, _), next| (count + 1, next));
                // A move hangs against an object, so closing is a grasp that any width satisfies.
                let (widest, speed) = (first.max_width.min(model.max_width), model.speed);
                let result = match newest {
                    Gripper::Open => hand.move_gripper(widest, speed),
                    Gripper::Closed => hand.grasp(0.0, speed, model.grip_force, model.max_width, model.max_width),
                };
                drop(result.map_err(|error| shared.fault.set(error)));
                shared.done.fetch_add(count, Ordering::Release);
            }
        });
        Ok(Self { status, commands, sent: (None, 0) })
    }

    /// Returns at once. Only a change is sent.
    pub fn command(&mut self, gripper: Gripper) {
        if self.sent.0 != Some(gripper) && self.commands.send(gripper).is_ok() {
            self.sent = (Some(gripper), self.sent.1 + 1);
        }
    }

    pub fn is_busy(&self) -> bool {
        self.status.done.load(Ordering::Acquire) < self.sent.1
    }

    pub fn width(&self) -> FrankaResult<f64> {
        self.status.fault.get().cloned().map_or(Ok(f64::from_bits(self.status.width.load(Ordering::Relaxed))), Err)
    }
}
