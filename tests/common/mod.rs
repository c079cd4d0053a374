//! Runs the command line in a scratch folder.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

pub struct Lab(tempfile::TempDir);

impl Lab {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_showhow"));
        command
            .current_dir(self.0.path())
            .args(line.split(' '))
            .arg("--json")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// The message of a command that must fail, and not by a panic.
    pub fn refusal(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0), "{line}");
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn run(&self, line: &str) -> Value {
        json_of(&mut self.command(line))
    }
}

/// What a command that must succeed prints.
pub fn json_of(command: &mut Command) -> Value {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}
