//! A picture of an episode's numbers over time, for datasets that hold no scene.

use showhow_dataset::{Image, Matrix};

/// A plot's size, in pixels.
const WIDTH: usize = 420;
const HEIGHT: usize = 176;
/// The room above and below the lines, in pixels.
const MARGIN: f32 = 6.0;
const MOST_COLUMNS: usize = 32;

/// Plots each column as a line that fills the height. The lines take [`showhow_render::PALETTE`]'s
/// colours in turn.
pub fn plot(matrix: &Matrix) -> Image {
    let mut image = Image::filled([WIDTH, HEIGHT], [255; 3]);
    let columns = 0..matrix.width.min(MOST_COLUMNS);
    for (column, &color) in columns.zip(showhow_render::PALETTE.iter().cycle()) {
        let values = Vec::from_iter(matrix.rows().map(|row| row[column]));
        draw_line(&mut image, &values, color);
    }
    image
}

fn draw_line(image: &mut Image, values: &[f32], color: [u8; 3]) {
    // Scale the values to the plot's height.
    let low = values.iter().copied().reduce(f32::min).unwrap_or(0.0);
    let high = values.iter().copied().reduce(f32::max).unwrap_or(0.0);
    let row_of = |value: &f32| {
        let share = if high > low { (high - value) / (high - low) } else { 0.5 };
        (MARGIN + share * (HEIGHT as f32 - 2.0 * MARGIN)) as usize
    };

    // Each column of pixels spans all the values that fall into it, so that no peak is lost.
    let last = values.len().saturating_sub(1);
    for x in 0..WIDTH {
        let rows = values[x * last / WIDTH..=(x + 1) * last / WIDTH].iter().map(row_of);
        let top = rows.clone().min().unwrap_or(0);
        let bottom = rows.max().unwrap_or(0) + 1;
        for y in top..=bottom {
            image.pixels[y * WIDTH + x] = color;
        }
    }
}

/// Gives a copy of a plot with a vertical line at `position`, from 0 to 1.
pub fn marked(plot: &Image, position: f64) -> Image {
    let mut image = plot.clone();
    let x = (position * (WIDTH - 1) as f64) as usize;
    for pixel in image.pixels.iter_mut().skip(x).step_by(WIDTH) {
        *pixel = [0; 3];
    }
    image
}
