//! Standard input, shared by questions that take a line and by a rig that takes single keys.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Mutex, MutexGuard, Once};
use std::time::Duration;

use crate::monitor::{Interrupted, Monitor};

const POLL: Duration = Duration::from_millis(10);

/// What has been typed, and not yet taken.
#[derive(Default)]
pub struct Typed {
    /// The bytes, oldest first.
    pub bytes: VecDeque<u8>,
    /// Whether the input has ended after them.
    pub has_ended: bool,
}

static TYPED: Mutex<Typed> = Mutex::new(Typed { bytes: VecDeque::new(), has_ended: false });

fn typed() -> MutexGuard<'static, Typed> {
    TYPED.lock().expect("nothing panics here")
}

/// Starts reading. A read cannot be called off, so one thread reads for the whole process.
pub fn listen() {
    static START: Once = Once::new();
    START.call_once(|| {
        std::thread::spawn(|| {
            let mut buffer = [0; 1024];
            while let Ok(length @ 1..) = std::io::stdin().read(&mut buffer) {
                typed().bytes.extend(&buffer[..length]);
            }
            typed().has_ended = true;
        });
    });
}

/// Takes all that has been typed so far, without waiting.
pub fn take() -> Typed {
    listen();
    let mut typed = typed();
    Typed { bytes: std::mem::take(&mut typed.bytes), has_ended: typed.has_ended }
}

/// Waits for the next line. It gives `None` once the input has ended.
pub fn read_line(monitor: &dyn Monitor) -> Result<Option<String>, Interrupted> {
    listen();
    loop {
        monitor.check()?;
        let mut typed = typed();
        let whole_line = typed.bytes.iter().position(|&byte| byte == b'\n').map(|end| end + 1);
        if let Some(length) = whole_line.or(typed.has_ended.then_some(typed.bytes.len())) {
            let line = Vec::from_iter(typed.bytes.drain(..length));
            return Ok((length > 0).then(|| String::from_utf8_lossy(&line).into()));
        }
        drop(typed);
        std::thread::sleep(POLL);
    }
}
