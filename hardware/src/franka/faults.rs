//! What franka-rs reports, as errors that name the cause and the remedy.

use franka::{FrankaError, MoveStatus, RobotMode};
use showhow_robot::RobotError;

const STOP_BUTTON: &str = "the stop button is pressed";
/// The hand's protocol has a version of its own, which is below any arm's.
const HAND_PROTOCOL: u16 = franka::wire::gripper::GRIPPER_VERSION;

/// Converts an error of franka-rs. What the arm refuses or aborts is a [`RobotError::Reflex`],
/// since a person can put that right. Only a broken connection is blamed on the cable.
pub fn fault(address: &str, error: FrankaError) -> RobotError {
    let first_line = |text: &str| {
        text.lines().next().unwrap_or_default().trim_start_matches("libfranka: ").into()
    };
    match error {
        FrankaError::Control(stop) => RobotError::Reflex(match stop.move_status {
            Some(MoveStatus::EmergencyAborted) => STOP_BUTTON.into(),
            Some(MoveStatus::ReflexAborted) => {
                format!("a reflex: {}", stop.last_motion_errors.names().join(", "))
            }
            _ => first_line(&stop.message),
        }),
        FrankaError::Command(refusal) => RobotError::Reflex(first_line(&refusal)),
        FrankaError::IncompatibleVersion { server_version, library_version }
            if library_version != HAND_PROTOCOL =>
        {
            RobotError::Fault(format!(
                "{address}: the arm speaks version {server_version} of the FCI protocol, and \
                 showhow speaks version 5 (a Panda from system 4.2.1) and version 10 (an FR3 from \
                 system 5.9.0); update the arm's system in Desk"
            ))
        }
        FrankaError::Network(cause) => RobotError::Fault(format!(
            "{address}: {cause}; check the cable, and that FCI is on in Desk"
        )),
        other => RobotError::Fault(format!("{address}: {other}")),
    }
}

/// Says why an arm in this state takes no commands, if it does not.
pub fn obstacle(state: &franka::RobotState) -> Option<String> {
    match state.robot_mode {
        RobotMode::Idle | RobotMode::Move => None,
        RobotMode::UserStopped => Some(STOP_BUTTON.into()),
        RobotMode::Reflex => Some(format!("a reflex: {}", state.current_errors.names().join(", "))),
        RobotMode::Guiding => Some("its guiding buttons are pressed".into()),
        RobotMode::AutomaticErrorRecovery => Some("it is still recovering".into()),
        RobotMode::Other => Some("its joints are locked; unlock them in Desk".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_broken_connection_is_blamed_on_the_cable() {
        let old = fault(
            "arm",
            FrankaError::IncompatibleVersion { server_version: 4, library_version: 10 },
        )
        .to_string();
        assert!(
            ["version 4", "version 5", "4.2.1", "version 10", "5.9.0"]
                .iter()
                .all(|part| old.contains(part)),
            "{old}"
        );
        assert!(
            !old.contains("cable")
                && fault("arm", FrankaError::Network("gone".into())).to_string().contains("cable")
        );
        assert!(matches!(
            fault("arm", FrankaError::Command("rejected".into())),
            RobotError::Reflex(_)
        ));
    }
}
