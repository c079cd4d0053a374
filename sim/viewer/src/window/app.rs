//! Assembles the bevy app that both the window and the offscreen renderer run.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use bevy::app::{PluginGroupBuilder, TerminalCtrlCHandlerPlugin};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use showhow_render::Renderer;
use showhow_scenarios::{Arm, Scenario};

use super::resources::{Shown, WindowState};
use super::{marks, overlay, stage};
use crate::ViewerError;
use crate::controls::Controls;
use crate::screen::Screen;

/// The window's first width and height, in pixels.
pub const SIZE: [u32; 2] = [1100, 700];

/// Takes the screen's newest frame, if the job has shown another.
fn fetch(state: Res<WindowState>, mut shown: ResMut<Shown>) {
    let newest = state.screen.view_frame();
    if !Arc::ptr_eq(&newest, &shown.0) {
        shown.0 = newest;
    }
}

/// Follows [`Screen::reopen`] to another scenario.
fn change_scenario(
    mut state: ResMut<WindowState>,
    mut model: ResMut<stage::SceneModel>,
    mut shown: ResMut<Shown>,
) {
    if let Some(scenario) = state.screen.take_scenario() {
        model.0 = Renderer::new(&scenario);
        state.controls = Controls::new(state.screen.clone(), scenario.view, SIZE.map(f64::from));
        shown.set_changed();
    }
}

/// Gives bevy's plugins. The command line handles Ctrl-C itself. Shaders are compiled before they
/// are needed, so that no frame lacks a part.
pub fn plugins(window: WindowPlugin) -> PluginGroupBuilder {
    let render = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
    DefaultPlugins.set(window).set(render).disable::<TerminalCtrlCHandlerPlugin>()
}

/// Makes an app that draws `screen`. Without a scenario it has the arm alone.
pub fn assemble(plugins: PluginGroupBuilder, scenario: Option<&Scenario>, screen: &Screen) -> App {
    let renderer =
        scenario.map_or_else(|| Renderer::of_arm(Arm::default().robot_model()), Renderer::new);
    let controls = Controls::new(
        screen.clone(),
        scenario.map(|scenario| scenario.view).unwrap_or_default(),
        SIZE.map(f64::from),
    );
    let mut app = App::new();
    app.add_plugins(plugins)
        .insert_resource(WindowState { screen: screen.clone(), controls })
        .insert_resource(stage::SceneModel(renderer))
        .init_resource::<Shown>()
        .add_systems(Startup, (stage::build, marks::build, overlay::build))
        .add_systems(
            PreUpdate,
            (
                fetch,
                change_scenario,
                stage::build_surfaces.run_if(resource_changed::<stage::SceneModel>),
            )
                .chain(),
        )
        .add_systems(Update, (stage::aim, overlay::write))
        .add_systems(
            Update,
            (stage::place, marks::place, overlay::hang).run_if(resource_changed::<Shown>),
        );
    app
}

/// Runs `build`, and catches its panic. bevy panics where it finds no display or no graphics
/// driver. That is the user's to put right, and so an error.
pub fn start<T>(build: impl FnOnce() -> T) -> Result<T, ViewerError> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let built = panic::catch_unwind(AssertUnwindSafe(build));
    panic::set_hook(hook);
    built.map_err(|cause| {
        let text = cause
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(cause.downcast_ref::<&str>().copied());
        ViewerError::Graphics(text.unwrap_or("it did not start").into())
    })
}
