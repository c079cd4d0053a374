//! The command line on a whole rig: franka-sim, an ffmpeg test source, and a script at the
//! terminal.

use std::process::Command;
use std::time::Duration;

use nix::sys::termios::{LocalFlags, tcgetattr};
use serde_json::json;
use showhow::dataset::{ACTION, Dataset, Provenance, STATE};
use showhow::robot::Robot;

use crate::common::Lab;
use crate::franka::{connect, with_peer};
use crate::person::{CAMERA, Person, ROBOT, set_up};

const COLLECT: &str = "collect push-sanitizer --modality spacemouse --episodes 9 --out";
pub const DEMONSTRATION: &str = "begin the demonstration";

/// Judges by the joints that the way home would move, against the pose that the peer starts in.
fn assert_unmoved() {
    let joints = connect().observe().unwrap().joints;
    assert!(
        [(1, 0.0), (3, -1.57), (5, 1.57)]
            .iter()
            .all(|&(at, start)| (joints[at] - start).abs() < 0.005),
        "{joints}"
    );
}

pub fn made(lab: &Lab, name: &str) -> Vec<Provenance> {
    let dataset = Dataset::open(&lab.path(name)).unwrap();
    dataset.episodes(|_| true).map(|episode| episode.unwrap().provenance.unwrap()).collect()
}

#[test]
#[ignore = "needs franka-sim and ffmpeg"]
fn a_rig_is_checked_and_taught_by_spacemouse_and_by_hand_and_runs_what_it_learned() {
    with_peer(&[], |_server| {
        let lab = Lab::new();
        drop(connect());
        let _puck = set_up(&lab, CAMERA);
        let doctor = lab.run(&format!("doctor {ROBOT}"));
        let state = |part: &str| {
            doctor["parts"].as_array().unwrap().iter().find(|it| it["part"] == part).unwrap()["state"].clone()
        };
        assert_eq!(doctor["robot"]["connected"], true);
        assert_eq!(
            ["arm", "mode", "hand", "SpaceMouse", "camera side", "wrist sensor"].map(state),
            ["ok"; 6]
        );

        // A key that is held down allows nothing.
        let mut person = Person::start(&lab, &format!("{COLLECT} puck-data"));
        for _ in 0..60 {
            person.press("\n");
            std::thread::sleep(Duration::from_millis(50));
        }
        person.answer("MOVES home", "");
        std::thread::sleep(Duration::from_secs(1));
        person.press("q");
        assert_eq!(person.result()["episodes"], 0);
        assert_unmoved();

        let mut person = Person::start(&lab, &format!("{COLLECT} puck-data"));
        for keys in ["1r", "2n", "3q"] {
            person.begin(DEMONSTRATION).press(keys);
        }
        let result = person.result();
        assert_eq!(
            [&result["episodes"], &result["attempts"], &result["simulated_operator"]],
            [&json!(2), &json!(3), &json!(false)]
        );
        assert!(
            person.told.contains("demonstration state 1 of push-sanitizer")
                && person.told.contains("bottle: x ")
        );
        assert!(person.told.contains("match.png") && lab.path("references/match.png").exists());
        let dataset = Dataset::open(&lab.path("puck-data")).unwrap();
        let episode = dataset.episodes(|_| true).next().unwrap().unwrap();
        let states = episode.matrix(STATE).unwrap();
        let ages = episode.matrix("picture_age").unwrap();
        assert!(states.row(states.height() - 1)[0] - states.row(0)[0] > 0.02, "{states:?}");
        assert!(
            ages.values.iter().all(|age| (0.0..0.5).contains(age))
                && ages.values.iter().any(|&age| age > 0.0)
        );
        let pictures = dataset.pictures(&episode, "observation.images.side", [48, 36]).unwrap();
        assert!(pictures.len() == states.height() && pictures[0] != pictures[pictures.len() - 1]);

        let mut person = Person::start(
            &lab,
            "collect push-sanitizer --modality kinesthetic --replay force --episodes 1 --out \
             guided",
        );
        person.answer("MOVES home", "g").answer("loose", "\n").begin(DEMONSTRATION).press(" ");
        std::thread::sleep(Duration::from_millis(500));
        person.press("n");
        person.begin("MOVES BY ITSELF").answer("How many", "3").result();
        let replayed =
            Dataset::open(&lab.path("guided")).unwrap().episodes(|_| true).next().unwrap().unwrap();
        let actions = replayed.matrix(ACTION).unwrap();
        assert_eq!([0, actions.height() - 1].map(|frame| actions.row(frame)[6]), [0.0, 1.0]);
        assert_eq!(
            (&*made(&lab, "guided")[0].backend, made(&lab, "guided/recordings").len()),
            ("franka", 1)
        );
        // A kill during its replay does not take a recording with it.
        let mut person = Person::start(
            &lab,
            "collect push-sanitizer --modality kinesthetic --episodes 1 --out killed",
        );
        person.begin(DEMONSTRATION).press("n");
        person.answer("MOVES home", "").showhow.signal("KILL");
        assert_eq!(made(&lab, "killed/recordings").len(), 1);
        drop(person);

        let mut person = Person::start(&lab, "replay guided --method pose --out again");
        assert_eq!(person.begin("MOVES BY ITSELF").answer("How many", "2").result()["episodes"], 0);

        for seed in [0, 1] {
            lab.run(&format!(
                "train puck-data guided --out policy-{seed} --steps 150 --batch 8 --widths 64 \
                 --seed {seed}"
            ));
        }
        let eval = "eval policy-0 push-sanitizer --trials 2 --time-limit 2 --against policy-1";
        let mut person = Person::start(&lab, eval);
        person.begin("MOVES BY ITSELF").press("3");
        person.begin("MOVES BY ITSELF").answer("How many", "n").answer("MOVES home", "q");
        assert_eq!(person.end().0, 1);
        assert!(!person.told.contains("policy-"), "{}", person.told);
        let mut person = Person::start(&lab, eval);
        person.begin("MOVES BY ITSELF").press("1f");
        let result = person.begin("MOVES BY ITSELF").answer("How many", "1").result();
        for policy in [&result, &result["against"][0]] {
            assert_eq!(
                [
                    &policy["in_distribution"]["success_rate"],
                    &policy["out_of_distribution"]["success_rate"]
                ],
                [1.0, 0.0]
            );
            assert_eq!([&policy["reflexes"], &policy["stages"][0]["reached"]], [0.0, 1.0]);
            println!("{} late steps", policy["late_steps"]);
        }
        assert!(!lab.path("puck-data/broken").exists() && !lab.path("guided/broken").exists());
    });
}

