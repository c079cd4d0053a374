//! A robot of your own behind the `Robot` and `Workcell` traits: here an ideal arm that is always where it was sent.

use showhow::robot::{
    Command, Gripper, Joints, Pose, Robot, RobotError, RobotState, Setup, Wrench,
};
use showhow::scenarios::{Described, Scenario};
use showhow::teach::{
    InitialState, ObjectState, Progress, Rig, Script, Seed, TeachError, Workcell, run_episode,
};

struct IdealArm {
    setup: Setup,
    joints: Joints,
    gripper: Gripper,
    time: f64,
}

impl Robot for IdealArm {
    fn backend(&self) -> &str {
        "ideal"
    }

    fn setup(&self) -> &Setup {
        &self.setup
    }

    fn observe(&mut self) -> Result<RobotState, RobotError> {
        Ok(RobotState {
            time: self.time,
            joints: self.joints,
            joint_speeds: Joints::zeros(),
            pose: self.setup.model.frames(&self.joints).tool,
            gripper_width: (1.0 - self.gripper.value()) * self.setup.model.hand.max_width,
            wrench: Wrench::zeros(),
            wrist_wrench: None,
        })
    }

    fn move_home(&mut self, home: &Joints) -> Result<(), RobotError> {
        (self.joints, self.gripper) = (*home, Gripper::Open);
        Ok(())
    }

    /// `Setup::plan` applies the limits that every backend shares. A real arm would wait for the period's end here.
    fn act(&mut self, command: Command) -> Result<Command, RobotError> {
        let (motion, goal) = self.setup.plan(command.motion, &self.joints, &self.joints)?;
        (self.joints, self.gripper) = (goal.unwrap_or(self.joints), command.gripper);
        self.time += self.setup.action_period;
        Ok(Command { motion, ..command })
    }
}

/// Nothing to arrange and nothing to judge.
struct EmptyTable;

impl Workcell for EmptyTable {
    fn reset(&mut self, _: &InitialState) -> Result<(), TeachError> {
        Ok(())
    }

    fn progress(&mut self) -> Progress {
        Progress::default()
    }

    fn objects(&mut self) -> Option<Vec<ObjectState>> {
        None
    }
}

fn main() -> anyhow::Result<()> {
    let scenario = Scenario::load("lift-cube")?;
    let arm = IdealArm {
        setup: scenario.setup(),
        joints: scenario.arm.home,
        gripper: Gripper::Open,
        time: 0.0,
    };
    let target = Pose::translation(0.1, 0.2, 0.0) * arm.setup.model.frames(&arm.joints).tool;
    let mut rig = Rig { robot: Box::new(arm), workcell: Box::new(EmptyTable) };
    let mut script = Script(vec![Command::target(target, Gripper::Open); 20]);
    let trajectory =
        run_episode(&mut rig, &scenario, &InitialState::demonstration(Seed(0), 0), &mut script)?;
    let miss = (trajectory.last.robot.pose.translation.vector - target.translation.vector).norm();
    anyhow::ensure!(miss < 1e-4, "it missed by {miss} m");
    println!("It arrived within {:.1} s.", trajectory.seconds());
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
