//! User studies. Every answer here is synthetic: a script or a random stream gives it, and no
//! person.

mod common;
mod python;

use std::fs;
use std::io::Write;
use std::process::Stdio;

use common::Lab;
use serde_json::{Value, json};
use showhow::analysis::ranks::{Friedman, SignedRank};
use showhow::analysis::statistics::quantile;
use showhow::base::Seed;

#[test]
#[ignore = "needs SciPy"]
fn the_rank_tests_match_scipy_with_ties_and_in_tiny_samples() {
    let lab = Lab::new();
    let mut random = Seed(0).random();
    let mut tables = Vec::new();
    for subjects in [1, 2, 3, 4, 5, 6, 9, 12, 13, 14, 20, 50, 51, 80] {
        // Seven-point scales, choices of yes or no, and times without ties.
        for (levels, conditions) in [(7, 3), (7, 5), (2, 3), (1 << 40, 4)] {
            let mut row = || {
                Vec::from_iter(
                    (0..conditions).map(|at| (random.below(levels) + at % 2 * levels / 5) as f64),
                )
            };
            tables.push(Vec::from_iter((0..subjects).map(|_| row())));
        }
    }
    // SciPy has no answer where one subject shows no difference.
    tables.retain(|table| table.len() > 1 || table[0][0] != table[0][1]);
    tables.push(vec![vec![4.0; 3]; 5]);
    fs::write(lab.path("tables.json"), json!(tables).to_string()).unwrap();
    let peers: Vec<[Option<f64>; 6]> =
        serde_json::from_value(python::python(&lab, "rank_tests.py", &[])).unwrap();
    assert_eq!(peers.len(), tables.len());
    for (table, theirs) in tables.iter().zip(peers) {
        let signed = SignedRank::of(&Vec::from_iter(table.iter().map(|it| it[0] - it[1]))).unwrap();
        let ranked = Friedman::of(table);
        let effect = table.iter().any(|it| it[0] != it[1]).then_some(signed.effect);
        let lower = quantile(&Vec::from_iter(table.iter().map(|it| it[0])), 0.25);
        let ours = [
            Some(signed.statistic),
            Some(signed.p_value),
            effect,
            ranked.map(|it| it.statistic),
            ranked.map(|it| it.p_value),
            Some(lower),
        ];
        let agree = |(a, b): (&Option<f64>, &Option<f64>)| {
            a.zip(*b).map_or(a == b, |(a, b)| (a - b).abs() <= 1e-9 * b.abs().max(1.0))
        };
        assert!(ours.iter().zip(&theirs).all(agree), "{table:?}: {ours:?} against {theirs:?}");
    }
}

/// Twelve made-up participants, all of whom practise least with the first modality.
fn synthetic() -> String {
    let row = |at: usize| {
        let number = at / 3;
        let kind = at % 3;
        let modality = ["kinesthetic", "vr", "spacemouse"][kind];
        let seconds = (60 + 7 * number + kind * (20 + number)) as f64 + 0.5;
        let mental = if at == 4 { String::new() } else { (1 + (number + kind) % 7).to_string() };
        format!(
            "synthetic-{number},{modality},{seconds},{mental},{}\n",
            if number < 9 { "vr" } else { "kinesthetic" }
        )
    };
    format!(
        "participant,modality,practice_seconds,mental,prefers_for_collection\n{}",
        String::from_iter((0..36).map(row))
    )
}

