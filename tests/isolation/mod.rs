//! The peers have fixed ports and some listen everywhere, so each test runs in a network namespace
//! of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const INSIDE: &str = "SHOWHOW_TEST_IS_ISOLATED";

pub fn peer(path: &str) -> PathBuf {
    Path::new(
        &std::env::var_os("SHOWHOW_PEERS")
            .expect("SHOWHOW_PEERS names the peers' folder; see .ci/peers"),
    )
    .join(path)
}

/// Starts the current test again with only loopback, through `launcher` and with `environment`, and
/// runs `test` there. The peers keep real time, so the tests take turns.
pub fn isolated(launcher: &[OsString], environment: &[(&str, OsString)], test: impl FnOnce()) {
    static TURN: Mutex<()> = Mutex::new(());
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let output = Command::new("unshare")
        .args(["--net", "--map-root-user", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"])
        .args(launcher)
        .arg(std::env::current_exe().unwrap())
        .args([
            "--exact",
            std::thread::current().name().unwrap(),
            "--include-ignored",
            "--nocapture",
        ])
        .env(INSIDE, "1")
        .envs(environment.iter().cloned())
        .output()
        .unwrap();
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    println!("{printed}");
    assert!(output.status.success() && printed.contains("1 passed"), "{errors}");
}

/// A peer that ends with the test.
pub struct Running(pub Child);

impl Running {
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("kill")
                .arg(format!("-{name}"))
                .arg(self.0.id().to_string())
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

/// The first success, within half a minute.
pub fn eventually<T, E: std::fmt::Debug>(mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let started = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(error) => assert!(started.elapsed() < Duration::from_secs(30), "{error:?}"),
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}
