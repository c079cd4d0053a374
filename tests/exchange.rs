//! Policies and datasets on their way in and out: openpi's protocol, LeRobot's checkpoints, v2.1
//! and robomimic.

mod common;
mod python;
mod serving;

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::time::Duration;

use common::{Lab, json_of};
use python::{interpreter, python};
use serde_json::{Map, Value, json};
use serving::Served;
use showhow::base::{Described, Seed};
use showhow::dataset::{ACTION, Dataset, Image, STATE};
use showhow::policy::networks::{CameraShape, Network, Observed};
use showhow::policy::remote::RemotePolicy;
use showhow::policy::{Batch, Device, Method, TrainOptions, TrainedPolicy};
use showhow::teach::{ObservationWindow, Policy, PolicySpec};
use tungstenite::Message;

fn drawer(options: &str) -> Lab {
    let lab = Lab::new();
    lab.run(&format!("collect open-drawer --modality vr --out data {options}"));
    lab
}

fn normals(count: usize, seed: Seed) -> Vec<f32> {
    let mut random = seed.random();
    (0..count).map(|_| random.normal() as f32).collect()
}

#[test]
fn every_learner_opens_the_drawer_and_does_the_same_when_it_is_served() {
    let lab = drawer("--episodes 30");
    for (name, options) in [
        ("act", "--policy act --steps 1000"),
        ("bc", "--policy bc --horizon 8 --widths 128,128 --actions relative --steps 1000"),
        ("rnn", "--policy bc-rnn --horizon 8 --observation-steps 4 --widths 96 --steps 1500"),
    ] {
        lab.run(&format!("train data --out {name} {options}"));
        let site = Served::start(&mut lab.command(&format!("serve {name} --port 0")));
        let result = lab.run(&format!(
            "eval {name} open-drawer --trials 12 --time-limit 10 --against {}",
            site.url
        ));
        assert!(
            result["in_distribution"]["success_rate"].as_f64().unwrap() > 0.6,
            "{name}: {result}"
        );
        assert_eq!(
            [&result["stages"], &result["success_rate"]],
            [&result["against"][0]["stages"], &result["against"][0]["success_rate"]]
        );
    }
    assert!(
        lab.refusal("export act --out new")
            .contains("--policy diffusion --denoiser unet --prediction noise")
    );
}

#[test]
fn a_client_answers_pings_while_it_waits_and_leaves_with_a_close_frame() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    let (heard, messages) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        socket.send(Message::binary(vec![0x80])).unwrap();
        socket.send(Message::Ping("there?".into())).unwrap();
        while socket.read().is_ok_and(|message| heard.send(message).is_ok()) {}
    });
    let simulator = showhow::sim::Simulator::new(Described::load("lift-cube").unwrap()).unwrap();
    let spec = PolicySpec::offered_by(&simulator, None).unwrap();
    let patience = Duration::from_secs(10);
    let remote = RemotePolicy::connect(&url, &spec, "", patience).unwrap();
    assert_eq!(messages.recv_timeout(patience), Ok(Message::Pong("there?".into())));
    drop(remote);
    assert!(messages.recv_timeout(patience).unwrap().is_close());
}

#[test]
fn the_timeout_ends_an_answer_that_comes_a_byte_at_a_time() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let line =
        format!("eval ws://{} lift-cube --trials 1 --timeout 1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        socket.send(Message::binary(vec![0x80])).unwrap();
        socket.read().unwrap();
        // A frame of 30 bytes, which would be refused for its content if it were waited for.
        for byte in [0x82, 30].into_iter().chain([0; 30]) {
            drop(socket.get_mut().write_all(&[byte]));
            std::thread::sleep(Duration::from_millis(300));
        }
    });
    assert!(Lab::new().refusal(&line).contains("no answer within 1 s"));
}

