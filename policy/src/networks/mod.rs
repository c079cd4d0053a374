//! The networks, each written once for every back end.

pub(crate) mod act;
mod batch;
mod chunk_shape;
pub(crate) mod layers;
pub(crate) mod lstm;
pub(crate) mod mlp;
mod network;
pub(crate) mod transformer;
pub(crate) mod unet;
mod vision;

pub use batch::{Batch, CameraShape, Observed};
pub(crate) use chunk_shape::ChunkShape;
pub use network::{Fit, Network};
pub(crate) use vision::Encoder;
