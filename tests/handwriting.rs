//! Handwriting from the pages to the arm, and against its peers and its real data.

mod common;
#[path = "../benches/common/mixtures.rs"]
mod mixtures;
mod python;
mod serving;

use std::fs;
use std::path::{Path, PathBuf};

use common::Lab;
use python::python;
use serde_json::{Value, json};
use serving::Served;
use showhow::base::{Described, Seed, Unwatched};
use showhow::dataset::CsvTable;
use showhow::handwriting::pen::WritingRig;
use showhow::handwriting::{
    Alphabet, Corpus, FORCE, LiftRule, Settings, TIME, lay_out, simulated_writers,
};
use showhow::scenarios::Scenario;
use showhow::sim::Simulator;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn outside(name: &str) -> PathBuf {
    Path::new(
        &std::env::var_os("SHOWHOW_TEST_DATA").expect("SHOWHOW_TEST_DATA names the outside data"),
    )
    .join("handwriting")
    .join(name)
}

/// With the controller's friction 30% too low, as `write` has it, and 30% too high.
fn assert_writes_a_pangram(alphabet: &Alphabet) {
    for friction in [0.7, 1.3] {
        let mut scenario = Scenario::load("write").unwrap();
        scenario.arm.gains.friction_feed_forward = friction;
        let desk = WritingRig::of(&scenario).unwrap();
        let text = lay_out(
            "The quick brown fox jumps over the lazy dog",
            alphabet,
            desk.sheet,
            1.0,
            0.0,
            Seed(0),
        )
        .unwrap();
        let written =
            desk.write(&Simulator::new(scenario).unwrap(), &text, None, &Unwatched).unwrap();
        let errors = written.errors();
        println!("friction {friction}: {errors:?}");
        assert!(
            errors.position_rms_mm < 0.5
                && errors.force_rms_n.unwrap() < 0.15
                && errors.ink_during_lifts == Some(0),
            "{errors:?}"
        );
        // Each stroke is asked for at its learned speed: point by point, one for each action.
        for (stroke, learned) in (1..).zip(&text.0) {
            let asked = Vec::from_iter(
                written.rows.iter().filter(|it| it.stroke == Some(stroke)).map(|it| it.target),
            );
            let is_learned = |run: &[_]| {
                learned.iter().zip(run).all(|(a, b): (_, &showhow::handwriting::Point)| {
                    (a.xyz() - b.xyz()).norm() < 1e-6
                })
            };
            let run = asked
                .windows(learned.len())
                .find(|run| is_learned(run))
                .expect("the learned stroke");
            assert!(
                (run[run.len() - 1][TIME] - run[0][TIME] - 0.01 * (learned.len() - 1) as f64).abs()
                    < 1e-6
            );
        }
    }
}

#[test]
fn the_arm_writes_the_simulated_writers_pangram() {
    assert_writes_a_pangram(
        &Alphabet::fit(&simulated_writers(|_| true, 4, Seed(0)), &Settings::default(), Seed(0))
            .unwrap(),
    );
}

