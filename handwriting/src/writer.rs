//! A simulated writer, who traces the templates. Every figure here is an assumption, and none is fitted to people.

use std::f64::consts::PI;

use nalgebra::{Vector2, Vector3};
use showhow_base::{Random, Seed};

use crate::templates::{self, BOX, Template};
use crate::writing::{length, resample, step};
use crate::{Corpus, Demonstration, FORCE, Point, Pressing, TIME, Writing};

const SAMPLING_RATE: f64 = 40.0;
/// The pen's usual speed on a straight line, mm/s, and its usual force, N.
const SPEED: f64 = 40.0;
const USUAL_FORCE: f64 = 1.3;
/// The spacing of the points that a stroke is timed on, mm.
const SPACING: f64 = 0.25;
/// The pen reaches its speed within this distance of an end, mm, and its force within this time, s.
const RUN_UP: f64 = 3.0;
const PRESSING_TIME: f64 = 0.12;
/// It rests this long after touching down, and is in the air this long between strokes, s.
const DWELL: f64 = 0.08;
const PAUSE: f64 = 0.45;

/// What stays the same in one writer's letters.
struct Hand {
    slant: f64,
    size: f64,
    speed: f64,
    force: f64,
}

impl Hand {
    fn stroke(&self, corners: &[Vector2<f64>], start: f64, random: &mut Random) -> Vec<Point> {
        let path =
            Vec::from_iter(corners.iter().map(|corner| Point::new(corner.x, corner.y, 0.0, 0.0)));
        let (whole, middle) = (length(&path), Vector2::repeat(BOX / 2.0));
        let path = resample(&path, (whole / SPACING).ceil() as usize + 1, step);
        let [shift, sway, bend]: [Vector3<f64>; 3] =
            [(); 3].map(|()| random.normal3().component_mul(&Vector3::new(0.3, 0.3, 0.08)));
        let mut time = start + DWELL;
        let point = |at: usize| {
            // The two-thirds power law: the speed falls with the cube root of the curvature.
            let [before, here, after] =
                [at.saturating_sub(4), at, (at + 4).min(path.len() - 1)].map(|at| path[at].xy());
            let curvature = (here - before).angle(&(after - here)) / (4.0 * SPACING);
            let done = at as f64 * SPACING;
            let run_up = ((done.min(whole - done).max(0.0) + SPACING) / RUN_UP).min(1.0).sqrt();
            time += SPACING * (1.0 + 12.0 * curvature).cbrt() / (self.speed * run_up);
            let error = shift + sway * (PI * done / 30.0).sin() + bend * (PI * done / 17.0).sin();
            let styled = middle
                + (here - middle + Vector2::x() * (here.y - middle.y) * self.slant) * self.size;
            (styled + error.xy()).push(self.force * (1.0 + error.z)).push(time)
        };
        let mut points = Vec::from_iter((0..path.len()).map(point));
        points.insert(0, points[0].xyz().push(start));
        for point in &mut points {
            point[FORCE] *= 1.0
                - 0.7
                    * (-(point[TIME] - start).min(2.0 * (time - point[TIME])) / PRESSING_TIME)
                        .exp();
        }
        points
    }

    fn write(&self, template: &Template, random: &mut Random) -> Writing {
        let mut now = 0.0;
        let stroke = |corners: &Vec<_>| {
            let points = self.stroke(corners, now, random);
            now = points[points.len() - 1][TIME] + PAUSE;
            points
        };
        Writing(template.iter().map(stroke).collect()).at_rate(SAMPLING_RATE)
    }
}

/// Each template that `is_wanted`, written twice by each of so many simulated writers.
pub fn simulated_writers(is_wanted: impl Fn(char) -> bool, writers: usize, seed: Seed) -> Corpus {
    let mut demonstrations = Vec::new();
    for (character, template) in templates::all().filter(|(character, _)| is_wanted(*character)) {
        for (writer, repetition) in (0..writers).flat_map(|writer| [(writer, 0), (writer, 1)]) {
            let mut habits = seed.at(writer).random();
            let [slant, size, speed, force] =
                [0.04, 0.03, 0.2, 0.2].map(|deviation| deviation * habits.normal());
            let hand = Hand {
                slant,
                size: size.exp(),
                speed: SPEED * speed.exp(),
                force: USUAL_FORCE * force.exp(),
            };
            let recorded = hand.write(
                &template,
                &mut seed.at(writer).at(character as usize).at(repetition).random(),
            );
            let writer = format!("{}-{}", Corpus::SIMULATED, writer + 1);
            demonstrations.push(Demonstration { character, writer, recorded, has_lifts: true });
        }
    }
    Corpus { demonstrations, pressing: Pressing::Newtons, is_simulated: true }
}
