//! From files to letters.

use showhow_base::Seed;
use showhow_handwriting::measures::Outline;
use showhow_handwriting::{
    Alphabet, Corpus, FORCE, LiftRule, Settings, TIME, lay_out, simulated_writers, templates,
};

const CLEAN: &str = "participant,repetition,x_mm,y_mm,time,force_N
1,1,10.5,30.5,0,0.4
1,1,10.5,28.5,0.05,1.2
1,1,18.5,29.5,0.55,0.3
1,1,19.5,29.5,0.6,1.5
2,1,11.5,30.5,0,0.5
2,1,11.5,29.5,0.05,1.1
";

fn read(text: &str) -> Result<Corpus, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("T_Lowercase.csv"), text).unwrap();
    Corpus::read(folder.path()).map_err(|error| error.to_string())
}

#[test]
fn a_file_as_a_spreadsheet_saves_it_reads_as_the_clean_one() {
    let clean = read(CLEAN).unwrap();
    let strokes = clean
        .demonstrations
        .iter()
        .map(|it| (it.character, &*it.writer, it.writing(LiftRule::Jump).0.len()));
    assert_eq!(Vec::from_iter(strokes), [('t', "1", 2), ('t', "2", 1)]);
    for saved in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace(',', ";").replace('.', ","),
        format!(
            "Letter t,,,,,\n\n{},,,,,\n",
            CLEAN.to_uppercase().replace("\n2,1,11.5,30", "\n,,,,,\n2,1,11.5,30")
        ),
        CLEAN.replace(',', "\t").replace("x_mm", "x (mm)"),
    ] {
        assert_eq!(read(&saved).as_ref(), Ok(&clean), "{saved}");
    }
}

#[test]
fn a_bad_row_is_named_by_file_and_line() {
    for (good, bad, cause) in [
        ("28.5", "high", "line 3: `y_mm`"),
        ("0.55,0.3", "0.55,-0.3", "line 4: `force_N`"),
        ("0.6,1.5", "6000,1.5", "line 5: a letter may take"),
        ("2,1,11.5,29.5", ",1,11.5,29.5", "line 7: `participant`"),
    ] {
        let message = read(&CLEAN.replace(good, bad)).unwrap_err();
        assert!(message.contains(&format!("T_Lowercase.csv: {cause}")), "{message}");
    }
}

#[test]
fn every_template_is_learned_with_its_strokes_and_survives_its_files() {
    let corpus = simulated_writers(|_| true, 3, Seed(0));
    let folder = tempfile::tempdir().unwrap();
    let alphabet = Alphabet::fit(&corpus, &Settings::default(), Seed(0)).unwrap();
    for (character, template) in templates::all() {
        let written = alphabet.letters[&character].write();
        assert_eq!(written.0.len(), template.len(), "{character}");
        for (stroke, corners) in written.0.iter().zip(&template) {
            assert!(
                corners
                    .iter()
                    .all(|corner| stroke.iter().any(|it| (it.xy() - corner).norm() < 2.5)),
                "{character}"
            );
        }
        let rows = written.with_lifts();
        assert!(
            (0..)
                .zip(&rows)
                .all(|(tick, (it, touches))| (it[TIME] - 0.01 * f64::from(tick)).abs() < 1e-9
                    && *touches == (it[FORCE] > 0.0))
        );
        if character.is_ascii_alphabetic() {
            let back =
                read(&String::from_utf8(corpus.pressing.csv(character, "gmr", &[rows])).unwrap())
                    .unwrap();
            assert!(
                Outline::of(&back.demonstrations[0].writing(LiftRule::Jump))
                    .distance(&Outline::of(&written))
                    < 1e-3
            );
        }
    }
    alphabet.save(folder.path()).unwrap();
    assert_eq!(Alphabet::load(folder.path()).unwrap(), alphabet);
}

#[test]
fn a_repeated_letter_is_the_same_unless_it_is_varied_and_lines_break_between_words() {
    let alphabet = Alphabet::fit(
        &simulated_writers(|it| it == 'o', 8, Seed(0)),
        &Settings::default(),
        Seed(0),
    )
    .unwrap();
    let set = |text, vary| lay_out(text, &alphabet, [60.0, 80.0], 1.0, vary, Seed(0));
    let rise = |vary| set("oo", vary).map(|it| it.0[1][0].y - it.0[0][0].y).unwrap().abs();
    assert!(rise(0.0) < 1e-9 && (0.01..3.0).contains(&rise(1.0)));
    let lines = set("oo oo", 0.0).unwrap().0;
    assert!(
        (lines[0][0].xy() - lines[2][0].xy() - nalgebra::Vector2::y() * templates::BOX).norm()
            < 1e-9
    );
    for (text, cause) in
        [("oo oo oo", "3 lines"), ("ooooo", "wider"), ("oé", "'é'"), (" ", "no letter")]
    {
        assert!(set(text, 0.0).unwrap_err().to_string().contains(cause), "{text}");
    }
}

#[test]
fn repetitions_are_told_apart_under_another_header_by_a_restarted_clock_and_by_a_first_stroke_again()
 {
    let file = |header: &str, cells: &dyn Fn(usize, usize) -> String| {
        let rows = (0..30).map(|row| format!("{},0,{}\n", row % 10, cells(row / 10, row)));
        format!("x_mm,y_mm,{header}\n{}", String::from_iter(rows))
    };
    for text in [
        file("time,Trial", &|take, row| format!("{row},{take}")),
        file("time,go", &|take, row| format!("{},{take}", row % 10)),
        file("time,stroke", &|_, row| format!("{row},{}", row % 10 / 5)),
    ] {
        let counts =
            read(&text).unwrap().demonstrations.into_iter().map(|it| it.recorded.points().count());
        assert_eq!(Vec::from_iter(counts), [10; 3], "{text}");
    }
}

#[test]
fn a_pressure_may_be_missing_or_a_little_below_zero_and_a_character_any_other() {
    let pressures = |text: &str| {
        Vec::from_iter(read(text).unwrap().demonstrations[0].recorded.points().map(|it| it.z))
    };
    assert_eq!(pressures("x_mm,y_mm,time\n0,0,0\n1,1,1"), [0.5, 0.5]);
    assert_eq!(pressures("X (cm),Y (cm),Time (ms),pressure\n0,0,0,-0.02\n1,1,900,0.7"), [0.0, 0.7]);
    assert!(read("x_mm,y_mm,time,Pen force\n0,0,0,1").unwrap_err().contains("Pen force"));
    for character in ['7', 'ß', 'Ж', '水', '.', '='] {
        let corpus =
            read(&format!("x_mm,y_mm,time,character\n0,0,0,{character}\n1,1,1,{character}"))
                .unwrap();
        let saved =
            corpus.pressing.csv(character, "1", &[corpus.demonstrations[0].recorded.with_lifts()]);
        assert_eq!(
            read(str::from_utf8(&saved).unwrap()).unwrap().demonstrations[0].character,
            character
        );
    }
}