#[test]
fn without_data_it_writes_and_says_so_and_the_ink_is_that_of_real_contact() {
    let lab = Lab::new();
    let result = lab.run("handwriting draw Hi!");
    assert_eq!([&result["simulated_writer"], &result["strokes"]], [&json!(true), &json!(7)]);
    assert!((number(&result["paper_height"]) - 0.01).abs() < 5e-4);
    assert!(
        fs::read_to_string(lab.path(result["svg"].as_str().unwrap()))
            .unwrap()
            .contains("The writer was simulated")
    );
    let sheet =
        CsvTable::read(&lab.path(result["trajectory"].as_str().unwrap()), &["time", "force_n"])
            .unwrap();
    assert!(sheet.numbers("force_n").unwrap().unwrap().iter().any(|&force| force > 1.0));
    assert_ne!(lab.run("handwriting draw i")["svg"], result["svg"]);

    // A height that is 3 mm too low drags the pen through its lifts, and one too high leaves no
    // ink.
    let dragged = &lab.run("handwriting draw H --paper-height 0.007")["errors"];
    assert!(
        number(&dragged["ink_during_lifts"]) > 20.0 && number(&dragged["force_rms_n"]) > 0.4,
        "{dragged}"
    );
    let write = Scenario::BUILT_IN.iter().find(|(name, _)| *name == "write").unwrap().1;
    fs::write(
        lab.path("bare.toml"),
        write
            .replace("friction = 0.2 }]", "collides = false }]")
            .replace("[0.4, 0, -0.02]", "[0.4, 0, -0.2]"),
    )
    .unwrap();
    for (line, cause) in [
        ("H --paper-height 0.03", "never touched"),
        ("H --paper-height -1", "height must be"),
        ("H --scenario bare.toml", "felt no paper"),
        ("H --scenario open-drawer", "no scenario to write in"),
        ("<b>", "'<' cannot be written"),
    ] {
        assert!(lab.refusal(&format!("handwriting draw {line}")).contains(cause), "{line}");
    }
}

#[test]
fn methods_are_compared_on_held_out_writers_and_say_that_those_were_simulated() {
    let lab = Lab::new();
    let corpus = simulated_writers(|it| "HLTx".contains(it), 6, Seed(0));
    fs::create_dir(lab.path("shown")).unwrap();
    for (at, it) in corpus.demonstrations.iter().enumerate() {
        fs::write(
            lab.path(&format!("shown/{at}.csv")),
            corpus.pressing.csv(
                it.character,
                &it.writer,
                &[it.recorded.at_rate(100.0).with_lifts()],
            ),
        )
        .unwrap();
    }
    let result = lab.run("handwriting compare shown --out compared --steps 1000");
    let relative = |name: &str| {
        number(
            &result["methods"].as_array().unwrap().iter().find(|it| it["method"] == name).unwrap()
                ["relative_dtw"],
        )
    };
    assert!(
        relative("gmr") < 1.0
            && relative("gmr-unsplit") > 1.5 * relative("gmr")
            && relative("diffusion") < 3.0,
        "{:?}",
        ["gmr", "gmr-unsplit", "diffusion"].map(relative)
    );
    assert_eq!(result["simulated_writer"], true);
    assert_eq!(lab.run("handwriting fit shown --out chosen --choose-components")["characters"], 4);
    assert!(lab.refusal("handwriting fit shown --out chosen").contains("another alphabet"));
    assert!(lab.refusal("handwriting rate chosen --people shown").contains("not people"));
}

