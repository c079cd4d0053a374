//! A verdict on each claim of a study, from paired t-tests with Holm's correction over all its contrasts.

use serde::Serialize;
use showhow_analysis::Estimate;
use showhow_analysis::metrics::Measure;
use showhow_analysis::statistics::{CONFIDENCE, holm, p_value};

use super::StudyReport;
use crate::file::Contrasts;

/// What the numbers say of a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ClaimVerdict {
    /// Every contrast is significant in the claimed direction.
    Consistent,
    /// At least one is significant in the other.
    Contradicted,
    /// Neither.
    Inconclusive,
}

/// One contrast, tested.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TestedContrast {
    /// Where.
    pub scenario: String,
    /// What.
    pub measure: Measure,
    /// The condition that is claimed to be higher.
    pub higher: String,
    /// The other.
    pub lower: String,
    /// The first less the second, over the replicates. The interval is not corrected.
    pub difference: Option<Estimate>,
    /// Two-sided and corrected. It is 1 with one replicate.
    pub p_value: f64,
    /// Of this contrast alone.
    pub verdict: ClaimVerdict,
}

/// One claim, judged.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TestedClaim {
    /// In the study file's words.
    pub claim: String,
    /// Of the whole claim.
    pub verdict: ClaimVerdict,
    /// What it rests on.
    pub contrasts: Vec<TestedContrast>,
}

impl TestedClaim {
    /// How many of its contrasts came out each way, in words.
    pub fn tally(&self) -> String {
        let [with, against, neither] =
            [ClaimVerdict::Consistent, ClaimVerdict::Contradicted, ClaimVerdict::Inconclusive]
                .map(|verdict| self.contrasts.iter().filter(|it| it.verdict == verdict).count());
        format!("{with} for, {against} against, {neither} undecided")
    }
}

impl StudyReport {
    /// With p-values that are not yet corrected.
    fn tests(
        &self,
        Contrasts { scenarios, measure, higher, lower }: &Contrasts,
    ) -> Vec<TestedContrast> {
        let mut tests = Vec::new();
        for scenario in self.scenarios.iter().filter(|it| scenarios.contains(&it.entry)) {
            for (higher, lower) in
                higher.iter().flat_map(|higher| lower.iter().map(move |lower| (higher, lower)))
            {
                let pair = scenario.condition(higher).zip(scenario.condition(lower));
                let differences =
                    pair.and_then(|(higher, lower)| higher.differences(lower, *measure));
                tests.push(TestedContrast {
                    scenario: scenario.name.clone(),
                    measure: *measure,
                    higher: higher.clone(),
                    lower: lower.clone(),
                    difference: differences.as_deref().map(Estimate::of_mean),
                    p_value: differences.as_deref().and_then(p_value).unwrap_or(1.0),
                    verdict: ClaimVerdict::Inconclusive,
                });
            }
        }
        tests
    }

    /// One for each finding.
    pub fn verdicts(&self) -> Vec<TestedClaim> {
        let mut tests: Vec<Vec<TestedContrast>> = self
            .findings
            .iter()
            .map(|it| it.contrasts.iter().flat_map(|it| self.tests(it)).collect())
            .collect();
        let corrected = holm(&tests.iter().flatten().map(|it| it.p_value).collect::<Vec<_>>());
        for (test, p_value) in tests.iter_mut().flatten().zip(corrected) {
            test.p_value = p_value;
            if let Some(difference) = test.difference.filter(|_| p_value < 1.0 - CONFIDENCE) {
                test.verdict = if difference.value > 0.0 {
                    ClaimVerdict::Consistent
                } else {
                    ClaimVerdict::Contradicted
                };
            }
        }
        let judge = |(finding, contrasts): (&crate::file::Claim, Vec<TestedContrast>)| {
            let has = |verdict: &ClaimVerdict| contrasts.iter().any(|it| it.verdict == *verdict);
            let verdict = [ClaimVerdict::Contradicted, ClaimVerdict::Inconclusive]
                .into_iter()
                .find(has)
                .unwrap_or(ClaimVerdict::Consistent);
            TestedClaim { claim: finding.claim.clone(), verdict, contrasts }
        };
        self.findings.iter().zip(tests).map(judge).collect()
    }
}
