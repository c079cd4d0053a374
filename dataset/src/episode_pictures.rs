//! Reads and sets an episode's pictures, whether they are an `image` column or part of a video
//! file.

use crate::description::Description;
use crate::episode::Episode;
use crate::error::{DatasetError, Result};
use crate::picture::{self, Image};
use crate::picture_stats::ChannelHistograms;
use crate::reader::Dataset;
use crate::video_clips::Clip;

impl Episode {
    /// Encodes one picture for each frame as a feature of `description`, in place of any that it
    /// had.
    ///
    /// # Panics
    /// If that is no feature of colour pictures, or their number is not the episode's.
    pub fn set_pictures<E: From<DatasetError>>(
        &mut self,
        description: &Description,
        feature: &str,
        pictures: impl Iterator<Item = Result<Image, E>>,
    ) -> Result<(), E> {
        // Resize and count each picture on its way to the encoder, so that none is kept.
        let format = description.picture_format(feature).expect("a camera's feature");
        let mut histograms = ChannelHistograms::default();
        let pictures = pictures.map(|picture| -> Result<Image, E> {
            let picture = picture?.resized(format.size);
            histograms.add(&picture);
            Ok(picture)
        });

        // Encode them as one video, or as a column of PNG files.
        self.remove(feature);
        if description.features[feature].is_video() {
            self.clips.push((feature.into(), Clip::encode(format, pictures)?));
        } else {
            let mut files = Vec::new();
            for picture in pictures {
                files.push(picture?.png());
            }
            self.add_column(feature, picture::column(&files));
        }
        assert_eq!(histograms.pictures, self.frame_count(), "one picture for each frame");
        self.picture_stats.push((feature.into(), histograms.to_json()));
        Ok(())
    }
}

impl Dataset {
    /// Fails if a video file is missing, as when only the tables were downloaded.
    pub(crate) fn check_videos(&self) -> Result<()> {
        for (_, clip) in self.index.entries.iter().flat_map(|entry| &entry.clips) {
            if !clip.file.exists() {
                let cause = "is missing; fetch the videos, or leave them out with --no-videos";
                return Err(DatasetError::unsuitable(&clip.file, cause));
            }
        }
        Ok(())
    }

    /// Gives an episode's pictures, each stretched to `size`. The episode must have been read with
    /// that feature.
    pub fn pictures(
        &self,
        episode: &Episode,
        feature: &str,
        size: [usize; 2],
    ) -> Result<Vec<Image>> {
        let missing = || {
            let cause = format!("holds no colour pictures as `{feature}`");
            DatasetError::unsuitable(self.root(), cause)
        };
        let format = self.description().video_format(feature).ok_or_else(missing)?;

        // The pictures are either part of a video file...
        if let Some((_, clip)) = episode.clips.iter().find(|(name, _)| name == feature) {
            let times =
                clip.picked.clone().unwrap_or_else(|| episode.times(self.description().fps));
            let pictures = clip.decode(format, &times)?;
            return pictures.map(|picture| Ok(picture?.resized(size))).collect();
        }

        // ...or files in a column of the table.
        let column = episode.frames.column_by_name(feature).ok_or_else(missing)?;
        let files = picture::files(column).ok_or_else(missing)?;
        let damaged = |cause| {
            DatasetError::damaged(self.root(), format!("a picture of `{feature}`: {cause}"))
        };
        let decode = |file| Ok(Image::decode(file).map_err(damaged)?.resized(size));
        files.iter().flatten().map(decode).collect()
    }
}
