//! A copy keeps all that it was not asked to change.

use std::fs;
use std::path::Path;
use std::process::Command;

use arrow_array::cast::AsArray;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use showhow::dataset::{Dataset, Episode};

use crate::common::Lab;
use crate::read_json;
use crate::theirs::{ANNOTATION, Take, Theirs, data_file};

fn episodes(root: &Path) -> Vec<Episode> {
    Dataset::open(root).unwrap().episodes(|_| true).map(Result::unwrap).collect()
}

fn json_lines(path: &Path) -> Vec<Value> {
    fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn task_table(root: &Path) -> Vec<String> {
    let Ok(file) = fs::File::open(root.join("meta/tasks.parquet")) else {
        return json_lines(&root.join("meta/tasks.jsonl"))
            .iter()
            .map(|it| it["task"].as_str().unwrap().into())
            .collect();
    };
    let table = ParquetRecordBatchReaderBuilder::try_new(file)
        .unwrap()
        .build()
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let texts = table.columns().iter().find_map(|column| column.as_string_opt::<i32>()).unwrap();
    texts.iter().map(|text| text.unwrap().into()).collect()
}

fn assert_holds(root: &Path, source: &Theirs, episodes: &[Episode], takes: &[Take]) {
    let info = read_json(root.join("meta/info.json"));
    let tasks = task_table(root);
    assert_eq!(
        (&info["fps"], &info["lab"], episodes.len()),
        (&json!(source.fps), &json!("their own key"), takes.len())
    );
    for (episode, take) in episodes.iter().zip(takes) {
        for ((feature, names), rows) in source.features.iter().zip(&take.values) {
            let bits = |values: &[f32]| Vec::from_iter(values.iter().map(|it| it.to_bits()));
            assert_eq!(bits(&episode.matrix(feature).unwrap().values), bits(&rows.concat()));
            assert_eq!(&info["features"][feature]["names"], names);
        }
        let time = |frame: usize| {
            episode.timestamps.as_ref().map_or(frame as f64 / f64::from(source.fps), |it| it[frame])
        };
        assert_eq!(
            Vec::from_iter((0..take.times.len()).map(|frame| time(frame) as f32)),
            take.times
        );
        let annotation = &tasks[episode.matrix(ANNOTATION).unwrap().values[0] as usize];
        assert_eq!(
            (episode.task(), annotation),
            (&*source.tasks[take.task], &source.tasks[take.annotation])
        );
    }
}

/// Odd names, rates and times, gaps in the episodes' numbers, and a NaN in a column that is not
/// learned from.
fn theirs() -> impl Strategy<Value = Theirs> {
    let steps = prop::collection::vec((0.001..0.2f32, -9.0..9.0f32), 2..12);
    let takes = prop::collection::vec(
        (1..4usize, 0..3usize, 0..3usize, prop::option::of(0.0..3.0f32), steps),
        2..5,
    );
    let tasks = prop::collection::btree_set("[a-zé水\" ,]{1,9}", 3);
    (1..120u32, any::<[bool; 2]>(), "x[a-zA-Zü力 ._-]{1,9}", tasks, takes).prop_map(
        |(fps, flags, odd, tasks, takes)| {
            let [state, action] =
                if flags[0] { ["state", "actions"] } else { ["observation.state", "action"] };
            let features = [
                (state, json!({"arm": [&odd, "b"]})),
                (action, json!([["u"]])),
                (&odd, Value::Null),
            ];
            let features = features.map(|(name, names)| (name.to_owned(), names)).into();
            let mut number = 0;
            let take = |(gap, task, annotation, start, steps): (
                usize,
                _,
                _,
                Option<f32>,
                Vec<(f32, f32)>,
            )| {
                number += gap;
                let irregular = |start: f32, frame| {
                    start + steps[..frame].iter().map(|it: &(f32, f32)| it.0).sum::<f32>()
                };
                let time = |frame| {
                    start.map_or((frame as f64 / f64::from(fps)) as f32, |start| {
                        irregular(start, frame)
                    })
                };
                let rows = |row: fn(f32) -> Vec<f32>| steps.iter().map(|it| row(it.1)).collect();
                let values = vec![
                    rows(|it| vec![it, -it]),
                    rows(|it| vec![it / 3.0]),
                    rows(|it| vec![it, f32::NAN]),
                ];
                Take {
                    number,
                    task,
                    annotation,
                    times: (0..steps.len()).map(time).collect(),
                    values,
                }
            };
            let takes = takes.into_iter().map(take).collect();
            Theirs {
                fps,
                features,
                tasks: tasks.into_iter().collect(),
                takes,
                is_gzipped: flags[1],
                video_rate: None,
            }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(17),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    })]

    #[test]
    fn a_copy_equals_its_source_in_all_that_it_keeps(source in theirs(), extra in "x[a-zö字 ]{1,8}") {
        let lab = Lab::new();
        source.write(&lab.path("source"));
        fs::create_dir(lab.path("source/meta/more")).unwrap();
        let extras = ["README.md".into(), "meta/modality.json".into(), format!("meta/more/{extra}")];
        let hidden = ["meta/.DS_Store", "data/chunk-000/._episode_000001.parquet"].map(String::from);
        extras.iter().chain(&hidden).for_each(|file| fs::write(lab.path("source").join(file), file).unwrap());

        let curate = format!("curate source --drop {} --out curated", source.takes[0].number);
        let copies = [
            ("convert source --out converted", 0, "episode_notes"),
            ("convert converted --format v2.1 --out older", 0, "episodes"),
            ("mix older --out mixed", 0, "episode_notes"),
            (&curate, 1, "episode_notes"),
        ];
        for (line, first, notes) in copies {
            lab.run(line);
            let root = lab.path(line.rsplit(' ').next().unwrap());
            let takes = &source.takes[first..];
            assert_holds(&root, &source, &episodes(&root), takes);
            extras.iter().for_each(|file| assert_eq!(&fs::read_to_string(root.join(file)).unwrap(), file));
            let rated = json_lines(&root.join(format!("meta/{notes}.jsonl"))).into_iter().map(|it| it["rated"].clone());
            assert!(rated.eq(takes.iter().map(|take| json!(take.number + 7))), "{line}");
        }
    }
}

