//! Our side of `benches/peers/run`: times one job, on a model given as JSON or on a dataset, and
//! prints the seconds of each call and the job's result.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/mixtures.rs"]
mod mixtures;

use std::hint::black_box;
use std::time::Instant;

use common::Workload;
use showhow::analysis::metrics::{Motions, NEIGHBOURS, action_variance, smoothness::sparc};
use showhow::dataset::Dataset;

fn main() -> anyhow::Result<()> {
    let [_, job, subject, device, threads, seconds] = &std::env::args().collect::<Vec<_>>()[..]
    else {
        eprintln!("benches/peers/run drives this program");
        return Ok(());
    };
    let workload = || anyhow::Ok(Workload::new(serde_json::from_str(subject)?, device.parse()?));
    let episodes =
        || anyhow::Ok(Motions::of_datasets("", &[Dataset::open(subject.as_ref())?])?.episodes);
    let problem =
        || anyhow::Ok(serde_json::from_slice::<mixtures::Problem>(&std::fs::read(subject)?)?);
    let mut call: Box<dyn FnMut() -> f64 + Send> = match job.as_str() {
        "chunk" => workload().map(|it| Box::new(move || it.chunk()[0].into()))?,
        "step" => workload().map(|mut it| Box::new(move || it.training_step().into()))?,
        "em" => problem().map(|it| Box::new(move || it.fit().components()[0].0))?,
        "gmr" => {
            let (fitted, problem) = problem().map(|it| (it.fit(), it))?;
            Box::new(move || {
                let (regression, inputs) = problem.regression(&fitted);
                regression.means(&inputs)[0]
            })
        }
        "sparc" => episodes().map(|all| {
            Box::new(move || all.iter().filter_map(|it| sparc(&it.speed, it.rate)).sum())
        })?,
        _ => episodes().map(|all| {
            Box::new(move || action_variance(&all, NEIGHBOURS).map_or(0.0, |it| it.position))
        })?,
    };
    let seconds = seconds.parse()?;
    let (result, times) =
        rayon::ThreadPoolBuilder::new().num_threads(threads.parse()?).build()?.install(|| {
            let result = call();
            let mut times = Vec::new();
            while times.iter().sum::<f64>() < seconds {
                let started = Instant::now();
                black_box(call());
                times.push(started.elapsed().as_secs_f64());
            }
            (result, times)
        });
    println!("{}", serde_json::json!({"seconds": times, "result": result}));
    Ok(())
}
