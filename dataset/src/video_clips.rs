//! The part of a video file that belongs to one episode.

use std::path::PathBuf;
use std::sync::Arc;

use tempfile::TempPath;

use crate::description::Description;
use crate::error::{DatasetError, Result};
use crate::picture::Image;
use crate::video::{self, Purpose, VideoFormat};

/// An episode's part of a video file.
#[derive(Clone, Debug)]
pub(crate) struct Clip {
    pub file: PathBuf,
    /// The time there at which the episode's `timestamp` is zero, s.
    pub start: f64,
    /// The times of its pictures from there, if frames between them were cut.
    pub picked: Option<Vec<f64>>,
    /// Keeps a file that is in no dataset yet.
    pub scratch: Option<Arc<TempPath>>,
}

impl PartialEq for Clip {
    fn eq(&self, other: &Self) -> bool {
        (&self.file, self.start, &self.picked) == (&other.file, other.start, &other.picked)
    }
}

impl Clip {
    pub fn new(file: PathBuf, start: f64) -> Self {
        Self { file, start, picked: None, scratch: None }
    }

    /// Writes the pictures to a scratch file, which lasts as long as the clip.
    pub fn encode<E: From<DatasetError>>(
        format: VideoFormat,
        pictures: impl Iterator<Item = Result<Image, E>>,
    ) -> Result<Self, E> {
        let file = video::encode((format.size, format.fps), Purpose::Data, pictures)?;
        Ok(Self { file: file.to_path_buf(), start: 0.0, picked: None, scratch: Some(file.into()) })
    }

    /// Gives the pictures at these times of its episode.
    pub fn decode(
        &self,
        format: VideoFormat,
        times: &[f64],
    ) -> Result<impl Iterator<Item = Result<Image>> + use<>> {
        // Find the video's nearest frame to each time, and decode up to the last of them.
        let nearest_frame = |time: &f64| ((time - times[0]) * format.fps).round() as usize;
        let frames = Vec::from_iter(times.iter().map(nearest_frame));
        let count = frames.iter().max().map_or(0, |last| last.saturating_add(1));
        let mut pictures = video::decode(&self.file, format, self.start + times[0], count)?;

        // Skip the frames between them, and repeat one that is nearest to several times.
        let mut taken = 0;
        let mut newest = Image::filled(format.size, [0; 3]);
        Ok(frames.into_iter().map(move |frame| {
            while taken <= frame {
                newest = pictures.next().expect("enough were asked for")?;
                taken += 1;
            }
            Ok(newest.clone())
        }))
    }

    /// Gives a clip whose pictures follow one another, as LeRobot needs them. Only a clip with gaps
    /// is encoded anew.
    pub fn without_gaps(&self, description: &Description, feature: &str) -> Result<Self> {
        let Some(times) = &self.picked else { return Ok(self.clone()) };
        let not_in_colour = || {
            let cause = "is not in colour, so it can be trimmed only at its ends";
            DatasetError::unsuitable(&self.file, cause)
        };
        let new_format = description.picture_format(feature).ok_or_else(not_in_colour)?;
        let stored_format = description.video_format(feature).ok_or_else(not_in_colour)?;
        Self::encode(new_format, self.decode(stored_format, times)?)
    }

    /// Copies it to a file of its own that begins at its time zero, and has each of its pictures up
    /// to `end` at its former time.
    pub fn cut_out(&self, format: VideoFormat, end: f64) -> Result<Self> {
        let count = ((end * format.fps).round() as usize).saturating_add(1);
        let pictures = video::decode(&self.file, format, self.start, count)?;
        Self::encode(format, pictures)
    }
}
