//! The small rules that every part of a scenario is checked with.

use std::fmt::Display;

use showhow_base::checks::{list, within};

use crate::scene::Body;

/// Success, or the cause of a refusal in words for the file's author.
pub(super) type Validity = Result<(), String>;

/// A length that none in a table-top scene comes near, in m.
pub(super) const MAX_LENGTH: f64 = 10.0;

/// Fails with `cause` unless the condition holds.
pub(super) fn ensure(condition: bool, cause: &str) -> Validity {
    if condition { Ok(()) } else { Err(cause.into()) }
}

/// Fails on the first value of the key `name` that lies outside `min..=max`.
pub(super) fn each_within(name: &str, values: &[f64], min: f64, max: f64) -> Validity {
    values.iter().try_for_each(|&value| within(format_args!("`{name}`"), value, min..=max))
}

/// Puts the place in the file before the cause of a refusal.
pub(super) fn at(place: impl Display, validity: Validity) -> Validity {
    validity.map_err(|cause| format!("{place}: {cause}"))
}

/// Finds the body of this name, or lists the names that there are.
pub(super) fn find_body<'a>(bodies: &'a [Body], name: &str) -> Result<&'a Body, String> {
    bodies.iter().find(|body| body.name == name).ok_or_else(|| {
        let names = list(bodies.iter().map(|body| &body.name));
        format!("there is no body `{name}`; the bodies are {names}")
    })
}

/// Fails on the first name that no body has.
pub(super) fn bodies_exist<'a>(
    bodies: &[Body],
    names: impl IntoIterator<Item = &'a String>,
) -> Validity {
    for name in names {
        find_body(bodies, name)?;
    }
    Ok(())
}
