//! The drawing, on bevy: in a window, or into pictures.

mod input;
mod marks;
mod overlay;
mod stage;
mod studio;

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use bevy::app::{PluginGroupBuilder, TerminalCtrlCHandlerPlugin};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::winit::{UpdateMode, WinitSettings};
use showhow_render::Renderer;
use showhow_robot::ArmModel;
use showhow_scenarios::Scenario;
pub use studio::Studio;

use crate::{Controls, Moment, Screen, ViewerError};

const SIZE: [u32; 2] = [1100, 700];
/// The longest that the window goes without drawing.
const FRAME: Duration = Duration::from_millis(16);

/// The screen that is drawn, and the camera and controls in front of it.
#[derive(Resource)]
struct Desk {
    screen: Screen,
    controls: Controls,
}

/// The moment on display. It counts as changed only when the job has shown another.
#[derive(Resource, Default)]
struct Shown(Arc<Moment>);

fn fetch(desk: Res<Desk>, mut shown: ResMut<Shown>) {
    let newest = desk.screen.moment();
    if !Arc::ptr_eq(&newest, &shown.0) {
        shown.0 = newest;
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
    let renderer = scenario.map_or_else(|| Renderer::of_arm(ArmModel::panda()), Renderer::new);
    let controls = Controls::new(screen.clone(), scenario.map(|it| it.view).unwrap_or_default(), SIZE.map(f64::from));
    let mut app = App::new();
    app.add_plugins(plugins)
        .insert_resource(Desk { screen: screen.clone(), controls })
        .insert_resource(stage::Set(renderer))
        .init_resource::<Shown>()
        .add_systems(Startup, (stage::build, marks::build, overlay::build))
        .add_systems(PreUpdate, fetch)
        .add_systems(Update, (stage::aim, overlay::write))
        .add_systems(Update, (stage::place, marks::place, overlay::hang).run_if(resource_changed::<Shown>));
    app
}

/// bevy panics where it finds no display or no graphics driver. That is the user's to put right, and so an error.
fn start<T>(build: impl FnOnce() -> T) -> Result<T, ViewerError> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let built = panic::catch_unwind(AssertUnwindSafe(build));
    panic::set_hook(hook);
    built.map_err(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref::<&str>().copied());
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
    let (screen, mode) = (Screen::default(), UpdateMode::reactive_low_power(FRAME));
    let window = Window { title: "showhow".into(), resolution: (SIZE[0], SIZE[1]).into(), ..default() };
    let plugins = plugins(WindowPlugin { primary_window: Some(window), ..default() });
    let mut app = start(|| assemble(plugins, scenario, &screen))?;
    let leave = move |desk: Res<Desk>, mut exit: MessageWriter<AppExit>| {
        if desk.screen.is_closed() || interrupted() {
            exit.write(AppExit::Success);
        }
    };
    app.insert_resource(WinitSettings { focused_mode: mode, unfocused_mode: mode })
        .add_systems(Update, (input::listen.before(stage::aim), overlay::entitle, leave));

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
        if exit.is_success() { Ok(result) } else { Err(ViewerError::Graphics("the driver failed".into())) }
    })
}
