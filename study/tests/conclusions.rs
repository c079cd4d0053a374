//! What a report concludes from made-up results.

use showhow_analysis::metrics::Measure;
use showhow_analysis::{Evaluation, success_over_replicates};
use showhow_base::Seed;
use showhow_study::file::{Claim, Contrasts, Swept};
use showhow_study::report::{
    ClaimVerdict, ConditionResult, Replicate, ScenarioResult, StudyReport,
};
use showhow_teach::{Summary, TrialResult, trial_states};

/// Each replicate succeeds in so many of 100 trials.
fn condition(name: &str, minutes: f64, successes: &[usize]) -> ConditionResult {
    let replicate = |&successes: &usize| {
        let trial = |(at, state)| TrialResult {
            state,
            stages: 0,
            success: at < successes,
            seconds: 1.0,
            late_steps: 0,
            reflex: None,
            cut_short: None,
            path: Vec::new(),
        };
        let trials: Vec<_> =
            trial_states(Seed(0), 100).into_iter().enumerate().map(trial).collect();
        Replicate {
            seed: 0,
            evaluation: Evaluation::of(&trials, ["<i>stage".to_owned()]),
            outcomes: trials.iter().map(|it| it.success).collect(),
            data: Summary { simulated_seconds: 60.0 * minutes, ..Summary::default() },
            datasets: Vec::new(),
            quality: Default::default(),
            checkpoint: Default::default(),
            step: 1,
            probes: Vec::new(),
        }
    };
    ConditionResult {
        name: name.into(),
        family: name.into(),
        replicates: successes.iter().map(replicate).collect(),
        ..Default::default()
    }
}

fn scenario(conditions: Vec<ConditionResult>) -> ScenarioResult {
    let name = "../<img src=x onerror=alert(1)>".to_owned();
    let blind = conditions[0].replicates[0].evaluation.clone();
    ScenarioResult {
        entry: "task".into(),
        instruction: name.clone(),
        name,
        animation: None,
        conditions,
        impossible: Vec::new(),
        blind: Some(blind),
    }
}

/// Each claim is that its first condition beats its others.
fn report(conditions: Vec<ConditionResult>, claims: &[&[&str]]) -> StudyReport {
    let finding = |names: &&[&str]| {
        let higher = vec![names[0].into()];
        let lower = names[1..].iter().map(|&it| it.into()).collect();
        Claim {
            claim: names.join(" > "),
            contrasts: vec![Contrasts {
                scenarios: vec!["task".into()],
                measure: Measure::Success,
                higher,
                lower,
            }],
        }
    };
    let (name, provenance, baselines, departures) = Default::default();
    StudyReport {
        is_simulated: true,
        draws_from_pools: false,
        name,
        provenance,
        scenarios: vec![scenario(conditions)],
        findings: claims.iter().map(finding).collect(),
        baselines,
        departures,
    }
}

#[test]
fn a_verdict_needs_every_contrast_and_survives_holms_correction_or_is_inconclusive() {
    let conditions = vec![
        condition("good", 1.0, &[90, 80, 95, 85, 70]),
        condition("bad", 1.0, &[70, 61, 73, 66, 49]),
        // Alone, its gap to `good` has p = 0.034.
        condition("near", 1.0, &[89, 78, 90, 84, 66]),
        // The same gap in every replicate is no proof.
        condition("shadow", 1.0, &[89, 79, 94, 84, 69]),
    ];
    let verdicts = |claims: &[&[&str]]| {
        Vec::from_iter(report(conditions.clone(), claims).verdicts().iter().map(|it| it.verdict))
    };
    assert_eq!(verdicts(&[&["good", "near"]]), [ClaimVerdict::Consistent]);
    assert_eq!(
        verdicts(&[
            &["good", "bad"],
            &["good", "bad", "near"],
            &["near", "bad", "good"],
            &["bad", "near"],
            &["good", "shadow"]
        ]),
        [
            ClaimVerdict::Consistent,
            ClaimVerdict::Inconclusive,
            ClaimVerdict::Inconclusive,
            ClaimVerdict::Contradicted,
            ClaimVerdict::Inconclusive
        ]
    );
    let single = report(
        vec![condition("good", 1.0, &[100]), condition("bad", 1.0, &[0])],
        &[&["good", "bad"]],
    );
    assert_eq!(single.verdicts()[0].verdict, ClaimVerdict::Inconclusive);
}

