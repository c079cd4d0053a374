//! Names the behaviour of this build by a hash of the sources that decide a study's results. Stored
//! cells carry it, so that none outlives a change to the physics, the operator or the learner.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

/// The sources, from this crate's folder. A crate from a registry has only its own, and its
/// version stands for the rest.
const SOURCES: [&str; 11] = [
    "../analysis/src",
    "../base/src",
    "../dataset/src",
    "../policy/src",
    "../robot/src",
    "../scenarios/src",
    "../sim/render/src",
    "../sim/src",
    "../teach/src",
    "../Cargo.lock",
    "src",
];

/// Lists the Rust files under `path`, in the order of their names.
fn files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.into()] };
    let mut paths = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
    paths.retain(|path| path.is_dir() || path.extension().is_some_and(|ending| ending == "rs"));
    paths.sort();
    paths.iter().flat_map(|path| files(path)).collect()
}

fn main() -> std::io::Result<()> {
    let mut hasher = Sha256::new_with_prefix(env!("CARGO_PKG_VERSION"));
    for source in SOURCES.into_iter().filter(|source| Path::new(source).exists()) {
        println!("cargo::rerun-if-changed={source}");
        for file in files(source.as_ref()) {
            hasher.update(fs::read(file)?);
        }
    }
    let hash = String::from_iter(hasher.finalize().iter().map(|byte| format!("{byte:02x}")));
    println!("cargo::rustc-env=SHOWHOW_BEHAVIOUR={hash}");
    Ok(())
}