#[test]
fn answers_in_a_csv_file_are_tested_in_pairs_and_corrected_together() {
    let lab = Lab::new();
    let analyse = |text: &str| {
        fs::write(lab.path("synthetic.csv"), text).unwrap();
        lab.run("user-study report synthetic.csv")["outcomes"].clone()
    };
    let outcomes = analyse(&synthetic());
    let practice = &outcomes[0]["pairs"][3];
    assert_eq!(
        [&practice["modalities"], &practice["effect"]],
        [&json!(["kinesthetic", "teleoperation"]), &json!(-1.0)]
    );
    // All twelve agree, and it is among the smallest of the twelve tests.
    assert_eq!(
        [&practice["p_value"], &practice["corrected_p_value"]],
        [2.0 / 4096.0, 12.0 * 2.0 / 4096.0]
    );
    assert_eq!(
        [&outcomes[0]["friedman"]["effect"], &outcomes[1]["pairs"][0]["participants"]],
        [&json!(1.0), &json!(11)]
    );
    // Three against nine, by the binomial distribution.
    assert_eq!(outcomes[2]["pairs"][3]["p_value"], 2.0 * 299.0 / 4096.0);

    let saved = synthetic()
        .replace(',', ";")
        .replace('.', ",")
        .replace("practice_seconds", "Practice (seconds)")
        .replace("vr", "VR");
    assert_eq!(
        analyse(&format!("\u{feff}Synthetic answers\r\n\r\n{}", saved.replace('\n', "\r\n"))),
        outcomes
    );
    analyse(&synthetic().replace("spacemouse", "=<b>1"));
    assert!(!fs::read_to_string(lab.path("synthetic.html")).unwrap().contains("<b>"));
    assert!(
        fs::read_to_string(lab.path("synthetic-figures/practice.csv"))
            .unwrap()
            .contains("\n'=<b>1")
    );
    for (good, bad, cause) in [
        ("60.5,1,", "60.5,8,", "line 2: `mental` is 8"),
        ("0,vr,80.5", "0,kinesthetic,80.5", "line 3: participant synthetic-0 has a row"),
        ("60.5,1,vr", "60.5,1,glove", "line 2: `prefers_for_collection` is \"glove\""),
    ] {
        fs::write(lab.path("bad.csv"), synthetic().replace(good, bad)).unwrap();
        assert!(
            lab.refusal("user-study report bad.csv").contains(&format!("bad.csv: {cause}")),
            "{cause}"
        );
    }
}

#[test]
fn participants_take_counterbalanced_turns_and_one_who_is_interrupted_goes_on() {
    let lab = Lab::new();
    let protocol = "name = 'synthetic'\nmodalities = ['kinesthetic', 'vr']\npractice = \
                    'lift-cube'\ntasks = [['open-drawer', 'push-sanitizer']]\ndemonstrations = 2";
    fs::write(lab.path("two.toml"), protocol).unwrap();
    // The input ends after these answers, which stops the sitting if more are asked for.
    let sit = |options: &str, answers: &str| {
        let mut child = lab
            .command(&format!("user-study run two.toml --operator simulated{options}"))
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(answers.replace(' ', "\n").as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        (
            serde_json::from_slice::<Value>(&output.stdout).unwrap_or_default(),
            String::from_utf8(output.stderr).unwrap(),
        )
    };
    let told = sit("", "9 4  p r  1 2 3 ").1;
    assert!(told.contains("add --participant P01") && !told.contains("the same command"), "{told}");
    assert!(sit("", "").1.contains("P01 has not finished"));
    let (result, told) = sit(" --participant P01", "4 5 6  r  7 7 7 7 7 7 k vr ");
    assert!(
        result["participant"] == "P01"
            && !told.contains("experience")
            && told.matches("Do that 2 times").count() == 1,
        "{told}"
    );
    assert_eq!(sit("", "2  r  2 2 2 2 2 2  r  1 1 1 1 1 1 k k ").0["participant"], "P02");
    assert!(lab.refusal("user-study run paper --operator simulated").contains("another protocol"));

    let rows = |id: &str| {
        let text =
            fs::read_to_string(lab.path(&format!("showhow-user-study/answers/{id}.csv"))).unwrap();
        Vec::from_iter(text.lines().skip(1).map(|line| {
            Vec::from_iter(line.split(',').enumerate().filter(|it| it.0 != 3).map(|it| it.1))
                .join(" ")
        }))
    };
    assert_eq!(
        rows("P01"),
        ["P01 kinesthetic 4 1 2 3 4 5 6 kinesthetic vr", "P01 vr 4 7 7 7 7 7 7 kinesthetic vr"]
    );
    assert!(rows("P02")[0].starts_with("P02 vr 2 2"));
    let result = lab.run("user-study report");
    let quality = result["quality"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(quality.iter().map(|it| &it["task"])),
        ["open-drawer", "open-drawer", "push-sanitizer", "push-sanitizer"]
    );
    assert!(quality.iter().all(|it| it["episodes"] == 2
        && it["measures"]["action-variance"]["value"].as_f64().unwrap() > 0.0));
    assert!(
        result["simulated_operator"] == true
            && result["outcomes"][0]["levels"][0]["median"].as_f64().unwrap() > 0.0
    );
}
