//! The person's keys, one at a time and without Enter. A pedal that types a key works as well.

use std::sync::Mutex;
use std::time::Duration;

use nix::sys::termios::{self, LocalFlags, SetArg, Termios};
use showhow_base::console;
use showhow_teach::TeachError;

const POLL: Duration = Duration::from_millis(10);
/// A question waits until no key has come for this long, which is longer than a held key takes to
/// begin repeating.
const QUIET: Duration = Duration::from_millis(700);
pub const ENTER: char = '\n';
pub const STOP: char = 'q';
const ESCAPE: u8 = 0x1b;

/// The terminal's settings, while others are in force.
static FORMER: Mutex<Option<Termios>> = Mutex::new(None);

/// Gives the terminal back the settings that a [`RealRig`](crate::RealRig) changed, for a program
/// that exits without dropping it.
pub fn restore_terminal() {
    if let Some(former) = FORMER.lock().expect("nothing panics here").take() {
        let _gone = termios::tcsetattr(std::io::stdin(), SetArg::TCSANOW, &former);
    }
}

/// Turns typed bytes into keys. LeRobot's arrows and Esc become their letters, and any other escape
/// sequence nothing. One read can hold several keys.
fn translate(mut bytes: &[u8]) -> Vec<char> {
    let mut keys = Vec::new();
    while let Some((&first, rest)) = bytes.split_first() {
        bytes = match (first, rest) {
            (ESCAPE, [b'[' | b'O', sequence @ ..]) => {
                // A sequence is numbers, and then one more character.
                let end = sequence.iter().position(|byte| !matches!(byte, b'0'..=b'9' | b';'));
                match (end, sequence.first()) {
                    (Some(0), Some(b'C')) => keys.push('n'),
                    (Some(0), Some(b'D')) => keys.push('r'),
                    _ => {}
                }
                end.map_or(&[], |end| &sequence[end + 1..])
            }
            _ => {
                keys.push(if first == ESCAPE { STOP } else { first.to_ascii_lowercase().into() });
                rest
            }
        };
    }
    keys
}

/// The person's terminal. Dropping it restores the terminal's settings.
pub struct Terminal {
    /// Tells whether Ctrl-C was pressed.
    pub interrupted: fn() -> bool,
}

impl Terminal {
    /// Turns off line buffering and echo, and starts to listen for keys.
    pub fn open(interrupted: fn() -> bool) -> Self {
        if let Ok(mut settings) = termios::tcgetattr(std::io::stdin()) {
            FORMER.lock().expect("nothing panics here").get_or_insert(settings.clone());
            settings.local_flags.remove(LocalFlags::ICANON | LocalFlags::ECHO);
            let _gone = termios::tcsetattr(std::io::stdin(), SetArg::TCSANOW, &settings);
        }
        console::listen();
        Self { interrupted }
    }

    /// Takes the keys that were pressed since the last call. The end of the input is a stop.
    pub fn keys(&self) -> Vec<char> {
        let mut typed = console::take();
        let mut keys = translate(typed.bytes.make_contiguous());
        if typed.has_ended {
            keys.push(STOP);
        }
        keys
    }

    /// Tells whether Q or Ctrl-C has been pressed. Any other key is dropped.
    pub fn is_called_off(&self) -> bool {
        (self.interrupted)() || self.keys().contains(&STOP)
    }

    /// Waits for one of `answers`, calling `meanwhile` now and then. What was typed before the
    /// question does not count, so that no stray or held key can start the arm.
    pub fn ask(
        &self,
        question: &str,
        answers: &str,
        mut meanwhile: impl FnMut(&[char]) -> Result<(), TeachError>,
    ) -> Result<char, TeachError> {
        // Drop keys until the keyboard is quiet. A stop is never dropped.
        let mut keys = self.keys();
        while !keys.contains(&STOP) && !(self.interrupted)() {
            std::thread::sleep(QUIET);
            keys = self.keys();
            if keys.is_empty() {
                break;
            }
        }

        // Ask, and wait. A stop wins over an answer that comes with it.
        eprintln!("{question} Q stops.");
        loop {
            if (self.interrupted)() {
                return Err(TeachError::Interrupted);
            } else if keys.contains(&STOP) {
                return Err(TeachError::Stopped);
            } else if let Some(&answer) = keys.iter().find(|&&key| answers.contains(key)) {
                return Ok(answer);
            }
            meanwhile(&keys)?;
            std::thread::sleep(POLL);
            keys = self.keys();
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore_terminal();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrows_and_escape_are_lerobots_letters_and_other_sequences_are_no_keys() {
        let typed: [&[u8]; 6] = [b"\x1b[C", b"\x1bOD", b"\x1b", b"N2", b"\x1b[15~", b"\x1b[B"];
        assert_eq!(
            typed.map(|bytes| String::from_iter(translate(bytes))),
            ["n", "r", "q", "n2", "", ""]
        );
    }

    #[test]
    fn a_stop_is_not_lost_among_other_keys() {
        let typed: [&[u8]; 4] = [b"\x1b\x1b", b"\x1b[Cq", b"q\x1b[15~", b"\x1b[B\x1b"];
        assert_eq!(typed.map(|bytes| String::from_iter(translate(bytes))), ["qq", "nq", "q", "q"]);
    }
}
