//! The server's answer to one request.

use anyhow::{Context, Result, bail, ensure};
use rmpv::Value;
use showhow_base::Seed;
use showhow_dataset::Image;
use showhow_teach::{Anchor, Chunk, ObservationWindow, Policy, PolicySpec};

use super::message::{self, Entries, NumpyArray};
use super::protocol::FROM_CHUNK_START;

/// Gives the reply to a packed request. A request without a seed gets `seed`.
pub fn answer(policy: &dyn Policy, bytes: &[u8], seed: Seed) -> Result<Value> {
    let request = PolicyRequest { spec: policy.spec(), entries: Entries::of(bytes)? };
    let window = request.window(seed)?;
    let Chunk { actions, anchor, .. } = policy.predict(&[window])?.remove(0);
    ensure!(
        actions.values.iter().all(|value| value.is_finite()),
        "the policy gives no finite action for this observation; are its units right?"
    );

    let actions = message::floats(&[actions.height(), actions.width], &actions.values);
    let anchor = if anchor == Anchor::ChunkStart { FROM_CHUNK_START } else { "each_step" };
    Ok(message::map([("actions", actions), ("anchor", anchor.into())]))
}

/// A client's request, with the spec that it must meet.
struct PolicyRequest<'a> {
    spec: &'a PolicySpec,
    entries: Entries<'a>,
}

impl PolicyRequest<'_> {
    fn window(&self, default_seed: Seed) -> Result<ObservationWindow> {
        // Lay the numeric features side by side, step after step.
        let mut steps = vec![Vec::new(); self.spec.observation_steps];
        for (feature, columns) in &self.spec.inputs {
            let values = self.rows(feature, columns.len()).context(format!("`{feature}`"))?;
            let rows = newest(&values, columns.len(), self.spec.observation_steps);
            for (step, row) in steps.iter_mut().zip(rows) {
                step.extend_from_slice(row);
            }
        }

        let mut pictures = Vec::new();
        for (feature, _) in &self.spec.cameras {
            pictures.push(self.pictures(feature).context(format!("`{feature}`"))?);
        }
        let seed = self.seed()?.unwrap_or(default_seed);
        Ok(ObservationWindow { step: 0, inputs: steps.concat(), pictures, seed })
    }

    /// Gives the request's own seed. A nil counts as none.
    fn seed(&self) -> Result<Option<Seed>> {
        if !self.entries.0.contains_key("seed") || self.entries.get::<()>("seed").is_some() {
            return Ok(None);
        }
        let number = self.entries.number("seed");
        Ok(Some(Seed(number.context("`seed` must be a whole number that is not negative")?)))
    }

    fn array(&self, feature: &str) -> Result<NumpyArray> {
        let Some(packed) = self.entries.0.get(feature) else {
            let numeric = self.spec.inputs.iter().map(|(name, _)| name.as_str());
            let cameras = self.spec.cameras.iter().map(|(name, _)| name.as_str());
            bail!("it is missing; send {}", Vec::from_iter(numeric.chain(cameras)).join(", "));
        };
        NumpyArray::read(packed)
    }

    /// Gives a numeric feature as one or more rows of this `width`.
    fn rows(&self, feature: &str, width: usize) -> Result<Vec<f32>> {
        let NumpyArray { shape, values, .. } = self.array(feature)?;
        ensure!(
            !values.is_empty() && shape.len() <= 2 && *shape.last().unwrap_or(&1) == width,
            "its shape is {shape:?}, and must be [steps, {width}] or [{width}]"
        );
        Ok(values)
    }

    /// Gives as many of a camera's newest pictures as the policy sees.
    fn pictures(&self, feature: &str) -> Result<Vec<Image>> {
        let NumpyArray { shape, values, is_bytes } = self.array(feature)?;
        let ([1..=usize::MAX, height, width, 3] | [height, width, 3]) = shape[..] else {
            bail!(
                "its shape is {shape:?}, and must be [steps, height, width, 3] or \
                 [height, width, 3]"
            );
        };
        ensure!(
            is_bytes && [width, height].iter().all(|side| (1..=Image::MAX_SIDE).contains(side)),
            "it must be uint8, with sides up to {}",
            Image::MAX_SIDE
        );

        let picture = |values: &[f32]| {
            let (pixels, _) = values.as_chunks::<3>();
            let pixels = pixels.iter().map(|pixel| pixel.map(|channel| channel as u8)).collect();
            Image { size: [width, height], pixels }
        };
        Ok(newest(&values, 3 * width * height, self.spec.picture_steps).map(picture).collect())
    }
}

/// Gives the newest `steps` of the rows of `size` numbers, oldest first. The oldest row stands in
/// for those that are missing.
fn newest(values: &[f32], size: usize, steps: usize) -> impl Iterator<Item = &[f32]> {
    let last = values.len() / size - 1;
    (0..steps).rev().map(move |age| &values[last.saturating_sub(age) * size..][..size])
}
