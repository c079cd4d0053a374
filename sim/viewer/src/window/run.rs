//! Runs the window on the main thread, and a job beside it.

use std::panic;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bevy::prelude::*;
use bevy::window::{ExitCondition, PrimaryWindow};
use bevy::winit::{UpdateMode, WinitSettings};
use showhow_scenarios::Scenario;

use super::app::{SIZE, assemble, plugins, start};
use super::resources::WindowState;
use super::{input, overlay, stage};
use crate::ViewerError;
use crate::screen::Screen;

/// The longest that the window goes without drawing.
const FRAME: Duration = Duration::from_millis(16);

/// Closes the screen when either side ends, however it does.
struct Closing(Screen);

impl Drop for Closing {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// Opens the window, and runs `job` beside it until that returns. The window closes when
/// `interrupted` says so.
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

/// Runs `job` with a screen that starts closed. A window is there from each [`Screen::reopen`]
/// until the screen is closed again, so one process can show several scenarios.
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

    // Whichever side ends first closes the screen, which ends the other.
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
