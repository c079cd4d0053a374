//! The methods by name, and the one place that turns a name into a learner.

use showhow_base::choice;

use super::learner::{Learner, LearnerOptions};
use super::{act, bc, diffusion};

choice! {
    /// The kind of a policy.
    Method {
        /// Diffusion Policy, which denoises a chunk (Chi et al. 2023).
        Diffusion,
        /// ACT, a CVAE transformer over chunks (Zhao et al. 2023).
        Act,
        /// An MLP with a Gaussian mixture over the action.
        Bc,
        /// An LSTM with a Gaussian mixture over the action (Mandlekar et al. 2021).
        BcRnn,
    }
}

impl Method {
    /// Gives this method's learner, configured by `options`.
    pub(crate) fn learner(self, options: &LearnerOptions) -> Box<dyn Learner> {
        match self {
            Self::Diffusion => Box::new(diffusion::DiffusionConfig::new(options)),
            Self::Act => Box::new(act::ActConfig { cvae: options.cvae }),
            Self::Bc => Box::new(bc::BcConfig { is_recurrent: false }),
            Self::BcRnn => Box::new(bc::BcConfig { is_recurrent: true }),
        }
    }
}
