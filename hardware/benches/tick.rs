//! Times each of a million control ticks on a moving arm, and prints the percentiles in
//! microseconds.

#[cfg(target_os = "linux")]
fn main() {
    use std::time::Instant;

    use showhow_hardware::franka::{Measured, Servo, Setpoint};
    use showhow_robot::{Joints, Setup};
    use showhow_scenarios::{Described, Scenario};

    let scenario = Scenario::load("open-drawer").expect("a built-in scenario");
    let at = |time: f64| {
        let phases = Joints::from_fn(|joint, _| time + joint as f64);
        let joints = scenario.arm.home + phases.map(f64::sin) * 0.7;
        Measured { time, joints, velocities: phases.map(f64::cos) * 0.7, ..Measured::default() }
    };
    let (mut servo, mut link) =
        Servo::new(Setup { control_period: 1e-3, ..scenario.setup() }, at(0.0));
    let time_tick = |tick: u32| {
        let measured = at(f64::from(tick) * 1e-3);
        if tick.is_multiple_of(50) {
            link.send(Setpoint::At(at(measured.time + 0.1).joints));
        }
        let started = Instant::now();
        std::hint::black_box(servo.tick(measured));
        started.elapsed().as_secs_f64() * 1e6
    };
    let mut times = Vec::from_iter((0..1_000_000).map(time_tick));
    times.sort_by(f64::total_cmp);
    for share in [0.5, 0.99, 0.999, 1.0] {
        println!(
            "{:5.1}%: {:.1} us",
            100.0 * share,
            times[(share * (times.len() - 1) as f64) as usize]
        );
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {}
