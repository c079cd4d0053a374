//! The right hand's VR controller, through a headless OpenXR session.

mod tracker;

use std::sync::{Arc, Mutex};

use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use openxr as xr;
use showhow_robot::{Command, Pose};
use showhow_teach::{ActionSource, Observation, TeachError, VrMapping, VrReading};
use tracker::{Sample, Tracker};

const PROFILE: &str = "/interaction_profiles/oculus/touch_controller";
const INPUTS: &str = "/user/hand/right/input";

struct VrSession {
    session: xr::Session<xr::Headless>,
    actions: xr::ActionSet,
    /// Where the hand holds the controller. Its -z runs from the little finger to the thumb.
    grip: xr::Space,
    /// The pointing pose, whose -z is where the controller points.
    aim: xr::Space,
    room: xr::Space,
    squeeze: xr::Action<f32>,
    trigger: xr::Action<f32>,
    forward: xr::Action<bool>,
    is_running: bool,
    tracker: Tracker,
}

impl VrSession {
    #[expect(unsafe_code, reason = "openxr cannot check a loader or a session's graphics")]
    fn open() -> Result<Self, Box<dyn std::error::Error>> {
        // SAFETY: this is the system's OpenXR loader, which follows the specification.
        let entry = unsafe { xr::Entry::load(&()) }?;
        let mut extensions = xr::ExtensionSet::default();
        extensions.mnd_headless = true;
        extensions.khr_convert_timespec_time = true;
        let application = xr::ApplicationInfo { application_name: "showhow", ..Default::default() };
        let instance = entry.create_instance(&application, &extensions, &[], &())?;
        let system = instance.system(xr::FormFactor::HEAD_MOUNTED_DISPLAY)?;
        // SAFETY: a headless session takes no graphics handles.
        let (session, ..) =
            unsafe { instance.create_session(system, &xr::headless::SessionCreateInfo {}) }?;

        // Declare the inputs, and bind them to the right hand's controller.
        let actions = instance.create_action_set("teleoperation", "Teleoperation", 0)?;
        let hand = actions.create_action::<xr::Posef>("hand", "Hand", &[])?;
        let pointer = actions.create_action::<xr::Posef>("pointer", "Pointer", &[])?;
        let squeeze = actions.create_action("clutch", "Clutch", &[])?;
        let trigger = actions.create_action("fingers", "Fingers", &[])?;
        let forward = actions.create_action("forward", "Set forward", &[])?;
        let input = |name: &str| instance.string_to_path(&format!("{INPUTS}/{name}"));
        let bindings = [
            xr::Binding::new(&hand, input("grip/pose")?),
            xr::Binding::new(&pointer, input("aim/pose")?),
            xr::Binding::new(&squeeze, input("squeeze/value")?),
            xr::Binding::new(&trigger, input("trigger/value")?),
            xr::Binding::new(&forward, input("a/click")?),
        ];
        instance
            .suggest_interaction_profile_bindings(instance.string_to_path(PROFILE)?, &bindings)?;
        session.attach_action_sets(&[&actions])?;
        Ok(Self {
            grip: hand.create_space(&session, xr::Path::NULL, xr::Posef::IDENTITY)?,
            aim: pointer.create_space(&session, xr::Path::NULL, xr::Posef::IDENTITY)?,
            room: session
                .create_reference_space(xr::ReferenceSpaceType::LOCAL, xr::Posef::IDENTITY)?,
            is_running: false,
            tracker: Tracker::default(),
            session,
            actions,
            squeeze,
            trigger,
            forward,
        })
    }