#[test]
fn replicates_that_agree_by_chance_still_get_an_interval() {
    let [low, high] = success_over_replicates(&[1.0; 5], 100).interval.unwrap();
    assert!((low - 0.99238).abs() < 1e-5 && high == 1.0);
}

#[test]
fn the_advice_is_the_cheapest_that_is_about_as_good_as_the_best() {
    let conditions = [
        ("dear", 30.0, [96, 92, 97]),
        ("fair", 10.0, [97, 90, 93]),
        ("steadily worse", 8.0, [93, 88, 93]),
        ("poor", 1.0, [95, 30, 90]),
    ];
    let advice = scenario(
        conditions.map(|(name, minutes, successes)| condition(name, minutes, &successes)).into(),
    )
    .advice()
    .unwrap();
    assert_eq!([advice.best, advice.recommended], ["dear", "fair"]);
}

#[test]
fn a_flipped_ranking_names_its_parameter() {
    let swept = |from: &str, parameter: &str, successes: &[usize]| ConditionResult {
        swept: Some(Swept { from: from.into(), parameter: parameter.into(), value: 2.0 }),
        ..condition(&format!("{from}, {parameter}"), 1.0, successes)
    };
    let mut conditions = vec![
        condition("a", 1.0, &[80, 84]),
        condition("b", 1.0, &[70, 74]),
        swept("a", "harmless", &[90, 86]),
    ];
    assert!(
        scenario(conditions.clone())
            .dependence()
            .unwrap()
            .statement
            .starts_with("The ranking is the same")
    );
    conditions.extend([swept("a", "tremor", &[30, 34]), swept("b", "reach", &[81, 85])]);
    let dependence = scenario(conditions).dependence().unwrap();
    assert!(dependence.statement.starts_with(
        "The ranking depends on the operator model: it flips with reach, tremor. The flips with \
         tremor are"
    ));
    assert_eq!(
        (&*dependence.flips[1].ahead, (100.0 * dependence.flips[1].lead.value).round()),
        ("b", 40.0)
    );
}

#[test]
fn hostile_names_stay_text_in_the_page_the_figures_and_the_tables() {
    let folder = tempfile::tempdir().unwrap();
    let names = ["=HYPERLINK(\"x\")", "</text><script>alert(1)</script>"];
    let conditions = vec![condition(names[0], 1.0, &[10, 30]), condition(names[1], 2.0, &[50, 90])];
    report(conditions, &[&names]).write(&folder.path().join("report.html")).unwrap();
    let page = std::fs::read_to_string(folder.path().join("report.html")).unwrap();
    assert!(
        page.contains("&lt;img src=x")
            && !page.contains("<img src=x")
            && !page.contains("<script")
            && !page.contains("<i>")
    );

    let files = Vec::from_iter(
        std::fs::read_dir(folder.path().join("report-figures"))
            .unwrap()
            .map(|it| it.unwrap().path()),
    );
    let figures = files.iter().filter(|it| it.extension().is_some_and(|it| it == "svg"));
    assert!(
        figures.clone().count() == page.matches("image/svg+xml").count()
            && figures.clone().all(|it| it.with_extension("csv").exists())
    );
    assert!(figures.clone().all(|it| !std::fs::read_to_string(it).unwrap().contains("<script")));
    let success = std::fs::read_to_string(
        files.iter().find(|it| it.to_string_lossy().ends_with("-success.csv")).unwrap(),
    )
    .unwrap();
    assert!(
        success.lines().nth(1).unwrap().starts_with("\"'=HYPERLINK(\"\"x\"\")\",all trials,20,"),
        "{success}"
    );
}

#[test]
fn two_conditions_that_agree_in_every_trial_still_differ_by_an_uncertain_amount() {
    // Wilson's upper bound for none out of 100.
    let lead = condition("a", 1.0, &[100]).lead_over(&condition("b", 1.0, &[100]));
    assert_eq!(lead.interval.unwrap().map(|end| (1e4 * end).round()), [-370.0, 370.0]);
}
