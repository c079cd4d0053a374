//! The command line on the twin: a day's work with contact, and each thing that can go wrong on the
//! way.

use std::time::Duration;

use nalgebra::Vector3;
use serde_json::{Value, json};
use showhow::base::Described;
use showhow::dataset::Dataset;
use showhow::robot::Joints;
use showhow::scenarios::Scenario;
use showhow::sim::twin::{Mode, Request, TwinSettings};

use crate::bench::{AT_REST, Bench, CAUTIOUS, hurried, load};
use crate::common::Lab;
use crate::conformance::scenario;
use crate::person::{Person, plug_in_puck};
use crate::rig::{DEMONSTRATION, made};

const GUIDE: &str =
    "collect push-sanitizer --modality kinesthetic --replay pose --episodes 1 --out data";
const BY_ITSELF: &str = "MOVES BY ITSELF";

fn bench(settings: TwinSettings) -> Bench {
    Bench::new(scenario(), settings)
}

/// What `doctor` says of one part, which must be in this state.
fn doctor(lab: &Lab, part: &str, state: &str) -> String {
    let output = lab.command("doctor --robot franka").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let finding = report["parts"].as_array().unwrap().iter().find(|it| it["part"] == part);
    assert!(
        finding.is_some_and(|it| it["state"] == state)
            && output.status.success() == (state == "ok"),
        "{report:#}"
    );
    finding.unwrap()["found"].as_str().unwrap().into()
}

