//! Checks on the values in a user's file, with messages that name the fault.

use std::fmt::Display;

/// Joins names in backticks, for a message that lists the valid choices.
pub fn list(names: impl IntoIterator<Item = impl Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// Fails unless `value` is within `range`. NaN is within none.
pub fn within<T: PartialOrd + Display>(
    name: impl Display,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(format!("{name} is {value}, and must be from {} to {}", range.start(), range.end()))
}

/// Fails if a name is empty, holds a control character or stands twice.
pub fn distinct<'a>(kind: &str, names: impl IntoIterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = std::collections::BTreeSet::new();
    for name in names {
        let is_new = seen.insert(name);
        if name.trim().is_empty() || name.contains(char::is_control) || !is_new {
            return Err(format!("the {kind} name {name:?} is empty, unprintable or used twice"));
        }
    }
    Ok(())
}
