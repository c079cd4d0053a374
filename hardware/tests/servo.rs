//! The control thread's tick, on an arm that does not move.
#![cfg(target_os = "linux")]

use showhow_base::Described;
use showhow_hardware::franka::{Link, Measured, Servo, Setpoint};
use showhow_robot::Joints;
use showhow_scenarios::Scenario;

struct Bench(Servo, Link, Measured);

impl Bench {
    fn new() -> Self {
        let scenario = Scenario::load("open-drawer").unwrap();
        let measured = Measured { joints: scenario.arm.home, ..Measured::default() };
        let (servo, link) =
            Servo::new(showhow_robot::Setup { control_period: 1e-3, ..scenario.setup() }, measured);
        Self(servo, link, measured)
    }

    /// The last torque, the largest change in one tick, and whether control has ended.
    fn run(&mut self, milliseconds: usize) -> (f64, f64, bool) {
        let mut last = None::<Joints>;
        let mut change = 0.0f64;
        let mut has_ended = false;
        for _ in 0..milliseconds {
            self.2.time += 1e-3;
            let torque;
            (torque, has_ended) = self.0.tick(self.2);
            change = change.max((torque - last.replace(torque).unwrap_or(torque)).amax());
        }
        (last.unwrap().amax(), change, has_ended)
    }
}

#[test]
fn a_tick_allocates_nothing_whatever_the_order() {
    let mut bench = Bench::new();
    let aims = [
        Setpoint::At(bench.2.joints.add_scalar(0.02)),
        Setpoint::Guide,
        Setpoint::Hold,
        Setpoint::Stop,
    ];
    let counted = allocation_counter::measure(|| {
        for aim in aims {
            bench.1.send(aim);
            bench.run(500);
        }
    });
    assert_eq!((counted.count_total, bench.1.report().orders), (0, 4));
    assert_eq!(
        allocation_counter::measure(|| drop(std::hint::black_box(Box::new(1)))).count_total,
        1
    );
}

#[test]
fn when_orders_stop_a_press_fades_and_a_guided_arm_is_held_where_it_is() {
    let mut bench = Bench::new();
    bench.1.send(Setpoint::At(bench.2.joints.add_scalar(0.05)));
    assert!(bench.run(190).0 > 10.0);
    let (torque, change, has_ended) = bench.run(300);
    assert!(torque < 1e-9 && change < 1.0 + 1e-9 && !has_ended);

    bench.1.send(Setpoint::Guide);
    bench.run(10);
    bench.2.joints[0] += 0.3;
    assert!(bench.run(300).0 < 1e-9);
    bench.2.joints[0] += 0.05;
    assert!(bench.run(100).0 > 5.0);
}

#[test]
fn a_stop_ends_control_only_once_the_arm_rests() {
    let mut bench = Bench::new();
    bench.2.velocities[1] = 0.2;
    bench.1.send(Setpoint::Stop);
    assert!(!bench.run(1000).2);
    bench.2.velocities[1] = 0.0;
    assert!(!bench.run(100).2 && bench.run(150).2);
}
