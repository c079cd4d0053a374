//! The ways in which a robot can fail.

/// Why a robot did not carry out a request.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RobotError {
    /// The target held a NaN, an infinity or no rotation.
    #[error("the target pose is not finite, so the arm holds its last target")]
    InvalidTarget,
    /// The home configuration cannot be taken.
    #[error("the home configuration is outside the arm's joint limits")]
    InvalidHome,
    /// A reflex or the stop button has stopped the arm, and it stays stopped until it is recovered.
    #[error("the arm has stopped itself ({0})")]
    Reflex(String),
    /// Something is in the way that the person beside the arm can put right. The request can then
    /// be made again.
    #[error("{0}")]
    Hindered(String),
    /// The person beside the arm has stopped it.
    #[error("the arm was told to stop")]
    Stopped,
    /// A camera or a sensor has failed, which says nothing about what the arm was told to do.
    #[error("{0}")]
    Sensor(String),
    /// The backend cannot go on.
    #[error("{0}")]
    Fault(String),
}
