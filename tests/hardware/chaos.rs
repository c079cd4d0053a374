//! Random keys, device readings and faults at random moments, through the real driver to the twin.

use nalgebra::{Vector3, Vector6};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use showhow::dataset::Dataset;
use showhow::robot::{ArmModel, Gripper, Pose, Robot, pose};
use showhow::scenarios::Scenario;
use showhow::sim::twin::{Mode, Request, TwinSettings};
use showhow::teach::{VrMapping, VrReading};

use crate::bench::{Bench, rig};
use crate::common::Lab;
use crate::conformance::scenario;
use crate::person::{Person, plug_in_puck};
use crate::rig::DEMONSTRATION;

const COLLECT: &str = "collect push-sanitizer --modality spacemouse --episodes 99 --out data";
/// The share of its rated speed by which a joint may overshoot the rig's limit.
const HEADROOM: f64 = 0.1;
/// An impact is over within this many ticks. Its force comes from the arm's momentum, which only
/// its speed bounds.
const IMPACT_TICKS: usize = 100;
/// The most force of an impact on the rigid table, for each m/s of the tool's speed, N.
const IMPACT_FORCE: f64 = 400.0;

/// The sanitizer's scenario without its bottle, and with a table 2 cm under the fingers that the
/// rig knows nothing of.
fn high_table() -> Scenario {
    let mut scenario = scenario();
    let tool = scenario.setup().model.frames(&scenario.arm.home).tool.translation;
    let table = scenario.body_index("table");
    let bottle = scenario.body_index("bottle");
    scenario.bodies[table].position = Vector3::new(tool.x + 0.15, 0.0, tool.z - 0.03);
    scenario.bodies[bottle].position.y = 5.0;
    scenario
}

