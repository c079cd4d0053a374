//! The real window, under Xvfb with software Vulkan and driven by xdotool. `.ci/run` installs all
//! three.

#![cfg(feature = "viewer")]

mod common;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use common::Lab;
use nalgebra::{Point3, Vector3};
use serde_json::Value;
use showhow::base::{Described, Seed};
use showhow::dataset::{ACTION, Dataset, Image, STATE};
use showhow::render::Renderer;
use showhow::robot::Pose;
use showhow::scenarios::{Scenario, SceneState};
use showhow::teach::InitialState;
use showhow::viewer::{Caption, Controls, OffscreenRenderer, ViewFrame};

const WINDOW: [f64; 2] = [1100.0, 700.0];
const PATIENCE: Duration = Duration::from_secs(90);

/// Software drawing takes every core, so these tests take turns.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A process that ends with the test.
struct Owned(Child);

impl Drop for Owned {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// showhow, alone on a display of its own.
struct Session {
    showhow: Owned,
    display: String,
    _server: Owned,
}

impl Session {
    /// Returns once the title holds `first`.
    fn start(lab: &Lab, line: &str, first: &str) -> Self {
        Self::of(&mut lab.command(line), first)
    }

    fn of(command: &mut Command, first: &str) -> Self {
        let mut server = Command::new("Xvfb");
        server
            .args("-displayfd 1 -nolisten tcp -noreset -screen 0 1100x700x24".split(' '))
            .stdout(Stdio::piped());
        let mut server = Owned(server.spawn().expect("Xvfb is installed"));
        let display = format!(
            ":{}",
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap()
        );
        let showhow = command.env("DISPLAY", &display).stderr(Stdio::inherit()).spawn().unwrap();
        let mut session = Self { showhow: Owned(showhow), display, _server: server };
        session.focus(first);
        session
    }

    fn focus(&mut self, title: &str) {
        self.wait_for(title);
        self.send("search --name ^showhow: windowmove 0 0 windowfocus");
    }

    fn send(&self, line: &str) -> String {
        let output =
            Command::new("xdotool").args(line.split(' ')).env("DISPLAY", &self.display).output();
        String::from_utf8(output.expect("xdotool is installed").stdout).unwrap()
    }

