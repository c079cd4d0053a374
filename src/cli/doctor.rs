//! `showhow doctor`.

use anyhow::Result;

use super::Output;
use super::robot::RobotFlags;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    robot: RobotFlags,
}

impl Arguments {
    #[cfg(target_os = "linux")]
    pub fn run(self) -> Result<Output> {
        use serde_json::json;
        use showhow::hardware::doctor::{ARM, RigFinding, examine};

        let missing = self.robot.check_rig_file().err();
        let file = if missing.is_some() { Default::default() } else { self.robot.rig_file()? };
        let address = self.robot.address(&file)?;
        let missing = missing.map(|cause| RigFinding {
            part: "rig file".into(),
            result: Err(cause.to_string()),
            is_needed: true,
        });
        let findings =
            Vec::from_iter(missing.into_iter().chain(examine(address.as_deref(), &file)));
        let row = |RigFinding { part, result, is_needed }: &RigFinding| match result {
            Ok(found) => [part.clone(), "ok".into(), found.clone()],
            Err(cause) => [
                part.clone(),
                if *is_needed { "fault" } else { "not needed" }.into(),
                cause.clone(),
            ],
        };
        let rows = Vec::from_iter(findings.iter().map(row));
        let parts = Vec::from_iter(
            rows.iter()
                .map(|[part, state, found]| json!({"part": part, "state": state, "found": found})),
        );
        let is_connected = findings.iter().all(|it| it.part != ARM || it.result.is_ok());
        let json =
            json!({"robot": {"address": address, "connected": is_connected}, "parts": parts});
        let lines = Vec::from_iter(
            rows.iter().map(|[part, state, found]| format!("{part:16} {state:10} {found}")),
        );
        let hint = address.is_none().then(|| {
            "The arm is the simulated one. Check a real one with --robot franka://HOST.".into()
        });
        let is_failure = findings.iter().any(|it| it.is_needed && it.result.is_err());
        Ok(Output { is_failure, ..Output::new([lines.join("\n"), hint.unwrap_or_default()], json) })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn run(self) -> Result<Output> {
        anyhow::bail!("a real rig needs Linux")
    }
}