#[test]
#[ignore = "needs franka-sim"]
fn the_terminal_echoes_again_after_one_ctrl_c_and_after_two() {
    with_peer(&[], |_| {
        let lab = Lab::new();
        let terminal = nix::pty::openpty(None, None).unwrap();
        let echoes = || {
            tcgetattr(&terminal.slave)
                .unwrap()
                .local_flags
                .contains(LocalFlags::ECHO | LocalFlags::ICANON)
        };
        drop(connect());
        // Two signals of one kind would merge while it is stopped.
        for signals in [&["INT"][..], &["STOP", "INT", "TERM", "CONT"]] {
            let _puck = set_up(&lab, "");
            let mut person = Person::at(
                terminal.slave.try_clone().unwrap().into(),
                &lab,
                &format!("{COLLECT} out"),
            );
            while !person.listen().unwrap().contains("MOVES home") {}
            assert!(!echoes());
            signals.iter().for_each(|signal| person.showhow.signal(signal));
            assert!(person.end().0 == 130 && echoes(), "{signals:?}: {}", person.told);
        }
    });
}

#[test]
#[ignore = "needs franka-sim and ffmpeg"]
fn each_fault_ends_the_command_and_keeps_the_finished_episode_and_the_broken_one() {
    with_peer(&[], |server| {
        let lab = Lab::new();
        drop(connect());
        for (out, cause, status) in [
            ("ctrl-c", "interrupted", 130),
            ("frozen", "camera `side`: it is frozen", 1),
            ("unplugged", "SpaceMouse is gone", 1),
            ("vanished", "127.0.0.1", 1),
        ] {
            let puck = set_up(&lab, CAMERA);
            let mut person = Person::start(&lab, &format!("{COLLECT} {out}"));
            person.begin(DEMONSTRATION).press("n");
            let showhow = person.begin(DEMONSTRATION).showhow.0.id().to_string();
            match out {
                "ctrl-c" => person.showhow.signal("INT"),
                "frozen" => {
                    assert!(
                        Command::new("pkill")
                            .args(["-STOP", "-P", &showhow, "ffmpeg"])
                            .status()
                            .unwrap()
                            .success()
                    )
                }
                "unplugged" => drop(puck),
                _ => server.signal("KILL"),
            }
            assert!(person.end().0 == status && person.told.contains(cause), "{}", person.told);
            let finished = made(&lab, out);
            let broken = made(&lab, &format!("{out}/broken/episodes"));
            assert!(
                finished.len() == 1 && finished[0].outcome.success && finished[0].fault.is_none()
            );
            assert!(
                broken.len() == 1
                    && !broken[0].outcome.success
                    && broken[0].fault.as_ref().unwrap().contains(cause)
            );
            // An arm that was left to its own reflex would refuse this.
            assert!(out == "vanished" || connect().observe().is_ok());
        }
        std::fs::remove_file(lab.path("rig.toml")).unwrap();
        let doctor = lab.command(&format!("doctor {ROBOT}")).output().unwrap();
        let report: serde_json::Value = serde_json::from_slice(&doctor.stdout).unwrap();
        assert_eq!((doctor.status.code(), &report["robot"]["connected"]), (Some(1), &json!(false)));
    });
}