#[test]
#[cfg(unix)]
fn a_server_that_is_interrupted_sends_a_close_frame() {
    let lab = drawer("--episodes 2");
    lab.run("train data --out policy --steps 1");
    let site = Served::start(&mut lab.command("serve policy --port 0"));
    let mut socket = tungstenite::connect(&site.url).unwrap().0;
    assert!(socket.read().unwrap().is_binary());
    assert!(
        std::process::Command::new("kill")
            .args(["-INT", &site.process.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    assert!(socket.read().unwrap().is_close());
}

#[test]
fn a_server_that_stalls_errs_or_sends_nonsense_ends_the_evaluation_with_the_cause() {
    // {"actions": [0.0]} and {"actions": [NaN]}.
    let actions = |number: f32| {
        Some(Message::binary([&b"\x81\xa7actions\x91\xca"[..], &number.to_be_bytes()].concat()))
    };
    for (reply, cause) in [
        (None, "no answer within 1 s"),
        (Some(Message::text("out of memory")), "reports an error: out of memory"),
        (actions(0.0), "must be [steps, 7]"),
        (actions(f32::NAN), "NaN"),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let line = format!(
            "eval ws://{} open-drawer --trials 20 --timeout 1",
            listener.local_addr().unwrap()
        );
        std::thread::spawn(move || {
            let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
            socket.send(Message::binary(vec![0x80])).unwrap();
            while socket.read().is_ok() {
                reply.iter().for_each(|it| drop(socket.send(it.clone())));
            }
        });
        let message = Lab::new().refusal(&line);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
#[ignore = "needs openpi-client"]
fn openpis_client_gets_actions_and_each_bad_request_its_cause() {
    let lab = drawer("--episodes 2");
    lab.run("train data --out policy --steps 20");
    let site = Served::start(&mut lab.command("serve policy --port 0"));
    let errors =
        json_of(interpreter(&lab, "openpi", "tests/peers/openpi_requests.py").arg(&site.url));
    let causes = [
        "[steps, 11]",
        "[0, 11]",
        "NaN",
        "array of numbers",
        "do not fill",
        "differ in length",
        "`seed` must be",
        "finite",
        "map",
        "nested",
        "missing",
        "binary",
        "closed",
        "no browsers",
    ];
    let errors = errors.as_array().unwrap();
    assert!(
        errors.len() == causes.len()
            && errors.iter().zip(causes).all(|(it, cause)| it.as_str().unwrap().contains(cause)),
        "{errors:?}"
    );
}

#[test]
#[ignore = "needs PyTorch"]
fn the_example_of_a_pytorch_policy_opens_the_drawer() {
    let lab = drawer("--episodes 30");
    let site = Served::start(
        interpreter(&lab, "lerobot", "examples/python/torch_policy.py")
            .args(["data", "0"])
            .stderr(std::process::Stdio::piped()),
    );
    let result = lab.run(&format!("eval {} open-drawer --trials 12 --time-limit 10", site.url));
    assert!(result["in_distribution"]["success_rate"].as_f64().unwrap() > 0.6, "{result}");
}

#[test]
#[ignore = "needs openpi-client, gym-pusht and the human Push-T data"]
fn outside_data_of_push_t_gives_a_policy_that_scores_in_its_gym() {
    let lab = Lab::new();
    let data = std::path::PathBuf::from(std::env::var_os("SHOWHOW_TEST_DATA").unwrap());
    json_of(lab.command("train --out policy --steps 2500").arg(data.join("pusht_human")));
    let site = Served::start(&mut lab.command("serve policy --port 0"));
    let result = json_of(
        interpreter(&lab, "openpi", "examples/python/pusht.py")
            .args([&site.url, "16"])
            .env("PYGAME_HIDE_SUPPORT_PROMPT", "1"),
    );
    assert!(result["mean_best_reward"].as_f64().unwrap() > 0.5, "{result}");
}

#[test]
#[ignore = "needs PyTorch"]
fn act_and_bc_rnn_have_the_loss_and_the_gradients_of_their_pytorch_twins() {
    for method in [Method::Act, Method::BcRnn] {
        let lab = Lab::new();
        let settings = TrainOptions {
            method,
            widths: vec![32, 32],
            batch: Some(3),
            ..TrainOptions::default()
        };
        let network = Network::new(&settings, 5, 7, CameraShape::default());
        let weights = network.layout.initialise(Seed(0), &Device::Cpu.open().unwrap());
        let states = normals(15 * settings.observation_steps(), Seed(7));
        let chunks = normals(21 * settings.horizon(), Seed(8));
        let noise = Vec::from_iter((0..3).flat_map(|at| normals(32, Seed(at))));
        fs::write(
            lab.path("batch.json"),
            json!({"states": states, "chunks": chunks, "noise": noise, "horizon": settings.horizon()}).to_string(),
        )
        .unwrap();
        let fit = network.learn(
            &weights,
            &settings,
            Batch { observed: Observed { states, pictures: Vec::new() }, chunks },
            |at, _| Seed(at as u64).random(),
        );
        fs::write(
            lab.path("ours.safetensors"),
            network.layout.encode(&[("weights.", &weights), ("gradients.", &fit.gradients)]),
        )
        .unwrap();
        let peer = python(&lab, "learners.py", &[&method.to_string()]);
        assert!(
            (peer["loss"].as_f64().unwrap() / f64::from(fit.loss) - 1.0).abs() < 1e-5
                && peer["error"].as_f64().unwrap() < 1e-3,
            "{method}: {peer} {}",
            fit.loss
        );
    }
}

/// Two frames of the dataset as a query for the policy in `name`, which is also written for
/// LeRobot.
fn query(lab: &Lab, name: &str) -> ObservationWindow {
    let policy = TrainedPolicy::load(&lab.path(name), Device::Cpu).unwrap();
    let dataset = Dataset::open(&lab.path("data")).unwrap();
    let spec = policy.spec();
    let episode = dataset.episodes(|_| true).next().unwrap().unwrap();
    let seed = Seed(5);
    let rows =
        Vec::from_iter(spec.inputs.iter().map(|(feature, _)| {
            [20, 21].map(|at| episode.matrix(feature).unwrap().row(at).to_vec())
        }));
    let pictures = Vec::from_iter(spec.cameras.iter().map(|(feature, size)| {
        dataset.pictures(&episode, feature, *size).unwrap()[20..22].to_vec()
    }));
    let pixels =
        pictures.iter().map(|steps: &Vec<Image>| json!([steps[0].pixels, steps[1].pixels]));
    let written = json!({
        "inputs": Map::from_iter(spec.inputs.iter().map(|it| it.0.clone()).zip(rows.iter().map(|it| json!(it)))),
        "pictures": Map::from_iter(spec.cameras.iter().map(|it| it.0.clone()).zip(pixels)),
        "noise": normals(16 * 7, seed),
    });
    fs::write(lab.path("query.json"), written.to_string()).unwrap();
    ObservationWindow {
        step: 0,
        inputs: (0..2).flat_map(|step| rows.iter().flat_map(move |it| it[step].clone())).collect(),
        pictures,
        seed,
    }
}

#[test]
#[ignore = "needs LeRobot"]
fn checkpoints_give_the_same_actions_in_lerobot_from_the_same_noise_both_ways() {
    let lab = drawer("--episodes 2 --cameras --picture-size 48x32");
    for (name, options) in [
        ("state", "--steps 150"),
        ("seeing", "--steps 5 --inputs cameras --encoder resnet18 --picture-steps 2 --crop 0.9"),
    ] {
        lab.run(&format!(
            "train data --out {name} --denoiser unet --prediction noise --widths 16,32 --batch 8 \
             {options}"
        ));
        let query = query(&lab, name);
        let assert_agrees = |checkpoint: &str, theirs: &Value| {
            let chunk = TrainedPolicy::load(&lab.path(checkpoint), Device::Cpu)
                .unwrap()
                .predict(std::slice::from_ref(&query))
                .unwrap()
                .remove(0);
            let theirs: Vec<[f32; 7]> = serde_json::from_value(theirs.clone()).unwrap();
            let worst = (0..7).map(|column| {
                let largest = |of: &dyn Fn(usize) -> f32| {
                    (0..8).map(|row| of(row).abs()).fold(1e-4, f32::max)
                };
                (0..8)
                    .map(|row| (theirs[row][column] - chunk.actions.row(row)[column]).abs())
                    .fold(0.0, f32::max)
                    / largest(&|row| theirs[row][column])
            });
            let worst = worst.fold(0.0, f32::max);
            println!("{checkpoint}: {worst:.1e} of an action's size");
            assert!(worst < 1e-3, "{checkpoint}: {worst}");
        };
        lab.run(&format!("export {name} --out {name}-exported"));
        let theirs = python(&lab, "lerobot_policy.py", &[&format!("{name}-exported")]);
        assert_agrees(name, &theirs);
        lab.run(&format!("import {name}-exported --out {name}-back --dataset data"));
        assert_agrees(&format!("{name}-back"), &theirs);

        let theirs = python(&lab, "lerobot_policy.py", &[&format!("{name}-theirs"), "new"]);
        lab.run(&format!("import {name}-theirs --out {name}-imported"));
        assert_agrees(&format!("{name}-imported"), &theirs);
    }
    assert!(
        lab.run("eval state-back open-drawer --trials 1 --time-limit 1")["training_steps"]
            .is_null()
    );
    assert!(lab.refusal("eval state-imported open-drawer").contains("may not move an arm"));
    let config = fs::read_to_string(lab.path("state-theirs/config.json")).unwrap();
    fs::write(lab.path("state-theirs/config.json"), config.replace("epsilon", "sample")).unwrap();
    assert!(
        lab.refusal("import state-theirs --out new").contains("`prediction_type` is \"sample\"")
    );
}

#[test]
#[ignore = "needs LeRobot and ffmpeg"]
fn lerobot_reads_our_v2_1_with_images_and_with_videos() {
    for (format, decoded) in [("image", 2), ("video", 0)] {
        let lab =
            drawer(&format!("--episodes 2 --cameras --picture-size 32 --picture-format {format}"));
        assert_eq!(lab.run("convert data --out older --format v2.1")["simulated_operator"], true);
        let read = python(&lab, "older_dataset.py", &["older", "data"]);
        assert!(
            read["episodes"] == 2 && read["decoded"].as_array().unwrap().len() == decoded,
            "{read}"
        );
    }
}

#[test]
#[ignore = "needs h5py"]
fn a_robomimic_file_becomes_a_dataset_with_our_actions() {
    let lab = Lab::new();
    let written = python(&lab, "robomimic_file.py", &["lift.hdf5"]);
    assert_eq!(lab.run("convert lift.hdf5 --out plain")["action"]["kind"], "undeclared");
    let plain = Dataset::open(&lab.path("plain")).unwrap();
    assert_eq!(json!(Vec::from_iter((0..12).map(|at| plain.frame_count(at)))), written["lengths"]);
    let last = plain.episodes(|_| true).last().unwrap().unwrap();
    assert_eq!(
        last.matrix(STATE).unwrap().row(0),
        [0.1, 0.2, 11.0, 0.0, 0.0, 0.0, 1.0, 0.03, -0.03]
    );
    assert_eq!(
        (last.task(), last.matrix("next.done").unwrap().values.iter().sum::<f32>()),
        ("Lift", 1.0)
    );
    assert_eq!(
        json!(plain.pictures(&last, "observation.images.agentview", [24, 16]).unwrap()[14].pixels),
        written["last_picture"]
    );

    lab.run("convert lift.hdf5 --out better --mask better --mapping robomimic --format v2.1");
    let better = Dataset::open(&lab.path("better")).unwrap();
    let actions = better.episodes(|_| true).next().unwrap().unwrap().matrix(ACTION).unwrap();
    assert!(
        actions
            .row(0)
            .iter()
            .zip([0.05, 0.0, -0.025, 0.0, 0.0, 0.1, 1.0])
            .all(|(a, b)| (a - b).abs() < 1e-6)
    );
    assert_eq!([better.frame_count(0), better.frame_count(1)], [6, 14]);
    assert!(lab.refusal("convert lift.hdf5 --out new --mask worse").contains("only [better]"));
    let whole = fs::read(lab.path("lift.hdf5")).unwrap();
    fs::write(lab.path("cut.hdf5"), &whole[..whole.len() / 2]).unwrap();
    assert!(lab.refusal("convert cut.hdf5 --out new").contains("cut.hdf5"));
    assert_eq!(
        fs::read_dir(lab.path("")).unwrap().flatten().filter(|it| it.path().is_dir()).count(),
        2
    );

    python(&lab, "robomimic_file.py", &["timeless.hdf5", "without-rate"]);
    assert!(lab.refusal("convert timeless.hdf5 --out timed").contains("--fps"));
    lab.run("convert timeless.hdf5 --fps 30 --out timed");
    assert_eq!(Dataset::open(&lab.path("timed")).unwrap().description().fps, 30.0);
}