    fn wait_for(&mut self, words: &str) {
        let started = Instant::now();
        loop {
            let title = self.send("search --name ^showhow: getwindowname");
            if title.contains(words) {
                return;
            }
            let has_ended = self.showhow.0.try_wait().unwrap().is_some();
            assert!(
                !has_ended && started.elapsed() < PATIENCE,
                "waited for `{words}`, and saw `{title}`"
            );
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    /// Taps the first key `count` times, or the second if that is negative.
    fn tap(&self, [plus, minus]: [&str; 2], count: f64) {
        (0..count.abs().round() as usize).for_each(|_| {
            drop(self.send(&format!("key {}", if count > 0.0 { plus } else { minus })))
        });
    }

    fn press_the_pump_by_keys(&mut self, scenario: &Scenario, way: Vector3<f64>) {
        let right = scenario.view.pose() * Vector3::x();
        self.send("key space");
        for (keys, axis) in [
            (["w", "s"], Vector3::z().cross(&right)),
            (["d", "a"], right),
            (["e", "c"], Vector3::z()),
        ] {
            self.tap(keys, way.dot(&axis) / Controls::NUDGE[0]);
        }
        std::thread::sleep(Duration::from_secs(4));
        self.send("keydown c");
        self.wait_for("The task is done");
        self.send("keyup c key n");
    }

    fn result(mut self) -> Value {
        let result = serde_json::from_reader(self.showhow.0.stdout.take().unwrap()).unwrap();
        assert!(self.showhow.0.wait().unwrap().success());
        result
    }
}

/// The sanitizer's scenario with the hand starting close above the pump, the tool's position, and
/// the way from there to 3 cm over the pump.
fn short_task(lab: &Lab) -> (Scenario, Point3<f64>, Vector3<f64>) {
    let text = Scenario::BUILT_IN.iter().find(|(name, _)| *name == "push-sanitizer").unwrap().1;
    let text = text.replace("[arm]", "[arm]\nhome = [0, 0.05, 0, -2.25, 0, 2.3, 0.785]");
    std::fs::write(lab.path("task.toml"), text).unwrap();
    let scenario = Scenario::load(lab.path("task.toml").to_str().unwrap()).unwrap();
    let tool = scenario.setup().model.frames(&scenario.arm.home).tool.translation.vector;
    let pump =
        InitialState::demonstration(Seed(0), 0).body_poses(&scenario)[scenario.body_index("pump")];
    (scenario, tool.into(), pump.translation.vector + Vector3::z() * 0.03 - tool)
}

/// Checks the one episode in `out`, and trains `policy` on it.
fn assert_pressed_by_a_person(lab: &Lab, result: &Value, modality: &str) {
    assert_eq!((&result["episodes"], &result["simulated_operator"]), (&1.into(), &false.into()));
    let episode =
        Dataset::open(&lab.path("out")).unwrap().episodes(|_| true).next().unwrap().unwrap();
    let made = episode.provenance.clone().unwrap();
    let states = episode.matrix(STATE).unwrap();
    let actions = episode.matrix(ACTION).unwrap();
    assert_eq!((&*made.modality, &*made.operator, made.outcome.success), (modality, "human", true));
    assert_eq!(made.replay.is_some(), modality == "mouse");
    assert!(
        states.rows().any(|state| state[2] < 0.17)
            && actions.rows().any(|it| it[2] < -0.01 && it[6] == 1.0)
    );
    // It was in real time.
    assert!(result["wall_seconds"].as_f64().unwrap() > made.effort.demonstration_seconds);
    lab.run("train out --out policy --steps 2");
}

#[test]
#[ignore = "needs Xvfb, xdotool and Vulkan"]
fn dragging_the_arm_gives_a_mouse_episode() {
    let lab = Lab::new();
    let _turn = turn();
    let (scenario, mut tool, way) = short_task(&lab);
    let line = "collect task.toml --modality mouse --operator human --episodes 2 --out out";
    let mut session = Session::start(&lab, line, "Episode 1 of 2. Ready");

    // The cursor gives the way across the view, and the wheel that into it.
    let to_view = scenario.view.pose().inverse();
    let focal = scenario.view.focal_length(WINDOW[1]);
    let start = to_view * tool;
    let mut cursor = Vector3::new(start.x, -start.y, 0.0) * focal / -start.z
        + Vector3::new(WINDOW[0], WINDOW[1], 0.0) / 2.0;
    session.send(&format!("mousemove {:.0} {:.0} mousedown 1 key space", cursor.x, cursor.y));
    let mut is_down = [false; 2];
    for step in [way, Vector3::z() * -0.08] {
        let seen = to_view * step;
        let depth = -(to_view * tool).z;
        cursor += Vector3::new(seen.x, -seen.y, 0.0) * focal / depth;
        session.send(&format!("mousemove {:.0} {:.0}", cursor.x, cursor.y));
        let notches = (-seen.z / Controls::NUDGE[0]).round();
        // winit takes both the press and the release of a wheel's button as a notch.
        let button = usize::from(notches < 0.0);
        for _ in 0..notches.abs() as usize {
            is_down[button] = !is_down[button];
            session.send(&format!(
                "{} {}",
                if is_down[button] { "mousedown" } else { "mouseup" },
                4 + button
            ));
        }
        tool += step;
        std::thread::sleep(Duration::from_secs(4));
    }
    session.wait_for("The task is done");
    session.send("mouseup 1 key Right");
    session.wait_for("Replaying");
    session.wait_for("Episode 2 of 2. Ready");
    session.send("key Escape");
    assert_pressed_by_a_person(&lab, &session.result(), "mouse");
    assert_eq!(Dataset::open(&lab.path("out/recordings")).unwrap().episode_count(), 1);
}

#[test]
#[ignore = "needs Xvfb, xdotool and Vulkan"]
fn keys_give_a_keyboard_episode_after_a_redo_and_the_player_scrubs_it() {
    let lab = Lab::new();
    let _turn = turn();
    let (scenario, _, way) = short_task(&lab);
    let mut session = Session::start(
        &lab,
        "collect task.toml --modality keyboard --episodes 1 --out out",
        "Ready",
    );
    session.send("key w");
    session.wait_for("Recording");
    session.send("key n");
    session.wait_for("not done yet");
    session.send("key r");
    session.wait_for("Ready");

    session.press_the_pump_by_keys(&scenario, way);
    let result = session.result();
    assert_pressed_by_a_person(&lab, &result, "keyboard");
    assert_eq!(result["attempts"], 2);

    let last = Dataset::open(&lab.path("out")).unwrap().frame_count(0) - 1;
    let mut session = Session::start(&lab, "view out", "episode 0 (keyboard, human operator)");
    let frame = (last as f64 / 4.0).round() as usize;
    session.send("mousemove 900 690 mousedown 1 mousemove 275 600 mouseup 1");
    session.wait_for(&format!("Frame {frame} of"));
    session.send("key Left Left");
    session.wait_for(&format!("Frame {} of", frame - 2));
    session.send("key q");
    session.result();

    let mut session =
        Session::start(&lab, "eval policy task.toml --trials 2 --view", "Trial 1 in distribution");
    session.send("key n");
    session.wait_for("Trial 1 out of distribution");
    session.send("key q");
    assert_eq!(session.result()["stages"], lab.run("eval policy task.toml --trials 2")["stages"]);
}

#[test]
#[ignore = "needs Xvfb, xdotool and Vulkan"]
fn a_participant_practises_and_demonstrates_in_a_window_each() {
    let lab = Lab::new();
    let _turn = turn();
    let (scenario, _, way) = short_task(&lab);
    let protocol = "name = 'synthetic'\nmodalities = ['keyboard', 'mouse']\npractice = \
                    'lift-cube'\ntasks = [['task.toml']]\ndemonstrations = 1";
    std::fs::write(lab.path("protocol.toml"), protocol).unwrap();
    // The answers end after the first modality.
    std::fs::write(lab.path("typed"), "4\n\nready\n\n1\n2\n3\n4\n5\n6\n").unwrap();
    let typed = std::fs::File::open(lab.path("typed")).unwrap();
    let mut session =
        Session::of(lab.command("user-study run protocol.toml --out out").stdin(typed), "Ready");
    session.send("key Escape");
    session.focus("Episode 1 of 1. Ready");
    session.press_the_pump_by_keys(&scenario, way);
    assert_eq!(session.showhow.0.wait().unwrap().code(), Some(1));

    let answers = std::fs::read_to_string(lab.path("out/answers/P01.csv")).unwrap();
    assert!(
        answers.lines().any(|row| row.contains("keyboard") && row.contains("1,2,3,4,5,6")),
        "{answers}"
    );
    let dataset =
        Dataset::open(&lab.path("out/demonstrations/P01/keyboard/push-sanitizer")).unwrap();
    assert!(
        dataset.episode_count() == 1 && dataset.provenance(0).unwrap().unwrap().operator == "human"
    );
    assert_eq!(lab.run("user-study report out")["simulated_operator"], false);
}

#[test]
#[ignore = "needs Vulkan and ffmpeg"]
fn a_video_needs_no_display_and_a_window_says_that_it_does() {
    let lab = Lab::new();
    let _turn = turn();
    let video =
        common::json_of(lab.command("view flip-glass --video glass.mp4").env_remove("DISPLAY"));
    let mut decode = Command::new("ffmpeg");
    decode.current_dir(lab.path("")).args("-i glass.mp4 -pix_fmt rgb24 -f rawvideo -".split(' '));
    let pixels = decode.output().unwrap().stdout;
    assert_eq!((&video["frames"], pixels.len()), (&1.into(), 1024 * 640 * 3));
    let is_green = |pixel: &&[u8]| pixel[1] > pixel[0].max(pixel[2]).saturating_add(30);
    assert!(pixels.chunks(3).filter(is_green).count() > 2000, "the target is not in the video");
    assert!(lab.refusal("view flip-glass --video glass.mp4").contains("exists already"));

    let output = lab.command("view flip-glass").env_remove("DISPLAY").output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1)
            && message.contains("a display")
            && !message.contains("panicked"),
        "{message}"
    );
}

/// Each body's colour, in which every channel is full or off. Light changes neither.
const CODES: [[u8; 3]; 4] = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 0]];

