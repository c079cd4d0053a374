//! Which input device serves which modality, on a real rig and in the viewer alike.

use showhow_robot::Setup;
use showhow_scenarios::Modality;
use showhow_teach::{ActionSource, TeachError};

use crate::rig_file::RigFile;
use crate::spacemouse::SpaceMouse;
use crate::vr::VrController;

type MakeSource = dyn Fn(&Setup) -> Box<dyn ActionSource> + Send + Sync;

/// An open device through which a person commands an arm.
pub struct InputDevice {
    /// One line that says how to use it.
    pub help: &'static str,
    make_source: Box<MakeSource>,
}

impl InputDevice {
    /// Gives the commands for one attempt on a robot with this setup.
    pub fn source(&self, setup: &Setup) -> Box<dyn ActionSource> {
        (self.make_source)(setup)
    }
}

/// Opens the device of a modality, or gives `None` if the modality has none.
pub fn open_device(modality: Modality, rig: &RigFile) -> Result<Option<InputDevice>, TeachError> {
    let device = match modality {
        Modality::Spacemouse => {
            let mouse = SpaceMouse::open(rig.spacemouse.as_deref())?;
            InputDevice {
                help: "The puck: move and turn   A button: fingers",
                make_source: Box::new(move |setup| mouse.source(setup)),
            }
        }
        Modality::Vr => {
            let controller = VrController::open()?;
            InputDevice {
                help: "Grip: clutch   Trigger: fingers   A: point along the robot's x",
                make_source: Box::new(move |_| controller.source()),
            }
        }
        _ => return Ok(None),
    };
    Ok(Some(device))
}
