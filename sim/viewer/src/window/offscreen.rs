//! Draws what the window would show, without a window.

use std::sync::mpsc;

use bevy::app::SubApps;
use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::render_resource::{PollType, TextureFormat};
use bevy::render::renderer::RenderDevice;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use showhow_dataset::Image as Picture;
use showhow_scenarios::Scenario;

use super::app::{assemble, plugins, start};
use crate::{Caption, Screen, ViewFrame, ViewerError};

/// The number of frames that bevy takes to get meshes, fonts and shadows ready.
const WARM_UP: usize = 3;
/// The most frames that a picture may take to come back.
const PATIENCE: usize = 1000;

/// Takes pictures through a scenario's view. It needs a graphics driver, and no display.
pub struct OffscreenRenderer {
    apps: SubApps,
    screen: Screen,
    camera: Entity,
    target: Handle<Image>,
    size: [usize; 2],
    is_warm: bool,
}

impl OffscreenRenderer {
    /// Starts a renderer for pictures of this width and height.
    pub fn new(scenario: Option<&Scenario>, size: [usize; 2]) -> Result<Self, ViewerError> {
        // Assemble the window's app without a window, and run its startup.
        let window = WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        };
        let screen = Screen::default();
        let mut apps = start(|| {
            let mut app = assemble(plugins(window).disable::<WinitPlugin>(), scenario, &screen);
            app.finish();
            app.cleanup();
            std::mem::take(app.sub_apps_mut())
        })?;
        apps.update();

        // Point the camera at a texture.
        let world = apps.main.world_mut();
        let image = Image::new_target_texture(
            size[0] as u32,
            size[1] as u32,
            TextureFormat::Rgba8UnormSrgb,
            None,
        );
        let target = world.resource_mut::<Assets<Image>>().add(image);
        let camera = world
            .query_filtered::<Entity, With<Camera3d>>()
            .single(world)
            .expect("the stage has a camera");
        world.entity_mut(camera).insert(RenderTarget::from(target.clone()));
        Ok(Self { apps, screen, camera, target, size, is_warm: false })
    }

    /// Runs one of bevy's frames, which draws nothing unless `draws`.
    fn update(&mut self, draws: bool) -> Result<(), ViewerError> {
        let world = self.apps.main.world_mut();
        world.get_mut::<Camera>(self.camera).expect("the camera stays").is_active = draws;
        self.apps.update();
        let device = self.apps.main.world().resource::<RenderDevice>();
        device
            .poll(PollType::wait_indefinitely())
            .map(drop)
            .map_err(|cause| ViewerError::Graphics(cause.to_string()))
    }

    /// Draws a frame with its caption.
    pub fn picture(&mut self, view: ViewFrame, caption: Caption) -> Result<Picture, ViewerError> {
        self.screen.show(view);
        *self.screen.caption() = caption;
        if !self.is_warm {
            self.is_warm = true;
            for _ in 0..WARM_UP {
                self.update(true)?;
            }
        }

        // Ask for a screenshot, draw once, and then idle until the picture comes back.
        let (sender, taken) = mpsc::channel();
        let send = move |shot: On<ScreenshotCaptured>| {
            drop(sender.send(shot.image.data.clone().unwrap_or_default()))
        };
        self.apps.main.world_mut().spawn(Screenshot::image(self.target.clone())).observe(send);
        for frame in 0..PATIENCE {
            self.update(frame == 0)?;
            if let Ok(bytes) = taken.try_recv() {
                let (rgba, _) = bytes.as_chunks();
                let pixels = rgba.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
                return Ok(Picture { size: self.size, pixels });
            }
        }
        Err(ViewerError::Graphics("no picture came back from the driver".into()))
    }
}
