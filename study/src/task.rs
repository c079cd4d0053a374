//! A scenario, and the backend on which a study runs it.

use showhow_scenarios::Scenario;
use showhow_teach::{Backend, BackendProvider, Capabilities, TeachError};

/// A scenario on a backend.
pub struct Task<'a> {
    /// The scene and what is to be done in it.
    pub scenario: Scenario,
    /// What its backend can do.
    pub capabilities: Capabilities,
    provider: &'a dyn BackendProvider,
    /// A repeatable backend stays open. Any other is opened only while there is work for it.
    kept_open: Option<Box<dyn Backend>>,
}

impl<'a> Task<'a> {
    /// Prepares a scenario. It connects to no rig.
    pub fn new(scenario: Scenario, provider: &'a dyn BackendProvider) -> Result<Self, TeachError> {
        let capabilities = provider.capabilities();
        let kept_open = capabilities.repeatable.then(|| provider.open(&scenario)).transpose()?;
        Ok(Self { scenario, capabilities, provider, kept_open })
    }

    /// Gives the backend if it is repeatable, so that work on it costs no person any time.
    pub(crate) fn repeatable_backend(&self) -> Option<&dyn Backend> {
        self.kept_open.as_deref()
    }

    /// Opens the backend for a person's work. It closes when it is dropped.
    pub(crate) fn open(&self) -> Result<Box<dyn Backend>, TeachError> {
        self.provider.open(&self.scenario)
    }
}
