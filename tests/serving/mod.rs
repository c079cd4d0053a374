//! A verb that serves, for as long as a test needs it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};

pub struct Served {
    pub process: Child,
    /// The first that it printed.
    pub url: String,
}

impl Served {
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.spawn().unwrap();
        let line =
            BufReader::new(process.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let url = line
            .split(' ')
            .find(|word| word.contains("://"))
            .unwrap_or_else(|| panic!("{line}"))
            .into();
        Self { process, url }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }
}