#[test]
#[ignore = "needs franka-sim"]
fn after_a_reflex_the_attempt_is_kept_and_marked_and_the_person_is_asked() {
    with_peer(&["count lost packets"], |_server| {
        let lab = Lab::new();
        drop(connect());
        // A busy machine can trip the reflex on the way home, which ends the command. It is then
        // started again.
        for _ in 0..8 {
            let _puck = set_up(&lab, "");
            let mut person = Person::start(&lab, &format!("{COLLECT} data"));
            while let Some(line) = person.listen() {
                if line.starts_with("Running") {
                    std::thread::sleep(Duration::from_millis(300));
                    person.showhow.signal("STOP");
                    std::thread::sleep(Duration::from_millis(300));
                    person.showhow.signal("CONT");
                } else if line.contains("MOVES home")
                    && Dataset::exists(&lab.path("data/broken/episodes"))
                {
                    person.press("q");
                    assert_eq!(person.result()["episodes"], 0);
                    assert!(person.told.contains("Enter: recover"), "{}", person.told);
                    let fault = made(&lab, "data/broken/episodes").remove(0).fault.unwrap();
                    return assert!(
                        fault.contains("reflex") && fault.contains("communication_constraints"),
                        "{fault}"
                    );
                } else if line.contains("Enter:") {
                    person.press("\n");
                }
            }
        }
        panic!("no attempt got as far as its reflex");
    });
}

#[test]
#[ignore = "needs franka-sim and ffmpeg"]
fn what_does_not_fit_the_rig_is_refused_before_anything_moves() {
    with_peer(&[], |_server| {
        let lab = Lab::new();
        drop(connect());
        let _puck = set_up(&lab, &format!("workspace_min = [0.15, -0.6, 0.3]\n{CAMERA}"));
        lab.run(
            "collect push-sanitizer --modality kinesthetic --episodes 1 --out guided \
                 --cameras --picture-size 32",
        );
        lab.run("train guided --out state --steps 1");
        lab.run("train guided --out cameras --steps 1 --inputs cameras");
        std::fs::remove_file(lab.path("guided/meta/showhow.json")).unwrap();
        lab.run("train guided --out undeclared --steps 1 --inputs cameras");
        for (line, cause) in [
            ("eval state push-sanitizer", "needs the poses of objects"),
            ("eval undeclared push-sanitizer", "may not move an arm"),
            ("eval cameras push-sanitizer", "the cameras here are side"),
            ("replay guided --out new", "is outside the workspace"),
            (
                "collect push-sanitizer --modality vr --operator simulated --episodes 1 --out new",
                "cannot work a real arm",
            ),
            (
                "collect push-sanitizer --modality keyboard --episodes 1 --out keys",
                "only in the simulator",
            ),
            ("study operators", "only in simulation"),
        ] {
            let mut person = Person::start(&lab, line);
            assert!(
                person.end().0 == 1
                    && person.told.contains(cause)
                    && !person.told.contains("Enter"),
                "{line}: {}",
                person.told
            );
        }
        assert_unmoved();
    });
}

