//! Work in parallel whose results are stored in order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::Monitor;
use crate::error::Result;

/// Calls `make` for each number on so many threads, and `store` on each result as soon as all earlier ones are stored.
/// The error returned is that of the lowest number, so it does not depend on the threads either.
pub(crate) fn make_and_store<T: Send>(
    numbers: Range<usize>,
    threads: usize,
    monitor: &dyn Monitor,
    make: impl Fn(usize) -> Result<T> + Sync,
    store: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let (next, stopped) = (AtomicUsize::new(numbers.start), AtomicBool::new(false));
    let shelf = Mutex::new((numbers.start, BTreeMap::new(), store));
    (0..threads).into_par_iter().try_for_each(|_| {
        while !stopped.load(Ordering::Relaxed) {
            let number = next.fetch_add(1, Ordering::Relaxed);
            if number >= numbers.end {
                break;
            }
            let made = monitor.check().and_then(|()| make(number));
            let (due, waiting, store) = &mut *shelf.lock().expect("no thread panics while storing");
            waiting.insert(number, made);
            while let Some(made) = waiting.remove(due) {
                made.and_then(&mut *store).inspect_err(|_| stopped.store(true, Ordering::Relaxed))?;
                *due += 1;
                monitor.advance(1);
            }
        }
        Ok(())
    })
}
