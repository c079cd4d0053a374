//! The part of a picture that a network sees.

use showhow_base::Random;
use showhow_dataset::Image;
use showhow_scenarios::Filming;

use crate::ops::vectorised;
use crate::options::TrainOptions;

/// A rectangle within pictures of one size.
#[derive(Clone, Copy, Debug)]
pub struct Crop {
    /// The whole picture's width and height.
    pub whole: [usize; 2],
    /// The crop's width and height.
    pub size: [usize; 2],
    /// The column and row of its top left pixel.
    corner: [usize; 2],
}

impl Crop {
    /// Gives the central crop of a policy.
    pub fn of(settings: &TrainOptions) -> Self {
        Self::central(settings.picture_size.unwrap_or(Filming::DEFAULT_SIZE), settings.crop)
    }

    /// Gives the middle, with this share of each side, rounded as torchvision rounds it.
    fn central(whole: [usize; 2], share: f64) -> Self {
        let size = whole.map(|side| (side as f64 * share).round() as usize);
        let margin = |axis: usize| (whole[axis] - size[axis]) as f64 / 2.0;
        let corner = [0, 1].map(|axis| margin(axis).round_ties_even() as usize);
        Self { whole, size, corner }
    }

    /// Gives this crop at a random place in the picture.
    pub fn moved(self, random: &mut Random) -> Self {
        let corner = [0, 1].map(|axis| random.below(self.whole[axis] - self.size[axis] + 1));
        Self { corner, ..self }
    }

    /// Appends its part of `picture` as `[height, width, 3]`, from -1 to 1.
    pub fn append(&self, picture: &Image, values: &mut Vec<f32>) {
        vectorised(
            #[inline(always)]
            || {
                let rows = picture.pixels.chunks_exact(self.whole[0]);
                for row in rows.skip(self.corner[1]).take(self.size[1]) {
                    let bytes = row[self.corner[0]..][..self.size[0]].as_flattened();
                    values.extend(bytes.iter().map(|&byte| f32::from(byte) * (2.0 / 255.0) - 1.0));
                }
            },
        );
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
        let central = Crop::central(picture.size, 0.5);
        let mut random = Seed(0).random();
        assert_eq!(places(central), [2, 1, 5, 2]);
        let seen = BTreeSet::from_iter((0..200).map(|_| places(central.moved(&mut random))));
        assert_eq!(seen, (0..15).map(|at| [at % 5, at / 5, at % 5 + 3, at / 5 + 1]).collect());
    }
}
