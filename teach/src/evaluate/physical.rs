//! One trial on an arm whose time runs on. It cannot be repeated, so it counts however it ends.

use std::sync::mpsc;

use showhow_base::Monitor;
use showhow_robot::RobotError;

use super::trial::{RunningTrial, Trial};
use crate::backend::Backend;
use crate::error::{Result, TeachError};
use crate::initial_state::InitialState;
use crate::policy::Policy;

/// Runs one trial, and tells `note` how it stands: as failed before the first action, and then as
/// it has ended.
///
/// A trial that is stopped, or whose policy stalls, is a failure. To run it again would favour the
/// policies that get stopped. Only if a camera or a sensor fails, or no action was tried, is it
/// withdrawn with `None`. After anything but a reflex or a hindrance the cause is also returned,
/// since the next trial cannot begin.
pub fn run_physical_trial(
    backend: &dyn Backend,
    policy: &dyn Policy,
    state: InitialState,
    monitor: &dyn Monitor,
    mut note: impl FnMut(Option<Trial>) -> Result<()>,
) -> Result<()> {
    // The arm is at rest while it waits for the first chunk.
    let mut running = RunningTrial::start(backend, policy, state)?;
    let first_window = running.observe()?;
    for chunk in policy.predict(first_window.as_slice())? {
        running.source.receive(chunk);
    }
    note(Some(running.placeholder()))?;

    let ended = drive(&mut running, policy, monitor);
    let (trial, cause) = running.finish(ended)?;

    // Decide whether the trial counts, and whether the next one can begin.
    let is_void = match &cause {
        Some(TeachError::Robot(RobotError::Sensor(_))) => true,
        Some(TeachError::Stopped | TeachError::Interrupted) => trial.trajectory.frames.is_empty(),
        _ => false,
    };
    let fatal = cause
        .filter(|cause| !cause.is_recoverable())
        .map(|cause| TeachError::Broken(cause.into(), trial.trajectory.clone().into()));
    note((!is_void).then_some(trial))?;
    monitor.advance(usize::from(!is_void));
    fatal.map_or(Ok(()), Err)
}

/// Lets the policy think on another thread, while the arm goes on with the rest of the last chunk.
fn drive(trial: &mut RunningTrial, policy: &dyn Policy, monitor: &dyn Monitor) -> Result<()> {
    std::thread::scope(|scope| {
        let (ask, windows) = mpsc::channel();
        let (answer, answers) = mpsc::channel();
        scope.spawn(move || {
            windows.into_iter().try_for_each(|window| answer.send(policy.predict(&[window])).ok())
        });

        let mut run = || {
            while trial.is_running() {
                monitor.check()?;
                if let Ok(chunks) = answers.try_recv() {
                    chunks?.into_iter().for_each(|chunk| trial.source.receive(chunk));
                }
                if let Some(window) = trial.observe()? {
                    drop(ask.send(window));
                }
                trial.step()?;
            }
            Ok(())
        };
        let ended = run();

        // The scope waits for the policy's last answer, and the arm must not.
        trial.env.stop();
        ended
    })
}
