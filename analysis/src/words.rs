//! Numbers and names as the pages and the terminal show them.

use crate::Estimate;
use crate::metrics::Measure;

/// Stands for a figure that does not exist.
pub const ABSENT: &str = "-";

/// With three significant digits. Whole numbers keep all of theirs.
pub fn number(value: f64) -> String {
    match value.abs() {
        size if value.fract() == 0.0 && size < 1e9 => format!("{:.0}", value + 0.0),
        size if (1e-3..1e9).contains(&size) => {
            format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize)
        }
        _ => format!("{value:.2e}"),
    }
}

fn bracketed(estimate: Estimate, unit: &str, show: impl Fn(f64) -> String) -> String {
    let interval =
        estimate.interval.map(|[low, high]| format!(" ({} to {})", show(low), show(high)));
    format!("{}{unit}{}", show(estimate.value), interval.unwrap_or_default())
}

/// A figure, then its interval in brackets.
pub fn estimate(estimate: Estimate) -> String {
    bracketed(estimate, "", number)
}

/// The same for a share.
pub fn percent(share: Estimate) -> String {
    bracketed(share.scaled(100.0), "%", |value| format!("{value:.1}"))
}

/// The same for a difference of shares, in percentage points.
pub fn points(difference: Estimate) -> String {
    bracketed(difference.scaled(100.0), "", |value| {
        format!("{:+.1}", (10.0 * value).round() / 10.0 + 0.0)
    })
}

/// A measure's name with its unit, and the factor that brings it to that unit, for positions in `length`.
pub fn titled(measure: Measure, length: Option<&str>) -> (String, f64) {
    use Measure::*;
    let (length, factor) = match length {
        Some("m") => ("mm", 1e3),
        Some(other) => (other, 1.0),
        None => ("own units", 1.0),
    };
    let (unit, factor) = match measure {
        Success => ("points".into(), 100.0),
        ActionVarianceRotation | StateDiversityRotation => ("mrad²".into(), 1e6),
        JerkinessRotation => ("mrad".into(), 1e3),
        Jerkiness | MaximumJerkiness => (length.into(), factor),
        MutualInformation => ("nats".into(), 1.0),
        Duration => ("s".into(), 1.0),
        Sparc | Ldlj | SpeedPeaks | EnvelopeDistance | IdleShare => (String::new(), 1.0),
        _ => (format!("{length}²"), factor * factor),
    };
    let name = match measure {
        Sparc | Ldlj => measure.to_string().to_uppercase(),
        _ => measure
            .to_string()
            .replace("-rotation", ", rotation")
            .replace("-speed-normalised", ", speed normalised")
            .replace('-', " "),
    };
    (if unit.is_empty() { name } else { format!("{name} ({unit})") }, factor)
}
