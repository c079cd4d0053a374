//! Serves a policy. Each client has a thread, and one request is answered at a time.

use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use serde_json::json;
use showhow_base::{Monitor, Seed};
use showhow_teach::Policy;
use tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tungstenite::protocol::CloseFrame;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::{Error, Message};

use super::message;
use super::protocol::{MAX_MESSAGE_BYTES, VERSION_KEY, is_timeout, limits};
use super::request::answer;

const MAX_CLIENTS: usize = 64;
/// A client that is silent for this long is pinged, and one that stays silent is dropped.
const PATIENCE: Duration = Duration::from_secs(30);
/// The time between two looks at whether the server is closing.
const POLL: Duration = Duration::from_millis(100);
/// The longest wait for the clients to be told that the server is closing.
const CLOSING: Duration = Duration::from_secs(1);

type SharedPolicy = Arc<Mutex<Box<dyn Policy + Send>>>;

/// Answers clients until the monitor interrupts. A request without a `seed` gets one from `seed`
/// and its own number.
pub fn serve(
    policy: Box<dyn Policy + Send>,
    listener: &TcpListener,
    seed: Seed,
    monitor: &dyn Monitor,
) -> Result<()> {
    let mut metadata = json!(policy.spec());
    metadata[VERSION_KEY] = env!("CARGO_PKG_VERSION").into();
    let metadata = Message::binary(rmp_serde::to_vec(&metadata)?);
    let policy = Arc::new(Mutex::new(policy));
    let is_closing = Arc::new(AtomicBool::new(false));

    // Give each client a thread. The references to the policy count them.
    listener.set_nonblocking(true)?;
    while !monitor.interrupted() {
        match listener.accept() {
            Ok((stream, _)) if Arc::strong_count(&policy) <= MAX_CLIENTS => {
                let policy = policy.clone();
                let metadata = metadata.clone();
                let is_closing = is_closing.clone();
                std::thread::spawn(move || {
                    drop(serve_client(stream, metadata, &policy, seed, &is_closing))
                });
            }
            Ok(_one_too_many) => {}
            Err(_) => std::thread::sleep(Duration::from_millis(10)),
        }
    }

    // Each client's thread sends a close frame, and ends.
    is_closing.store(true, Ordering::Relaxed);
    let started = Instant::now();
    while Arc::strong_count(&policy) > 1 && started.elapsed() < CLOSING {
        std::thread::sleep(POLL / 10);
    }
    Ok(())
}

/// A browser sends `Origin`, and no site that happens to be open in one may query the policy.
struct NoBrowsers;

impl Callback for NoBrowsers {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let refusal = || Response::builder().status(403).body(None).expect("a valid response");
        if request.headers().contains_key("origin") { Err(refusal()) } else { Ok(response) }
    }
}

/// Answers one client until it leaves, stays silent or the server closes.
fn serve_client(
    stream: TcpStream,
    metadata: Message,
    policy: &SharedPolicy,
    seed: Seed,
    is_closing: &AtomicBool,
) -> Result<()> {
    // Shake hands, and send the metadata.
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let mut socket = tungstenite::accept_hdr_with_config(stream, NoBrowsers, limits())
        .map_err(|cause| anyhow!("{cause}"))?;
    socket.send(metadata)?;

    // Read in short waits, so that a closing server is noticed.
    socket.get_ref().set_read_timeout(Some(POLL))?;
    let mut requests = 0;
    let mut last_heard = Instant::now();
    let mut was_pinged = false;
    while !is_closing.load(Ordering::Relaxed) {
        let heard = socket.read();
        if heard.is_ok() {
            last_heard = Instant::now();
            was_pinged = false;
        }
        let reply = match heard {
            Ok(Message::Binary(bytes)) => {
                requests += 1;
                let policy = policy.lock().unwrap_or_else(PoisonError::into_inner);
                match answer(&**policy, &bytes, seed.at(requests)) {
                    Ok(reply) => message::encode(&reply),
                    Err(error) => Message::text(format!("{error:#}")),
                }
            }
            Ok(Message::Text(_)) => Message::text("a request must be binary msgpack"),
            Ok(_) => continue,
            Err(error) if is_timeout(&error) => match last_heard.elapsed() {
                silence if silence > 2 * PATIENCE => break,
                silence if silence > PATIENCE && !was_pinged => {
                    was_pinged = true;
                    Message::Ping(Default::default())
                }
                _ => continue,
            },
            Err(Error::Capacity(_)) => {
                let mebibytes = MAX_MESSAGE_BYTES >> 20;
                let reason = format!("the message is past the limit of {mebibytes} MiB").into();
                return Ok(socket.close(Some(CloseFrame { code: CloseCode::Size, reason }))?);
            }
            Err(error) => return Err(error.into()),
        };
        socket.send(reply)?;
    }
    Ok(socket.close(Some(CloseFrame { code: CloseCode::Away, reason: Default::default() }))?)
}
