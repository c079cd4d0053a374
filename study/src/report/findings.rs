//! A verdict on each claim of a study, from paired t-tests with Holm's correction over all its
//! contrasts.

use serde::Serialize;
use showhow_analysis::Estimate;
use showhow_analysis::metrics::Measure;
use showhow_analysis::statistics::{CONFIDENCE, holm, p_value};

use super::study::{ScenarioResult, StudyReport};
use crate::file::Claim;

/// What the numbers say of a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ClaimVerdict {
    /// Every contrast is significant in the claimed direction.
    Consistent,
    /// At least one contrast is significant against the claim.
    Contradicted,
    /// The contrasts neither bear the claim out nor contradict it.
    Inconclusive,
}

/// One contrast, tested.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TestedContrast {
    /// The scenario's name.
    pub scenario: String,
    /// What is compared.
    pub measure: Measure,
    /// The condition that is claimed to be higher.
    pub higher: String,
    /// The condition that is claimed to be lower.
    pub lower: String,
    /// The higher less the lower, over the replicates. The interval is not corrected.
    pub difference: Option<Estimate>,
    /// The two-sided, corrected p-value. It is 1 with one replicate.
    pub p_value: f64,
    /// The verdict on this contrast alone.
    pub verdict: ClaimVerdict,
}

/// One claim, judged.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TestedClaim {
    /// The claim in the study file's words.
    pub claim: String,
    /// The verdict on the whole claim.
    pub verdict: ClaimVerdict,
    /// The contrasts that the verdict rests on.
    pub contrasts: Vec<TestedContrast>,
}

impl TestedClaim {
    /// Judges a claim by the worst verdict on any of its contrasts.
    fn of(claim: &Claim, contrasts: Vec<TestedContrast>) -> Self {
        let has = |verdict| contrasts.iter().any(|contrast| contrast.verdict == verdict);
        let verdict = if has(ClaimVerdict::Contradicted) {
            ClaimVerdict::Contradicted
        } else if has(ClaimVerdict::Inconclusive) {
            ClaimVerdict::Inconclusive
        } else {
            ClaimVerdict::Consistent
        };
        Self { claim: claim.claim.clone(), verdict, contrasts }
    }

    /// Tells in words how many of its contrasts came out each way.
    pub fn tally(&self) -> String {
        let count = |verdict| self.contrasts.iter().filter(|it| it.verdict == verdict).count();
        format!(
            "{} for, {} against, {} undecided",
            count(ClaimVerdict::Consistent),
            count(ClaimVerdict::Contradicted),
            count(ClaimVerdict::Inconclusive)
        )
    }
}

impl TestedContrast {
    /// Tests one contrast. It has no verdict until its p-value is corrected.
    fn of(scenario: &ScenarioResult, measure: Measure, higher: &str, lower: &str) -> Self {
        let pair = scenario.condition(higher).zip(scenario.condition(lower));
        let differences = pair.and_then(|(higher, lower)| higher.differences(lower, measure));
        Self {
            scenario: scenario.name.clone(),
            measure,
            higher: higher.into(),
            lower: lower.into(),
            difference: differences.as_deref().map(Estimate::of_mean),
            p_value: differences.as_deref().and_then(p_value).unwrap_or(1.0),
            verdict: ClaimVerdict::Inconclusive,
        }
    }

    fn judge(&mut self, corrected_p_value: f64) {
        self.p_value = corrected_p_value;
        if let Some(difference) = self.difference
            && corrected_p_value < 1.0 - CONFIDENCE
        {
            self.verdict = if difference.value > 0.0 {
                ClaimVerdict::Consistent
            } else {
                ClaimVerdict::Contradicted
            };
        }
    }
}

impl StudyReport {
    /// Gives a verdict on each finding.
    pub fn verdicts(&self) -> Vec<TestedClaim> {
        let mut tests = Vec::from_iter(self.findings.iter().map(|claim| self.test(claim)));

        // Correct over the contrasts of all claims at once.
        let p_values = Vec::from_iter(tests.iter().flatten().map(|test| test.p_value));
        for (test, corrected) in tests.iter_mut().flatten().zip(holm(&p_values)) {
            test.judge(corrected);
        }
        self.findings
            .iter()
            .zip(tests)
            .map(|(claim, tests)| TestedClaim::of(claim, tests))
            .collect()
    }

    /// Tests each pair of conditions that a claim names, on each of its scenarios.
    fn test(&self, claim: &Claim) -> Vec<TestedContrast> {
        let mut tests = Vec::new();
        for contrasts in &claim.contrasts {
            let is_named =
                |scenario: &&ScenarioResult| contrasts.scenarios.contains(&scenario.entry);
            for scenario in self.scenarios.iter().filter(is_named) {
                for higher in &contrasts.higher {
                    for lower in &contrasts.lower {
                        tests.push(TestedContrast::of(scenario, contrasts.measure, higher, lower));
                    }
                }
            }
        }
        tests
    }
}
