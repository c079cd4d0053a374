//! The simulated arm, moved by a SpaceMouse's bytes and by a controller in a real Monado runtime.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use nalgebra::{UnitQuaternion, Vector3};
use showhow::base::Seed;
use showhow::hardware::{SpaceMouse, VrController};
use showhow::robot::{Gripper, Pose, pose};
use showhow::sim::Simulator;
use showhow::teach::{ActionSource, Backend, Env, InitialState, TeachError};

use crate::conformance::scenario;
use crate::isolation::{Running, eventually, isolated, peer};

/// Runs `drive` with an episode on the simulator.
fn on_the_simulator(drive: impl FnOnce(&mut Env)) {
    let simulator = Simulator::new(scenario()).unwrap();
    let mut env = simulator.env(Seed(0)).unwrap();
    env.reset(&InitialState::demonstration(Seed(0), 0)).unwrap();
    drive(&mut env);
}

/// How far the tool moves and turns in so many steps.
fn follow(
    episode: &mut Env,
    source: &mut dyn ActionSource,
    steps: usize,
) -> Result<[Vector3<f64>; 2], TeachError> {
    let start = episode.observation().robot.pose;
    for _ in 0..steps {
        let command = source.next_command(episode.observation())?.unwrap();
        episode.step(command)?;
    }
    let moved = pose::difference(&episode.observation().robot.pose, &start);
    Ok([pose::linear(&moved), pose::angular(&moved)])
}

#[test]
fn a_spacemouse_moves_the_arm_until_it_is_unplugged() {
    // Each report is taken before the next send returns.
    let (reports, received) = mpsc::sync_channel::<&[u8]>(0);
    let mouse = SpaceMouse::reading_from(move |mut buffer| {
        Ok(buffer.write(received.recv().or(Err("unplugged"))?).unwrap())
    });
    let mut source = mouse.source(&scenario().setup());
    on_the_simulator(|episode| {
        let start = episode.observation().robot.pose.translation;
        let pushed_away = [1, 0, 0, 0xa2, 0xfe, 0, 0].as_slice();
        for report in [[pushed_away].repeat(6), vec![&[3, 1, 0], &[1, 0, 0, 0, 0, 0, 0]]].concat() {
            [report, &[]].into_iter().for_each(|it| reports.send(it).unwrap());
            follow(episode, &mut *source, 1).unwrap();
            if report == pushed_away && episode.observation().step == 6 {
                std::thread::sleep(Duration::from_millis(150));
            }
        }
        follow(episode, &mut *source, 20).unwrap();
        let moved = episode.observation().robot.pose.translation.vector - start.vector;
        assert!(
            (moved - Vector3::x() * 0.075).norm() < 0.015
                && episode.observation().gripper == Gripper::Closed,
            "{moved}"
        );
        drop(reports);
        let error = eventually(|| follow(episode, &mut *source, 1).err().ok_or("still there"));
        assert!(error.to_string().contains("unplugged"));
    });
}

/// The right controller of Monado's remote driver.
struct RemotePolicy {
    socket: TcpStream,
    packet: [u8; 376],
}

impl RemotePolicy {
    const RIGHT: usize = 256;

    fn set(&mut self, pose: Option<Pose>, [squeeze, trigger]: [f32; 2], presses_a: bool) {
        let right = &mut self.packet[Self::RIGHT..];
        let Pose { rotation, translation } = pose.unwrap_or_default();
        let numbers = rotation.coords.iter().chain(&translation.vector).map(|&it| it as f32);
        for (at, number) in (0..).step_by(4).zip(numbers).chain([(72, trigger), (76, squeeze)]) {
            right[at..at + 4].copy_from_slice(&number.to_le_bytes());
        }
        right[105] = pose.is_some().into();
        right[108] = presses_a.into();
        self.socket.write_all(&self.packet).unwrap();
        std::thread::sleep(Duration::from_millis(150));
    }
}