#[test]
fn annotations_name_the_same_tasks_in_a_mix_of_two_tables() {
    let lab = Lab::new();
    let mut sources = [Theirs::plain(), Theirs::plain()];
    for (source, (name, tasks)) in
        sources.iter_mut().zip([("a", ["pour", "good"]), ("b", ["stir", "poor"])])
    {
        source.tasks = tasks.map(String::from).into();
        source.takes.iter_mut().for_each(|take| take.annotation = 1);
        source.write(&lab.path(name));
    }
    lab.run("mix a b --out both");
    for (source, own) in sources.iter().zip(episodes(&lab.path("both")).chunks(3)) {
        let mut takes = source.takes.clone();
        takes.sort_by_key(|take| {
            own.iter().position(|it| it.matrix("action").unwrap().values == take.values[1].concat())
        });
        assert_holds(&lab.path("both"), source, own, &takes);
    }
}

#[test]
fn pictures_stay_with_rows_that_start_late_and_run_at_another_rate_and_missing_videos_can_be_left_out()
 {
    let lab = Lab::new();
    let mut source = Theirs { video_rate: Some(40), ..Theirs::plain() };
    source.takes.truncate(1);
    source.takes[0].times.iter_mut().for_each(|time| *time += 0.5);
    source.write(&lab.path("source"));
    assert!(lab.refusal("curate source --trim --out copy").contains("--no-videos"));
    assert_eq!(lab.run("convert source --no-videos --out tables")["episodes"], 1);
    assert_eq!(episodes(&lab.path("tables"))[0].frame_count(), 60);

    // The video's picture N has the grey N, so that of row R is 20 + 2 R.
    fs::create_dir_all(lab.path("source/videos/top")).unwrap();
    let input = "-v error -f lavfi -i \
                 color=size=32x32:rate=40:duration=4,format=gbrp,geq=r=N:g=N:b=N -c:v libx264rgb \
                 -qp 0";
    let video = lab.path("source/videos/top/000000.mp4");
    assert!(Command::new("ffmpeg").args(input.split(' ')).arg(video).status().unwrap().success());
    lab.run("convert source --out copy");
    lab.run("convert copy --format v2.1 --out older");
    for name in ["source", "copy", "older"] {
        let dataset = Dataset::open(&lab.path(name)).unwrap();
        let episode = episodes(&lab.path(name)).remove(0);
        let greys = dataset
            .pictures(&episode, "top", [32, 32])
            .unwrap()
            .into_iter()
            .map(|it| it.pixels[0][0]);
        assert_eq!(
            Vec::from_iter(greys),
            Vec::from_iter((0..60).map(|row| 20 + 2 * row)),
            "{name}"
        );
    }
}

#[test]
fn a_copy_has_quantiles() {
    let lab = Lab::new();
    let count = |episode: usize| {
        vec![Vec::from_iter((0..67).map(|frame| vec![(3 * frame + episode) as f32])); 2]
    };
    Theirs::new(&[("observation.state", Value::Null), ("action", Value::Null)], count)
        .write(&lab.path("source"));
    lab.run("convert source --out copy");
    let stats = read_json(lab.path("copy/meta/stats.json"));
    for (key, expected) in
        [("q01", 2.0), ("q10", 20.0), ("q50", 100.0), ("q90", 180.0), ("q99", 198.0)]
    {
        assert!(
            (stats["action"][key][0].as_f64().unwrap() - expected).abs() < 1e-6,
            "{key}: {stats}"
        );
    }
}

#[test]
fn out_may_be_a_link_or_the_current_folder() {
    let lab = Lab::new();
    Theirs::plain().write(&lab.path("source"));
    ["disk", "here"].iter().for_each(|folder| fs::create_dir(lab.path(folder)).unwrap());
    std::os::unix::fs::symlink("disk", lab.path("link")).unwrap();
    lab.run("convert source --out link");
    crate::common::json_of(lab.command("convert ../source --out .").current_dir(lab.path("here")));
    assert!(lab.path("link").is_symlink());
    for folder in ["disk", "here"] {
        let mut names = Vec::from_iter(
            fs::read_dir(lab.path(folder)).unwrap().map(|it| it.unwrap().file_name()),
        );
        names.sort();
        assert_eq!(names, [".lock", "data", "meta"]);
        assert_eq!(episodes(&lab.path(folder)).len(), 3);
    }
}

#[test]
fn a_pointer_to_a_file_and_a_checkpoint_of_lerobots_are_not_called_damaged() {
    let lab = Lab::new();
    Theirs::plain().write(&lab.path("source"));
    fs::write(
        data_file(&lab.path("source"), 1),
        "version https://git-lfs.github.com/spec/v1\nsize 9\n",
    )
    .unwrap();
    assert!(lab.refusal("metrics source").contains("git lfs pull"));
    fs::write(lab.path("config.json"), r#"{"type": "act", "input_features": {}}"#).unwrap();
    assert!(lab.refusal("eval . lift-cube").contains("showhow import"));
}