#[test]
#[ignore = "needs franka-sim and ffmpeg"]
fn a_study_collects_by_turns_trains_elsewhere_without_the_rig_and_evaluates_blind() {
    with_peer(&[], |_server| {
        let lab = Lab::new();
        let elsewhere = Lab::new();
        let study = r#"
            name = "real"
            scenarios = ["push-sanitizer"]
            trials = 2
            probes = 0
            switch_every = 1
            policy = { steps = 100, batch = 8, widths = [64] }
            grid = { modality = ["kinesthetic", "spacemouse"], episodes = [2] }
        "#;
        [&lab, &elsewhere]
            .iter()
            .for_each(|it| std::fs::write(it.path("real.toml"), study).unwrap());
        let _puck = set_up(&lab, CAMERA);
        let _ = connect();
        let mut person = Person::start(&lab, "study real.toml --phase collect");
        assert_eq!(person.agree().result()["forecast"]["labour"]["resets"], json!([6, 4]));
        let turns = Vec::from_iter(
            person
                .told
                .lines()
                .filter_map(|line| line.strip_prefix("The modality is now "))
                .map(|it| &it[..1]),
        );
        assert_eq!(turns, ["k", "s", "s", "k"]);
        assert!(
            lab.refusal(&format!("study real.toml --phase eval {ROBOT}")).contains("--phase train")
        );

        std::fs::rename(lab.path("showhow-study"), elsewhere.path("showhow-study")).unwrap();
        elsewhere.run("study real.toml --phase train --robot franka");
        std::fs::rename(elsewhere.path("showhow-study"), lab.path("showhow-study")).unwrap();
        let mut person = Person::start(&lab, "study real.toml --phase eval");
        let result = person.agree().result();
        assert!(
            !person.told.contains("kinesthetic") && person.told.matches("Running").count() == 4,
            "{}",
            person.told
        );
        assert_eq!(
            [&result["cells"][0]["success_rate"], &result["cells"][1]["success_rate"]],
            [1.0; 2]
        );
        let report = std::fs::read_to_string(result["report"].as_str().unwrap()).unwrap();
        assert!(report.contains("On the rig") && !report.to_lowercase().contains("simulat"));

        // More trials ask only for the new ones.
        std::fs::write(lab.path("real.toml"), study.replace("trials = 2", "trials = 3")).unwrap();
        let mut person = Person::start(&lab, "study real.toml --phase eval");
        assert_eq!(person.agree().result()["forecast"]["labour"]["resets"], json!([0, 2]));
        assert_eq!(person.told.matches("Running").count(), 2, "{}", person.told);
    });
}

#[test]
#[ignore = "needs franka-sim"]
fn a_served_policy_moves_the_arm_only_if_it_is_vouched_for_and_its_silence_holds_the_arm() {
    with_peer(&[], |_server| {
        let lab = Lab::new();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let _puck = set_up(&lab, "");
        let _ = connect();
        let eval = format!(
            "eval ws://{} push-sanitizer --trials 1 --timeout 3 --log trials",
            listener.local_addr().unwrap()
        );
        // It has no metadata, answers with eight steps of 1 cm along y, and then falls silent.
        let row = [&b"\x97\x00\xca"[..], &0.01f32.to_be_bytes(), &[0; 5]].concat();
        let chunk = [&b"\x81\xa7actions\x98"[..], &row.repeat(8)].concat();
        std::thread::spawn(move || {
            for mut socket in
                listener.incoming().map(|stream| tungstenite::accept(stream.unwrap()).unwrap())
            {
                let mut replies =
                    [vec![0x80], chunk.clone()].into_iter().map(tungstenite::Message::binary);
                while replies.next().is_none_or(|it| socket.send(it).is_ok())
                    && socket.read().is_ok()
                {}
            }
        });
        let mut person = Person::start(&lab, &eval);
        assert!(
            person.end().0 == 1 && person.told.contains("may not move an arm"),
            "{}",
            person.told
        );
        assert_unmoved();

        let mut person = Person::start(&lab, &format!("{eval} --pose-deltas"));
        assert!(
            person.begin("MOVES BY ITSELF").end().0 == 1 && person.told.contains("the arm is held"),
            "{}",
            person.told
        );
        let sideways = connect().observe().unwrap().pose.translation.y;
        assert!((0.005..0.08).contains(&sideways), "{sideways}");
    });
}

