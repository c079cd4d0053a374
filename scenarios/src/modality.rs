//! The ways to give a demonstration, and where each of them works.

use showhow_base::choice;

choice! {
    /// How the operator moves the arm.
    Modality {
        /// The operator guides it by hand, and a replay follows.
        Kinesthetic,
        /// The operator moves a tracked controller, which has a clutch.
        Vr,
        /// The operator pushes a six-axis rate controller.
        Spacemouse,
        /// A person drags the simulated arm and feels no force. A replay follows.
        Mouse,
        /// A person steps the target with keys.
        Keyboard,
    }
}

/// Who demonstrates, and on which arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// The simulated operator works the simulated arm.
    SimulatedOperator,
    /// A person works the simulated arm, in a window.
    Viewer,
    /// A person works a real arm.
    RealRig,
}

/// One row of the table of modalities.
struct Properties {
    is_guided: bool,
    works_in: &'static [Setting],
}

impl Modality {
    fn properties(self) -> Properties {
        use Setting::{RealRig, SimulatedOperator, Viewer};
        match self {
            Self::Kinesthetic => {
                Properties { is_guided: true, works_in: &[SimulatedOperator, RealRig] }
            }
            Self::Vr | Self::Spacemouse => {
                Properties { is_guided: false, works_in: &[SimulatedOperator, Viewer, RealRig] }
            }
            Self::Mouse => Properties { is_guided: true, works_in: &[Viewer] },
            Self::Keyboard => Properties { is_guided: false, works_in: &[Viewer] },
        }
    }

    /// Lists the modalities that work in a setting.
    pub fn all_in(setting: Setting) -> Vec<Self> {
        let all = <Self as strum::IntoEnumIterator>::iter();
        all.filter(|modality| modality.works_in(setting)).collect()
    }

    /// Tells whether the arm is moved by hand, so that a replay has to find the actions.
    pub fn is_guided(self) -> bool {
        self.properties().is_guided
    }

    /// Tells whether demonstrations can be given this way in a setting.
    pub fn works_in(self, setting: Setting) -> bool {
        self.properties().works_in.contains(&setting)
    }

    /// Fails unless the modality works in a setting.
    pub fn check_works_in(self, setting: Setting) -> Result<(), String> {
        if self.works_in(setting) { Ok(()) } else { Err(self.refusal(setting)) }
    }

    /// Says why the modality cannot be used in a setting, and what to do instead.
    pub fn refusal(self, setting: Setting) -> String {
        match setting {
            Setting::SimulatedOperator => format!(
                "only a person can use the modality `{self}`; \
                 run `showhow collect --operator human`"
            ),
            Setting::Viewer => {
                format!("a person cannot use `{self}` in the viewer; choose `mouse` or `keyboard`")
            }
            Setting::RealRig => {
                format!("the modality `{self}` exists only in the simulator's viewer")
            }
        }
    }
}
