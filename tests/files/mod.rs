//! Compares what two commands wrote.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::common::Lab;

impl Lab {
    /// Every finished file under a folder, by its relative path.
    pub fn files(&self, name: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = BTreeMap::new();
        let mut pending = vec![self.path(name)];
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension().is_some_and(|ending| ending != "partial") {
                files.insert(
                    path.strip_prefix(self.path(name)).unwrap().to_owned(),
                    fs::read(&path).unwrap(),
                );
            }
        }
        files
    }

    pub fn assert_same_files(&self, a: &str, b: &str) {
        let a = self.files(a);
        let b = self.files(b);
        assert_eq!(a.keys().collect::<Vec<_>>(), b.keys().collect::<Vec<_>>());
        assert!(!a.is_empty());
        a.iter().for_each(|(path, bytes)| assert!(*bytes == b[path], "{} differs", path.display()));
    }
}
