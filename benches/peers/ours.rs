//! Our side of `benches/peers/run`: times one model, given as JSON, and prints the seconds of each call.

#[path = "../common/mod.rs"]
mod common;

use std::hint::black_box;
use std::time::Instant;

use common::Workload;

fn main() -> anyhow::Result<()> {
    let [_, job, model, device, threads, seconds] = &std::env::args().collect::<Vec<_>>()[..] else {
        eprintln!("benches/peers/run drives this program");
        return Ok(());
    };
    let (mut workload, seconds) = (Workload::new(serde_json::from_str(model)?, device.parse()?), seconds.parse()?);
    let mut timed = || {
        let started = Instant::now();
        match job.as_str() {
            "chunk" => drop(black_box(workload.chunk())),
            _ => drop(black_box(workload.training_step())),
        }
        started.elapsed().as_secs_f64()
    };
    let times = rayon::ThreadPoolBuilder::new().num_threads(threads.parse()?).build()?.install(|| {
        timed();
        let mut times = Vec::new();
        while times.iter().sum::<f64>() < seconds {
            times.push(timed());
        }
        times
    });
    println!("{}", serde_json::json!(times));
    Ok(())
}
