//! A script in the place of the person at the terminal, and a rig of test sources around
//! franka-sim.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;

use crate::common::Lab;
use crate::isolation::Running;

pub const ROBOT: &str = "--robot franka://127.0.0.1";
pub const CAMERA: &str = r#"
picture_size = [48, 36]
wrist_sensor = ["sh", "-c", "i=0; while echo 0 0 0.00$((i += 1)) 0 0 0; do sleep 0.02; done"]
[[camera]]
name = "side"
input = ["-re", "-f", "lavfi", "-i", "testsrc2=size=160x120:rate=30"]
crop = [20, 10, 120, 90]
"#;

/// A pipe in the place of a SpaceMouse's file. It repeats the last report that is sent, until the
/// sender is dropped.
pub fn plug_in_puck(lab: &Lab) -> mpsc::Sender<Vec<u8>> {
    drop(std::fs::remove_file(lab.path("puck")));
    assert!(Command::new("mkfifo").arg(lab.path("puck")).status().unwrap().success());
    let path = lab.path("puck");
    let (plug, reports) = mpsc::channel();
    std::thread::spawn(move || {
        let mut puck = File::options().write(true).open(path).unwrap();
        let mut report = Vec::new();
        loop {
            std::thread::sleep(Duration::from_millis(20));
            match reports.try_recv() {
                Ok(next) => report = next,
                Err(mpsc::TryRecvError::Empty) => {}
                Err(mpsc::TryRecvError::Disconnected) => return,
            }
            // It fails while no command has it open.
            drop(puck.write(&report));
        }
    });
    plug
}

/// Writes `rig.toml` with `more` in it. Its SpaceMouse is pushed gently away until the result is
/// dropped.
pub fn set_up(lab: &Lab, more: &str) -> mpsc::Sender<Vec<u8>> {
    std::fs::write(lab.path("rig.toml"), format!("realtime = false\nspacemouse = 'puck'\n{more}"))
        .unwrap();
    let plug = plug_in_puck(lab);
    plug.send(vec![1, 0, 0, 0x9c, 0xff, 0, 0]).unwrap();
    plug
}

pub struct Person {
    pub showhow: Running,
    lines: mpsc::Receiver<String>,
    /// All that they have been told.
    pub told: String,
}

impl Person {
    pub fn start(lab: &Lab, line: &str) -> Self {
        Self::at(Stdio::piped(), lab, line)
    }

    pub fn at(keyboard: Stdio, lab: &Lab, line: &str) -> Self {
        Self::with(lab.command(&format!("{line} {ROBOT}")).stdin(keyboard))
    }

    /// At the arm that the lab's rig file names.
    pub fn at_rig(lab: &Lab, line: &str) -> Self {
        Self::with(lab.command(&format!("{line} --robot franka")).stdin(Stdio::piped()))
    }

    pub fn with(command: &mut Command) -> Self {
        let mut showhow = command.spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let errors = BufReader::new(showhow.stderr.take().unwrap());
        std::thread::spawn(move || errors.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { showhow: Running(showhow), lines, told: String::new() }
    }

    /// The next line, unless showhow has ended.
    pub fn listen(&mut self) -> Option<String> {
        match self.lines.recv_timeout(Duration::from_secs(60)) {
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("nothing more after: {}", self.told),
            line => line.ok().inspect(|line| {
                self.told += &format!("{line}\n");
                assert!(self.told.len() < 100_000, "it goes on for ever: {}", self.told);
            }),
        }
    }

    /// All that is said up to the question that still stands, unless showhow has ended.
    pub fn newest_question(&mut self) -> Option<String> {
        let mut said = String::new();
        loop {
            let line = self.listen()?;
            said += &format!("{line}\n");
            if line.contains("Enter:") {
                // A later question follows within 0.9 s, and begins with an empty line.
                match self.lines.recv_timeout(Duration::from_millis(900)) {
                    Err(mpsc::RecvTimeoutError::Timeout) => return Some(said),
                    next => self.told += &next.unwrap_or_default(),
                }
            }
        }
    }

    pub fn press(&mut self, keys: &str) {
        drop(self.showhow.0.stdin.as_ref().unwrap().write_all(keys.as_bytes()));
    }

    /// Waits for a line with these words, and then presses the keys.
    pub fn answer(&mut self, words: &str, keys: &str) -> &mut Self {
        while !self
            .listen()
            .unwrap_or_else(|| panic!("no `{words}` in: {}", self.told))
            .contains(words)
        {}
        self.press(keys);
        self
    }

    /// Presses the keys, and then waits for a line with these words.
    pub fn provoke(&mut self, keys: &str, words: &str) -> &mut Self {
        self.press(keys);
        self.answer(words, "")
    }

    /// Allows the way home and an attempt that is announced with `words`, and lets it run for a
    /// second.
    pub fn begin(&mut self, words: &str) -> &mut Self {
        self.answer("MOVES home", "\n").answer(words, "\n").answer("Running", "");
        std::thread::sleep(Duration::from_secs(1));
        self
    }

    /// Allows everything to the end, and calls every attempt done after half a second.
    pub fn agree(&mut self) -> &mut Self {
        while let Some(line) = self.listen() {
            if line.starts_with("Running") {
                std::thread::sleep(Duration::from_millis(500));
                self.press("n");
            } else if line.contains("Enter:") {
                self.press("\n");
            }
        }
        self
    }

    /// The exit status, and the JSON if there is any.
    pub fn end(&mut self) -> (i32, Value) {
        while self.listen().is_some() {}
        let result =
            serde_json::from_reader(self.showhow.0.stdout.take().unwrap()).unwrap_or_default();
        (self.showhow.0.wait().unwrap().code().unwrap(), result)
    }

    pub fn result(&mut self) -> Value {
        let (status, result) = self.end();
        assert_eq!(status, 0, "{}", self.told);
        result
    }
}
