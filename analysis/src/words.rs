//! Numbers and names as the pages and the terminal show them.

use crate::metrics::table::{Measure, Unit};
use crate::statistics::Estimate;

/// The mark that stands for a figure that does not exist.
pub const ABSENT: &str = "-";

/// Shows a number with three significant digits. Whole numbers keep all of theirs.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if value.fract() == 0.0 && size < 1e9 {
        // Adding zero turns -0 into 0.
        format!("{:.0}", value + 0.0)
    } else if (1e-3..1e9).contains(&size) {
        let decimals = (2.0 - size.log10().floor()).max(0.0) as usize;
        format!("{value:.decimals$}")
    } else {
        format!("{value:.2e}")
    }
}

fn bracketed(estimate: Estimate, unit: &str, show: impl Fn(f64) -> String) -> String {
    let value = show(estimate.value);
    match estimate.interval {
        Some([low, high]) => format!("{value}{unit} ({} to {})", show(low), show(high)),
        None => format!("{value}{unit}"),
    }
}

/// Shows a figure, then its interval in brackets.
pub fn estimate(estimate: Estimate) -> String {
    bracketed(estimate, "", number)
}

/// Shows a share as a percentage, then its interval in brackets.
pub fn percent(share: Estimate) -> String {
    bracketed(share.scaled(100.0), "%", |value| format!("{value:.1}"))
}

/// Shows a difference of shares in percentage points, then its interval in brackets.
pub fn points(difference: Estimate) -> String {
    bracketed(difference.scaled(100.0), "", |value| {
        format!("{:+.1}", (10.0 * value).round() / 10.0 + 0.0)
    })
}

/// Gives a measure's title with its unit, and the factor that brings a value to that unit, for
/// positions in `length`.
pub fn titled(measure: Measure, length: Option<&str>) -> (String, f64) {
    let info = measure.info();
    let (unit, factor) = shown_unit(info.unit, length);
    if unit.is_empty() {
        (info.title.into(), factor)
    } else {
        (format!("{} ({unit})", info.title), factor)
    }
}

/// Gives the symbol under which a unit is shown, and the factor that brings a value to it.
fn shown_unit(unit: Unit, length: Option<&str>) -> (String, f64) {
    let (length, factor) = match length {
        Some("m") => ("mm", 1e3),
        Some(other) => (other, 1.0),
        None => ("own units", 1.0),
    };
    match unit {
        Unit::Dimensionless => (String::new(), 1.0),
        Unit::Points => ("points".into(), 100.0),
        Unit::Length => (length.into(), factor),
        Unit::LengthSquared => (format!("{length}²"), factor * factor),
        Unit::Angle => ("mrad".into(), 1e3),
        Unit::AngleSquared => ("mrad²".into(), 1e6),
        Unit::Nats => ("nats".into(), 1.0),
        Unit::Seconds => ("s".into(), 1.0),
    }
}
