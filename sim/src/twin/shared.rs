//! What the twin's threads share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use super::machine::Machine;

/// The machine behind its lock, and the switch that ends the threads.
pub struct SharedMachine {
    machine: Mutex<Machine>,
    is_off: AtomicBool,
}

impl SharedMachine {
    pub fn new(machine: Machine) -> Self {
        Self { machine: Mutex::new(machine), is_off: AtomicBool::new(false) }
    }

    /// Locks the machine.
    pub fn machine(&self) -> MutexGuard<'_, Machine> {
        self.machine.lock().expect("no thread panics while stepping")
    }

    pub fn is_off(&self) -> bool {
        self.is_off.load(Ordering::Relaxed)
    }

    pub fn switch_off(&self) {
        self.is_off.store(true, Ordering::Relaxed);
    }
}
