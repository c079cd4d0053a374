//! The answer to "what should I collect?".

use serde::Serialize;
use showhow_analysis::words::{number, percent, points};

use super::{ConditionResult, ScenarioResult};

/// A condition this far behind the best still counts as about as good, unless the gap is clear.
const CLOSE: f64 = 0.05;
/// It is worth that risk only if it takes at most this share of the best one's time.
const CHEAPER: f64 = 0.9;

/// What to collect for one task. It is exploratory: the best of several is picked after seeing the results.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Advice {
    /// The task.
    pub scenario: String,
    /// The condition with the highest success.
    pub best: String,
    /// That one, or the cheapest that saves a tenth of its time, is within 5 points of it and is not clearly behind.
    pub recommended: String,
    /// The same in words, with the figures.
    pub statement: String,
}

impl ScenarioResult {
    /// `None` with only one condition.
    pub fn advice(&self) -> Option<Advice> {
        self.unswept().nth(1)?;
        let merit = |it: &ConditionResult| ((1e6 * it.success()[0].value).round(), -it.minutes());
        let best =
            self.unswept().reduce(|best, it| if merit(it) > merit(best) { it } else { best })?;
        let is_close = |it: &&ConditionResult| {
            Some(best.lead_over(it))
                .is_some_and(|lead| lead.value <= CLOSE + 1e-9 && !lead.is_clear())
        };
        let cheaper =
            self.unswept().filter(|it| it.minutes() <= CHEAPER * best.minutes()).filter(is_close);
        let cheapest = cheaper.min_by(|a, b| a.minutes().total_cmp(&b.minutes())).unwrap_or(best);
        let describe = |it: &ConditionResult| {
            format!(
                "{} success for {} minutes of operator time",
                percent(it.success()[0]),
                number(it.minutes())
            )
        };
        let rivals = self
            .unswept()
            .filter(|it| it.name != best.name && !best.lead_over(it).is_clear())
            .count();
        let statement = match (cheapest.name == best.name, rivals) {
            (true, 0) => {
                format!(
                    "Collect “{}”: {}. It is clearly ahead of every other condition.",
                    best.name,
                    describe(best)
                )
            }
            (true, _) => format!(
                "Collect “{}”: {}. No condition did better, but {rivals} of the other {} cannot be told from it.",
                best.name,
                describe(best),
                self.unswept().count() - 1
            ),
            (false, _) => format!(
                "Collect “{}”: {}. “{}” did best, with {}, but its lead of {} points is not clear.",
                cheapest.name,
                describe(cheapest),
                best.name,
                describe(best),
                points(best.lead_over(cheapest))
            ),
        };
        Some(Advice {
            scenario: self.name.clone(),
            best: best.name.clone(),
            recommended: cheapest.name.clone(),
            statement,
        })
    }
}
