//! The headings of a table's columns, as people write them: in any case, under other names, and with units.

/// The spellings of each unit, what it measures, and its size in SI.
const UNITS: [(&[&str], &str, f64); 13] = [
    (&["s", "sec", "secs", "seconds"], "time", 1.0),
    (&["ms", "msec", "milliseconds"], "time", 1e-3),
    (&["us", "µs", "μs"], "time", 1e-6),
    (&["ns"], "time", 1e-9),
    (&["min", "minutes"], "time", 60.0),
    (&["m"], "length", 1.0),
    (&["cm"], "length", 1e-2),
    (&["mm"], "length", 1e-3),
    (&["in"], "length", 0.0254),
    (&["m s"], "speed", 1.0),
    (&["cm s"], "speed", 1e-2),
    (&["mm s"], "speed", 1e-3),
    (&["n"], "force", 1.0),
];
/// What a column measures whose own name has no unit. It is read in SI.
const QUANTITIES: [(&str, &str); 5] =
    [("time", "time"), ("x", "length"), ("y", "length"), ("z", "length"), ("speed", "speed")];

/// A known column that a heading stands for.
#[derive(Clone, Copy, Debug)]
pub struct Heading {
    pub name: &'static str,
    /// Turns its numbers into the known column's unit.
    pub factor: f64,
    /// Whether it has the known name itself.
    pub is_exact: bool,
}

/// In lower case and without marks, so that `Force (N)` and `force_n` are the same.
fn words(name: &str) -> String {
    let words = name
        .split([' ', '\t', '\u{a0}', '_', '/', '(', ')', '[', ']'])
        .filter(|word| !word.is_empty());
    Vec::from_iter(words).join(" ").to_lowercase()
}

/// The first of these words, and the quantity and the size of the unit that the rest spell.
fn with_unit(words: &str) -> Option<(&str, &'static str, f64)> {
    let (stem, unit) = words.split_once(' ')?;
    let &(_, quantity, size) = UNITS.iter().find(|(spellings, ..)| spellings.contains(&unit))?;
    Some((stem, quantity, size))
}

/// The factor from `given` to `known`, if they differ only in their units.
fn conversion(given: &str, known: &str) -> Option<f64> {
    let in_si = QUANTITIES
        .iter()
        .find(|(name, _)| *name == known)
        .map(|&(name, quantity)| (name, quantity, 1.0));
    let (given, known) = (with_unit(given)?, with_unit(known).or(in_si)?);
    ((given.0, given.1) == (known.0, known.1)).then_some(given.2 / known.2)
}

impl Heading {
    /// `other_names` holds pairs of another name and the known one.
    pub fn of(
        cell: &str,
        known: &[&'static str],
        other_names: &[(&str, &'static str)],
    ) -> Option<Self> {
        let given = words(cell);
        if let Some(name) = known.iter().find(|name| words(name) == given) {
            return Some(Self { name, factor: 1.0, is_exact: true });
        }
        let renamed = other_names
            .iter()
            .find(|(other, _)| words(other) == given)
            .map(|&(_, name)| (name, 1.0));
        let converted =
            || known.iter().find_map(|&name| Some((name, conversion(&given, &words(name))?)));
        renamed.or_else(converted).map(|(name, factor)| Self { name, factor, is_exact: false })
    }
}