/// For each pixel, the body that it shows, or after those the arm.
fn owners(picture: &Image) -> Vec<Option<usize>> {
    let owner = |&pixel: &[u8; 3]| {
        let brightest = pixel.into_iter().max().unwrap();
        let body = CODES
            .iter()
            .position(|code| *code == pixel.map(|it| if it > brightest / 2 { 255 } else { 0 }));
        let is_background =
            pixel.iter().zip(showhow::render::BACKGROUND).all(|(a, b)| a.abs_diff(b) <= 1);
        body.or((!is_background).then_some(CODES.len()))
    };
    picture.pixels.iter().map(owner).collect()
}

#[test]
#[ignore = "needs Vulkan"]
fn the_two_renderers_put_each_body_and_the_arm_in_the_same_place() {
    const SIZE: [usize; 2] = [1120, 700];
    let _turn = turn();
    for (name, _) in Scenario::BUILT_IN {
        let mut scenario = Scenario::load(name).unwrap();
        for (body, color) in scenario.bodies.iter_mut().zip(CODES) {
            body.shapes.iter_mut().for_each(|shape| shape.color = color);
        }
        let renderer = Renderer::new(&scenario);
        let mut studio = OffscreenRenderer::new(Some(&scenario), SIZE).unwrap();
        for number in 0..2 {
            let mut bodies = InitialState::demonstration(Seed(0), number).body_poses(&scenario);
            *bodies.last_mut().unwrap() *=
                Pose::new([-0.05, 0.0, 0.04].into(), [0.3, -0.5, 0.8].into());
            let joints = scenario.arm.home.add_scalar(0.1 * number as f64);
            let scene = SceneState { joints, gripper_width: 0.05, bodies };
            let cpu = owners(&renderer.render(&scene, &scenario.view, SIZE));
            let bevy = owners(
                &studio
                    .picture(
                        ViewFrame { scene: Some(scene), ..ViewFrame::default() },
                        Caption::default(),
                    )
                    .unwrap(),
            );
            for owner in (0..scenario.bodies.len()).chain([CODES.len()]) {
                // The renderers smooth edges differently, so a pixel counts where its neighbours
                // agree with it.
                let is_inside = |all: &[Option<usize>], at: usize| {
                    [0, 1, SIZE[0], SIZE[0] + 1]
                        .iter()
                        .all(|offset| all.get(at + offset) == Some(&Some(owner)))
                };
                let [ours, theirs] = [&cpu, &bevy]
                    .map(|all| Vec::from_iter((0..all.len()).filter(|&at| is_inside(all, at))));
                let middle = |pixels: &[usize]| {
                    pixels
                        .iter()
                        .map(|at| Vector3::new(at % SIZE[0], at / SIZE[0], 0).cast::<f64>())
                        .sum::<Vector3<f64>>()
                        / pixels.len() as f64
                };
                let shared = ours.iter().filter(|at| theirs.binary_search(at).is_ok()).count();
                let overlap = shared as f64 / (ours.len() + theirs.len() - shared) as f64;
                let apart = (middle(&ours) - middle(&theirs)).norm();
                println!(
                    "{name} {number} {owner}: {} pixels, overlap {overlap:.3}, {apart:.2} apart",
                    ours.len()
                );
                assert!(ours.len() > 100 && overlap > 0.88 && apart < 1.5);
            }
        }
    }
}
