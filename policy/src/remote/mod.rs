//! Policies over openpi's protocol: a websocket on which the server first sends its metadata, and
//! then answers each msgpack map of observations with one that holds `actions`, or with a text that
//! names an error.

mod client;
mod connection;
mod message;
mod protocol;
mod request;
mod server;

pub use client::RemotePolicy;
pub use protocol::MAX_MESSAGE_BYTES;
pub use server::serve;
