//! The notice on whatever comes from simulated writers.

use maud::{Markup, html};

/// This sentence ends every output that comes from simulated writers.
pub const SIMULATED: &str =
    "The writer was simulated: it traced showhow's own templates, and is no evidence about people.";

pub(super) fn simulation_notice(is_simulated: bool) -> Markup {
    html! { @if is_simulated { p.notice { (SIMULATED) } } }
}
