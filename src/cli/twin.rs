//! `showhow twin`.

use std::net::IpAddr;
use std::path::PathBuf;

use super::Output;

#[derive(clap::Args)]
#[command(after_help = "While it runs, type `help` for what a person beside the arm can do.")]
pub struct Arguments {
    /// open-drawer, flip-glass, push-sanitizer, lift-cube, write, or a TOML file
    scenario: String,
    /// The address to listen on. The ports are fixed, so a second twin needs another, such as
    /// 127.0.0.2
    #[arg(long, default_value = "127.0.0.1")]
    host: IpAddr,
    /// Write a rig file for the twin and its cameras, unless this file holds one already
    #[arg(long, value_name = "FILE.toml")]
    write_rig: Option<PathBuf>,
    /// The arm's seven joint angles at the start, in radians [default: the scenario's home]
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, value_name = "Q1,...,Q7")]
    joints: Option<Vec<f64>>,
    /// What the hand really carries, 5 cm past the flange
    #[arg(long, default_value_t = 0.0, value_name = "KG")]
    payload: f64,
    /// What an earlier program has told the arm that it carries there
    #[arg(long, default_value_t = 0.0, value_name = "KG")]
    declared_payload: f64,
    /// Start with a hand that is not homed
    #[arg(long)]
    unhomed: bool,
    /// The time from a command to the fingers' first motion
    #[arg(long, default_value_t = 0.25, value_name = "SECONDS")]
    hand_latency: f64,
    /// How long the arm's clock has run already
    #[arg(long, default_value_t = 0.0)]
    uptime_days: f64,
    /// Simulated seconds for each real one, as far as the machine keeps up
    #[arg(long, default_value_t = 1.0)]
    pace: f64,
    /// Decides the initial states, as it does for `collect` and `eval`, and all noise
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[cfg(not(target_os = "linux"))]
impl Arguments {
    pub fn run(self) -> anyhow::Result<Output> {
        anyhow::bail!("the twin needs Linux")
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::sync::mpsc;
    use std::time::Duration;

    use anyhow::{Context, Result, ensure};
    use serde_json::json;
    use showhow::base::Seed;
    use showhow::base::durable;
    use showhow::nalgebra::Vector3;
    use showhow::robot::Payload;
    use showhow::scenarios::{Described, Scenario};
    use showhow::sim::twin::{Request, Twin, TwinSettings};

    use super::{Arguments, Output};
    use crate::cli::printable;
    use crate::cli::progress::is_interrupted;

    const POLL: Duration = Duration::from_millis(10);

    impl Arguments {
        fn settings(&self) -> Result<TwinSettings> {
            ensure!(
                [self.payload, self.declared_payload].iter().all(|it| (0.0..=3.0).contains(it)),
                "a payload must be from 0 to 3 kg"
            );
            ensure!(
                (0.0..=60.0).contains(&self.hand_latency),
                "--hand-latency must be from 0 to 60"
            );
            ensure!(
                (0.0..=3650.0).contains(&self.uptime_days),
                "--uptime-days must be from 0 to 3650"
            );
            ensure!((0.1..=100.0).contains(&self.pace), "--pace must be from 0.1 to 100");
            let joints = self.joints.as_deref().map(<[f64; 7]>::try_from).transpose().ok();
            let payload = |mass| Some(Payload { mass, centre: Some(Vector3::z() * 0.05) });
            Ok(TwinSettings {
                host: self.host,
                joints: joints.context("--joints needs seven angles")?.map(Into::into),
                payload: payload(self.payload),
                declared_payload: payload(self.declared_payload),
                is_hand_homed: !self.unhomed,
                hand_latency: Some(self.hand_latency),
                uptime: Duration::from_secs_f64(self.uptime_days * 86_400.0),
                pace: self.pace,
                seed: Seed(self.seed),
                ..TwinSettings::default()
            })
        }

        pub fn run(self) -> Result<Output> {
            let scenario = Scenario::load(&self.scenario)?;
            let (twin, events) = Twin::start(&scenario, &self.settings()?)?;
            if let Some(file) = &self.write_rig {
                let is_written = std::fs::read_to_string(file)
                    .is_ok_and(|text| text.contains(&format!("tcp://{}:", self.host)));
                ensure!(
                    is_written || !file.exists(),
                    "{}: exists already, and stays as it is; choose another name",
                    file.display()
                );
                if !is_written {
                    durable::write(file, twin.rig_file().as_bytes())?;
                }
            }
            eprintln!(
                "A simulated Panda is at franka://{} until Ctrl-C. Type `help` for what you can \
                 do to it.",
                self.host
            );

            // A read cannot be called off, so it has a thread of its own. The end of the input ends
            // nothing.
            let (typed, lines) = mpsc::channel();
            std::thread::spawn(move || {
                std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| typed.send(line))
            });
            while !is_interrupted() {
                let answers = lines.try_iter().filter_map(|line| answer(&twin, line.trim()));
                answers.chain(events.try_iter()).for_each(|line| eprintln!("{}", printable(&line)));
                std::thread::sleep(POLL);
            }
            Ok(Output::new(["Stopped.".into()], json!({"address": self.host, "simulated": true})))
        }
    }

    /// Does what a typed line asks for.
    fn answer(twin: &Twin, line: &str) -> Option<String> {
        Some(match line {
            "" => return None,
            "help" => format!("{}\nstatus               where the arm is", Request::HELP),
            "status" => {
                let status = twin.status();
                let at = status.tool.translation;
                format!(
                    "The arm is {}. The tool is at ({:.3}, {:.3}, {:.3}) m, moves at {:.3} m/s \
                     and exerts {:.1} N. The fingers are open by {:.0} mm. Stages reached: {}.",
                    status.mode,
                    at.x,
                    at.y,
                    at.z,
                    status.tool_speed,
                    status.force.norm(),
                    1e3 * status.gripper_width.max(0.0),
                    status.progress.stages
                )
            }
            _ => match line
                .parse()
                .and_then(|request| twin.request(request).map_err(|error| error.to_string()))
            {
                Ok(()) => "Done.".into(),
                Err(cause) => format!("Not done: {cause}"),
            },
        })
    }
}
