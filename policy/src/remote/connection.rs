//! A client's websocket: no exchange outlasts its deadline, pings are answered between requests,
//! and it ends with a close frame.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use tungstenite::client::IntoClientRequest;
use tungstenite::protocol::CloseFrame;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::{Bytes, Error, HandshakeError, Message, WebSocket};

use super::protocol::{is_timeout, limits};

/// The time between two looks for pings. openpi's servers drop a client that leaves one unanswered
/// for 20 s.
const IDLE_PERIOD: Duration = Duration::from_millis(200);
/// The duration of one look for pings.
const IDLE_LOOK: Duration = Duration::from_millis(1);
/// The longest wait for the server's own close frame.
const CLOSING: Duration = Duration::from_millis(500);

/// A stream whose reads and writes all end by one deadline, however slowly the bytes come.
struct DeadlineStream {
    stream: TcpStream,
    deadline: Instant,
}

impl DeadlineStream {
    fn time_left(&self) -> io::Result<Duration> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(ErrorKind::WouldBlock.into()) } else { Ok(left) }
    }
}

impl Read for DeadlineStream {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(Some(self.time_left()?))?;
        self.stream.read(bytes)
    }
}

impl Write for DeadlineStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.set_write_timeout(Some(self.time_left()?))?;
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

/// A websocket that sends a close frame when it goes.
struct Socket(WebSocket<DeadlineStream>);

impl Socket {
    /// Sets the deadline to this `time` from now.
    fn allow(&mut self, time: Duration) {
        self.0.get_mut().deadline = Instant::now() + time;
    }

    /// Gives the next message with content, or `None` at the deadline. Reading answers pings.
    fn receive(&mut self) -> Result<Option<Bytes>> {
        loop {
            match self.0.read() {
                Ok(Message::Binary(bytes)) => return Ok(Some(bytes)),
                Ok(Message::Text(error)) => {
                    bail!("it reports an error: {}", String::from_iter(error.chars().take(4000)))
                }
                Ok(_) => {}
                Err(error) if is_timeout(&error) => return Ok(None),
                Err(cause) => return Err(lost(&cause)),
            }
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.allow(CLOSING);
        let frame = CloseFrame { code: CloseCode::Normal, reason: Default::default() };
        drop(self.0.close(Some(frame)));
        while self.0.read().is_ok() {}
    }
}

/// The socket, or the fault that ended it, since a late answer would be taken for the next one.
type SocketSlot = Mutex<Result<Socket, String>>;

/// A connection to a server, which a thread keeps alive between requests.
pub struct Connection {
    slot: Arc<SocketSlot>,
    timeout: Duration,
}

impl Connection {
    /// Connects to `ws://HOST:PORT`, and gives the server's first message. Each exchange may take
    /// `timeout`.
    pub fn open(url: &str, timeout: Duration) -> Result<(Self, Bytes)> {
        // Connect to the first of the host's addresses that answers.
        let request =
            url.into_client_request().ok().filter(|it| it.uri().scheme_str() == Some("ws"));
        let request = request.context("give ws://HOST:PORT")?;
        let host = request.uri().host().unwrap_or_default().trim_matches(['[', ']']);
        let mut addresses = (host, request.uri().port_u16().unwrap_or(80)).to_socket_addrs()?;
        let stream =
            addresses.find_map(|address| TcpStream::connect_timeout(&address, timeout).ok());
        let stream = stream.context("nothing listens there; start the server first")?;
        stream.set_nodelay(true)?;

        // Shake hands and read the greeting, by one deadline.
        let stream = DeadlineStream { stream, deadline: Instant::now() + timeout };
        let mut socket = match tungstenite::client::client_with_config(request, stream, limits()) {
            Ok((socket, _)) => Socket(socket),
            Err(HandshakeError::Interrupted(_)) => return Err(late(timeout)),
            Err(cause) => bail!("it speaks no websocket ({cause})"),
        };
        let greeting = socket.receive()?.ok_or_else(|| late(timeout))?;

        // Answer pings for as long as the connection lives.
        let slot = Arc::new(Mutex::new(Ok(socket)));
        let idle = Arc::downgrade(&slot);
        std::thread::spawn(move || answer_pings(&idle));
        Ok((Self { slot, timeout }, greeting))
    }

    /// Sends a request, and gives its answer. After a failure, every later call fails in the same
    /// way.
    pub fn exchange(&self, request: Message) -> Result<Bytes> {
        let mut slot = lock(&self.slot);
        let socket = slot.as_mut().map_err(|cause| anyhow!("{cause}"))?;
        socket.allow(self.timeout);
        let answer = match socket.0.send(request) {
            Ok(()) => socket.receive().and_then(|answer| answer.ok_or_else(|| late(self.timeout))),
            Err(error) if is_timeout(&error) => Err(late(self.timeout)),
            Err(cause) => Err(lost(&cause)),
        };
        if let Err(cause) = &answer {
            *slot = Err(format!("{cause:#}"));
        }
        answer
    }
}

impl Drop for Connection {
    /// Closes the socket here, since the process may end before the other thread does.
    fn drop(&mut self) {
        *lock(&self.slot) = Err("the connection is closed".into());
    }
}

fn lock(slot: &SocketSlot) -> MutexGuard<'_, Result<Socket, String>> {
    slot.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps the connection alive while a person arranges the scene.
fn answer_pings(slot: &Weak<SocketSlot>) {
    loop {
        std::thread::sleep(IDLE_PERIOD);
        let Some(slot) = slot.upgrade() else { return };
        let mut slot = lock(&slot);
        let Ok(socket) = slot.as_mut() else { return };
        socket.allow(IDLE_LOOK);
        match socket.receive() {
            Ok(None) => {}
            Ok(Some(_)) => *slot = Err("it sent an answer that nothing had asked for".into()),
            Err(cause) => *slot = Err(format!("{cause:#}")),
        }
    }
}

fn late(timeout: Duration) -> anyhow::Error {
    anyhow!("it gave no answer within {} s", timeout.as_secs_f64())
}

fn lost(cause: &Error) -> anyhow::Error {
    anyhow!("the connection is lost ({cause})")
}