/// A person who arranges each scene, demonstrates through the simulated operator, and says what the
/// twin shows.
fn work_through(person: &mut Person, bench: &Bench) {
    let mut is_demonstration = false;
    while let Some(line) = person.listen() {
        println!("{line}");
        assert!(person.told.matches("Running").count() < 20);
        if let Some(state) =
            line.strip_prefix("Arrange ").and_then(|rest| rest.split(" of push").next())
        {
            bench.request(format!("arrange {state}").parse().unwrap());
        } else if line.contains("guide it") && line.starts_with("Not done") {
            person.answer("MOVES home", "g").answer("loose", "");
            bench.request(Request::Lead(Vector3::new(0.45, 0.0, 0.45)));
            bench.until(|status| status.tool.translation.z > 0.44);
            bench.request(Request::LetGo);
            person.press("\n");
        } else if line.contains("Enter:") {
            is_demonstration = line.contains(DEMONSTRATION);
            person.press("\n");
        } else if line.starts_with("Running") && is_demonstration {
            bench.request(Request::Demonstrate);
            let events = std::iter::repeat_with(|| {
                bench.events.recv_timeout(Duration::from_secs(30)).expect(&line)
            });
            for event in events
                .inspect(|event| println!("{event}"))
                .take_while(|event| !event.contains("has finished"))
            {
                person.press(if event.contains("press Space") { " " } else { "" });
            }
            person.press(if bench.twin.status().progress.stages == 3 { "n" } else { "r" });
        } else if line.starts_with("How many") {
            person.press(&bench.twin.status().progress.stages.to_string());
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_lab_guides_replays_trains_and_evaluates_on_an_arm_that_has_been_on_for_a_week() {
    let bench = bench(TwinSettings {
        uptime: Duration::from_secs(7 * 86_400),
        pace: 2.0,
        ..TwinSettings::default()
    });
    let lab = Lab::new();
    std::fs::write(
        lab.path("rig.toml"),
        format!("picture_size = [48, 36]\n{}", bench.twin.rig_file()),
    )
    .unwrap();
    assert!(doctor(&lab, "camera wrist", "ok").contains("a second"));

    let mut person = Person::at_rig(
        &lab,
        "collect push-sanitizer --modality kinesthetic --episodes 2 --out data",
    );
    work_through(&mut person, &bench);
    let result = person.result();
    println!("{result:#}");
    // The plain first pass does not press the pump down, and a corrected one does.
    assert!(result["episodes"] == 2 && result["replay"]["passes"].as_f64().unwrap() >= 2.0);
    assert!((18.0..45.0).contains(&result["replay"]["peak_force"].as_f64().unwrap()));
    assert!(
        made(&lab, "data")
            .iter()
            .all(|it| it.backend == "twin" && it.replay.as_ref().unwrap().method == "iterative")
    );

    // Times count from the episode's start, and so keep their milliseconds.
    let episode =
        Dataset::open(&lab.path("data")).unwrap().episodes(|_| true).next().unwrap().unwrap();
    let times = episode.matrix("measured_time").unwrap().values;
    assert!(times[0] == 0.0 && times.windows(2).all(|pair| pair[1] > pair[0]), "{times:?}");
    assert!(lab.run("metrics data")["datasets"][0]["episodes"][0]["sparc"].is_f64());

    lab.run("train data --out policy --steps 1500 --batch 32");
    let home = bench.scenario.arm.home;
    bench.request(Request::Place(home));
    let trained = bench.now();
    let mut person = Person::at_rig(&lab, "eval policy push-sanitizer --trials 2 --time-limit 8");
    work_through(&mut person, &bench);
    let result = person.result();
    println!("{result:#}");
    // Two demonstrations make a poor policy, but one that goes down toward the pump.
    assert!(
        result["trials"] == 2
            && result["simulated"] == true
            && result["simulated_operator"] == true
    );
    assert!(bench.most(trained, |status| -status.tool.translation.z) > -0.25);
    // A rehearsal's trials never count as those of a real arm.
    let names = Vec::from_iter(
        std::fs::read_dir(lab.path("policy")).unwrap().map(|it| it.unwrap().file_name()),
    );
    assert!(names.iter().all(|name| !name.to_string_lossy().starts_with("trials-")), "{names:?}");
}

#[test]
fn the_pen_finds_the_paper_by_touch_and_writes_and_q_stops_it_even_after_n() {
    // The paper lies 6 mm higher than the scenario says.
    let mut scenario = Scenario::load("write").unwrap();
    let paper = scenario.body_index("paper");
    scenario.bodies[paper].position.z += 0.006;
    let bench = Bench::new(scenario, TwinSettings::default());
    let lab = bench.lab("");
    let result = Person::at_rig(&lab, "handwriting draw Hi").begin(BY_ITSELF).result();
    println!("{result:#}");
    assert!((result["paper_height"].as_f64().unwrap() - 0.016).abs() < 0.001);
    assert!(
        result["errors"]["position_rms_mm"].as_f64().unwrap() < 0.6
            && bench.twin.status().progress.stages > 0
    );
    assert!(bench.most(0.0, |status| status.force.norm()) < 4.0);

    let mut person = Person::at_rig(&lab, "handwriting draw Hello --paper-height 0.016");
    person.begin(BY_ITSELF).press("n");
    bench.wait(0.3);
    let stop = bench.until(|status| status.tool_speed > 0.03).time;
    person.press("q");
    assert!(
        bench.stopping_time(stop) < 0.5
            && person.end().0 == 1
            && person.told.contains("called off")
    );
}

#[test]
fn q_stops_a_replay_that_has_been_called_done_and_keeps_it() {
    let bench = bench(TwinSettings::default());
    let lab = bench.lab("");
    lab.run("collect push-sanitizer --modality kinesthetic --episodes 1 --out guided");
    for (out, done) in [("by-letter", "n"), ("by-digit", "3")] {
        let mut person = Person::at_rig(&lab, &format!("replay guided --out {out}"));
        person.answer("MOVES home", "\n").answer(BY_ITSELF, "\n").answer("Running", done);
        let stop = bench.until(|status| status.tool_speed > 0.1).time;
        person.press("q");
        assert!(bench.stopping_time(stop) < 0.5);
        assert_eq!(person.result()["episodes"], 1);
    }

    // Another tool or payload is refused before anything moves.
    for (rig, cause) in [
        ("tool_offset = 0.15", "`tool_offset`"),
        ("payload = { mass = 0.3, centre = [0, 0, 0.05] }", "`payload`"),
    ] {
        let other = bench.lab(rig);
        let mut person =
            Person::at_rig(&other, &format!("replay {} --out new", lab.path("guided").display()));
        assert!(
            person.end().0 == 1 && person.told.contains(cause) && !person.told.contains("Enter"),
            "{}",
            person.told
        );
    }
}

#[test]
fn g_loosens_an_arm_far_below_the_workspace_without_moving_it_or_its_fingers() {
    // The tool is 11 cm above the table, under the manual's cautious limits.
    let joints = Joints::from([0.3, 0.22, 0.0, -2.41, 0.0, 2.63, 0.785]);
    let bench = bench(TwinSettings { joints: Some(joints), ..TwinSettings::default() });
    let lab = bench.lab(CAUTIOUS);
    let mut person = Person::at_rig(&lab, GUIDE);
    person.answer("MOVES home", "g").answer("loose", " ");
    bench.until(|status| status.gripper_width < 0.005);
    assert!(
        bench.most(0.0, |status| status.tool_speed) < AT_REST
            && bench.twin.status().tool.translation.z < 0.12
    );
    person.press("q");
    person.result();

    // What the fingers hold from an earlier run is not dropped.
    let mut person = Person::at_rig(&lab, GUIDE);
    person.answer("MOVES home", "g").answer("loose", "");
    bench.request(Request::Lead(Vector3::new(0.45, 0.1, 0.3)));
    assert!(bench.until(|status| status.tool.translation.z > 0.29).gripper_width < 0.005);
    bench.request(Request::LetGo);
    person.provoke("\n", "MOVES home").provoke("\n", DEMONSTRATION).press("q");
    person.result();
}

#[test]
fn an_unhomed_blocked_or_aborted_hand_is_put_right_and_the_run_goes_on() {
    let bench = bench(TwinSettings {
        is_hand_homed: false,
        hand_latency: Some(1.0),
        pace: 3.0,
        ..hurried()
    });
    let lab = bench.lab("");
    assert!(doctor(&lab, "hand", "fault").contains("not homed"));
    let mut person = Person::at_rig(&lab, GUIDE);
    person.answer("Enter:", "");
    assert!(
        person.told.contains("THE FINGERS CLOSE")
            && bench.most(0.0, |it| 0.08 - it.gripper_width) < 0.001
    );
    person.provoke("\n", "MOVES home").press(" ");
    bench.until(|status| status.gripper_width < 0.005);

    // The arm does not go home with fingers that have not opened.
    bench.request(Request::BlockFingers);
    person.provoke("\n", "the hand did not open");
    assert_eq!(bench.most(0.0, |status| f64::from(status.mode == Mode::Moving)), 0.0);
    bench.request(Request::FreeFingers);
    person.begin(DEMONSTRATION);

    bench.request(Request::AbortFingers);
    person.provoke(" ", "aborted").begin(DEMONSTRATION).press("n");
    person.answer("MOVES home", "q").result();
    assert!(
        made(&lab, "data/broken/recordings")[0].fault.as_ref().unwrap().contains("did not close")
    );
    assert!(made(&lab, "data/recordings").len() == 1 && !person.told.contains("cable"));
}

#[test]
fn the_stop_button_and_a_reflex_between_attempts_are_recovered_from() {
    let mut start = scenario().arm.home;
    start[0] = 0.6;
    let bench = bench(TwinSettings { joints: Some(start), ..TwinSettings::default() });
    let lab = bench.lab("");

    // The button is down at the start, and still at the first recovery.
    bench.request(Request::PressStop);
    let mut person = Person::at_rig(&lab, GUIDE);
    person.answer("stop button is pressed", "\n").answer("stop button is pressed", "");
    bench.request(Request::ReleaseStop);

    // It is pressed on the way home.
    person.provoke("\n", "MOVES home").press("\n");
    bench.until(|status| status.tool_speed > 0.05);
    bench.request(Request::PressStop);
    person.answer("stop button is pressed", "");
    bench.request(Request::ReleaseStop);

    // Somebody bumps into the arm while the scene is arranged. The next attempt is still their own.
    person.provoke("\n", "MOVES home").provoke("\n", DEMONSTRATION);
    bench.request(Request::Push(Vector3::y() * 60.0));
    person.answer("a reflex", "");
    bench.request(Request::LetGo);
    person.press("\n");
    person.begin(DEMONSTRATION).press("n");
    person.answer("MOVES home", "q").result();
    assert!(
        made(&lab, "data/recordings").len() == 1 && !person.told.contains("cable"),
        "{}",
        person.told
    );
}

#[test]
fn doctor_finds_a_stale_or_wrong_payload_a_silent_puck_and_a_missing_rig_file() {
    let bench = bench(TwinSettings { declared_payload: load(2.0), ..TwinSettings::default() });
    assert!(doctor(&bench.lab(""), "payload", "fault").contains("2.00 kg"));
    assert!(
        doctor(&bench.lab("payload = { mass = 1, centre = [0, 0, 0.05] }"), "payload", "fault")
            .contains("feels")
    );
    doctor(&bench.lab("payload = { mass = 0 }"), "payload", "ok");

    let lab = bench.lab("payload = { mass = 0 }\nspacemouse = 'puck'");
    let puck = plug_in_puck(&lab);
    assert!(doctor(&lab, "SpaceMouse", "fault").contains("no deflection"));
    puck.send(vec![1, 9, 0, 0, 0, 0, 0]).unwrap();
    doctor(&lab, "SpaceMouse", "ok");

    let elsewhere = Lab::new();
    for verb in [GUIDE, "handwriting draw Hi"] {
        assert!(
            elsewhere
                .refusal(&format!("{verb} --robot franka://{}", bench.host))
                .contains("needs a rig file")
        );
    }
    let output =
        elsewhere.command(&format!("doctor --robot franka://{}", bench.host)).output().unwrap();
    assert!(
        !output.status.success()
            && String::from_utf8_lossy(&output.stdout).contains("needs a rig file")
    );
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_camera_that_repeats_the_picture_of_a_still_scene_is_not_frozen() {
    let bench = bench(TwinSettings::default());
    let lab = bench.lab(
        "[[camera]]\nname = 'still'\ninput = ['-re', '-f', 'lavfi', '-i', \
                         'color=size=64x48:rate=30']",
    );
    let mut person = Person::at_rig(&lab, GUIDE);
    person.begin(DEMONSTRATION);
    bench.wait(3.5);
    person.provoke("n", "MOVES home").press("q");
    person.result();
}

#[test]
fn a_trial_that_is_stopped_killed_or_stalled_is_a_failure_and_is_not_run_again() {
    let bench = bench(TwinSettings::default());
    let lab = bench.lab("");
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let eval = format!(
        "eval ws://{address} push-sanitizer --trials 5 --timeout 2 --log trials --pose-deltas"
    );

    // Each connection gets one chunk of 60 steps that hold the arm still, and then nothing.
    let chunk = [&b"\x81\xa7actions\xdc\x00\x3c"[..], &b"\x97\0\0\0\0\0\0\0".repeat(60)].concat();
    let metadata = b"\x81\xacaction_steps\x3c".to_vec();
    std::thread::spawn(move || {
        for mut socket in
            listener.incoming().map(|stream| tungstenite::accept(stream.unwrap()).unwrap())
        {
            let mut replies =
                [metadata.clone(), chunk.clone()].into_iter().map(tungstenite::Message::binary);
            while replies.next().is_none_or(|it| socket.send(it).is_ok()) && socket.read().is_ok() {
            }
        }
    });
    for ending in ["q", "INT", "KILL", "stall"] {
        let mut person = Person::at_rig(&lab, &eval);
        if matches!(bench.twin.status().mode, Mode::Reflex(_)) {
            person.answer("Enter: recover", "\n");
        }
        person.begin(BY_ITSELF);
        match ending {
            "q" => person.press("q"),
            "stall" => {}
            signal => person.showhow.signal(signal),
        }
        while person.listen().is_some() {}
        bench.until(|status| status.mode != Mode::Moving);
    }
    let mut person = Person::at_rig(&lab, &eval);
    person.begin(BY_ITSELF).press("n");
    let result = person.result();
    assert_eq!(
        [&result["trials"], &result["success_rate"], &result["cut_short"]],
        [&json!(5), &json!(0.2), &json!(4)]
    );
}

#[test]
fn a_rehearsed_study_does_not_go_on_in_a_real_ones_folder() {
    let bench = bench(TwinSettings::default());
    let lab = bench.lab("");
    let study = "name = 's'\nscenarios = ['push-sanitizer']\ntrials = 2\ngrid = { modality = \
                 ['kinesthetic'], episodes = [1] }";
    std::fs::write(lab.path("s.toml"), study).unwrap();
    std::fs::create_dir_all(lab.path("real/cells/data-of-a-person")).unwrap();
    let mut person = Person::at_rig(&lab, "study s.toml --phase collect --out real");
    assert!(person.end().0 == 1 && person.told.contains("not done on the twin"), "{}", person.told);

    Person::at_rig(&lab, "study s.toml --phase collect --out new").answer("MOVES home", "q").end();
    assert!(lab.path("new/rehearsal-on-the-twin.txt").exists());
}
