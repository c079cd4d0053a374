//! Runs the scripts in `tests/peers`, in the environment that `.ci/run` installs. Without it they
//! fail.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::common::{Lab, json_of};

/// The command for a script of this project's, in one of the peers' environments.
pub fn interpreter(lab: &Lab, environment: &str, script: &str) -> Command {
    let peers = std::env::var_os("SHOWHOW_PEERS")
        .expect("SHOWHOW_PEERS names the peers' folder; see .ci/peers");
    let mut command = Command::new(Path::new(&peers).join(environment).join("bin/python"));
    command.arg("-B").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(script));
    command.current_dir(lab.path("")).env("HF_HUB_OFFLINE", "1").env("HF_HOME", lab.path("hub"));
    command
}

pub fn python(lab: &Lab, script: &str, arguments: &[&str]) -> Value {
    json_of(interpreter(lab, "lerobot", &format!("tests/peers/{script}")).args(arguments))
}
