//! An arm's address, and what answers there.

use showhow_robot::{GripperModel, RobotError};

use super::faults::fault;

/// Gives an address without its port. The hand has a port of its own.
pub fn host(address: &str) -> &str {
    address.rsplit_once(':').map_or(address, |(host, _)| host)
}

/// Tells whether showhow's twin answers at this address, and not a real arm. Nothing else may be
/// connected to the hand.
pub fn is_twin(address: &str) -> Result<bool, RobotError> {
    let state = franka::Gripper::new(host(address)).and_then(|hand| hand.read_once());
    let state = state.map_err(|error| fault(address, error))?;
    Ok(state.temperature == GripperModel::TWIN_TEMPERATURE)
}
