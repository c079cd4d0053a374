//! One trial on an arm whose time runs on. It cannot be repeated, so it counts however it ends.

use std::sync::mpsc;

use showhow_robot::RobotError;

use super::Trial;
use super::driver::Driver;
use crate::error::Result;
use crate::{Backend, ChunkPredictor, InitialState, Monitor, TeachError};

/// Runs one trial, and tells `note` how it stands: as failed before the first action, and then as it has ended.
///
/// A trial that is stopped, or whose policy stalls, is a failure. To run it again would favour the policies that get
/// stopped. Only if a camera or a sensor fails, or no action was tried, is it withdrawn with `None`. After anything but
/// a reflex or a hindrance the cause is also returned, since the next trial cannot begin.
pub fn run_physical_trial(
    backend: &dyn Backend,
    policy: &dyn ChunkPredictor,
    state: InitialState,
    monitor: &dyn Monitor,
    mut note: impl FnMut(Option<Trial>) -> Result<()>,
) -> Result<()> {
    let mut rig = backend.rig(state.own_seed().named("rig"), 0.0)?;
    let mut driver = Driver::start(backend, policy.interface(), &mut rig, state)?;
    let first_due = policy.predict(&[driver.query()?])?.pop().map(|chunk| driver.accept(chunk));
    note(Some(driver.unfinished()))?;

    let ended = drive(&mut driver, policy, first_due, monitor);
    let (trial, cause) = driver.conclude(ended)?;
    let is_void = match &cause {
        Some(TeachError::Robot(RobotError::Sensor(_))) => true,
        Some(TeachError::Stopped | TeachError::Interrupted) => trial.trajectory.frames.is_empty(),
        _ => false,
    };
    let fatal = cause.filter(|cause| !cause.is_recoverable()).map(|cause| (cause, trial.trajectory.clone()));
    note((!is_void).then_some(trial))?;
    monitor.advance(usize::from(!is_void));
    fatal.map_or(Ok(()), |(cause, trajectory)| Err(TeachError::Broken(cause.into(), trajectory.into())))
}

/// The policy thinks on another thread, while the arm goes on with the rest of the last chunk. `due` is the step of
/// the next query, unless one is being answered.
fn drive(
    driver: &mut Driver,
    policy: &dyn ChunkPredictor,
    mut due: Option<usize>,
    monitor: &dyn Monitor,
) -> Result<()> {
    std::thread::scope(|scope| {
        let (ask, asked) = mpsc::channel();
        let (answer, answers) = mpsc::channel();
        scope.spawn(move || asked.into_iter().try_for_each(|query| answer.send(policy.predict(&[query])).ok()));
        let mut run = || {
            while driver.is_running() {
                monitor.check()?;
                if let Ok(chunks) = answers.try_recv() {
                    due = chunks?.pop().map(|chunk| driver.accept(chunk));
                }
                if due.take_if(|due| *due <= driver.episode.observe().step).is_some() {
                    drop(ask.send(driver.query()?));
                }
                driver.step()?;
            }
            Ok(())
        };
        let ended = run();

        // The scope waits for the policy's last answer, and the arm must not.
        driver.episode.stop();
        ended
    })
}