#[test]
#[ignore = "needs franka-sim"]
fn a_participant_goes_through_a_user_study_on_the_rig() {
    with_peer(&[], |_server| {
        let lab = Lab::new();
        let _puck = set_up(&lab, "");
        let _ = connect();
        let protocol = "name = 'two'\nmodalities = ['spacemouse', 'kinesthetic']\npractice = \
                        'push-sanitizer'\ntasks = [['push-sanitizer']]\ndemonstrations = 1";
        std::fs::write(lab.path("two.toml"), protocol).unwrap();
        let mut person = Person::start(&lab, "user-study run two.toml");
        person.answer("Type one of", "7\n");
        for modality in ["spacemouse", "kinesthetic"] {
            person
                .answer(&format!("Next is `{modality}`"), "\n")
                .answer("MOVES home", "q")
                .answer("confident", "r\n");
            person.answer("Press Enter", "\n").begin(DEMONSTRATION).press("n");
            if modality == "kinesthetic" {
                person.begin("MOVES BY ITSELF").press("n");
            }
            for _ in 0..6 {
                person.answer("Type one of 1", "3\n");
            }
        }
        assert_eq!(
            person.answer("one task", "k\n").answer("hundreds", "s\n").result()["participant"],
            "P01"
        );
        let result = lab.run("user-study report");
        assert_eq!(
            (result["quality"].as_array().unwrap().len(), &result["simulated_operator"]),
            (2, &json!(false))
        );
        assert_eq!(
            made(&lab, "showhow-user-study/demonstrations/P01/kinesthetic/push-sanitizer")[0]
                .backend,
            "franka"
        );
    });
}

#[test]
fn the_real_preset_states_its_resets_hours_and_detectable_difference_without_a_rig() {
    let labour = &Lab::new().run("study paper-real --robot franka --dry-run")["forecast"]["labour"];
    // Three tasks of 50 guided and 100 teleoperated demonstrations, and 11 policies of 40 trials.
    assert_eq!(labour["resets"], json!([3 * (2 * 50 + 100), 11 * 40]));
    assert_eq!(
        [&labour["hours"], &labour["detectable_points"]].map(|it| it.as_f64().unwrap().round()),
        [13.0, 31.0]
    );
}

#[test]
#[ignore = "needs franka-sim"]
fn the_arm_writes_at_a_given_height_and_gives_up_where_it_feels_no_paper() {
    with_peer(&[], |_server| {
        let lab = Lab::new();
        let _puck = set_up(&lab, "");
        let _ = connect();
        let result = Person::start(&lab, "handwriting draw Hi --paper-height 0.01")
            .begin("MOVES BY ITSELF")
            .result();
        println!("{}", result["errors"]);
        assert!(
            result["errors"]["position_rms_mm"].as_f64().unwrap() < 1.0
                && result["errors"]["force_rms_n"].is_null()
        );
        assert_eq!([&result["strokes"], &result["simulated"]], [&json!(5), &json!(false)]);

        // The peer feels no force.
        let mut person = Person::start(&lab, "handwriting draw Hi");
        assert!(
            person.begin("MOVES BY ITSELF").end().0 == 1 && person.told.contains("felt no paper"),
            "{}",
            person.told
        );
    });
}
