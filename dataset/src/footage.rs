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
    /// The time of its first frame there, s.
    pub start: f64,
    /// Its frames, counted from there, if some between them were cut.
    pub kept: Option<Vec<usize>>,
    /// Keeps a file that is in no dataset yet.
    pub scratch: Option<Arc<TempPath>>,
}

impl PartialEq for Clip {
    fn eq(&self, other: &Self) -> bool {
        (&self.file, self.start, &self.kept) == (&other.file, other.start, &other.kept)
    }
}

impl Clip {
    pub fn new(file: PathBuf, start: f64) -> Self {
        Self { file, start, kept: None, scratch: None }
    }

    fn encode<E: From<DatasetError>>(
        form: ([usize; 2], f64),
        pictures: impl Iterator<Item = Result<Image, E>>,
    ) -> Result<Self, E> {
        let file = video::encode(form, Purpose::Data, pictures)?;
        Ok(Self { file: file.to_path_buf(), start: 0.0, kept: None, scratch: Some(file.into()) })
    }

    fn decode(&self, form: ([usize; 2], f64), frames: usize) -> Result<impl Iterator<Item = Result<Image>> + use<>> {
        let kept = self.kept.clone().unwrap_or_else(|| (0..frames).collect());
        let pictures = video::decode(&self.file, form, self.start, kept.last().map_or(0, |last| last + 1))?;
        let is_kept = move |(frame, it): &(usize, Result<Image>)| it.is_err() || kept.binary_search(frame).is_ok();
        Ok(pictures.enumerate().filter(is_kept).map(|(_, picture)| picture))
    }

    /// These frames of it, in rising order.
    pub fn keep(&mut self, frames: &[usize], fps: f64) {
        self.start += frames[0] as f64 / fps;
        let has_gaps = frames[frames.len() - 1] - frames[0] >= frames.len();
        self.kept = has_gaps.then(|| frames.iter().map(|frame| frame - frames[0]).collect());
    }

    /// The same pictures one after another, as LeRobot needs them. Only a clip with gaps is encoded anew.
    pub fn without_gaps(&self, description: &Description, feature: &str) -> Result<Self> {
        let Some(kept) = &self.kept else { return Ok(self.clone()) };
        let unknown =
            || DatasetError::unsuitable(&self.file, "is not in colour, so it can be trimmed only at its ends");
        let form = description.picture_form(feature).ok_or_else(unknown)?;
        Self::encode(form, self.decode(form, kept.len())?)
    }
}

impl Description {
    /// The features that hold colour pictures, each with its width and height.
    pub fn cameras(&self) -> Vec<(String, [usize; 2])> {
        self.features.iter().filter_map(|(name, it)| Some((name.clone(), it.picture_size()?))).collect()
    }

    fn picture_form(&self, feature: &str) -> Option<([usize; 2], f64)> {
        Some((self.features.get(feature)?.picture_size()?, self.fps))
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
        let pictures = pictures.map(|picture| picture.map(|it| it.resized(form.0)).inspect(|it| channels.add(it)));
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
    /// One of its episodes' pictures, each stretched to `size`. The episode must have been read with that feature.
    pub fn pictures(&self, episode: &Episode, feature: &str, size: [usize; 2]) -> Result<Vec<Image>> {
        let missing = || DatasetError::unsuitable(self.root(), format!("holds no colour pictures as `{feature}`"));
        let form = self.description().picture_form(feature).ok_or_else(missing)?;
        if let Some((_, clip)) = episode.clips.iter().find(|(name, _)| name == feature) {
            return clip.decode(form, episode.frame_count())?.map(|picture| Ok(picture?.resized(size))).collect();
        }
        let files = episode.frames.column_by_name(feature).and_then(|it| picture::files(it)).ok_or_else(missing)?;
        let damaged = |cause| DatasetError::damaged(self.root(), format!("a picture of `{feature}`: {cause}"));
        files.iter().flatten().map(|file| Ok(Image::decode(file).map_err(damaged)?.resized(size))).collect()
    }
}
