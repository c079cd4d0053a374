//! Kills, full disks, second writers and damaged files: nothing finished is lost, and nothing
//! panics.
#![cfg(target_os = "linux")]

mod common;
mod files;

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use common::Lab;
use showhow::base::{Described, Random, Seed};
use showhow::dataset::Dataset;
use showhow::dataset::mapping::Mapping;
use showhow::handwriting::{Alphabet, simulated_writers};
use showhow::policy::{Device, TrainedPolicy};
use showhow::scenarios::{OperatorProfile, Scenario};
use showhow::study::file::Study;
use showhow::study::user_study::UserStudy;

/// Every verb that writes unattended, with `OUT` for its folder.
const VERBS: [&str; 17] = [
    "collect lift-cube --modality kinesthetic --episodes 3 --out OUT",
    "replay data --out OUT",
    "render data --picture-size 32 --out OUT",
    "mix data data --out OUT",
    "curate data --by sparc --keep 2 --trim --out OUT",
    "convert data --out OUT",
    "convert data --format v2.1 --out OUT",
    "metrics data --report OUT/report.html",
    "train data --steps 60 --widths 32 --batch 32 --checkpoints 2 --out OUT",
    "export policy --out OUT",
    "import exported --out OUT",
    "study study.toml --out OUT",
    "search lift.toml --modalities vr,spacemouse --episodes 2 --parts 1 --trials 1 --confirm 5 \
     --steps 5 --widths 8 --out OUT",
    "check lift.toml --states 2 --out OUT",
    "handwriting fit letters --out OUT",
    "handwriting draw i --out OUT",
    "user-study report answers.csv --report OUT/report.html",
];

fn inputs() -> Lab {
    let lab = Lab::new();
    lab.run("collect lift-cube --modality kinesthetic --episodes 3 --out data");
    lab.run(
        "train data --denoiser unet --prediction noise --widths 8,16 --steps 2 --batch 4 \
             --out policy",
    );
    lab.run("export policy --out exported");
    let lift = Scenario::BUILT_IN.iter().find(|(name, _)| *name == "lift-cube").unwrap().1;
    let study = "name = 's'\nscenarios = ['lift.toml']\ntrials = 2\nprobes = 0\npolicy = { steps \
                 = 5, widths = [8] }\ngrid = { modality = ['vr'], episodes = [2] }";
    let answers = "participant,modality,mental\nsynthetic,vr,3\nsynthetic,mouse,4\n";
    for (name, text) in [
        ("lift.toml", &*lift.replace("time_limit = 20", "time_limit = 8")),
        ("study.toml", study),
        ("answers.csv", answers),
    ] {
        fs::write(lab.path(name), text).unwrap();
    }
    fs::create_dir(lab.path("letters")).unwrap();
    let corpus = simulated_writers(|it| "it".contains(it), 3, Seed(0));
    for (at, it) in corpus.demonstrations.iter().enumerate() {
        fs::write(
            lab.path(&format!("letters/{at}.csv")),
            corpus.pressing.csv(
                it.character,
                &it.writer,
                &[it.recorded.at_rate(100.0).with_lifts()],
            ),
        )
        .unwrap();
    }
    lab
}

/// It succeeded, or else it was refused in words for one of these causes.
fn assert_ended_well(output: &Output, causes: &[&str], line: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    let is_refused =
        output.status.code() == Some(1) && causes.iter().any(|cause| message.contains(cause));
    assert!(
        (output.status.success() || is_refused) && !message.contains("panicked"),
        "{line}: {message}"
    );
}

/// Runs each verb undisturbed, then through `disturb` and once more, and expects the same files.
fn each_verb_recovers(disturb: impl Fn(&Lab, &str, Duration, &mut Random)) {
    let lab = inputs();
    let mut random = Seed(0).random();
    let before = lab.files("data");
    for verb in VERBS {
        let line = verb.replace("OUT", "out");
        let started = Instant::now();
        lab.run(&line);
        let usual = started.elapsed();
        fs::rename(lab.path("out"), lab.path("whole")).unwrap();
        disturb(&lab, &line, usual, &mut random);
        assert_ended_well(&lab.command(&line).output().unwrap(), &["exists already"], &line);
        println!("{line}");
        lab.assert_same_files("whole", "out");
        ["whole", "out"].iter().for_each(|it| fs::remove_dir_all(lab.path(it)).unwrap());
    }
    assert!(lab.files("data") == before);
}

