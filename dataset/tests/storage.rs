//! Writing, resuming, reading and mixing datasets.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, Int64Array, RecordBatch};
use serde_json::{Value, json};
use showhow_dataset::*;

fn description(fps: f64, seed: u64) -> Description {
    let features = [(STATE, vec!["x".to_owned(), "y".to_owned()]), (ACTION, vec!["x".to_owned()])];
    let sidecar = Sidecar {
        format_version: FORMAT_VERSION,
        action: ActionMeaning::Undeclared,
        frame: None,
        units: Default::default(),
        scenario: Value::Null,
        pauses_cut: false,
        origin: json!({"seed": seed}),
    };
    let features = features
        .into_iter()
        .map(|(name, columns)| (name.into(), Feature::vector(&columns)))
        .collect();
    Description { fps, robot_type: None, features, sidecar: Some(sidecar) }
}

/// Three frames whose actions all equal `mark`.
fn episode(mark: f32) -> Episode {
    let state = Matrix { width: 2, values: (0..6).map(|i| i as f32 + mark).collect() };
    Episode::new(
        "a task",
        [(STATE.into(), state), (ACTION.into(), Matrix { width: 1, values: vec![mark; 3] })],
        None,
    )
}

fn write(root: &Path, fps: f64, marks: &[f32]) -> Dataset {
    let mut writer = Writer::open(root, description(fps, 0)).unwrap();
    for &mark in marks {
        writer.append(&episode(mark)).unwrap();
    }
    Dataset::open(root).unwrap()
}

fn marks(dataset: &Dataset) -> Result<Vec<f32>, DatasetError> {
    dataset
        .episodes(|_| true)
        .map(|episode| Ok(episode?.matrix(ACTION).unwrap().values[0]))
        .collect()
}

fn go_on() -> Result<(), DatasetError> {
    Ok(())
}

#[test]
fn a_resumed_dataset_has_every_episode_and_the_statistics_of_all() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), 20.0, &[1.0, 2.0]);
    let dataset = write(folder.path(), 20.0, &[6.0]);
    assert_eq!(marks(&dataset).unwrap(), [1.0, 2.0, 6.0]);
    assert_eq!(
        dataset.episodes(|_| true).last().unwrap().unwrap().matrix(STATE),
        episode(6.0).matrix(STATE)
    );
    let stats: Value =
        showhow_base::durable::read_json(&folder.path().join("meta/stats.json")).unwrap();
    assert!((stats[ACTION]["mean"][0].as_f64().unwrap() - 3.0).abs() < 1e-12);
    assert!((stats[ACTION]["std"][0].as_f64().unwrap() - (14.0f64 / 3.0).sqrt()).abs() < 1e-12);
}

#[test]
fn an_episode_that_was_not_committed_is_ignored_and_then_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let info = folder.path().join("meta/info.json");
    write(folder.path(), 20.0, &[1.0]);
    let committed = fs::read(&info).unwrap();
    write(folder.path(), 20.0, &[2.0]);
    fs::write(&info, committed).unwrap();
    assert_eq!(marks(&Dataset::open(folder.path()).unwrap()).unwrap(), [1.0]);
    assert_eq!(marks(&write(folder.path(), 20.0, &[3.0])).unwrap(), [1.0, 3.0]);
}

#[test]
fn a_second_writer_other_settings_and_a_foreign_folder_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("data");
    let first = Writer::open(&root, description(20.0, 0)).unwrap();
    assert!(matches!(
        Writer::open(&root, description(20.0, 0)),
        Err(DatasetError::File(showhow_base::FileError::Locked(_)))
    ));
    drop(first);
    assert!(
        Writer::open(&root, description(20.0, 1)).unwrap_err().to_string().contains("another seed")
    );
    assert!(
        Writer::open(folder.path(), description(20.0, 0))
            .unwrap_err()
            .to_string()
            .contains("holds other files")
    );
}

#[test]
fn missing_truncated_and_non_finite_data_name_their_cause() {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        Dataset::open(folder.path()).unwrap_err().to_string().contains("meta/info.json is missing")
    );
    let dataset = write(folder.path(), 20.0, &[1.0]);
    let mut writer = Writer::open(folder.path(), description(20.0, 0)).unwrap();
    assert!(writer.append(&episode(f32::NAN)).unwrap_err().to_string().contains("not finite"));

    let file = folder.path().join("data/chunk-000/file-000.parquet");
    let bytes = fs::read(&file).unwrap();
    fs::write(&file, &bytes[..bytes.len() / 2]).unwrap();
    assert!(marks(&dataset).unwrap_err().to_string().contains("file-000.parquet: truncated"));

    let zeros = || Arc::new(Int64Array::from(vec![0; 3])) as ArrayRef;
    let action = Arc::new(Float32Array::from(vec![0.0, f32::INFINITY, 0.0])) as ArrayRef;
    let table = RecordBatch::try_from_iter([
        (ACTION, action),
        ("episode_index", zeros()),
        ("task_index", zeros()),
    ])
    .unwrap();
    let mut parquet = parquet::arrow::ArrowWriter::try_new(
        fs::File::create(&file).unwrap(),
        table.schema(),
        None,
    )
    .unwrap();
    parquet.write(&table).unwrap();
    parquet.close().unwrap();
    assert!(
        marks(&dataset)
            .unwrap_err()
            .to_string()
            .contains("`action` is not finite (inf) in episode 0, frame 1")
    );
}

#[test]
fn a_mix_goes_on_from_the_episode_number_where_the_last_share_stopped() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let share = |dataset: &Dataset, count| Share { dataset: dataset.clone(), count };
    let a = write(&path("a"), 20.0, &[0.0, 1.0, 2.0]);
    let b = write(&path("b"), 20.0, &[10.0, 11.0, 12.0]);
    assert_eq!(
        marks(&mix(&[share(&a, 1), share(&b, 2)], &path("one"), go_on).unwrap()).unwrap(),
        [0.0, 11.0, 12.0]
    );
    assert_eq!(
        marks(&mix(&[share(&a, 2), share(&b, 2)], &path("two"), go_on).unwrap()).unwrap(),
        [0.0, 1.0, 10.0, 12.0]
    );

    let refusal = |shares: &[Share], out| mix(shares, &path(out), go_on).unwrap_err().to_string();
    assert!(refusal(&[share(&a, 4)], "new").contains("has 3 episodes"));
    assert!(
        refusal(&[share(&a, 1), share(&write(&path("c"), 10.0, &[0.0]), 1)], "new")
            .contains("10 frames a second")
    );
    assert!(refusal(&[share(&a, 1)], "b").contains("exists already"));
    assert!(!path("new").exists());
}

#[test]
fn column_names_may_be_a_list_a_map_or_null() {
    let names = |names| {
        Feature { dtype: "float32".into(), shape: vec![2], names, other: Default::default() }
            .column_names()
    };
    for form in [json!(["a", "b"]), json!({"motors": ["a", "b"]}), json!({"b": 1, "a": 0})] {
        assert_eq!(names(form).unwrap(), ["a", "b"]);
    }
    assert_eq!(names(Value::Null), None);
}
