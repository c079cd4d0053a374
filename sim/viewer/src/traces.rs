//! A picture of an episode's numbers over time, for datasets that hold no scene.

use showhow_dataset::{Image, Matrix};

const SIZE: [usize; 2] = [420, 176];
const MARGIN: f32 = 6.0;
const MOST_COLUMNS: usize = 32;

/// Each column as a line that fills the height. They take [`showhow_render::PALETTE`]'s colours in turn.
pub fn plot(matrix: &Matrix) -> Image {
    let (mut image, last) = (Image::filled(SIZE, [255; 3]), matrix.height().saturating_sub(1));
    for (column, &color) in
        (0..matrix.width.min(MOST_COLUMNS)).zip(showhow_render::PALETTE.iter().cycle())
    {
        let values = Vec::from_iter(matrix.rows().map(|row| row[column]));
        let [low, high] =
            [f32::min, f32::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0));
        let row = |value: f32| {
            let share = if high > low { (high - value) / (high - low) } else { 0.5 };
            (MARGIN + share * (SIZE[1] as f32 - 2.0 * MARGIN)) as usize
        };
        for x in 0..SIZE[0] {
            let rows = values[x * last / SIZE[0]..=(x + 1) * last / SIZE[0]]
                .iter()
                .map(|&value| row(value));
            for y in rows.clone().min().unwrap_or(0)..=rows.max().unwrap_or(0) + 1 {
                image.pixels[y * SIZE[0] + x] = color;
            }
        }
    }
    image
}

/// A plot with a line at `position`, from 0 to 1.
pub fn marked(plot: &Image, position: f64) -> Image {
    let (mut image, x) = (plot.clone(), (position * (SIZE[0] - 1) as f64) as usize);
    image.pixels.iter_mut().skip(x).step_by(SIZE[0]).for_each(|pixel| *pixel = [0; 3]);
    image
}