/// What ends a motion.
#[derive(Clone, Copy, Debug)]
enum Ending {
    Keys(&'static str),
    Signal(&'static str),
    StopButton,
    /// Somebody falls against the arm.
    Shove,
    HandAborts,
    PuckIsUnplugged,
}

#[derive(Clone, Debug)]
struct Round {
    /// The ending comes on the way home, if it can, and not in the attempt.
    is_early: bool,
    /// Each is held for so many seconds, while a key is pressed that must not matter.
    deflections: Vec<([i16; 6], f64, &'static str)>,
    ending: Ending,
}

fn round() -> impl Strategy<Value = Round> {
    let keys = ["n", "\x1b[C", "r", "q", "3q", "nq", "\x1b\x1b"].map(Ending::Keys);
    let signals = ["INT", "KILL"].map(Ending::Signal);
    let faults = [Ending::StopButton, Ending::Shove, Ending::HandAborts, Ending::PuckIsUnplugged];
    let stray = prop::sample::select(vec!["", "\n", "g", " ", "1", "2", "x", "\x1b[15~", "é"]);
    let deflection = (prop::array::uniform6(-500i16..500), 0.1..0.7, stray);
    let ending = prop::sample::select([&keys[..], &signals, &faults].concat());
    (prop::bool::weighted(0.25), prop::collection::vec(deflection, 2..5), ending)
        .prop_map(|(is_early, deflections, ending)| Round { is_early, deflections, ending })
}

/// One lab's afternoon.
struct Afternoon {
    bench: Bench,
    lab: Lab,
    person: Person,
    puck: std::sync::mpsc::Sender<Vec<u8>>,
    /// Demonstrations that were called done.
    finished: usize,
    slowest_stop: f64,
}

impl Afternoon {
    /// Answers whatever is asked, and starts the command again if it has ended, until a question
    /// has these words.
    fn go_on_until(&mut self, words: &str) {
        loop {
            match self.person.newest_question() {
                Some(said) if said.contains("Not done") => {
                    // The way home is not free, so the arm is put back by hand.
                    self.person.press("q");
                    self.person.end();
                    self.bench.until(|status| status.mode != Mode::Moving);
                    self.bench.request(Request::Place(scenario().arm.home));
                }
                Some(said) if said.lines().last().unwrap().contains(words) => return,
                Some(_) => self.person.press("\n"),
                None => {
                    let told = &self.person.told;
                    assert!(!told.contains("panicked") && !told.contains("cable"), "{told}");
                    self.puck = plug_in_puck(&self.lab);
                    self.person = Person::at_rig(&self.lab, COLLECT);
                }
            }
        }
    }

    fn play(&mut self, Round { is_early, deflections, ending }: &Round, speed_share: f64) {
        let is_early = *is_early
            && matches!(ending, Ending::Keys("q" | "3q") | Ending::Signal(_) | Ending::StopButton);
        let start = self.bench.now();
        if is_early {
            self.go_on_until("MOVES home");
            self.person.press("\n");
            self.bench.wait(1.0 + deflections[0].1);
        } else {
            self.go_on_until(DEMONSTRATION);
            self.person.provoke("\n", "Running");
            for (axes, seconds, key) in deflections {
                drop(self.puck.send(
                    [1].into_iter().chain(axes.iter().flat_map(|it| it.to_le_bytes())).collect(),
                ));
                self.person.press(key);
                self.bench.wait(*seconds);
            }
        }
        assert_within_limits(&self.bench, start, speed_share);

        // The puck stays deflected through the ending.
        let stop = self.end(*ending);
        self.slowest_stop = self.slowest_stop.max(self.bench.stopping_time(stop));
        assert!(self.slowest_stop < 0.5, "{ending:?} took {} s", self.slowest_stop);
        self.bench.request(Request::ReleaseStop);
        if matches!(ending, Ending::PuckIsUnplugged) {
            // If a reflex came first, the command still runs without its puck.
            self.person.press("q");
        }

        // A reflex may have come before the key.
        let had_reflex =
            self.bench.most(stop, |status| f64::from(matches!(status.mode, Mode::Reflex(_)))) > 0.0;
        let is_done = !is_early && matches!(ending, Ending::Keys("n" | "\x1b[C" | "3q" | "nq"));
        let expected = self.finished + usize::from(is_done && !had_reflex)
            ..=self.finished + usize::from(is_done);
        self.finished = Dataset::episodes_in(&self.lab.path("data")).unwrap();
        assert!(expected.contains(&self.finished), "{}", self.person.told);
    }

    /// Gives the time from which the arm is to stop.
    fn end(&mut self, ending: Ending) -> f64 {
        match ending {
            Ending::Keys(keys) => self.person.press(keys),
            Ending::Signal(name) => self.person.showhow.signal(name),
            Ending::StopButton => self.bench.request(Request::PressStop),
            Ending::Shove => {
                self.bench.request(Request::Push(Vector3::z() * 100.0));
                self.bench.until(|status| status.mode != Mode::Moving);
                self.bench.request(Request::LetGo);
            }
            Ending::HandAborts if self.bench.twin.status().mode == Mode::Moving => {
                self.bench.request(Request::AbortFingers);
                drop(self.puck.send(vec![3, 1, 0]));
            }
            Ending::HandAborts => {}
            Ending::PuckIsUnplugged => self.puck = std::sync::mpsc::channel().0,
        }
        self.bench.now()
    }
}

fn assert_within_limits(bench: &Bench, since: f64, speed_share: f64) {
    let rated = ArmModel::panda().per_joint(|joint| joint.max_speed);
    let share = bench.most(since, |status| status.joint_speeds.abs().component_div(&rated).max());
    let forces = bench.series(since, |status| status.force.amax());
    let lasting = forces
        .windows(IMPACT_TICKS)
        .map(|it| it.iter().copied().fold(f64::MAX, f64::min))
        .fold(0.0, f64::max);
    let peak = forces.into_iter().fold(0.0, f64::max);
    let speed = bench.most(since, |status| status.tool_speed);
    println!(
        "Under a share of {speed_share}: {share:.2} of the rated speed, {lasting:.0} N lasting, \
         {peak:.0} N at most"
    );
    let threshold = scenario().arm.collision_force;
    assert!(
        share < speed_share + HEADROOM
            && lasting < threshold
            && peak < threshold + IMPACT_FORCE * speed
    );
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(16),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config(4))]

    #[test]
    fn keys_a_puck_and_faults_keep_the_limits_every_stop_stops_and_nothing_finished_is_lost(
        speed_share in prop::sample::select(vec![0.1, 0.4]),
        rounds in prop::collection::vec(round(), 6),
    ) {
        let bench = Bench::new(high_table(), TwinSettings::default());
        let lab = bench.lab(&format!("spacemouse = 'puck'\nspeed_share = {speed_share}"));
        let puck = plug_in_puck(&lab);
        let person = Person::at_rig(&lab, COLLECT);
        let mut afternoon = Afternoon { bench, lab, person, puck, finished: 0, slowest_stop: 0.0 };
        rounds.iter().for_each(|round| afternoon.play(round, speed_share));
        println!("The slowest stop took {:.2} s.", afternoon.slowest_stop);
    }
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn a_wild_vr_controller_keeps_the_limits_and_letting_go_ends_motion_and_force(
        speed_share in prop::sample::select(vec![0.1, 0.4]),
        moves in prop::collection::vec((prop::array::uniform6(-0.3..0.3f64), 2..12usize), 0..3),
        loses_tracking: bool,
    ) {
        let bench = Bench::new(high_table(), TwinSettings { pace: 3.0, ..TwinSettings::default() });
        let mut arm = bench.connect(&rig(&format!("speed_share = {speed_share}")));
        let mut mapping = VrMapping::default();
        let mut send = |pose, clutch, steps| (0..steps).try_for_each(|_| {
            let reading = VrReading { pose, clutch, gripper: Gripper::Open };
            let command = mapping.command(&reading, &arm.observe()?.pose);
            arm.act(command).map(drop)
        });

        // A reflex is a lawful end, so errors are passed over.
        let mut hand = Pose::identity();
        drop(send(Some(hand), true, 1));
        let press = [([0.0, 0.0, -0.002, 0.0, 0.0, 0.0], 1); 25];
        for (step, steps) in press.into_iter().chain(moves) {
            hand = pose::displace(&hand, &Vector6::from(step));
            drop(send(Some(hand), true, steps));
        }
        let released = bench.now();
        drop(send((!loses_tracking).then_some(hand), loses_tracking, 22));
        let time = bench.stopping_time(released);
        prop_assert!(bench.most(0.0, |status| status.force.norm()) > 15.0, "it never pressed");
        println!("At rest {time:.2} s after the release.");
        assert_within_limits(&bench, 0.0, speed_share);
        prop_assert!(time < 0.5 && bench.twin.status().force.norm() < 12.0, "{time} s, {:?}", bench.twin.status());
    }
}
