//! The headings of a table's columns, as people write them: in any case, under other names, and
//! with units.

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
    /// The index of its cell in the header.
    pub cell: usize,
    pub name: &'static str,
    /// The factor that turns its numbers into the known column's unit.
    pub factor: f64,
    /// Whether it has the known name itself.
    pub is_exact: bool,
}

/// Spells a name in lower case and without marks, so that `Force (N)` and `force_n` are the same.
fn words(name: &str) -> String {
    let words = name
        .split([' ', '\t', '\u{a0}', '_', '/', '(', ')', '[', ']'])
        .filter(|word| !word.is_empty());
    Vec::from_iter(words).join(" ").to_lowercase()
}

/// A name with a unit, such as `time ms`.
struct Measure<'a> {
    /// The name without its unit.
    stem: &'a str,
    /// What the unit measures.
    quantity: &'static str,
    /// The unit's size in SI.
    size: f64,
}

impl<'a> Measure<'a> {
    /// Reads a name whose words after the first spell a unit.
    fn with_unit(words: &'a str) -> Option<Self> {
        let (stem, unit) = words.split_once(' ')?;
        let &(_, quantity, size) =
            UNITS.iter().find(|(spellings, ..)| spellings.contains(&unit))?;
        Some(Self { stem, quantity, size })
    }

    /// Reads one of the names that stand for SI without saying so.
    fn in_si(name: &str) -> Option<Self> {
        let &(stem, quantity) = QUANTITIES.iter().find(|(stem, _)| *stem == name)?;
        Some(Self { stem, quantity, size: 1.0 })
    }
}

/// Gives the factor from `given` to `known`, if they differ only in their units.
fn conversion(given: &str, known: &str) -> Option<f64> {
    let given = Measure::with_unit(given)?;
    let known = Measure::with_unit(known).or(Measure::in_si(known))?;
    let are_alike = given.stem == known.stem && given.quantity == known.quantity;
    are_alike.then_some(given.size / known.size)
}

impl Heading {
    /// Recognises the `text` of the header's cell number `cell`. `other_names` holds pairs of
    /// another name and the known one.
    pub fn of(
        cell: usize,
        text: &str,
        known: &[&'static str],
        other_names: &[(&str, &'static str)],
    ) -> Option<Self> {
        // Try the known names, then the other names, then the known ones in other units.
        let given = words(text);
        if let Some(name) = known.iter().find(|name| words(name) == given) {
            return Some(Self { cell, name, factor: 1.0, is_exact: true });
        }
        if let Some((_, name)) = other_names.iter().find(|(other, _)| words(other) == given) {
            return Some(Self { cell, name, factor: 1.0, is_exact: false });
        }
        known.iter().find_map(|name| {
            let factor = conversion(&given, &words(name))?;
            Some(Self { cell, name, factor, is_exact: false })
        })
    }
}