#[test]
#[ignore = "needs Monado"]
fn a_controller_in_monado_moves_the_arm_under_the_clutch_and_not_after_lost_tracking() {
    // Monado is built for a newer C library, so it and this test start through its own.
    let libraries = peer("monado/usr/lib/x86_64-linux-gnu");
    let folder = tempfile::tempdir().unwrap();
    let search = ["", "..", "blas", "lapack", "pulseaudio"].map(|folder| libraries.join(folder));
    let search = std::env::join_paths(search).unwrap();
    let loader: [OsString; 3] =
        [libraries.join("ld-linux-x86-64.so.2").into(), "--library-path".into(), search];
    let config = r#"{"active": "remote", "remote": {"version": 0, "port": 4242, "view_count": 2}}"#;
    std::fs::create_dir(folder.path().join("monado")).unwrap();
    std::fs::write(folder.path().join("monado/config_v0.json"), config).unwrap();
    let environment = [
        ("XRT_COMPOSITOR_NULL", "1".into()),
        ("XRT_NO_STDIN", "1".into()),
        ("VK_DRIVER_FILES", peer("monado/usr/share/vulkan/icd.d/lvp_icd.json").into()),
        ("XR_RUNTIME_JSON", peer("monado/usr/share/openxr/1/openxr_monado.json").into()),
        ("XDG_RUNTIME_DIR", folder.path().into()),
        ("XDG_CONFIG_HOME", folder.path().into()),
    ];
    isolated(&loader, &environment, || {
        assert!(VrController::open().err().unwrap().to_string().contains("start a runtime"));
        let mut service = Command::new(&loader[0]);
        service.args(&loader[1..]).arg(peer("monado/usr/bin/monado-service")).stdout(Stdio::null());
        let service = Running(service.spawn().unwrap());
        let mut remote = RemotePolicy {
            socket: eventually(|| TcpStream::connect("127.0.0.1:4242")),
            packet: [0; 376],
        };
        (0..2).for_each(|_| remote.socket.read_exact(&mut remote.packet).unwrap());
        let controller = eventually(VrController::open);
        let at = |x: f64, y: f64, z: f64| Some(Pose::translation(x, 1.0 + y, z));
        remote.set(at(0.0, 0.0, 0.0), [0.0; 2], false);
        eventually(|| controller.read().unwrap().pose.ok_or("no pose"));

        let mut source = controller.source();
        on_the_simulator(|episode| {
            let mut expect = |pose, buttons, presses_a, moved: [f64; 3], turned: f64| {
                remote.set(pose, buttons, presses_a);
                let [shift, turn] = follow(episode, &mut *source, 20).unwrap();
                let is_right = (shift - Vector3::from(moved)).norm() < 0.006
                    && (turn - Vector3::z() * turned).norm() < 0.05;
                assert!(is_right, "at {pose:?} it moved by {shift:?} and {turn:?}");
                episode.observation().gripper
            };
            // Without the clutch nothing moves. With it, right, up and forward are the robot's -y,
            // z and x.
            assert_eq!(expect(at(0.1, 0.0, 0.0), [0.0; 2], false, [0.0; 3], 0.0), Gripper::Open);
            expect(at(0.1, 0.0, 0.0), [1.0, 0.0], false, [0.0; 3], 0.0);
            let turned = at(0.13, 0.04, -0.05)
                .map(|it| it * UnitQuaternion::from_scaled_axis(Vector3::y() * 0.3));
            assert_eq!(expect(turned, [1.0; 2], false, [0.05, -0.03, 0.04], 0.3), Gripper::Closed);

            // Lost tracking keeps the fingers closed, and the arm still until the clutch is pressed
            // anew.
            assert_eq!(expect(None, [1.0; 2], false, [0.0; 3], 0.0), Gripper::Closed);
            expect(at(0.0, 0.0, 0.0), [1.0; 2], false, [0.0; 3], 0.0);
            expect(at(0.05, 0.0, 0.0), [1.0; 2], false, [0.0; 3], 0.0);

            // A, while pointing to the left, makes that the robot's x.
            let left = |x| {
                at(x, 0.0, 0.0).map(|it| {
                    it * UnitQuaternion::from_scaled_axis(Vector3::y() * 90f64.to_radians())
                })
            };
            expect(left(0.05), [0.0; 2], true, [0.0; 3], 0.0);
            expect(left(0.05), [1.0, 0.0], false, [0.0; 3], 0.0);
            expect(left(0.0), [1.0, 0.0], false, [0.05, 0.0, 0.0], 0.0);

            service.signal("KILL");
            assert!(
                eventually(|| follow(episode, &mut *source, 1).err().ok_or("still there"))
                    .to_string()
                    .contains("gone")
            );
        });
    });
}
