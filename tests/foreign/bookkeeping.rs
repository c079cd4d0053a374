//! Nothing leaks into an evaluation, and no result is stale or takes another's place.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use showhow::base::Described;
use showhow::scenarios::Scenario;

use crate::common::Lab;
use crate::read_json;

const TINY: &str = "--steps 2 --widths 16 --batch 8";

fn collect(lab: &Lab, modality: &str, out: &str) {
    lab.run(&format!("collect lift-cube --modality {modality} --episodes 4 --out {out}"));
}

fn write_study(lab: &Lab, scenarios: &str, data: &str) {
    let head = "name = 'x'\ntrials = 2\nprobes = 0\nreplicates = 2\npolicy = { steps = 2, widths \
                = [16], batch = 8 }";
    let text =
        format!("{head}\nscenarios = [{scenarios}]\n[[condition]]\nname = 'a'\ndata = [{data}]");
    fs::write(lab.path("study.toml"), text).unwrap();
}

fn lift_cube() -> &'static str {
    Scenario::BUILT_IN.iter().find(|(name, _)| *name == "lift-cube").unwrap().1
}

#[test]
fn two_collections_with_one_seed_are_mixed_once_and_never_on_both_sides_of_a_split() {
    let lab = Lab::new();
    ["monday", "tuesday"].iter().for_each(|out| collect(&lab, "vr", out));
    let mixed = lab.run("mix monday tuesday --out both");
    assert_eq!([&mixed["episodes"], &mixed["repeats"]], [4, 4]);
    lab.run(&format!("train monday tuesday --held-out 0.25 {TINY} --out policy"));
    let config = read_json(lab.path("policy/config.json"));
    assert_eq!(
        BTreeSet::from_iter(config["trained_on"].as_array().unwrap().iter().map(Value::as_str))
            .len(),
        3
    );
}

#[test]
fn equal_pools_cover_every_start_and_an_edit_of_their_metadata_is_trained_on_anew() {
    let lab = Lab::new();
    ["vr", "spacemouse"].iter().for_each(|modality| collect(&lab, modality, modality));
    write_study(
        &lab,
        "'lift-cube'",
        "{ dataset = 'vr', episodes = 2 }, { dataset = 'spacemouse', episodes = 2 }",
    );
    let report = lab.run("study study.toml --out out");
    assert!(report["intervals"].as_str().unwrap().contains("share the demonstrations"));
    assert_eq!(report["cells"].as_array().unwrap().len(), 2);
    for cell in report["cells"].as_array().unwrap() {
        let taken =
            cell["datasets"].as_array().unwrap().iter().flat_map(|it| it[1].as_array().unwrap());
        assert_eq!(BTreeSet::from_iter(taken.map(Value::as_u64)).len(), 4, "{cell}");
    }

    let cells = || fs::read_dir(lab.path("out/cells")).unwrap().count();
    let before = cells();
    let file = lab.path("vr/meta/provenance/episode-000000.json");
    let mut provenance = read_json(file.clone());
    provenance["operator"] = json!("somebody else");
    fs::write(file, provenance.to_string()).unwrap();
    lab.run("study study.toml --out out");
    assert!(cells() > before);
    assert!(lab.refusal("metrics vr --report out/report.html").contains("of this kind"));
}

#[test]
fn a_scene_that_never_varies_has_no_trial_out_of_distribution_and_scenarios_of_one_name_do_not_merge()
 {
    let lab = Lab::new();
    let start = lift_cube().find("[[vary]]").unwrap();
    let end = lift_cube().find("[[stage]]").unwrap();
    fs::write(
        lab.path("fixed.toml"),
        format!("vary = []\n{}{}", &lift_cube()[..start], &lift_cube()[end..]),
    )
    .unwrap();
    collect(&lab, "vr", "data");
    lab.run(&format!("train data {TINY} --out policy"));
    let result = lab.run("eval policy fixed.toml --trials 2 --time-limit 1");
    assert_eq!(
        [&result["in_distribution"]["trials"], &result["out_of_distribution"]["trials"]],
        [2, 0]
    );

    fs::write(lab.path("copy.toml"), lift_cube()).unwrap();
    for (scenarios, cause) in
        [("'fixed.toml'", "no [[vary]]"), ("'lift-cube', 'copy.toml'", "would merge")]
    {
        write_study(&lab, scenarios, "{ modality = 'vr', episodes = 2 }");
        assert!(lab.refusal("study study.toml --out out").contains(cause));
    }
}

#[test]
fn an_unfinished_training_is_not_passed_off_as_a_later_step() {
    let lab = Lab::new();
    collect(&lab, "vr", "data");
    lab.run(&format!("train data {TINY} --out policy"));
    let mut config = read_json(lab.path("policy/config.json"));
    config["settings"]["steps"] = json!(50);
    fs::write(lab.path("policy/config.json"), config.to_string()).unwrap();
    assert!(lab.refusal("eval policy lift-cube --step 50").contains("come to step 2"));
}

#[test]
fn each_report_has_its_own_figures_and_a_new_one_takes_only_the_old_ones_away() {
    let lab = Lab::new();
    collect(&lab, "vr", "data");
    fs::write(lab.path("speeds.csv"), "time,speed\n0,0\n1,2\n2,1\n3,0\n").unwrap();
    let figures = |name: &str| {
        let entries = fs::read_dir(lab.path(&format!("{name}-figures"))).unwrap();
        BTreeSet::from_iter(entries.map(|entry| entry.unwrap().file_name()))
    };
    lab.run("metrics data --report 甲.html");
    lab.run("metrics speeds.csv --report 乙.html");
    assert!(figures("甲").len() > figures("乙").len());
    assert!(fs::read_to_string(lab.path("甲.html")).unwrap().contains("href=\"%E7%94%B2-figures/"));

    fs::write(lab.path("甲-figures/mine.svg"), "").unwrap();
    lab.run("metrics speeds.csv --report 甲.html");
    assert_eq!(Vec::from_iter(figures("甲").difference(&figures("乙"))), ["mine.svg"]);
}
