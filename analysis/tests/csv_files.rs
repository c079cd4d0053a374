//! CSV files as people save them.

use std::fmt::Write;

use showhow_analysis::metrics::{Comparison, EpisodeMetrics, Motions};

fn read(text: &str) -> Result<Vec<EpisodeMetrics>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), text).unwrap();
    Ok(Comparison::default()
        .run(&[Motions::of_csv(file.path()).map_err(|it| it.to_string())?])
        .remove(0)
        .episodes)
}

fn table(header: &str, times: impl Iterator<Item = f64>, cells: impl Fn(f64) -> String) -> String {
    times.fold(format!("{header}\n"), |mut text, time| {
        writeln!(text, "{time},{}", cells(time)).unwrap();
        text
    })
}

fn curve(time: f64) -> String {
    format!("{:.7},{:.7}", time - (6.0 * time).sin() / 6.5, (3.0 * time).cos())
}

#[test]
fn other_separators_cases_titles_and_empty_rows_give_the_clean_result() {
    let clean = table("time,x,y,episode", (0..100).map(|it| f64::from(it) / 25.0), |it| {
        format!("{},{}", curve(it), it as u8 / 2)
    });
    let expected = read(&clean).unwrap();
    assert_eq!(
        (expected.len(), &expected[1].episode, expected[1].duration, expected[1].resampled),
        (2, &1.into(), 2.0, false)
    );
    let quoted = |line: &str| {
        line.split(',')
            .map(|cell| format!("\"{}\"", cell.replace('.', ",")))
            .collect::<Vec<_>>()
            .join(",")
    };
    for variant in [
        clean.replace(',', ";"),
        clean.replace(',', ";").replace('.', ","),
        clean.replace(',', "\t").replace('.', ","),
        clean.lines().map(quoted).collect::<Vec<_>>().join("\r\n"),
        clean.to_uppercase().replace(',', " , "),
        format!("\u{feff}{}", clean.replace('\n', ",,\r\n\r\n,,,\r\n")),
        format!("Time, and how the hand moved; by day\nsep=,\n\n{clean}"),
    ] {
        assert_eq!(read(&variant).unwrap(), expected, "{}", &variant[..80]);
    }
}

#[test]
fn what_is_ambiguous_or_wrong_is_named_with_its_line() {
    for (text, cause) in [
        ("time,speed\n0,0,1,5\n", "line 2: it has more cells than the header"),
        ("time\tspeed\n0\t1,250\n1\t2,500\n", "line 2: `1,250` may have decimals or thousands"),
        ("time;speed\n0;1.5\n1;2,5\n", "line 3: `2,5` may have"),
        ("time;speed\n0;950\n0,5;1.250\n", "line 3: `1.250` may have"),
        ("title\n\ntime,speed\r\n0,1\r\n\r\n1,fast\r\n", "line 6: `speed` is \"fast\""),
        ("time,speed\n0,1\n1,nan\n", "line 3: `speed` is \"nan\""),
        ("time,speed\n0,1\n1\n", "line 3: `speed` is \"\""),
        ("time,speed\n0,1\n2,1\n1,1\n", "line 4: the time does not rise from 2 to 1"),
        ("time,speed\n0,1\n1,1\n2,1\n3,1\n9000,1\n", "line 6: the gap in time"),
        ("time,speed,episode\n0,1,a\n1,1,\n", "line 3: `episode` is empty"),
        ("time,x\n0,1\n", "it needs a column `speed`, or the columns `x` and `y`"),
        ("time,speed,Speed\n0,1,1\n", "two columns are called `speed`"),
        ("t,speed\n0,1\n", "no header row names the column `time`"),
        ("time,speed\n", "no rows"),
    ] {
        let message = read(text).unwrap_err();
        assert!(message.contains(cause), "{text:?}: {message}");
    }
}

#[test]
fn irregular_timestamps_give_the_smoothness_of_regular_ones() {
    let speed =
        |time: f64| (std::f64::consts::PI * time / 4.0).sin().powi(2) * (1.3 + (5.0 * time).sin());
    let regular = || (0..=200).map(|it| f64::from(it) / 50.0);
    let jittered = || {
        regular()
            .enumerate()
            .filter(|(at, _)| at % 17 != 5)
            .map(|(_, it)| it + 0.006 * (std::f64::consts::PI * 31.0 * it).sin())
    };
    for (header, cells) in [
        ("time,speed", &(|it| speed(it).to_string()) as &dyn Fn(f64) -> String),
        ("time,x,y", &curve),
    ] {
        let [even, uneven] = [table(header, regular(), cells), table(header, jittered(), cells)]
            .map(|it| read(&it).unwrap().remove(0));
        assert!(uneven.resampled && uneven.speed_peaks == even.speed_peaks);
        assert!(
            [uneven.sparc.zip(even.sparc), uneven.ldlj.zip(even.ldlj)]
                .iter()
                .all(|it| it.is_some_and(|(a, b)| (a / b - 1.0).abs() < 0.02)),
            "{even:?} {uneven:?}"
        );
    }
}
