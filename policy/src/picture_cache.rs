//! The pictures of a training, in a scratch file so that memory does not grow with them, and their crops.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use showhow_base::Random;
use showhow_dataset::{DatasetError, Image};
use showhow_scenarios::Filming;

use crate::TrainOptions;
use crate::ops::vectorised;

/// The part of a picture that a network sees.
#[derive(Clone, Copy, Debug)]
pub struct Crop {
    /// The whole picture's width and height.
    pub whole: [usize; 2],
    /// Its own.
    pub size: [usize; 2],
    corner: [usize; 2],
}

impl Crop {
    /// The central one of a policy.
    pub fn of(settings: &TrainOptions) -> Self {
        Self::central(settings.picture_size.unwrap_or(Filming::USUAL_SIZE), settings.crop)
    }

    /// The middle, with this share of each side, rounded as torchvision rounds it.
    fn central(whole: [usize; 2], share: f64) -> Self {
        let size = whole.map(|side| (side as f64 * share).round() as usize);
        Self {
            whole,
            size,
            corner: [0, 1]
                .map(|axis| ((whole[axis] - size[axis]) as f64 / 2.0).round_ties_even() as usize),
        }
    }

    /// The same at any place in the picture.
    pub fn moved(self, random: &mut Random) -> Self {
        Self {
            corner: [0, 1].map(|axis| random.below(self.whole[axis] - self.size[axis] + 1)),
            ..self
        }
    }

    /// Appends its part of `picture` as `[height, width, 3]`, from -1 to 1.
    pub fn append(&self, picture: &Image, values: &mut Vec<f32>) {
        vectorised(
            #[inline(always)]
            || {
                for row in picture
                    .pixels
                    .chunks_exact(self.whole[0])
                    .skip(self.corner[1])
                    .take(self.size[1])
                {
                    let bytes = row[self.corner[0]..][..self.size[0]].as_flattened();
                    values.extend(bytes.iter().map(|&byte| f32::from(byte) * (2.0 / 255.0) - 1.0));
                }
            },
        );
    }
}

/// Pictures of one size, numbered as they were added. The file has no name, so not even a kill leaves it behind.
pub struct PictureCache {
    file: Mutex<File>,
    folder: PathBuf,
}

impl PictureCache {
    /// On the disk that holds, or will hold, `out`. The system's scratch folder may be in memory.
    pub fn beside(out: &Path) -> Result<Self, DatasetError> {
        let folder = out.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        Ok(Self {
            file: tempfile::tempfile_in(folder).map_err(DatasetError::io(folder))?.into(),
            folder: folder.into(),
        })
    }

    /// All are added before the first is read.
    pub fn add(&mut self, picture: &Image) -> Result<(), DatasetError> {
        let file = self.file.get_mut().expect("no thread panics while reading");
        file.write_all(picture.pixels.as_flattened()).map_err(DatasetError::io(&self.folder))
    }

    /// Fills `picture`, which has the album's size.
    pub fn read(&self, number: usize, picture: &mut Image) -> Result<(), DatasetError> {
        let (bytes, mut file) =
            (picture.pixels.as_flattened_mut(), self.file.lock().expect("no thread panics here"));
        file.seek(SeekFrom::Start(number as u64 * bytes.len() as u64))
            .and_then(|_| file.read_exact(bytes))
            .map_err(DatasetError::io(&self.folder))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use showhow_base::Seed;

    use super::*;

    #[test]
    fn crops_are_central_unless_moved_and_then_reach_every_corner() {
        let picture =
            Image { size: [8, 4], pixels: (0..32).map(|at| [at % 8, at / 8, 255]).collect() };
        let places = |crop: Crop| {
            let mut values = Vec::new();
            crop.append(&picture, &mut values);
            assert!(values.len() == 4 * 2 * 3 && values[2] == 1.0);
            [0, 1, 21, 22].map(|at| ((values[at] + 1.0) * 127.5).round() as usize)
        };
        let (central, mut random) = (Crop::central(picture.size, 0.5), Seed(0).random());
        assert_eq!(places(central), [2, 1, 5, 2]);
        let seen = BTreeSet::from_iter((0..200).map(|_| places(central.moved(&mut random))));
        assert_eq!(seen, (0..15).map(|at| [at % 5, at / 5, at % 5 + 3, at / 5 + 1]).collect());
    }
}
