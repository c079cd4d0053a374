//! Somebody else's served policy, as one of ours.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rmpv::Value;
use serde_json::json;
use showhow_dataset::Matrix;
use showhow_scenarios::Filming;
use showhow_teach::{Anchor, Chunk, ObservationWindow, Policy, PolicySpec, TeachError};

use super::connection::Connection;
use super::message::{self, Entries, NumpyArray};
use super::protocol::{FROM_CHUNK_START, VERSION_KEY};

/// A connection to a policy server.
pub struct RemotePolicy {
    url: String,
    connection: Connection,
    spec: PolicySpec,
    metadata: serde_json::Value,
    prompt: String,
}

impl RemotePolicy {
    /// Connects to `ws://HOST:PORT`. What the server's metadata does not say of its [`PolicySpec`]
    /// is as in `assumed`. The `prompt` goes with each request, and each answer may take `timeout`.
    pub fn connect(
        url: &str,
        assumed: &PolicySpec,
        prompt: &str,
        timeout: Duration,
    ) -> Result<Self> {
        let open = || {
            let (connection, greeting) = Connection::open(url, timeout)?;
            let metadata = read_metadata(&greeting)?;
            let spec = merge_spec(assumed, &metadata)?;
            anyhow::Ok(Self { url: url.into(), connection, spec, metadata, prompt: prompt.into() })
        };
        open().context(url.to_owned())
    }

    /// Whether the server itself says what its actions mean.
    pub fn declares_actions(&self) -> bool {
        self.metadata.get("action").is_some()
    }

    /// Gives the shape of so many `steps` of a feature. openpi's own servers state no steps, and
    /// take one observation without an axis for them.
    fn shape(&self, steps: usize, one_step: &[usize]) -> Vec<usize> {
        let has_steps = self.metadata.get("observation_steps").is_some();
        if has_steps { [&[steps], one_step].concat() } else { one_step.to_vec() }
    }

    fn request(&self, window: &ObservationWindow) -> Value {
        let mut entries = vec![("prompt", self.prompt.as_str().into())];

        // Split the window's rows into their features.
        let steps = self.spec.observation_steps;
        let mut start = 0;
        for (feature, columns) in &self.spec.inputs {
            let width = columns.len();
            let rows = window.inputs.chunks_exact(window.inputs.len() / steps);
            let values = Vec::from_iter(rows.flat_map(|row| &row[start..][..width]).copied());
            entries.push((feature, message::floats(&self.shape(steps, &[width]), &values)));
            start += width;
        }

        // Add each camera's pictures.
        for ((feature, [width, height]), pictures) in self.spec.cameras.iter().zip(&window.pictures)
        {
            let shape = self.shape(pictures.len(), &[*height, *width, 3]);
            let bytes = pictures.iter().flat_map(|picture| picture.pixels.as_flattened());
            entries.push((feature, message::bytes(&shape, bytes.copied().collect())));
        }

        // Only our own server takes a seed.
        if self.metadata.get(VERSION_KEY).is_some() {
            entries.push(("seed", window.seed.0.into()));
        }
        message::map(entries)
    }

    /// Asks the server for one chunk.
    fn ask(&self, window: &ObservationWindow) -> Result<Chunk> {
        let reply = self.connection.exchange(message::encode(&self.request(window)))?;
        let reply = Entries::of(&reply)?;

        let actions = reply.0.get("actions").context("its reply has no `actions`")?;
        let width = self.spec.action_names.len();
        let NumpyArray { shape, values, .. } =
            NumpyArray::read(actions).context("its `actions`")?;
        ensure!(
            !values.is_empty() && shape.len() <= 2 && shape.last() == Some(&width),
            "its `actions` are {shape:?}, and must be [steps, {width}]"
        );
        let is_from_start = reply.get("anchor") == Some(FROM_CHUNK_START);
        Ok(Chunk {
            step: window.step,
            actions: Matrix { width, values },
            anchor: if is_from_start { Anchor::ChunkStart } else { Anchor::EachStep },
        })
    }
}

impl Policy for RemotePolicy {
    fn spec(&self) -> &PolicySpec {
        &self.spec
    }

    fn predict(&self, windows: &[ObservationWindow]) -> Result<Vec<Chunk>, TeachError> {
        let chunks = windows.iter().map(|window| self.ask(window)).collect::<Result<_>>();
        chunks.map_err(|error| TeachError::Refused(format!("{}: {error:#}", self.url)))
    }
}

/// Gives a server's first message as JSON. What JSON has no form for becomes null.
fn read_metadata(greeting: &[u8]) -> Result<serde_json::Value> {
    let entries = Entries::of(greeting)?;
    let entry = |&key| (key, entries.get::<serde_json::Value>(key).unwrap_or_default());
    Ok(entries.0.keys().map(entry).collect())
}

/// Gives the `assumed` spec, with each field that the server's `metadata` states replaced.
fn merge_spec(assumed: &PolicySpec, metadata: &serde_json::Value) -> Result<PolicySpec> {
    let mut merged = json!(assumed);
    for (key, value) in merged.as_object_mut().into_iter().flatten() {
        if let Some(stated) = metadata.get(key) {
            *value = stated.clone();
        }
    }

    let spec: PolicySpec = serde_json::from_value(merged).context("its metadata")?;
    let is_sound = (1..=16).contains(&spec.observation_steps)
        && (1..=16).contains(&spec.picture_steps)
        && (1..=256).contains(&spec.action_steps)
        && spec.ensembling.is_none_or(|coefficient| (0.0..=1.0).contains(&coefficient))
        && spec.cameras.iter().all(|(_, size)| Filming::check_size(*size).is_ok());
    ensure!(
        is_sound,
        "its metadata gives steps, a picture size or an ensembling outside their range"
    );
    Ok(spec)
}
