//! Runs the scripts in `tests/peers`, in the environment that `.ci/run` installs. Without it they fail.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::common::{Lab, json_of};

pub fn python(lab: &Lab, script: &str, arguments: &[&str]) -> Value {
    let peers = std::env::var_os("SHOWHOW_PEERS").expect("SHOWHOW_PEERS names the peers' folder; see .ci/peers");
    let mut command = Command::new(Path::new(&peers).join("lerobot/bin/python"));
    command.arg("-B").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/peers").join(script)).args(arguments);
    json_of(command.current_dir(lab.path("")).env("HF_HUB_OFFLINE", "1").env("HF_HOME", lab.path("hub")))
}
