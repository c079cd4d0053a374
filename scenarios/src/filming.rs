//! How a dataset stores the cameras' pictures.

use serde::Serialize;
use showhow_base::checks::within;
use showhow_base::choice;

choice! {
    /// How a dataset holds pictures. Neither loses anything.
    #[derive(Default)]
    PictureFormat {
        /// Pictures are PNG files in the table.
        #[default]
        Image,
        /// Pictures are video files, which are smaller and need ffmpeg.
        Video,
    }
}

/// Which pictures are stored with each frame, for each camera.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Filming {
    /// The width and height, in pixels.
    pub size: [usize; 2],
    /// The form that the pictures take on the disk.
    pub format: PictureFormat,
}

impl Default for Filming {
    fn default() -> Self {
        Self { size: Self::DEFAULT_SIZE, format: PictureFormat::default() }
    }
}

impl Filming {
    /// The width and height that are taken unless others are asked for.
    pub const DEFAULT_SIZE: [usize; 2] = [96, 96];

    /// The shortest and the longest side that a picture may have, in pixels.
    pub const SIDES: [usize; 2] = [32, 1024];

    /// Fails on a width or height outside [`Filming::SIDES`].
    pub fn check_size(size: [usize; 2]) -> Result<(), String> {
        let [shortest, longest] = Self::SIDES;
        for side in size {
            within("a side of the pictures", side, shortest..=longest)?;
        }
        Ok(())
    }
}
