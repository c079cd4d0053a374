//! How an intended motion reaches the arm. This is all that differs between modalities.
//!
//! A new modality needs a file that implements [`Mechanics`], and one arm in [`of`].

mod interface;
mod kinesthetic;
mod spacemouse;
mod vr;

pub use interface::{Intent, Mechanics, Reach};
use showhow_base::Random;
use showhow_scenarios::{Modality, OperatorProfile};

use crate::handle::Handle;

/// Makes the mechanics of `modality` for one demonstration, and draws their flaws from `random`.
pub fn of(
    modality: Modality,
    handle: &Handle,
    profile: &OperatorProfile,
    random: &mut Random,
) -> Box<dyn Mechanics> {
    let setup = handle.setup();
    match modality {
        Modality::Kinesthetic => Box::new(kinesthetic::HandGuiding::new(handle, profile)),
        Modality::Vr => Box::new(vr::TrackedController::new(setup, profile, random)),
        Modality::Spacemouse => Box::new(spacemouse::Puck::new(setup, profile, random)),
        other => unreachable!("the table of modalities gives `{other}` no simulated operator"),
    }
}
