//! The answer to "what should I collect?".

use serde::Serialize;
use showhow_analysis::words::{number, percent, points};

use super::condition::ConditionResult;
use super::study::ScenarioResult;

/// A condition this far behind the best still counts as about as good, unless the gap is clear.
const CLOSE: f64 = 0.05;
/// Such a condition is worth the risk only if it takes at most this share of the best one's time.
const CHEAPER: f64 = 0.9;

/// What to collect for one task. It is exploratory: the best of several is picked after seeing the
/// results.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Advice {
    /// The scenario's name.
    pub scenario: String,
    /// The condition with the highest success.
    pub best: String,
    /// The best condition, or the cheapest that saves a tenth of its time, is within 5 points of it
    /// and is not clearly behind.
    pub recommended: String,
    /// The advice in words, with the figures.
    pub statement: String,
}

impl ScenarioResult {
    /// Tells what to collect, or gives `None` if there is only one condition.
    pub fn advice(&self) -> Option<Advice> {
        if self.unswept().count() < 2 {
            return None;
        }

        // The best has the highest success, and among equals takes the least time.
        let merit = |condition: &ConditionResult| {
            let success = (1e6 * condition.success().overall.value).round();
            (success, -condition.minutes())
        };
        let best = self
            .unswept()
            .reduce(|best, next| if merit(next) > merit(best) { next } else { best })?;

        // Recommend a cheaper one if it is about as good.
        let recommended = self
            .unswept()
            .filter(|condition| is_bargain(condition, best))
            .min_by(|a, b| a.minutes().total_cmp(&b.minutes()))
            .unwrap_or(best);
        Some(Advice {
            scenario: self.name.clone(),
            best: best.name.clone(),
            recommended: recommended.name.clone(),
            statement: self.explain(recommended, best),
        })
    }

    /// Puts the advice into words, beginning with whether there is a clear winner.
    fn explain(&self, recommended: &ConditionResult, best: &ConditionResult) -> String {
        let name = &recommended.name;
        let figures = describe(recommended);
        if recommended.name != best.name {
            return format!(
                "No clear winner. “{name}” is the cheapest that is about as good as the best: \
                 {figures}. The best is “{}”, ahead by {} points.",
                best.name,
                points(best.lead_over(recommended))
            );
        }
        let is_rival =
            |other: &&ConditionResult| other.name != best.name && !best.lead_over(other).is_clear();
        let others = self.unswept().count() - 1;
        match self.unswept().filter(is_rival).count() {
            0 => format!("Collect “{name}”, which is clearly ahead of all others: {figures}."),
            rivals => format!(
                "No clear winner. “{name}” did best, with {figures}, but {rivals} of the other \
                 {others} may be as good."
            ),
        }
    }
}

/// Tells whether a condition is clearly cheaper than the best, and about as good.
fn is_bargain(condition: &ConditionResult, best: &ConditionResult) -> bool {
    let is_cheaper = condition.minutes() <= CHEAPER * best.minutes();
    let lead = best.lead_over(condition);
    is_cheaper && lead.value <= CLOSE + 1e-9 && !lead.is_clear()
}

fn describe(condition: &ConditionResult) -> String {
    let success = percent(condition.success().overall);
    format!("{success} success for {} minutes of operator time", number(condition.minutes()))
}
