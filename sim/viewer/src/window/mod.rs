//! The drawing, on bevy: in a window, or into pictures.

mod input;
mod marks;
mod offscreen;
mod overlay;
mod stage;

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bevy::app::{PluginGroupBuilder, TerminalCtrlCHandlerPlugin};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::window::{ExitCondition, PrimaryWindow};
use bevy::winit::{UpdateMode, WinitSettings};
pub use offscreen::OffscreenRenderer;
use showhow_render::Renderer;
use showhow_scenarios::{Arm, Scenario};

use crate::{Controls, Screen, ViewFrame, ViewerError};

const SIZE: [u32; 2] = [1100, 700];
/// The longest that the window goes without drawing.
const FRAME: Duration = Duration::from_millis(16);

/// The screen that is drawn, and the camera and controls in front of it.
#[derive(Resource)]
struct WindowState {
    screen: Screen,
    controls: Controls,
}

/// The moment on display. It counts as changed only when the job has shown another.
#[derive(Resource, Default)]
struct Shown(Arc<ViewFrame>);

fn fetch(desk: Res<WindowState>, mut shown: ResMut<Shown>) {
    let newest = desk.screen.moment();
    if !Arc::ptr_eq(&newest, &shown.0) {
        shown.0 = newest;
    }
}

/// Follows [`Screen::reopen`] to another scenario.
fn change_scenario(
    mut state: ResMut<WindowState>,
    mut set: ResMut<stage::Set>,
    mut shown: ResMut<Shown>,
) {
    if let Some(scenario) = state.screen.take_scenario() {
        set.0 = Renderer::new(&scenario);
        state.controls = Controls::new(state.screen.clone(), scenario.view, SIZE.map(f64::from));
        shown.set_changed();
    }
}

/// The command line handles Ctrl-C itself. Shaders are compiled before they are needed, so that no frame lacks
/// a part.
fn plugins(window: WindowPlugin) -> PluginGroupBuilder {
    let render = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
    DefaultPlugins.set(window).set(render).disable::<TerminalCtrlCHandlerPlugin>()
}

/// An app that draws `screen`. Without a scenario it has the arm alone.
fn assemble(plugins: PluginGroupBuilder, scenario: Option<&Scenario>, screen: &Screen) -> App {
    let renderer =
        scenario.map_or_else(|| Renderer::of_arm(Arm::default().robot_model()), Renderer::new);
    let controls = Controls::new(
        screen.clone(),
        scenario.map(|it| it.view).unwrap_or_default(),
        SIZE.map(f64::from),
    );
    let mut app = App::new();
    app.add_plugins(plugins)
        .insert_resource(WindowState { screen: screen.clone(), controls })
        .insert_resource(stage::Set(renderer))
        .init_resource::<Shown>()
        .add_systems(Startup, (stage::build, marks::build, overlay::build))
        .add_systems(
            PreUpdate,
            (fetch, change_scenario, stage::build_surfaces.run_if(resource_changed::<stage::Set>))
                .chain(),
        )
        .add_systems(Update, (stage::aim, overlay::write))
        .add_systems(
            Update,
            (stage::place, marks::place, overlay::hang).run_if(resource_changed::<Shown>),
        );
    app
}

/// bevy panics where it finds no display or no graphics driver. That is the user's to put right, and so an error.
fn start<T>(build: impl FnOnce() -> T) -> Result<T, ViewerError> {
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

/// Closes the screen when either side ends, however it does.
struct Closing(Screen);

impl Drop for Closing {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// Opens the window, and runs `job` beside it until that returns. The window closes when `interrupted` says so.
///
/// Call it on the main thread, and once in a process.
pub fn open<T: Send>(
    scenario: Option<&Scenario>,
    interrupted: fn() -> bool,
    job: impl FnOnce(Screen) -> T + Send,
) -> Result<T, ViewerError> {
    let screen = Screen::default();
    let plugins = plugins(WindowPlugin { primary_window: Some(new_window()), ..default() });
    let mut app = start(|| assemble(plugins, scenario, &screen))?;
    app.add_systems(Update, move |state: Res<WindowState>, mut exit: MessageWriter<AppExit>| {
        if state.screen.is_closed() || interrupted() {
            exit.write(AppExit::Success);
        }
    });
    run_beside(app, &screen, job)
}

/// Runs `job` with a screen that starts closed. A window is there from each [`Screen::reopen`] until
/// the screen is closed again, so one process can show several scenarios.
///
/// Call it on the main thread, and once in a process.
pub fn open_on_demand<T: Send>(
    interrupted: fn() -> bool,
    job: impl FnOnce(Screen) -> T + Send,
) -> Result<T, ViewerError> {
    let screen = Screen::default();
    screen.close();
    let no_window =
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    let mut app = start(|| assemble(plugins(no_window), None, &screen))?;

    // The app lasts as long as the job, whatever becomes of its windows.
    let job_has_ended = Arc::new(AtomicBool::new(false));
    let ending = SetOnDrop(job_has_ended.clone());
    let leave = move |state: Res<WindowState>, mut exit: MessageWriter<AppExit>| {
        if interrupted() {
            state.screen.close();
        }
        if job_has_ended.load(Ordering::Relaxed) {
            exit.write(AppExit::Success);
        }
    };
    app.add_systems(Update, (leave, follow_screen).chain());
    run_beside(app, &screen, move |screen| {
        let _ending = ending;
        job(screen)
    })
}

/// Raises a flag when a job ends, also by a panic.
struct SetOnDrop(Arc<AtomicBool>);

impl Drop for SetOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn new_window() -> Window {
    Window { title: "showhow".into(), resolution: (SIZE[0], SIZE[1]).into(), ..default() }
}

/// Keeps a window open for as long as the screen is.
fn follow_screen(
    mut commands: Commands,
    state: Res<WindowState>,
    window: Option<Single<Entity, With<PrimaryWindow>>>,
    mut had_window: Local<bool>,
) {
    let is_wanted = !state.screen.is_closed();
    match window {
        Some(window) if !is_wanted => commands.entity(*window).despawn(),
        Some(_) => {}
        // The person has closed the window.
        None if *had_window => state.screen.close(),
        None if is_wanted => {
            commands.spawn((new_window(), PrimaryWindow));
        }
        None => {}
    }
    *had_window = is_wanted && !state.screen.is_closed();
}

/// Runs the app on this thread and the job on another, until both have ended.
fn run_beside<T: Send>(
    mut app: App,
    screen: &Screen,
    job: impl FnOnce(Screen) -> T + Send,
) -> Result<T, ViewerError> {
    let mode = UpdateMode::reactive_low_power(FRAME);
    app.insert_resource(WinitSettings { focused_mode: mode, unfocused_mode: mode })
        .add_systems(Update, (input::listen.before(stage::aim), overlay::entitle));

    std::thread::scope(|scope| {
        let worker = scope.spawn(|| {
            let closing = Closing(screen.clone());
            job(closing.0.clone())
        });
        let exit = {
            let _closing = Closing(screen.clone());
            app.run()
        };
        let result = worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
        if exit.is_success() {
            Ok(result)
        } else {
            Err(ViewerError::Graphics("the driver failed".into()))
        }
    })
}
