//! Studies in pieces: cell by cell, and on a real one-node Slurm.
#![cfg(target_os = "linux")]

mod common;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use common::{Lab, json_of};
use serde_json::Value;

const STUDY: &str = r#"
name = "small"
scenarios = ["open-drawer"]
trials = 4
replicates = 2
probes = 1
policy = { steps = 400, widths = [64], batch = 64 }
condition = [
  { name = "vr", data = [{ modality = "vr", episodes = 3 }] },
  { name = "mix", data = [{ modality = "kinesthetic", episodes = 2 }, { modality = "vr", seconds = 15 }] },
]
"#;

/// A lab with the study, and the results of a local run.
fn local() -> (Lab, String) {
    let lab = Lab::new();
    fs::write(lab.path("study.toml"), STUDY).unwrap();
    lab.run("study study.toml --out local");
    let results = fs::read_to_string(lab.path("local/results.json")).unwrap();
    (lab, results)
}

fn assert_same_results(lab: &Lab, local: &str, out: &str) {
    assert_eq!(
        fs::read_to_string(lab.path(out).join("results.json"))
            .unwrap()
            .replace(&format!("\"{out}/"), "\"local/"),
        local
    );
}

#[test]
fn the_listed_cells_run_side_by_side_give_a_local_runs_results() {
    let (lab, local) = local();
    let list = |out: &str| {
        lab.run(&format!("study study.toml --list-cells --out {out}"))["cells"]
            .as_array()
            .unwrap()
            .clone()
    };
    let cells = list("pieces");
    assert!(
        cells.len() == 2 + 4 + 1
            && cells.iter().all(|it| it["done"] == false)
            && !lab.path("pieces").exists()
    );
    let line = |cell: &Value| {
        format!("study study.toml --out pieces --cell {}", cell["id"].as_str().unwrap())
    };
    assert!(
        lab.refusal(&line(&cells[2])).contains("needs `gather-")
            && lab.refusal("study study.toml --cell x").contains("no cell")
    );
    for stage in cells.chunk_by(|a, b| a["stage"] == b["stage"]) {
        let running =
            Vec::from_iter(stage.iter().map(|cell| lab.command(&line(cell)).spawn().unwrap()));
        for output in running.into_iter().map(|it| it.wait_with_output().unwrap()) {
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
    }
    assert_same_results(&lab, &local, "pieces");
    assert!([list("pieces"), list("local")].concat().iter().all(|it| it["done"] == true));
}

#[test]
#[ignore = "needs Slurm, munge and root"]
fn slurm_gives_a_local_runs_results_also_after_a_job_is_cancelled() {
    let (lab, local) = local();
    let node = tempfile::tempdir().unwrap();
    let tree = Path::new(
        &std::env::var_os("SHOWHOW_PEERS")
            .expect("SHOWHOW_PEERS names the peers' folder; see .ci/peers"),
    )
    .join("slurm");
    let libraries = fs::read_dir(tree.join("usr/lib"))
        .unwrap()
        .flatten()
        .map(|it| it.path())
        .find(|it| it.join("slurm-wlm").exists())
        .unwrap();
    let environment = [
        ("SLURM_CONF", node.path().join("slurm.conf").display().to_string()),
        ("PATH", format!("{}/usr/bin:{}", tree.display(), std::env::var("PATH").unwrap())),
        ("LD_LIBRARY_PATH", format!("{0}:{0}/slurm-wlm", libraries.display())),
    ];
    let mut daemons = Command::new("unshare");
    daemons
        .args(["--net", "sh", "-c", r#"ip link set lo up && exec sh "$@""#, "sh"])
        .current_dir(node.path())
        .envs(environment.clone());
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/peers/slurm_node.sh");
    let mut daemons =
        daemons.arg(script).arg(&tree).stdin(Stdio::piped()).process_group(0).spawn().unwrap();
    let namespace = format!("--net=/proc/{}/ns/net", daemons.id());
    let inside = |program: &str, line: &str| {
        let mut command = Command::new("nsenter");
        command
            .args([&namespace, program])
            .args(line.split(' '))
            .current_dir(lab.path(""))
            .envs(environment.clone());
        command
    };
    let printed = |program, line: &str| {
        String::from_utf8(inside(program, line).output().unwrap().stdout).unwrap()
    };
    let wait_until = |is_so: &dyn Fn() -> bool| {
        let started = Instant::now();
        while !is_so() {
            let logs = || {
                ["munge", "slurmctld", "slurmd"]
                    .map(|it| fs::read_to_string(node.path().join(format!("{it}.log"))).ok())
            };
            assert!(started.elapsed() < Duration::from_secs(120), "{:#?}", logs());
            std::thread::sleep(Duration::from_millis(100));
        }
    };
    wait_until(&|| {
        node.path().join("slurmd.log").exists() && printed("sinfo", "-h -o %t").trim() == "idle"
    });

    // The only partition is not the default, so nothing runs unless the user's option arrives.
    const OUT: &str = "it's%a$(folder)";
    let study = |more: &str| {
        inside(
            env!("CARGO_BIN_EXE_showhow"),
            &format!("study study.toml --out {OUT} --json --slurm {more}"),
        )
    };
    assert!(
        String::from_utf8_lossy(&study("--no-wait").output().unwrap().stderr).contains("partition")
    );
    assert_eq!(json_of(&mut study("--no-wait -- --partition=lab --hold"))["submitted"], 7);
    assert_eq!(json_of(&mut study("--no-wait -- --partition=lab"))["submitted"], 0);

    // One replicate's collection is cancelled, which strands its two policies and the report.
    let tasks = printed("squeue", "-h -r -S i -o %i");
    let tasks = Vec::from_iter(tasks.lines());
    let waiting = study("-- --partition=lab").stderr(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(Duration::from_secs(2));
    assert!(inside("scancel", tasks[1]).status().unwrap().success());
    inside("scontrol", &format!("release {}", tasks.join(","))).output().unwrap();
    let message = String::from_utf8(waiting.wait_with_output().unwrap().stderr).unwrap();
    assert!(message.contains("4 of 7 cells were cancelled"), "{message}");

    let result = json_of(&mut study("-- --partition=lab"));
    assert!(result["submitted"] == 4 && result["cells"].as_array().unwrap().len() == 4);
    assert_same_results(&lab, &local, OUT);
    assert_eq!(json_of(&mut study("-- --partition=lab"))["submitted"], 0);
    wait_until(&|| printed("squeue", "-h").is_empty());
    drop(daemons.stdin.take());
    daemons.wait().unwrap();
}

#[test]
fn a_wait_outlasts_a_failed_call_of_squeue() {
    let lab = Lab::new();
    fs::write(lab.path("study.toml"), STUDY).unwrap();

    // The queue is always empty, and its second call fails, which is the wait's first.
    let squeue = "echo >> calls; [ $(wc -l < calls) != 2 ] || { echo 'timed out' >&2; exit 1; }";
    fs::create_dir(lab.path("bin")).unwrap();
    for (program, script) in [("bin/sbatch", "echo 7"), ("bin/squeue", squeue)] {
        fs::write(lab.path(program), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(lab.path(program), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", lab.path("bin").display(), std::env::var("PATH").unwrap());
    let output = lab.command("study study.toml --slurm").env("PATH", path).output().unwrap();

    let told = String::from_utf8(output.stderr).unwrap();
    assert!(told.contains("were cancelled") && !told.contains("timed out"), "{told}");
    assert_eq!(fs::read_to_string(lab.path("calls")).unwrap().len(), 3);
}