#[test]
#[ignore = "needs scikit-learn and gmr"]
fn em_and_regression_match_scikit_learn_and_gmr() {
    fn flat(value: &Value) -> Vec<f64> {
        value
            .as_array()
            .map_or_else(|| vec![number(value)], |items| items.iter().flat_map(flat).collect())
    }
    for shape in [["3000", "5", "20", "1", "50"], ["9001", "9", "6", "3", "20"]] {
        let peer = python(&Lab::new(), "mixtures.py", &shape);
        let problem: mixtures::Problem = serde_json::from_value(peer["problem"].clone()).unwrap();
        let mixture = problem.fit();
        let parts = mixture.components();
        let (regression, inputs) = problem.regression(&mixture);
        let given =
            Vec::from_iter(inputs.column_iter().map(|input| regression.predict(input.as_slice())));
        for (name, ours) in [
            ("weights", Vec::from_iter(parts.iter().map(|it| it.0))),
            ("means", parts.iter().flat_map(|it| &it.1.mean).copied().collect()),
            ("covariances", parts.iter().flat_map(|it| &it.1.covariance).copied().collect()),
            ("predictions", given.iter().flat_map(|it| &it.mean).copied().collect()),
            ("predictions", regression.means(&inputs).as_slice().to_vec()),
            ("spreads", given.iter().flat_map(|it| &it.covariance).copied().collect()),
        ] {
            let theirs = flat(&peer[name]);
            let worst = ours.iter().zip(&theirs).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            println!("{name}: {worst:.1e}");
            assert!(ours.len() == theirs.len() && worst < 1e-6, "{name}: {worst}");
        }
    }
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn letters_are_recorded_in_a_browser_learned_and_rated_blind() {
    let lab = Lab::new();
    let site = Served::start(
        &mut lab.command("handwriting record --out mine --letters Tx --repetitions 1 --writer p7"),
    );
    assert!(lab.refusal("handwriting record --out mine").contains("another process"));
    assert_eq!(python(&lab, "pages.py", &["record", &site.url]).as_array().unwrap().len(), 2);
    drop(site);

    let shown = Corpus::read(&lab.path("mine")).unwrap().demonstrations;
    let [stylus, mouse] = [0, 1].map(|at| shown[at].writing(LiftRule::Jump));
    assert_eq!((&*shown[0].writer, stylus.0.len(), mouse.0.len()), ("p7", 2, 2));
    assert!(
        (stylus.0[0][0].x - 10.0).abs() < 0.2
            && (stylus.0[0][0].y - 33.0).abs() < 0.2
            && stylus.duration() > 0.0
    );
    assert!(
        stylus.points().all(|it| (it[FORCE] - it.y / 40.0).abs() < 0.01)
            && mouse.points().all(|it| it[FORCE] == 0.5)
    );
    let fitted = lab.run("handwriting fit mine --out secret");
    assert!(
        fitted["generated"]["contact_force_n"].is_null()
            && number(&fitted["generated"]["contact_pressure"]) > 0.4
    );
    assert!(!fs::read_to_string(lab.path("secret/report.html")).unwrap().contains("(N)"));

    let site = Served::start(&mut lab.command("handwriting rate secret --people mine"));
    let seen = python(&lab, "pages.py", &["rate", &site.url]).to_string();
    assert!(
        seen.contains("strokes")
            && ["secret", "people", "p7", "gmr"].iter().all(|name| !seen.contains(name))
    );
    drop(site);
    // The script is the rater, so these ratings are synthetic.
    let ratings = lab.run("handwriting ratings");
    assert_eq!(
        [&ratings["raters"], &ratings["influences"]["The speed"]["value"]],
        [&json!(2), &json!(4.0)]
    );
    for method in ratings["methods"].as_array().unwrap() {
        assert!(
            method["ratings"] == 2
                && method["above_neutral"] == 0.5
                && (number(&method["mean"]["value"]) - 50.0).abs() < 2.0,
            "{method}"
        );
        assert!(
            (number(&method["uppercase"]["value"]) - number(&method["lowercase"]["value"])).abs()
                > 55.0,
            "{method}"
        );
    }
    assert!(
        lab.refusal("handwriting rate secret --people mine --rounds 2")
            .contains("other letters or settings")
    );
}

#[test]
#[ignore = "needs the data of Kenan et al."]
fn outside_data_of_22_writers_gives_their_figures_and_a_pangram_and_matches_the_authors() {
    use showhow::handwriting::comparison::{Method, Scores, folds};

    let lab = Lab::new();
    let result = common::json_of(lab.command("handwriting fit --out fitted").arg(outside("human")));
    assert_eq!(
        [&result["characters"], &result["demonstrations"], &result["writers"]],
        [52, 3142, 22]
    );
    for (figure, published, digit) in [("path_mm", 65.31, 0.01), ("contact_force_n", 1.268, 0.001)]
    {
        assert!((number(&result["human"][figure]) - published).abs() < digit / 2.0);
        assert!((number(&result["generated"][figure]) / published - 1.0).abs() < 0.03, "{result}");
    }
    // People are split on g and u, where the authors chose otherwise.
    let authors = Corpus::read(&outside("authors_generated")).unwrap();
    let letters = result["letters"].as_array().unwrap().iter().zip(&authors.demonstrations);
    let others = letters.filter(|(ours, theirs)| ours["strokes"] != theirs.recorded.0.len());
    assert_eq!(String::from_iter(others.map(|(_, it)| it.character)), "gu");
    assert_writes_a_pangram(&Alphabet::load(&lab.path("fitted")).unwrap());

    let folds = folds(&Corpus::read(&outside("human")).unwrap()).unwrap();
    let [ours, theirs] =
        [Method::Regression(Settings::default()), Method::Given(authors)].map(|method| {
            let mut scores = Scores::default();
            folds.iter().for_each(|[training, held_out]| {
                scores.add(&method.write(training, Seed(0)).unwrap(), held_out, Seed(0))
            });
            scores.gaps.values().map(|gaps| gaps[0]).sum::<f64>()
        });
    assert!(ours <= theirs, "{ours} against {theirs}");
}

/// Puts a question to a page, as its script does.
fn ask(site: &Served, question: Value) -> Value {
    use std::io::{Read, Write};

    let ((host, path), body) =
        (site.url["http://".len()..].split_once('/').unwrap(), question.to_string());
    let mut stream = std::net::TcpStream::connect(host).unwrap();
    let mut answer = String::new();
    write!(stream, "POST /{path} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len())
        .unwrap();
    stream.read_to_string(&mut answer).unwrap();
    serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
}

#[test]
fn a_rater_outlasts_a_restart_and_sees_unbroken_strokes_of_one_width_where_somebody_used_a_mouse() {
    let lab = Lab::new();
    // A fast stroke has long steps, and is no lift.
    for (folder, pressure) in [("people", 0.0), ("method", 0.05)] {
        let rows = (0..8).map(|at| {
            format!("{},0,{},{}\n", 4 * at, f64::from(at) / 20.0, 1.5 + pressure * f64::from(at))
        });
        fs::create_dir(lab.path(folder)).unwrap();
        for letter in ["a", "b"] {
            let text = format!("x_mm,y_mm,time,force_N\n{}", String::from_iter(rows.clone()));
            fs::write(lab.path(&format!("{folder}/{letter}.csv")), text).unwrap();
        }
    }
    let start = || Served::start(&mut lab.command("handwriting rate method --people people"));
    let [own, other] = ["a", "b"].map(|it| it.repeat(32));
    let site = start();
    let first = ask(&site, json!({"begin": {"token": own}}));
    let second = ask(&site, json!({"rate": {"token": own, "trial": 0, "rating": 10}}));
    for shown in [&first, &second].map(|it| it["strokes"].as_array().unwrap()) {
        let forces = shown[0].as_array().unwrap().iter().map(|point| number(&point[FORCE]));
        assert!(
            shown.len() == 1 && forces.into_iter().all(|it| (it - 1.25).abs() < 1e-9),
            "{shown:?}"
        );
    }
    let path = site.url.rsplit('/').next().unwrap().to_owned();
    drop(site);

    let site = start();
    assert!(site.url.ends_with(&path));
    assert_eq!(ask(&site, json!({"begin": {"token": own}})), second);
    assert_eq!(ask(&site, json!({"begin": {"token": other, "claim": 1}}))["rater"], 2);
    assert_eq!(lab.run("handwriting ratings")["unfinished"], json!(["1"]));
}

#[test]
fn each_recorded_repetition_has_its_number() {
    let lab = Lab::new();
    let site = Served::start(
        &mut lab.command("handwriting record --out mine --letters a --repetitions 2"),
    );
    let saved =
        ask(&site, json!({"save": {"number": 1, "strokes": [[[1, 1, 0.5, 0], [5, 5, 0.5, 1]]]}}));
    assert_eq!(saved["saved"], 1);
    assert!(
        fs::read_to_string(lab.path("mine/1-A_Lowercase-2.csv"))
            .unwrap()
            .contains("\nA_Lowercase,1,2,")
    );
}
