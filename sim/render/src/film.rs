//! Animated GIF files.

use showhow_dataset::Image;

/// A looping GIF of frames that are `period` seconds apart. It rests for a second on the last.
pub fn gif(frames: &[Image], period: f64) -> Result<Vec<u8>, ::gif::EncodingError> {
    let [width, height] = frames.first().map_or([1, 1], |first| first.size.map(|side| side as u16));
    let mut encoder = ::gif::Encoder::new(Vec::new(), width, height, &[])?;
    encoder.set_repeat(::gif::Repeat::Infinite)?;
    // With fewer colours most frames fit a palette exactly, so that a moving part leaves no specks behind.
    let coarse = |pixel: [u8; 3]| pixel.map(|channel| channel & !7 | 4);
    for (index, image) in frames.iter().enumerate() {
        // A pixel that stays the same is left transparent, which keeps the file small.
        let changed = |(at, &pixel): (usize, &[u8; 3])| match coarse(pixel) {
            color if index > 0 && coarse(frames[index - 1].pixels[at]) == color => [0; 4],
            [red, green, blue] => [red, green, blue, 255],
        };
        let mut pixels: Vec<u8> = image.pixels.iter().enumerate().flat_map(changed).collect();
        let mut frame = ::gif::Frame::from_rgba_speed(width, height, &mut pixels, 10);
        frame.delay = if index + 1 == frames.len() { 100 } else { (period * 100.0).round() as u16 };
        encoder.write_frame(&frame)?;
    }
    encoder.into_inner()
}
