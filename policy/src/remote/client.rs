//! Somebody else's served policy, as one of ours.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rmpv::Value;
use serde_json::json;
use showhow_dataset::Matrix;
use showhow_teach::{Anchor, Chunk, ObservationWindow, Policy, PolicySpec, TeachError};

use super::connection::Connection;
use super::message::{self, Array, Entries};
use super::{FROM_CHUNK_START, OURS};

/// A connection to a policy server.
pub struct RemotePolicy {
    url: String,
    connection: Connection,
    spec: PolicySpec,
    metadata: serde_json::Value,
    prompt: String,
}

impl RemotePolicy {
    /// Connects to `ws://HOST:PORT`. What the server's metadata does not say of its [`PolicySpec`] is as in `assumed`.
    /// The `prompt` goes with each request, and each answer may take `timeout`.
    pub fn connect(
        url: &str,
        assumed: &PolicySpec,
        prompt: &str,
        timeout: Duration,
    ) -> Result<Self> {
        let open = || {
            let (connection, greeting) = Connection::open(url, timeout)?;
            // What JSON has no form for becomes null.
            let entries = Entries::of(&greeting)?;
            let entry = |&key| (key, entries.get::<serde_json::Value>(key).unwrap_or_default());
            let (metadata, mut merged) =
                (serde_json::Value::from_iter(entries.0.keys().map(entry)), json!(assumed));
            for (key, value) in merged
                .as_object_mut()
                .into_iter()
                .flatten()
                .filter(|(key, _)| metadata.get(key).is_some())
            {
                *value = metadata[key].clone();
            }
            let spec: PolicySpec = serde_json::from_value(merged).context("its metadata")?;
            let is_sound = (1..=16).contains(&spec.observation_steps)
                && (1..=16).contains(&spec.picture_steps)
                && (1..=256).contains(&spec.action_steps)
                && spec.ensembling.is_none_or(|it| (0.0..=1.0).contains(&it))
                && spec
                    .cameras
                    .iter()
                    .all(|(_, size)| showhow_scenarios::Filming::check_size(*size).is_ok());
            ensure!(
                is_sound,
                "its metadata gives steps, a picture size or an ensembling outside their range"
            );
            Ok(Self { url: url.into(), connection, spec, metadata, prompt: prompt.into() })
        };
        open().context(url.to_owned())
    }

    /// Whether the server itself says what its actions mean.
    pub fn declares_actions(&self) -> bool {
        self.metadata.get("action").is_some()
    }

    fn request(&self, query: &ObservationWindow) -> Value {
        // openpi's own servers state no steps, and take one observation without an axis for them.
        let shape = |steps: usize, rest: &[usize]| {
            Vec::from_iter(
                self.metadata
                    .get("observation_steps")
                    .map(|_| steps)
                    .into_iter()
                    .chain(rest.iter().copied()),
            )
        };
        let (PolicySpec { inputs, cameras, observation_steps: steps, .. }, mut start) =
            (&self.spec, 0);
        let mut entries = vec![("prompt", self.prompt.as_str().into())];
        for (feature, columns) in inputs {
            let rows = query
                .inputs
                .chunks_exact(query.inputs.len() / steps)
                .flat_map(|row| &row[start..][..columns.len()]);
            entries.push((
                feature,
                message::floats(&shape(*steps, &[columns.len()]), &Vec::from_iter(rows.copied())),
            ));
            start += columns.len();
        }
        for ((feature, [width, height]), pictures) in cameras.iter().zip(&query.pictures) {
            let bytes = pictures.iter().flat_map(|it| it.pixels.as_flattened()).copied().collect();
            entries.push((
                feature,
                message::bytes(&shape(pictures.len(), &[*height, *width, 3]), bytes),
            ));
        }
        entries.extend(self.metadata.get(OURS).map(|_| ("seed", query.seed.0.into())));
        message::map(entries)
    }

    fn ask(&self, query: &ObservationWindow) -> Result<Chunk> {
        let reply = self.connection.exchange(message::encode(&self.request(query)))?;
        let reply = Entries::of(&reply)?;

        let (actions, width) = (
            reply.0.get("actions").context("its reply has no `actions`")?,
            self.spec.action_names.len(),
        );
        let Array { shape, values, .. } = Array::read(actions).context("its `actions`")?;
        ensure!(
            !values.is_empty() && shape.len() <= 2 && shape.last() == Some(&width),
            "its `actions` are {shape:?}, and must be [steps, {width}]"
        );
        let is_from_start = reply.get("anchor") == Some(FROM_CHUNK_START);
        Ok(Chunk {
            step: query.step,
            actions: Matrix { width, values },
            anchor: if is_from_start { Anchor::ChunkStart } else { Anchor::EachStep },
        })
    }
}

impl Policy for RemotePolicy {
    fn spec(&self) -> &PolicySpec {
        &self.spec
    }

    fn predict(&self, queries: &[ObservationWindow]) -> Result<Vec<Chunk>, TeachError> {
        let chunks = queries.iter().map(|query| self.ask(query)).collect::<Result<_>>();
        chunks.map_err(|error| TeachError::Refused(format!("{}: {error:#}", self.url)))
    }
}
