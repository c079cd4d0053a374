//! An episode's pictures, whether they are an `image` column or part of a video file.

use std::path::PathBuf;
use std::sync::Arc;

use tempfile::TempPath;

use crate::error::Result;
use crate::stats::Channels;
use crate::video::{self, Purpose};
use crate::{Dataset, DatasetError, Description, Episode, Image, picture};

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

    fn encode<E: From<DatasetError>>(
        form: ([usize; 2], f64),
        pictures: impl Iterator<Item = Result<Image, E>>,
    ) -> Result<Self, E> {
        let file = video::encode(form, Purpose::Data, pictures)?;
        Ok(Self { file: file.to_path_buf(), start: 0.0, picked: None, scratch: Some(file.into()) })
    }

    /// The pictures at these times of its episode, from a video of this size and rate.
    fn decode(
        &self,
        (size, rate): ([usize; 2], f64),
        times: &[f64],
    ) -> Result<impl Iterator<Item = Result<Image>> + use<>> {
        let frames =
            Vec::from_iter(times.iter().map(|time| ((time - times[0]) * rate).round() as usize));
        let count = frames.iter().max().map_or(0, |last| last.saturating_add(1));
        let mut pictures = video::decode(&self.file, (size, rate), self.start + times[0], count)?;
        let (mut taken, mut newest) = (0, Image::filled(size, [0; 3]));
        Ok(frames.into_iter().map(move |frame| {
            while taken <= frame {
                (taken, newest) = (taken + 1, pictures.next().expect("enough were asked for")?);
            }
            Ok(newest.clone())
        }))
    }

    /// The same pictures one after another, as LeRobot needs them. Only a clip with gaps is encoded anew.
    pub fn without_gaps(&self, description: &Description, feature: &str) -> Result<Self> {
        let Some(times) = &self.picked else { return Ok(self.clone()) };
        let unknown = || {
            DatasetError::unsuitable(
                &self.file,
                "is not in colour, so it can be trimmed only at its ends",
            )
        };
        let form = description.picture_form(feature).ok_or_else(unknown)?;
        Self::encode(
            form,
            self.decode(description.video_form(feature).ok_or_else(unknown)?, times)?,
        )
    }

    /// A file of its own that begins at its time zero, and has each of its pictures up to `end` at its former time.
    pub fn cut_out(&self, form: ([usize; 2], f64), end: f64) -> Result<Self> {
        Self::encode(
            form,
            video::decode(
                &self.file,
                form,
                self.start,
                ((end * form.1).round() as usize).saturating_add(1),
            )?,
        )
    }
}

impl Description {
    /// The features that hold colour pictures, each with its width and height.
    pub fn cameras(&self) -> Vec<(String, [usize; 2])> {
        self.features
            .iter()
            .filter_map(|(name, it)| Some((name.clone(), it.picture_size()?)))
            .collect()
    }

    fn picture_form(&self, feature: &str) -> Option<([usize; 2], f64)> {
        Some((self.features.get(feature)?.picture_size()?, self.fps))
    }

    /// The same with the rate of the feature's video files.
    pub(crate) fn video_form(&self, feature: &str) -> Option<([usize; 2], f64)> {
        let (size, fps) = self.picture_form(feature)?;
        Some((size, self.features[feature].video_rate().unwrap_or(fps)))
    }
}

impl Episode {
    /// Encodes one picture for each frame as a feature of `description`, in place of any that it had.
    ///
    /// # Panics
    /// If that is no feature of colour pictures, or their number is not the episode's.
    pub fn set_pictures<E: From<DatasetError>>(
        &mut self,
        description: &Description,
        feature: &str,
        pictures: impl Iterator<Item = Result<Image, E>>,
    ) -> Result<(), E> {
        let (form, mut channels) =
            (description.picture_form(feature).expect("a camera's feature"), Channels::default());
        let pictures = pictures
            .map(|picture| picture.map(|it| it.resized(form.0)).inspect(|it| channels.add(it)));
        self.remove(feature);
        if description.features[feature].is_video() {
            self.clips.push((feature.into(), Clip::encode(form, pictures)?));
        } else {
            let files = pictures.map(|picture| picture.map(|it| it.png()));
            self.add_column(feature, picture::column(&files.collect::<Result<Vec<_>, _>>()?));
        }
        assert_eq!(channels.pictures, self.frame_count(), "one picture for each frame");
        self.picture_stats.push((feature.into(), channels.to_json()));
        Ok(())
    }
}

impl Dataset {
    /// Fails if a video file is missing, as when only the tables were downloaded.
    pub(crate) fn check_videos(&self) -> Result<()> {
        let mut clips = self.catalogue.places.iter().flat_map(|place| &place.clips);
        clips.find(|(_, clip)| !clip.file.exists()).map_or(Ok(()), |(_, clip)| {
            Err(DatasetError::unsuitable(
                &clip.file,
                "is missing; fetch the videos, or leave them out with --no-videos",
            ))
        })
    }

    /// One of its episodes' pictures, each stretched to `size`. The episode must have been read with that feature.
    pub fn pictures(
        &self,
        episode: &Episode,
        feature: &str,
        size: [usize; 2],
    ) -> Result<Vec<Image>> {
        let missing = || {
            DatasetError::unsuitable(
                self.root(),
                format!("holds no colour pictures as `{feature}`"),
            )
        };
        let form = self.description().video_form(feature).ok_or_else(missing)?;
        if let Some((_, clip)) = episode.clips.iter().find(|(name, _)| name == feature) {
            let times =
                clip.picked.clone().unwrap_or_else(|| episode.times(self.description().fps));
            return clip.decode(form, &times)?.map(|picture| Ok(picture?.resized(size))).collect();
        }
        let files = episode
            .frames
            .column_by_name(feature)
            .and_then(|it| picture::files(it))
            .ok_or_else(missing)?;
        let damaged = |cause| {
            DatasetError::damaged(self.root(), format!("a picture of `{feature}`: {cause}"))
        };
        files
            .iter()
            .flatten()
            .map(|file| Ok(Image::decode(file).map_err(damaged)?.resized(size)))
            .collect()
    }
}