#[test]
fn each_verb_that_is_killed_at_random_moments_ends_with_the_same_files() {
    each_verb_recovers(|lab, line, usual, random| {
        // A run that ends before its kill proves nothing, so its work is taken away and the next
        // kill comes sooner.
        let mut landed = 0;
        let mut longest = usual;
        for _ in 0..40 {
            let mut child = lab.command(line).spawn().unwrap();
            std::thread::sleep(longest.mul_f64((random.symmetric() + 1.0) / 2.0));
            if child.kill().and_then(|()| child.wait()).unwrap().signal().is_some() {
                landed += 1;
            } else {
                fs::remove_dir_all(lab.path("out")).unwrap();
                longest /= 2;
            }
            if landed == 4 {
                return;
            }
        }
        panic!("only {landed} kills landed on `{line}`");
    });
}

#[test]
fn of_two_writers_on_one_folder_the_second_is_refused_or_does_no_harm() {
    each_verb_recovers(|lab, line, _, _| {
        let outputs = [(); 2]
            .map(|()| lab.command(line).spawn().unwrap())
            .map(|it| it.wait_with_output().unwrap());
        outputs.iter().for_each(|it| {
            assert_ended_well(it, &["another process is writing", "exists already"], line)
        });
        assert!(outputs.iter().any(|it| it.status.success()), "{line}");
    });
}

