//! Work in parallel whose results are stored in order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::monitor::{Interrupted, Monitor};

/// Results that wait for earlier ones.
struct Queue<R, F> {
    next_to_store: usize,
    waiting: BTreeMap<usize, R>,
    store: F,
}

/// Calls `make` for each number on so many threads, and `store` on each result as soon as all
/// earlier ones are stored. The error returned is that of the lowest number, so it does not depend
/// on the threads either.
pub fn make_and_store<T: Send, E: Send + From<Interrupted>>(
    numbers: Range<usize>,
    threads: usize,
    monitor: &dyn Monitor,
    make: impl Fn(usize) -> Result<T, E> + Sync,
    store: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let next_to_make = AtomicUsize::new(numbers.start);
    let has_failed = AtomicBool::new(false);
    let queue = Mutex::new(Queue { next_to_store: numbers.start, waiting: BTreeMap::new(), store });
    (0..threads).into_par_iter().try_for_each(|_| {
        while !has_failed.load(Ordering::Relaxed) {
            // Make the next result that no thread has taken.
            let number = next_to_make.fetch_add(1, Ordering::Relaxed);
            if number >= numbers.end {
                break;
            }
            let made = monitor.check().map_err(E::from).and_then(|()| make(number));

            // Store every result whose turn has come.
            let queue = &mut *queue.lock().expect("no thread panics while storing");
            queue.waiting.insert(number, made);
            while let Some(made) = queue.waiting.remove(&queue.next_to_store) {
                let stored = made.and_then(&mut queue.store);
                stored.inspect_err(|_| has_failed.store(true, Ordering::Relaxed))?;
                queue.next_to_store += 1;
                monitor.advance(1);
            }
        }
        Ok(())
    })
}
