//! Somebody else's served policy, as one of ours.

use std::net::{TcpStream, ToSocketAddrs};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rmpv::Value;
use serde_json::json;
use showhow_dataset::Matrix;
use showhow_teach::{Anchor, Chunk, ChunkPredictor, Interface, Query, TeachError};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Error, Message, WebSocket};

use super::message::{self, Array};
use super::{FROM_CHUNK_START, OURS, limits};

/// A connection to a policy server.
pub struct Remote {
    url: String,
    /// Or the fault that ended it, since a late answer would be taken for the next one.
    socket: Mutex<Result<WebSocket<TcpStream>, String>>,
    timeout: Duration,
    interface: Interface,
    metadata: serde_json::Value,
    prompt: String,
}

fn receive(socket: &mut WebSocket<TcpStream>, timeout: Duration) -> Result<Value> {
    let (deadline, late) =
        (Instant::now() + timeout, || anyhow!("it gave no answer within {} s", timeout.as_secs_f64()));
    loop {
        let left = deadline.checked_duration_since(Instant::now()).filter(|it| !it.is_zero()).ok_or_else(late)?;
        socket.get_ref().set_read_timeout(Some(left))?;
        match socket.read() {
            Ok(Message::Binary(bytes)) => return message::decode(&bytes),
            Ok(Message::Text(error)) => bail!("it reports an error: {}", String::from_iter(error.chars().take(4000))),
            Ok(_) => {}
            Err(Error::Io(cause))
                if matches!(cause.kind(), std::io::ErrorKind::WouldBlock | std::io::ErrorKind::TimedOut) =>
            {
                return Err(late());
            }
            Err(cause) => bail!("the connection is lost ({cause})"),
        }
    }
}

impl Remote {
    /// Connects to `ws://HOST:PORT`. What the server's metadata does not say of its [`Interface`] is as in `assumed`.
    /// The `prompt` goes with each request, and each answer may take `timeout`.
    pub fn connect(url: &str, assumed: &Interface, prompt: &str, timeout: Duration) -> Result<Self> {
        let open = || {
            let request = url
                .into_client_request()
                .ok()
                .filter(|it| it.uri().scheme_str() == Some("ws"))
                .context("give ws://HOST:PORT")?;
            let (host, port) = (
                request.uri().host().unwrap_or_default().trim_matches(['[', ']']),
                request.uri().port_u16().unwrap_or(80),
            );
            let stream =
                (host, port).to_socket_addrs()?.find_map(|address| TcpStream::connect_timeout(&address, timeout).ok());
            let stream = stream.context("nothing listens there; start the server first")?;
            stream.set_nodelay(true)?;
            stream.set_read_timeout(Some(timeout))?;
            stream.set_write_timeout(Some(timeout))?;
            let (mut socket, _) = tungstenite::client::client_with_config(request, stream, limits())
                .map_err(|cause| anyhow!("it speaks no websocket ({cause})"))?;
            let (metadata, mut merged) = (message::to_json(&receive(&mut socket, timeout)?), json!(assumed));
            for (key, value) in
                merged.as_object_mut().into_iter().flatten().filter(|(key, _)| metadata.get(key).is_some())
            {
                *value = metadata[key].clone();
            }
            let interface: Interface = serde_json::from_value(merged).context("its metadata")?;
            let is_sound = (1..=16).contains(&interface.observation_steps)
                && (1..=16).contains(&interface.picture_steps)
                && (1..=256).contains(&interface.action_steps)
                && interface.ensembling.is_none_or(|it| (0.0..=1.0).contains(&it))
                && interface.cameras.iter().all(|(_, size)| showhow_scenarios::Filming::check_size(*size).is_ok());
            ensure!(is_sound, "its metadata gives steps, a picture size or an ensembling outside their range");
            Ok(Self {
                url: url.into(),
                socket: Mutex::new(Ok(socket)),
                timeout,
                interface,
                metadata,
                prompt: prompt.into(),
            })
        };
        open().context(url.to_owned())
    }

    /// Whether the server itself says what its actions mean.
    pub fn declares_actions(&self) -> bool {
        self.metadata.get("action").is_some()
    }

    fn request(&self, query: &Query) -> Value {
        // openpi's own servers state no steps, and take one observation without an axis for them.
        let shape = |steps: usize, rest: &[usize]| {
            Vec::from_iter(
                self.metadata.get("observation_steps").map(|_| steps).into_iter().chain(rest.iter().copied()),
            )
        };
        let (Interface { inputs, cameras, observation_steps: steps, .. }, mut start) = (&self.interface, 0);
        let mut entries = vec![("prompt", self.prompt.as_str().into())];
        for (feature, columns) in inputs {
            let rows =
                query.inputs.chunks_exact(query.inputs.len() / steps).flat_map(|row| &row[start..][..columns.len()]);
            entries.push((feature, message::floats(&shape(*steps, &[columns.len()]), &Vec::from_iter(rows.copied()))));
            start += columns.len();
        }
        for ((feature, [width, height]), pictures) in cameras.iter().zip(&query.pictures) {
            let bytes = pictures.iter().flat_map(|it| it.pixels.as_flattened()).copied().collect();
            entries.push((feature, message::bytes(&shape(pictures.len(), &[*height, *width, 3]), bytes)));
        }
        entries.extend(self.metadata.get(OURS).map(|_| ("seed", query.seed.0.into())));
        message::map(entries)
    }

    fn ask(&self, query: &Query) -> Result<Chunk> {
        let (request, mut slot) =
            (message::encode(&self.request(query)), self.socket.lock().unwrap_or_else(PoisonError::into_inner));
        let socket = slot.as_mut().map_err(|cause| anyhow!("{cause}"))?;
        let sent = socket.send(request).map_err(|cause| anyhow!("the connection is lost ({cause})"));
        let reply =
            sent.and_then(|()| receive(socket, self.timeout)).inspect_err(|cause| *slot = Err(format!("{cause:#}")))?;

        let (actions, width) = (
            message::entry(&reply, "actions").context("its reply has no `actions`")?,
            self.interface.action_names.len(),
        );
        let Array { shape, values, .. } = Array::read(actions).context("its `actions`")?;
        ensure!(
            !values.is_empty() && shape.len() <= 2 && shape.last() == Some(&width),
            "its `actions` are {shape:?}, and must be [steps, {width}]"
        );
        let is_from_start = message::entry(&reply, "anchor").and_then(Value::as_str) == Some(FROM_CHUNK_START);
        Ok(Chunk {
            step: query.step,
            actions: Matrix { width, values },
            anchor: if is_from_start { Anchor::ChunkStart } else { Anchor::EachStep },
        })
    }
}

impl ChunkPredictor for Remote {
    fn interface(&self) -> &Interface {
        &self.interface
    }

    fn predict(&self, queries: &[Query]) -> Result<Vec<Chunk>, TeachError> {
        let chunks = queries.iter().map(|query| self.ask(query)).collect::<Result<_>>();
        chunks.map_err(|error| TeachError::Refused(format!("{}: {error:#}", self.url)))
    }
}
