//! Animated GIF files.

use showhow_dataset::Image;

/// GIF's unit of time is a hundredth of a second.
const TICKS_PER_SECOND: u16 = 100;
/// How much quality the search for a palette gives up for speed, from 1 to 30.
const PALETTE_SPEED: i32 = 10;
const TRANSPARENT: [u8; 4] = [0; 4];

/// Makes a looping GIF of frames that are `period` seconds apart. It rests a second on the last.
pub fn gif(frames: &[Image], period: f64) -> Result<Vec<u8>, ::gif::EncodingError> {
    let [width, height] = frames.first().map_or([1, 1], |first| first.size.map(|side| side as u16));
    let mut encoder = ::gif::Encoder::new(Vec::new(), width, height, &[])?;
    encoder.set_repeat(::gif::Repeat::Infinite)?;

    // Write each frame as its change from the one before.
    let delay = (period * f64::from(TICKS_PER_SECOND)).round() as u16;
    let mut previous = None;
    for (index, image) in frames.iter().enumerate() {
        let mut pixels = changed_pixels(image, previous);
        let mut frame = ::gif::Frame::from_rgba_speed(width, height, &mut pixels, PALETTE_SPEED);
        let is_last = index + 1 == frames.len();
        frame.delay = if is_last { TICKS_PER_SECOND } else { delay };
        encoder.write_frame(&frame)?;
        previous = Some(image);
    }
    encoder.into_inner()
}

/// Gives an image as RGBA. A pixel that stays the same is transparent, which keeps the file small.
fn changed_pixels(image: &Image, previous: Option<&Image>) -> Vec<u8> {
    let mut rgba = Vec::with_capacity(4 * image.pixels.len());
    for (index, &pixel) in image.pixels.iter().enumerate() {
        let color @ [red, green, blue] = quantise(pixel);
        let is_same = previous.is_some_and(|previous| quantise(previous.pixels[index]) == color);
        rgba.extend(if is_same { TRANSPARENT } else { [red, green, blue, 255] });
    }
    rgba
}

/// Rounds each channel to one of 32 levels. With so few colours most frames fit a palette exactly,
/// so that a moving part leaves no specks behind.
fn quantise(pixel: [u8; 3]) -> [u8; 3] {
    pixel.map(|channel| channel & !7 | 4)
}
