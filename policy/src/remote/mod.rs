//! Policies over openpi's protocol: a websocket on which the server first sends its metadata, and then answers each
//! msgpack map of observations with one that holds `actions`, or with a text that names an error.

mod client;
mod connection;
mod message;
mod server;

use std::io::ErrorKind;

pub use client::RemotePolicy;
pub use server::serve;
use tungstenite::protocol::WebSocketConfig;

/// The largest message, in either direction.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// The key of the metadata under which our server states its version.
const OURS: &str = "showhow";
/// The `anchor` of a reply whose pose deltas all count from the pose at the request.
const FROM_CHUNK_START: &str = "chunk_start";

fn limits() -> Option<WebSocketConfig> {
    Some(
        WebSocketConfig::default()
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES)),
    )
}

fn is_timeout(error: &tungstenite::Error) -> bool {
    matches!(error, tungstenite::Error::Io(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut))
}
