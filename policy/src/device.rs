//! The device on which a policy computes.

use burn::tensor as backend;
use strum::{Display, EnumString, VariantNames};

use crate::error::PolicyError;

/// One of burn's back ends. All but the CPU need the cargo feature of the same name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Device {
    /// The CPU, with the fused operations.
    #[default]
    Cpu,
    /// The first Vulkan adapter.
    Vulkan,
    /// The first NVIDIA GPU.
    Cuda,
    /// Apple's GPU.
    Metal,
}

impl Device {
    /// Gives burn's device, or an error with the command that builds it in.
    pub fn open(self) -> Result<backend::Device, PolicyError> {
        match self {
            Self::Cpu => Ok(backend::Device::flex()),
            #[cfg(feature = "vulkan")]
            Self::Vulkan => Ok(backend::Device::vulkan(Default::default())),
            #[cfg(feature = "cuda")]
            Self::Cuda => Ok(backend::Device::cuda(0)),
            #[cfg(feature = "metal")]
            Self::Metal => Ok(backend::Device::metal(Default::default())),
            #[cfg(not(all(feature = "vulkan", feature = "cuda", feature = "metal")))]
            _ => Err(PolicyError::Refused(format!(
                "the device `{self}` is not built in; build with \
                 `cargo build --release --features {self}`"
            ))),
        }
    }
}
