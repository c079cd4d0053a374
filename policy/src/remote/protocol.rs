//! The limits and the words on which the client and the server agree.

use std::io::ErrorKind;

use tungstenite::protocol::WebSocketConfig;

/// The size of the largest message, in either direction.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// The key of the metadata under which our server states its version.
pub const VERSION_KEY: &str = "showhow";
/// The `anchor` of a reply whose pose deltas all count from the pose at the request.
pub const FROM_CHUNK_START: &str = "chunk_start";

/// Gives the limits on the size of messages and frames.
pub fn limits() -> Option<WebSocketConfig> {
    let limit = Some(MAX_MESSAGE_BYTES);
    Some(WebSocketConfig::default().max_message_size(limit).max_frame_size(limit))
}

/// Tells whether a read or a write ran out of time.
pub fn is_timeout(error: &tungstenite::Error) -> bool {
    let tungstenite::Error::Io(cause) = error else { return false };
    matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
}
