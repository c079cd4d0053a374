//! Writes and reads datasets in a scratch folder.

use showhow::dataset::{Dataset, Description, Episode, Feature, Matrix, Writer};

use crate::common::Lab;

impl Lab {
    pub fn episodes(&self, name: &str) -> Vec<Episode> {
        Dataset::open(&self.path(name)).unwrap().episodes(|_| true).map(Result::unwrap).collect()
    }

    /// A dataset without a sidecar, as another tool would store it.
    pub fn store(
        &self,
        name: &str,
        features: &[(&str, &str)],
        episodes: Vec<(&str, Vec<Vec<Vec<f64>>>)>,
    ) {
        let vector =
            |names: &str| Feature::vector(&Vec::from_iter(names.split(' ').map(String::from)));
        let described =
            features.iter().map(|(feature, names)| (feature.to_string(), vector(names))).collect();
        let mut writer = Writer::open(
            &self.path(name),
            Description { fps: 20.0, robot_type: None, features: described, sidecar: None },
        )
        .unwrap();
        for (task, frames) in episodes {
            let matrix = |at: usize| Matrix {
                width: frames[0][at].len(),
                values: frames.iter().flat_map(|it| &it[at]).map(|&it| it as f32).collect(),
            };
            writer
                .append(&Episode::new(
                    task,
                    features.iter().enumerate().map(|(at, it)| (it.0.into(), matrix(at))),
                    None,
                ))
                .unwrap();
        }
    }
}
