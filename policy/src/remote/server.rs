//! Serves a policy. Each client has a thread, and one request is answered at a time.

use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rmpv::Value;
use serde_json::json;
use showhow_base::{Monitor, Seed};
use showhow_dataset::Image;
use showhow_teach::{Anchor, ObservationWindow, Policy, PolicySpec};
use tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tungstenite::protocol::CloseFrame;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::{Error, Message};

use super::message::{self, Array, Entries};
use super::{FROM_CHUNK_START, MAX_MESSAGE_BYTES, OURS, is_timeout, limits};

const MOST_CLIENTS: usize = 64;
/// A client that is silent for this long is pinged, and one that stays silent is dropped.
const PATIENCE: Duration = Duration::from_secs(30);
/// The time between two looks at whether the server is closing.
const POLL: Duration = Duration::from_millis(100);
/// The longest wait for the clients to be told that it is.
const CLOSING: Duration = Duration::from_secs(1);

type Shared = Arc<Mutex<Box<dyn Policy + Send>>>;

/// Answers clients until the monitor interrupts. A request without a `seed` gets one from `seed` and its own number.
pub fn serve(
    policy: Box<dyn Policy + Send>,
    listener: &TcpListener,
    seed: Seed,
    monitor: &dyn Monitor,
) -> Result<()> {
    let mut metadata = json!(policy.spec());
    metadata[OURS] = env!("CARGO_PKG_VERSION").into();
    let (metadata, policy) =
        (Message::binary(rmp_serde::to_vec(&metadata)?), Arc::new(Mutex::new(policy)));
    let is_closing = Arc::new(AtomicBool::new(false));
    listener.set_nonblocking(true)?;
    while !monitor.interrupted() {
        match listener.accept() {
            Ok((stream, _)) if Arc::strong_count(&policy) <= MOST_CLIENTS => {
                let (policy, metadata, is_closing) =
                    (policy.clone(), metadata.clone(), is_closing.clone());
                std::thread::spawn(move || {
                    drop(attend(stream, metadata, &policy, seed, &is_closing))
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

fn attend(
    stream: TcpStream,
    metadata: Message,
    policy: &Shared,
    seed: Seed,
    is_closing: &AtomicBool,
) -> Result<()> {
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let mut socket = tungstenite::accept_hdr_with_config(stream, NoBrowsers, limits())
        .map_err(|cause| anyhow!("{cause}"))?;
    socket.send(metadata)?;
    socket.get_ref().set_read_timeout(Some(POLL))?;
    let (mut requests, mut last_heard, mut was_pinged) = (0, Instant::now(), false);
    while !is_closing.load(Ordering::Relaxed) {
        let heard = socket.read();
        if heard.is_ok() {
            (last_heard, was_pinged) = (Instant::now(), false);
        }
        let reply = match heard {
            Ok(Message::Binary(bytes)) => {
                requests += 1;
                let policy = policy.lock().unwrap_or_else(PoisonError::into_inner);
                answer(&**policy, &bytes, seed.at(requests)).map_or_else(
                    |error| Message::text(format!("{error:#}")),
                    |it| message::encode(&it),
                )
            }
            Ok(Message::Text(_)) => Message::text("a request must be binary msgpack"),
            Ok(_) => continue,
            Err(error) if is_timeout(&error) => match last_heard.elapsed() {
                silence if silence > 2 * PATIENCE => break,
                silence if silence > PATIENCE && !std::mem::replace(&mut was_pinged, true) => {
                    Message::Ping(Default::default())
                }
                _ => continue,
            },
            Err(Error::Capacity(_)) => {
                let reason =
                    format!("the message is past the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)
                        .into();
                return Ok(socket.close(Some(CloseFrame { code: CloseCode::Size, reason }))?);
            }
            Err(error) => return Err(error.into()),
        };
        socket.send(reply)?;
    }
    Ok(socket.close(Some(CloseFrame { code: CloseCode::Away, reason: Default::default() }))?)
}

/// The newest `steps` of the rows of `size` numbers, oldest first. The oldest row stands in for those that are missing.
fn newest(values: &[f32], size: usize, steps: usize) -> impl Iterator<Item = &[f32]> {
    (0..steps)
        .rev()
        .map(move |age| &values[(values.len() / size - 1).saturating_sub(age) * size..][..size])
}

fn query(spec: &PolicySpec, request: &Entries, seed: Seed) -> Result<ObservationWindow> {
    let array = |feature: &str| {
        let features =
            spec.inputs.iter().map(|(it, _)| &**it).chain(spec.cameras.iter().map(|(it, _)| &**it));
        let given = request.0.get(feature).with_context(|| {
            format!("it is missing; send {}", Vec::from_iter(features).join(", "))
        })?;
        Array::read(given)
    };
    let rows = |feature: &str, width: usize| match array(feature)? {
        Array { shape, values, .. }
            if !values.is_empty() && shape.len() <= 2 && *shape.last().unwrap_or(&1) == width =>
        {
            Ok(values)
        }
        Array { shape, .. } => {
            bail!("its shape is {shape:?}, and must be [steps, {width}] or [{width}]")
        }
    };
    let pictures = |feature: &str| {
        let Array { shape, values, is_bytes } = array(feature)?;
        let ([1..=usize::MAX, height, width, 3] | [height, width, 3]) = shape[..] else {
            bail!(
                "its shape is {shape:?}, and must be [steps, height, width, 3] or [height, width, 3]"
            );
        };
        ensure!(
            is_bytes && [width, height].iter().all(|side| (1..=Image::MAX_SIDE).contains(side)),
            "it must be uint8, with sides up to {}",
            Image::MAX_SIDE
        );
        let picture = |values: &[f32]| Image {
            size: [width, height],
            pixels: values.as_chunks::<3>().0.iter().map(|it| it.map(|it| it as u8)).collect(),
        };
        Ok(newest(&values, 3 * width * height, spec.picture_steps).map(picture).collect())
    };

    let given = spec.inputs.iter().map(|(feature, columns)| {
        Ok((rows(feature, columns.len()).context(format!("`{feature}`"))?, columns.len()))
    });
    let (given, steps) = (given.collect::<Result<Vec<_>>>()?, spec.observation_steps);
    let inputs = (0..steps).flat_map(|step| {
        given.iter().flat_map(move |(values, width)| newest(values, *width, steps).nth(step))
    });
    Ok(ObservationWindow {
        step: 0,
        inputs: inputs.flatten().copied().collect(),
        pictures: spec
            .cameras
            .iter()
            .map(|(feature, _)| pictures(feature).context(format!("`{feature}`")))
            .collect::<Result<_>>()?,
        seed: match request.0.contains_key("seed") && request.get::<()>("seed").is_none() {
            true => Seed(
                request
                    .number("seed")
                    .context("`seed` must be a whole number that is not negative")?,
            ),
            false => seed,
        },
    })
}

fn answer(policy: &dyn Policy, bytes: &[u8], seed: Seed) -> Result<Value> {
    let chunk = policy.predict(&[query(policy.spec(), &Entries::of(bytes)?, seed)?])?.remove(0);
    let is_finite = chunk.actions.values.iter().all(|it| it.is_finite());
    ensure!(
        is_finite,
        "the policy gives no finite action for this observation; are its units right?"
    );
    let actions =
        message::floats(&[chunk.actions.height(), chunk.actions.width], &chunk.actions.values);
    let anchor = if chunk.anchor == Anchor::ChunkStart { FROM_CHUNK_START } else { "each_step" };
    Ok(message::map([("actions", actions), ("anchor", anchor.into())]))
}
