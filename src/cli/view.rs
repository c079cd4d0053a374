//! `showhow view`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use showhow::base::{Described, durable};
use showhow::dataset::Dataset;
use showhow::dataset::video::{self, Purpose};
use showhow::scenarios::Scenario;
use showhow::viewer::{self, OffscreenRenderer, Playback};

use super::progress::{Bar, is_interrupted};
use super::{Output, stored_scenario};

/// The width and height of a video or a picture.
const SIZE: [usize; 2] = [1024, 640];

#[derive(clap::Args)]
pub struct Arguments {
    /// A LeRobot dataset; or open-drawer, flip-glass, push-sanitizer, lift-cube, write, or a TOML
    /// file
    #[arg(value_name = "DATASET|SCENARIO")]
    subject: String,
    /// The episode to start at, or a scenario's initial state
    #[arg(long, default_value_t = 0)]
    episode: usize,
    /// Open no window, and write that episode to this MP4 file
    #[arg(long, group = "file")]
    video: Option<PathBuf>,
    /// Open no window, and write one frame of it to this PNG file
    #[arg(long, group = "file")]
    picture: Option<PathBuf>,
    /// That frame [default: 0]
    #[arg(long, requires = "picture")]
    frame: Option<usize>,
}

impl Arguments {
    fn reel(&self) -> Result<Playback> {
        let folder = Path::new(&self.subject);
        let is_built_in = Scenario::BUILT_IN.iter().any(|(name, _)| *name == self.subject);
        if !Dataset::exists(folder) && (is_built_in || !folder.is_dir()) {
            return Ok(Playback::of_scenario(
                Scenario::load(&self.subject).context("no dataset and no scenario")?,
            ));
        }
        let dataset = Dataset::open(folder)?;
        let has_scenario =
            dataset.description().sidecar.as_ref().is_some_and(|it| !it.scenario.is_null());
        let scenario = has_scenario.then(|| stored_scenario(&dataset)).transpose()?;
        Ok(Playback::of_dataset(dataset, scenario)?)
    }

    pub fn run(self) -> Result<Output> {
        let reel = self.reel()?;
        let episode = self.episode;
        let count = reel.episode_count();
        ensure!(
            episode < count,
            "{}: has no episode {episode}; its {count} are numbered from 0",
            self.subject
        );
        let Some(file) = self.video.as_ref().or(self.picture.as_ref()) else {
            viewer::open(reel.scenario(), is_interrupted, |screen| {
                viewer::play(&reel, episode, &screen)
            })??;
            return Ok(Output::new([], json!({})));
        };

        ensure!(
            !file.exists(),
            "{}: exists already, and stays as it is; choose another name",
            file.display()
        );
        let clip = reel.clip(episode)?;
        let frame = self.frame.unwrap_or(0);
        ensure!(
            frame < clip.frames,
            "the episode has no frame {frame}; its {} are numbered from 0",
            clip.frames
        );
        let mut studio = OffscreenRenderer::new(reel.scenario(), SIZE)?;
        let mut picture =
            |frame| anyhow::Ok(studio.picture(clip.view_frame(frame), reel.caption(&clip, frame))?);
        let bytes = if self.video.is_some() {
            let bar = Bar::new("draw", clip.frames);
            let pictures = (0..clip.frames)
                .map(|frame| bar.step().map_err(Into::into).and_then(|()| picture(frame)));
            std::fs::read(video::encode((SIZE, reel.rate()), Purpose::Watching, pictures)?)?
        } else {
            picture(frame)?.png()
        };
        durable::write(file, &bytes)?;
        let frames = if self.video.is_some() { clip.frames } else { 1 };
        Ok(Output::new(
            [format!("Wrote {}", file.display())],
            json!({"file": file.display().to_string(), "frames": frames}),
        ))
    }
}
