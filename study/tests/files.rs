//! Study files, and the grids that they stand for.

use std::path::Path;

use showhow_base::Described;
use showhow_dataset::apportion;
use showhow_scenarios::OperatorProfile;
use showhow_study::file::{Amount, Origin, Study, Variant};

fn variants(body: &str) -> Result<Vec<Variant>, String> {
    Study::parse(
        &format!("name = 'a'\nscenarios = ['open-drawer']\ntrials = 2\n{body}"),
        Path::new(""),
    )?
    .variants("open-drawer")
}

#[test]
fn the_paper_preset_has_60_policies_and_five_findings() {
    let paper = Study::load("paper").unwrap();
    let variants =
        Vec::from_iter(paper.scenarios.iter().flat_map(|it| paper.variants(it).unwrap()));
    assert!(
        variants.len() * paper.replicates == 60
            && paper.findings.len() == 5
            && variants.iter().all(|it| it.episodes() == Some(100))
    );
}

#[test]
fn the_operators_preset_sweeps_every_assumed_parameter_to_both_sides() {
    let study = Study::load("operators").unwrap();
    let expert = OperatorProfile::BUILT_IN[0].1;
    let assumed = Vec::from_iter(expert.lines().filter(|line| line.contains("# assumption")));
    assert_eq!(assumed.len(), study.grid.operator_parameter.len());
    for words in assumed.into_iter().map(|line| Vec::from_iter(line.split_whitespace())) {
        assert_eq!(
            study.grid.operator_parameter[words[0]],
            [0.5, 2.0].map(|factor| factor * words[2].parse::<f64>().unwrap())
        );
    }
}

#[test]
fn a_grid_crosses_its_axes_where_they_apply() {
    let grid = "[grid]\nmodality = ['kinesthetic', 'vr']\nreplay = ['pose', 'force']\npolicy = \
                [{ denoiser = 'unet' }]\nepisodes = [5]\nseconds = [30]";
    let all = variants(&format!(
        "policy = {{ steps = 7 }}\n{grid}\noperator_parameter = {{ hand_range = [0.4, 1] }}"
    ))
    .unwrap();
    let families =
        Vec::from_iter(all.iter().step_by(2).map(|it| it.family.replace(", denoiser = unet", "")));
    assert_eq!(
        families,
        [
            "kinesthetic, pose replay",
            "kinesthetic, force replay",
            "vr",
            "vr, 5 episodes, hand_range = 1"
        ]
    );
    assert!(
        all.len() == 8
            && all
                .iter()
                .all(|it| it.policy.steps() == 7 && it.policy.layer_widths() == [64, 128, 256])
    );
    assert!(
        matches!(&all[7].supplies[0].origin, Origin::Collected { operator, .. } if operator.hand_range == 1.0)
    );

    let mixes = variants("grid = { mix = [[1, 2], [0, 1]], episodes = [10] }\n[[condition]]\ndata = [{ modality = 'vr' }, { dataset = 'old' }]").unwrap();
    let amounts = Vec::from_iter(mixes.iter().flat_map(|it| &it.supplies).map(|it| it.amount));
    assert_eq!(
        (&*mixes[0].name, amounts),
        ("1:2, 10 episodes", [3, 7, 10].map(Amount::Episodes).into())
    );
    assert_eq!(apportion(10, &[1.0; 3]), [4, 3, 3]);
}

#[test]
fn a_study_that_cannot_run_is_refused_with_the_cause() {
    let claim = |measure| {
        format!(
            "finding = [{{ claim = 'c', contrasts = [{{ scenarios = ['open-drawer'], measure = \
             '{measure}', higher = ['vr, 5 episodes'], lower = ['vr, 6 episodes'] }}] }}]"
        )
    };
    let grid = "grid = { modality = ['vr'], episodes = [5, 6] }";
    assert!(variants(&format!("{grid}\n{}", claim("success"))).is_ok());
    for (body, cause) in [
        (format!("{grid}\n{}", claim("action-variance")), "only equal numbers of episodes"),
        (
            format!("{grid}\nbaselines = ['vr']"),
            "no condition `vr` here; choose from `vr, 5 episodes`",
        ),
        (format!("{grid}\nscenario_policy = {{ flip-glass = {{}} }}"), "`flip-glass` is not among"),
        (grid.replace("6]", "5]"), "used twice"),
        (grid.replace(" }", ", policy = [{ step = 1 }] }"), "unknown field `step`"),
        (
            grid.replace(" }", ", curation = [{ by = 'sparc', keep = 6 }] }"),
            "`keep` is 6, and must be from 1 to 5",
        ),
        (
            grid.replace(" }", ", operator_parameter = { tremble = [1] } }"),
            "`tremble` is no parameter",
        ),
        (grid.replace(" }", ", mix = [[1, 1]] }"), "one proportion for each"),
        (grid.replace("5, 6", &"5, ".repeat(3000)), "points in the grid is 3000"),
        ("grid = { modality = ['vr'] }".into(), "either `episodes` or `seconds`"),
        ("grid = { episodes = [1] }".into(), "either a `modality` or a `dataset`"),
    ] {
        let message = variants(&body).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn every_preset_loads_under_its_own_name() {
    for (name, _) in Study::BUILT_IN {
        assert_eq!(Study::load(name).unwrap().name, *name);
    }
}