#[test]
fn no_verb_removes_or_replaces_what_is_not_its_own() {
    let lab = inputs();
    // A source may have any name, that of the output with an ending included.
    for (source, line) in [
        ("data", "curate out.partial --drop 0 --out out"),
        ("data", "mix out.partial --out out"),
        ("data", "convert out.partial --out out"),
        ("data", "convert out.steps.partial --out out"),
        ("data", "render out.partial --picture-size 32 --out out"),
        ("policy", "export out.partial --out out"),
        ("exported", "import out.partial --out out"),
    ] {
        let name = line.split(' ').nth(1).unwrap();
        let before = lab.files(source);
        fs::rename(lab.path(source), lab.path(name)).unwrap();
        lab.run(line);
        assert!(lab.files(name) == before, "{line}");
        fs::rename(lab.path(name), lab.path(source)).unwrap();
        fs::remove_dir_all(lab.path("out")).unwrap();
    }

    // Somebody's file may have the name of one of ours.
    for (file, line) in [
        ("out.showhow-scratch/content/notes.json", "mix data --out out"),
        ("check/check.json", "check lift.toml --out check"),
        ("draw/errors.json", "handwriting draw i --out draw"),
        ("fit/alphabet.json", "handwriting fit letters --out fit"),
        ("study/study.json", "study study.toml --out study"),
        ("report-figures/notes.json", "metrics data --report report.html"),
    ] {
        fs::create_dir_all(lab.path(file).parent().unwrap()).unwrap();
        fs::write(lab.path(file), r#"{"seed": 1}"#).unwrap();
        assert!(lab.refusal(line).contains("stay"), "{line}");
        assert_eq!(fs::read_to_string(lab.path(file)).unwrap(), r#"{"seed": 1}"#);
    }
}

#[test]
#[ignore = "needs unshare, to mount a small disk"]
fn each_verb_names_a_full_disk_and_goes_on_once_there_is_room() {
    each_verb_recovers(|lab, line, _, random| {
        // The folder lies on a disk that holds part of it, and what got there is moved to a larger
        // one.
        let pages = 1 + random
            .below(lab.files("whole").values().map(Vec::len).sum::<usize>().div_ceil(8192));
        let script = format!(
            r#"mkdir -p small && mount -t tmpfs -o size={}k none small && "$@"; status=$?; cp -a small/. .; exit $status"#,
            4 * pages
        );
        let mut command = Command::new("unshare");
        command.args([
            "--mount",
            "--map-root-user",
            "sh",
            "-c",
            &script,
            "sh",
            env!("CARGO_BIN_EXE_showhow"),
        ]);
        let output = command
            .args(line.replace(" out", " small/out").split(' '))
            .current_dir(lab.path(""))
            .output()
            .unwrap();
        assert!(!output.status.success(), "{line} fitted into {pages} pages");
        assert_ended_well(&output, &["No space left"], line);
    });
}

/// Cut short, with a run of bytes overwritten, or with one bit flipped.
fn damage(bytes: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let kind = random.below(4);
    let at = random.below(bytes.len());
    match kind {
        0 => bytes.truncate(at),
        1 => bytes.iter_mut().skip(at).take(8).for_each(|byte| *byte = random.below(256) as u8),
        _ => bytes[at] ^= 1 << random.below(8),
    }
    bytes
}

#[test]
fn damaged_datasets_checkpoints_and_alphabets_never_panic_and_what_is_cut_short_never_loads() {
    let lab = inputs();
    let mut random = Seed(0).random();
    lab.run("handwriting fit letters --out alphabet --components 2");
    let open = |folder: &str| match folder {
        "data" => Dataset::open(&lab.path(folder))
            .is_ok_and(|it| it.episodes(|_| true).all(|episode| episode.is_ok())),
        "policy" => TrainedPolicy::load(&lab.path(folder), Device::Cpu).is_ok(),
        _ => Alphabet::load(&lab.path(folder))
            .is_ok_and(|it| it.letters.values().all(|letter| letter.write().duration() > 0.0)),
    };
    // The last figure is the most that may still open, in percent: damage to a value can leave a
    // file well formed.
    for (file, rounds, most) in [
        ("data/data/chunk-000/file-000.parquet", 1500, 2),
        ("data/meta/episodes/chunk-000/file-001.parquet", 600, 2),
        ("data/meta/tasks.parquet", 300, 5),
        ("data/meta/info.json", 200, 15),
        ("data/meta/showhow.json", 100, 20),
        ("policy/config.json", 200, 15),
        ("policy/weights.safetensors", 60, 0),
        ("alphabet/alphabet.json", 200, 10),
    ] {
        let whole = fs::read(lab.path(file)).unwrap();
        let folder = file.split('/').next().unwrap();
        let mut opened = 0;
        for _ in 0..rounds {
            let damaged = damage(&whole, &mut random);
            fs::write(lab.path(file), &damaged).unwrap();
            let opens = open(folder);
            assert!(
                !opens || damaged.len() == whole.len(),
                "{file} opens when it is cut to {} bytes",
                damaged.len()
            );
            opened += usize::from(opens);
        }
        println!("{file}: {opened} of {rounds}");
        assert!(100 * opened <= most * rounds, "{file}: {opened} of {rounds}");
        fs::write(lab.path(file), whole).unwrap();
        assert!(open(folder), "{file}");
    }
}

#[test]
fn damaged_toml_files_never_panic() {
    fn read_damaged<T: Described>(go_on: impl Fn(T)) {
        let mut random = Seed(0).named(T::KIND).random();
        let mut refused = 0;
        for (_, text) in T::BUILT_IN.iter().cycle().take(1000) {
            let damaged = damage(text.as_bytes(), &mut random);
            T::parse(&String::from_utf8_lossy(&damaged), "".as_ref())
                .map_or_else(|_| refused += 1, &go_on);
        }
        assert!((100..1000).contains(&refused), "{}: {refused}", T::KIND);
    }
    read_damaged(|scenario| {
        drop(
            showhow::sim::Simulator::new(scenario)
                .map(|it| it.inspect(&showhow::teach::trial_states(Seed(0), 1))),
        )
    });
    read_damaged(|study: Study| study.scenarios.iter().for_each(|it| drop(study.variants(it))));
    read_damaged(|study: UserStudy| drop((study.order(7), study.tasks_of(7))));
    read_damaged::<OperatorProfile>(drop);
    read_damaged::<Mapping>(drop);
}

#[test]
fn input_past_a_stated_limit_is_refused_without_being_worked_on() {
    let lab = Lab::new();
    for name in ["huge.toml", "huge.csv"] {
        fs::File::create(lab.path(name)).unwrap().set_len(1 << 36).unwrap();
    }
    fs::write(lab.path("deep.toml"), format!("name = {}", "[".repeat(100_000))).unwrap();
    let sweep = format!("{:?}", Vec::from_iter(1..=300));
    fs::write(lab.path("wide.toml"), format!("name = 'w'\ntrials = 2\nscenarios = ['lift-cube']\n[grid]\nmodality = ['vr', 'spacemouse']\nepisodes = {sweep}\npolicy = [{}]", "{},".repeat(300))).unwrap();
    for (line, cause) in [
        ("check huge.toml", "limit of 1 MiB"),
        ("study deep.toml", "recurs"),
        ("study wide.toml", "to 2000"),
        ("metrics huge.csv", "limit of 256 MiB"),
        ("user-study report huge.csv", "limit of 256 MiB"),
        ("handwriting fit . --out new", "limit of 256 MiB"),
        (&format!("handwriting draw {}", "o".repeat(2001)), "limit of 2000"),
        ("search lift-cube --episodes 100 --parts 100", "limit of 500"),
    ] {
        let message = lab.refusal(line);
        assert!(message.contains(cause), "{line}: {}", &message[..message.len().min(300)]);
    }
}
