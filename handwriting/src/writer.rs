//! A simulated writer, who traces the templates. Every figure here is an assumption, and none is
//! fitted to people.

use std::f64::consts::PI;

use nalgebra::{Vector2, Vector3};
use showhow_base::{Random, Seed};

use crate::corpus::{Corpus, Demonstration, Pressing};
use crate::templates::{self, BOX, Template};
use crate::writing::{FORCE, Point, TIME, Writing, length, resample, step};

/// The rate of the simulated recording, in Hz.
const SAMPLING_RATE: f64 = 40.0;
/// The pen's usual speed on a straight line, in mm/s.
const SPEED: f64 = 40.0;
/// The pen's usual force, in N.
const USUAL_FORCE: f64 = 1.3;
/// The spacing of the points that a stroke is timed on, in mm.
const SPACING: f64 = 0.25;
/// The pen reaches its speed within this distance of an end, in mm.
const RUN_UP: f64 = 3.0;
/// The pen reaches its force within this time, in s.
const PRESSING_TIME: f64 = 0.12;
/// The pen rests this long after touching down, in s.
const DWELL: f64 = 0.08;
/// The pen is in the air this long between strokes, in s.
const PAUSE: f64 = 0.45;
/// Each writer writes each character this many times.
const REPETITIONS: usize = 2;

/// Gives each template that `is_wanted`, written twice by each of so many simulated writers.
pub fn simulated_writers(is_wanted: impl Fn(char) -> bool, writers: usize, seed: Seed) -> Corpus {
    let mut demonstrations = Vec::new();
    for (character, template) in templates::all().filter(|(character, _)| is_wanted(*character)) {
        for writer in 0..writers {
            let habits = WriterHabits::draw(seed.at(writer));
            for repetition in 0..REPETITIONS {
                let mut random = seed.at(writer).at(character as usize).at(repetition).random();
                demonstrations.push(Demonstration {
                    character,
                    writer: format!("{}-{}", Corpus::SIMULATED, writer + 1),
                    recorded: habits.write(&template, &mut random),
                    has_lifts: true,
                });
            }
        }
    }
    Corpus { demonstrations, pressing: Pressing::Newtons, is_simulated: true }
}

/// What stays the same in one writer's letters.
struct WriterHabits {
    slant: f64,
    size: f64,
    speed: f64,
    force: f64,
}

impl WriterHabits {
    fn draw(seed: Seed) -> Self {
        let mut random = seed.random();
        Self {
            slant: 0.04 * random.normal(),
            size: (0.03 * random.normal()).exp(),
            speed: SPEED * (0.2 * random.normal()).exp(),
            force: USUAL_FORCE * (0.2 * random.normal()).exp(),
        }
    }

    fn write(&self, template: &Template, random: &mut Random) -> Writing {
        let mut now = 0.0;
        let mut strokes = Vec::new();
        for corners in template {
            let points = self.stroke(corners, now, random);
            now = points[points.len() - 1][TIME] + PAUSE;
            strokes.push(points);
        }
        Writing(strokes).at_rate(SAMPLING_RATE)
    }

    /// Traces one stroke through `corners`, from the time `start`.
    fn stroke(&self, corners: &[Vector2<f64>], start: f64, random: &mut Random) -> Vec<Point> {
        // Lay evenly spaced points along the template.
        let path =
            Vec::from_iter(corners.iter().map(|corner| Point::new(corner.x, corner.y, 0.0, 0.0)));
        let total = length(&path);
        let path = resample(&path, (total / SPACING).ceil() as usize + 1, step);

        // The errors in x, y and force are a shift and two slow waves.
        let mut draw_error = || random.normal3().component_mul(&Vector3::new(0.3, 0.3, 0.08));
        let shift = draw_error();
        let sway = draw_error();
        let bend = draw_error();

        let mut time = start + DWELL;
        let mut points = Vec::with_capacity(path.len() + 1);
        for (index, point) in path.iter().enumerate() {
            // The two-thirds power law: the speed falls with the cube root of the curvature.
            let covered = index as f64 * SPACING;
            let to_nearer_end = covered.min(total - covered).max(0.0);
            let run_up = ((to_nearer_end + SPACING) / RUN_UP).min(1.0).sqrt();
            time += SPACING * (1.0 + 12.0 * curvature(&path, index)).cbrt() / (self.speed * run_up);

            let error =
                shift + sway * (PI * covered / 30.0).sin() + bend * (PI * covered / 17.0).sin();
            let position = self.styled(point.xy()) + error.xy();
            points.push(Point::new(position.x, position.y, self.force * (1.0 + error.z), time));
        }

        // The pen rests where it lands, and presses more lightly near both ends.
        points.insert(0, points[0].xyz().push(start));
        for point in &mut points {
            let from_nearer_end = (point[TIME] - start).min(2.0 * (time - point[TIME]));
            point[FORCE] *= 1.0 - 0.7 * (-from_nearer_end / PRESSING_TIME).exp();
        }
        points
    }

    /// Slants and scales a position about the middle of the box.
    fn styled(&self, position: Vector2<f64>) -> Vector2<f64> {
        let middle = Vector2::repeat(BOX / 2.0);
        let offset = position - middle;
        middle + (offset + Vector2::x() * offset.y * self.slant) * self.size
    }
}

/// Gives the curvature of an evenly spaced path, over four points on either side, in rad/mm.
fn curvature(path: &[Point], index: usize) -> f64 {
    let before = path[index.saturating_sub(4)].xy();
    let here = path[index].xy();
    let after = path[(index + 4).min(path.len() - 1)].xy();
    (here - before).angle(&(after - here)) / (4.0 * SPACING)
}
