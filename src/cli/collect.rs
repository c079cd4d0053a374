//! `showhow collect`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::json;
use showhow::base::{Described, Seed};
use showhow::scenarios::{
    Filming, Modality, Noise, OperatorProfile, ReplayMethod, Scenario, Setting,
};
use showhow::sim::Simulator;
use showhow::teach::{Backend, Collection, Summary};
use showhow::viewer::{self, Device, LiveSimulator};

use super::progress::is_interrupted;
use super::render::Pictures;
use super::robot::RobotFlags;
use super::{Output, choice, count, operator_note, table};

/// Who demonstrates.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum OperatorChoice {
    /// A model of a person
    Simulated,
    /// You: beside a real arm, or in a window
    Human,
}

/// The flags of a verb that may record pictures.
#[derive(clap::Args)]
pub struct CameraFlags {
    /// Store what the cameras see. A real rig always does
    #[arg(long)]
    cameras: bool,
    #[command(flatten)]
    pictures: Pictures,
}

impl CameraFlags {
    pub fn filming(&self, robot: &RobotFlags) -> Result<Option<Filming>> {
        ensure!(
            self.cameras || !self.pictures.are_given(),
            "--picture-size and --picture-format need --cameras"
        );
        if robot.is_real() {
            return self
                .pictures
                .are_given()
                .then(|| Ok(self.pictures.or(robot.rig_file()?.filming())))
                .transpose();
        }
        Ok(self.cameras.then(|| self.pictures.or(Filming::default())))
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    /// open-drawer, flip-glass, push-sanitizer, lift-cube, write, or a TOML file
    scenario: String,
    /// How the operator moves the arm
    #[arg(long, value_parser = choice::<Modality>())]
    modality: Modality,
    /// Successful episodes that the dataset should hold in the end
    #[arg(long, value_parser = count(100_000))]
    episodes: usize,
    /// The dataset's folder
    #[arg(long)]
    out: PathBuf,
    #[command(flatten)]
    robot: RobotFlags,
    /// Who demonstrates [default: simulated, or human on a real rig and for mouse and keyboard]
    #[arg(long, value_enum)]
    operator: Option<OperatorChoice>,
    /// The simulated operator: expert, novice, or a TOML file
    #[arg(long, default_value = "expert")]
    profile: String,
    /// How kinesthetic recordings become actions [default: iterative]
    #[arg(long, value_parser = choice::<ReplayMethod>())]
    replay: Option<ReplayMethod>,
    /// Fit a force sensor at the wrist, which the `force` replay needs
    #[arg(long)]
    wrist_sensor: bool,
    /// Push the arm as if each target strayed by this deviation, in metres; the actions do not hold
    /// it
    #[arg(long, default_value_t = 0.0)]
    system_noise: f64,
    /// Add noise of this deviation to each target, in metres; the actions hold it
    #[arg(long, default_value_t = 0.0)]
    action_noise: f64,
    /// Decides the initial states and all noise
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    cameras: CameraFlags,
}

impl Arguments {
    fn is_human(&self) -> bool {
        let needs_person =
            self.robot.is_real() || !self.modality.works_in(Setting::SimulatedOperator);
        self.operator.map_or(needs_person, |it| it == OperatorChoice::Human)
    }

    pub fn opens_window(&self) -> bool {
        self.is_human() && !self.robot.is_real()
    }

    pub fn run(self) -> Result<Output> {
        ensure!(
            (self.replay.is_none() && !self.wrist_sensor) || self.modality.is_guided(),
            "--replay and --wrist-sensor apply only to --modality kinesthetic and mouse"
        );
        let noise = Noise { system: self.system_noise, action: self.action_noise };
        noise.validate().map_err(|cause| anyhow!(cause))?;
        check_possible(self.modality, self.is_human(), self.robot.is_real())?;
        let scenario = Scenario::load(&self.scenario)?;
        let collection = Collection {
            modality: self.modality,
            operator: (!self.is_human())
                .then(|| OperatorProfile::load(&self.profile))
                .transpose()?,
            replay: self.replay.unwrap_or_default().into(),
            noise,
            pictures: self.cameras.filming(&self.robot)?,
            seed: Seed(self.seed),
        };
        let collect = |backend: &dyn Backend| {
            collection.run(
                backend,
                self.episodes,
                &self.out,
                &self.robot.bar("collect", self.episodes),
            )
        };
        let summary = if self.opens_window() {
            let device = device(self.modality, &self.robot)?;
            let simulator = Simulator::new(scenario.clone())?;
            let simulator = simulator.with_wrist_sensor(self.wrist_sensor);
            viewer::open(Some(&scenario), is_interrupted, |screen| {
                collect(&LiveSimulator::new(simulator, screen).with_person(device, self.episodes))
            })??
        } else {
            collect(&*self.robot.connect(scenario, self.wrist_sensor)?)?
        };
        Ok(describe(&summary, &self.out))
    }
}

/// Fails unless a person, or else the simulated operator, can use this modality on a real arm, or
/// else in the simulator.
pub fn check_possible(modality: Modality, is_human: bool, is_real: bool) -> Result<()> {
    let setting = match (is_human, is_real) {
        (false, true) => bail!("the simulated operator cannot work a real arm"),
        (false, false) => Setting::SimulatedOperator,
        (true, true) => Setting::RealRig,
        (true, false) => Setting::Viewer,
    };
    modality.check_works_in(setting).map_err(anyhow::Error::msg)
}

/// Opens what a person demonstrates with in the viewer.
pub fn device(modality: Modality, robot: &RobotFlags) -> Result<Device> {
    #[cfg(target_os = "linux")]
    if let Some(device) = showhow::hardware::open_device(modality, &robot.rig_file()?)? {
        return Ok(Device::new(device.help, move |scenario, _| device.source(&scenario.setup())));
    }
    Ok(Device::built_in(modality)?)
}

/// The output of `collect` and `replay`.
pub fn describe(summary: &Summary, out: &Path) -> Output {
    let mut rows = vec![
        ("episodes", summary.episodes.to_string()),
        ("attempts", summary.attempts.to_string()),
        ("time in all attempts and passes", format!("{:.0} s", summary.simulated_seconds)),
    ];
    rows.extend(
        (summary.hand_work > 0.0)
            .then(|| ("work of the hand", format!("{:.0} J", summary.hand_work))),
    );
    if let Some(replay) = &summary.replay {
        rows.extend([
            (
                "replay passes",
                format!("{:.2} on average, {} at most", replay.passes, replay.most_passes),
            ),
            ("tracking error", format!("{:.1} mm", 1e3 * replay.tracking_error)),
            ("peak force", format!("{:.1} N", replay.peak_force)),
            ("jerkiness", format!("{:.3} mm", 1e3 * replay.jerkiness)),
        ]);
    }
    let mut json = json!(summary);
    json["dataset"] = out.display().to_string().into();
    let rows = rows.into_iter().map(|(name, value)| [name.into(), value]);
    Output::new(
        [
            table(["figure", "value"], rows),
            operator_note(summary.simulated_operator),
            format!("Dataset: {}", out.display()),
        ],
        json,
    )
}
