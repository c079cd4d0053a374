//! The one place where a backend is picked.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use showhow::base::Described;
use showhow::hardware::RigFile;
use showhow::scenarios::Scenario;
use showhow::sim::{Simulation, Simulator};
use showhow::teach::{Backend, BackendProvider, Capabilities, TeachError};

const USUAL_RIG: &str = "rig.toml";

#[derive(Clone, PartialEq)]
enum Choice {
    Sim,
    /// Without an address, the rig file gives it.
    Franka(Option<String>),
}

impl FromStr for Choice {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match (text, text.strip_prefix("franka://").map(|it| it.trim_end_matches('/'))) {
            ("sim", _) => Self::Sim,
            ("franka", _) => Self::Franka(None),
            (_, Some(address)) if !address.is_empty() => Self::Franka(Some(address.into())),
            _ => bail!("give sim, franka://HOST[:PORT], or franka for the rig file's address"),
        })
    }
}

/// The flags of a verb that drives an arm.
#[derive(clap::Args)]
pub struct RobotFlags {
    /// The arm: sim, franka://HOST[:PORT], or franka for the rig file's address
    #[arg(long, default_value = "sim")]
    robot: Choice,
    /// A real rig's cameras, limits and devices [default: rig.toml]
    #[arg(long)]
    rig: Option<String>,
}

impl RobotFlags {
    pub fn is_real(&self) -> bool {
        self.robot != Choice::Sim
    }

    /// Fails if a real arm has no rig file. The defaults know nothing of a lab's table, walls and
    /// payload.
    pub fn check_rig_file(&self) -> Result<()> {
        ensure!(
            !self.is_real() || self.rig.is_some() || Path::new(USUAL_RIG).exists(),
            "a real arm needs a rig file with the lab's limits, and this folder has no \
             {USUAL_RIG}; give --rig FILE"
        );
        Ok(())
    }

    /// A rig file can start programs, so the usual one is read only for a real arm.
    pub fn rig_file(&self) -> Result<RigFile> {
        self.check_rig_file()?;
        let usual = self.is_real().then_some(USUAL_RIG);
        Ok(self.rig.as_deref().or(usual).map(RigFile::load).transpose()?.unwrap_or_default())
    }

    /// Whether the twin stands in for the real arm. Nothing may be connected to it yet.
    pub fn is_twin(&self) -> Result<bool> {
        match self.address(&self.rig_file()?)? {
            #[cfg(target_os = "linux")]
            Some(address) => Ok(showhow::hardware::franka::is_twin(&address)?),
            _ => Ok(false),
        }
    }

    /// That of a real arm.
    pub fn address(&self, file: &RigFile) -> Result<Option<String>> {
        let Choice::Franka(given) = &self.robot else { return Ok(None) };
        let address = given.clone().or(file.address.clone());
        address.map(Some).context(
            "there is no default address; give --robot franka://HOST, or `address` in the rig file",
        )
    }

    /// Connecting moves nothing. `wrist_sensor` fits one to the simulator; a real rig has what its
    /// file says.
    pub fn connect(&self, scenario: Scenario, wrist_sensor: bool) -> Result<Box<dyn Backend>> {
        let file = self.rig_file()?;
        match self.address(&file)? {
            None => Ok(Box::new(Simulator::new(scenario)?.with_wrist_sensor(wrist_sensor))),
            #[cfg(target_os = "linux")]
            Some(address) => {
                if file.cameras.is_empty() {
                    eprintln!(
                        "This rig has no cameras, so nothing that is recorded will show the \
                         scene. A rig file adds them."
                    );
                }
                let interrupted = super::progress::is_interrupted;
                Ok(Box::new(showhow::hardware::RealRig::connect(
                    &address,
                    file,
                    scenario,
                    interrupted,
                )?))
            }
            #[cfg(not(target_os = "linux"))]
            Some(_) => bail!("a real arm needs Linux"),
        }
    }

    /// A progress bar, unless the terminal is taken by questions to a person.
    pub fn bar(&self, name: &str, units: usize) -> super::progress::Bar {
        if self.is_real() {
            super::progress::Bar::hidden()
        } else {
            super::progress::Bar::new(name, units)
        }
    }
}

impl BackendProvider for RobotFlags {
    fn capabilities(&self) -> Capabilities {
        if self.is_real() {
            Capabilities { simulated_operator: false, object_poses: false, repeatable: false }
        } else {
            Simulation.capabilities()
        }
    }

    fn open(&self, scenario: &Scenario) -> Result<Box<dyn Backend>, TeachError> {
        self.connect(scenario.clone(), false)
            .map_err(|error| TeachError::Refused(format!("{error:#}")))
    }
}
