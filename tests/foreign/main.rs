//! Other people's files, and the bookkeeping that keeps a number right.

#[path = "../common/mod.rs"]
mod common;

mod bookkeeping;
mod copies;
mod meaning;
mod objects;
mod theirs;

fn read_json(path: std::path::PathBuf) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}