    /// Follows the runtime's events. Tells whether the room's frame is about to move.
    fn follow_events(&mut self) -> xr::Result<bool> {
        let mut buffer = xr::EventDataBuffer::new();
        let mut has_moved = false;
        while let Some(event) = self.session.instance().poll_event(&mut buffer)? {
            match event {
                xr::Event::SessionStateChanged(change) => match change.state() {
                    xr::SessionState::READY => {
                        self.session.begin(xr::ViewConfigurationType::PRIMARY_STEREO)?;
                        self.is_running = true;
                    }
                    xr::SessionState::STOPPING => {
                        self.session.end()?;
                        self.is_running = false;
                    }
                    xr::SessionState::EXITING | xr::SessionState::LOSS_PENDING => {
                        return Err(xr::sys::Result::ERROR_SESSION_LOST);
                    }
                    _ => {}
                },
                xr::Event::InstanceLossPending(_) => {
                    return Err(xr::sys::Result::ERROR_INSTANCE_LOST);
                }
                xr::Event::ReferenceSpaceChangePending(_) => has_moved = true,
                _ => {}
            }
        }
        Ok(has_moved)
    }

    /// Gives a pose in the room, while it is tracked.
    fn locate(&self, space: &xr::Space) -> xr::Result<Option<Pose>> {
        let found = space.locate(&self.room, self.session.instance().now()?)?;
        let tracked =
            xr::SpaceLocationFlags::POSITION_TRACKED | xr::SpaceLocationFlags::ORIENTATION_TRACKED;
        let xr::Posef { position: at, orientation: turn } = found.pose;
        let rotation =
            UnitQuaternion::new_unchecked(Quaternion::new(turn.w, turn.x, turn.y, turn.z).cast());
        let pose = Pose::from_parts(Vector3::new(at.x, at.y, at.z).cast().into(), rotation);
        Ok(found.location_flags.contains(tracked).then_some(pose))
    }

    fn sample(&mut self) -> xr::Result<Sample> {
        if self.follow_events()? || !self.is_running {
            return Ok(Sample::default());
        }
        self.session.sync_actions(&[(&self.actions).into()])?;
        let value = |action: &xr::Action<f32>| {
            action
                .state(&self.session, xr::Path::NULL)
                .map(|state| state.is_active.then_some(state.current_state))
        };
        Ok(Sample {
            pose: self.locate(&self.grip)?,
            aim: self.locate(&self.aim)?,
            squeeze: value(&self.squeeze)?,
            trigger: value(&self.trigger)?,
            sets_forward: self.forward.state(&self.session, xr::Path::NULL)?.current_state,
        })
    }
}

/// A VR controller. The grip is the clutch, the trigger closes the fingers, and A makes the
/// direction that it points in the robot's x.
#[derive(Clone)]
pub struct VrController(Arc<Mutex<VrSession>>);

impl VrController {
    /// Connects to the active OpenXR runtime.
    pub fn open() -> Result<Self, TeachError> {
        let remedy = "install libopenxr-loader1, and start a runtime with headless sessions, \
                      such as Monado or WiVRn";
        let session = VrSession::open()
            .map_err(|cause| TeachError::Refused(format!("VR: {cause}; {remedy}")))?;
        Ok(Self(Arc::new(Mutex::new(session))))
    }

    /// Gives the controller's state now.
    pub fn read(&self) -> Result<VrReading, TeachError> {
        let mut session = self.0.lock().expect("reading does not panic");
        let gone = |cause| {
            TeachError::Refused(format!("the VR runtime is gone ({cause}); start it again"))
        };
        let sample = session.sample().map_err(gone)?;
        Ok(session.tracker.reading(&sample))
    }

    /// Gives the commands for one attempt.
    pub fn source(&self) -> Box<dyn ActionSource> {
        Box::new(VrSource { controller: self.clone(), mapping: VrMapping::default() })
    }
}

struct VrSource {
    controller: VrController,
    mapping: VrMapping,
}

impl ActionSource for VrSource {
    fn next_command(&mut self, observation: &Observation) -> Result<Option<Command>, TeachError> {
        let reading = self.controller.read()?;
        Ok(Some(self.mapping.command(&reading, &observation.robot.pose)))
    }
}
