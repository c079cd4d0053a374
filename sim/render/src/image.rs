//! Pictures in memory, and their files.

/// Rows of pixels from the top, each red, green and blue.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// Width and height.
    pub size: [usize; 2],
    /// Row after row.
    pub pixels: Vec<[u8; 3]>,
}

impl Image {
    /// Half the width and height, with each pixel the mean of four.
    pub(crate) fn halved(&self) -> Self {
        let size = self.size.map(|side| side / 2);
        let mean = |at: usize| {
            let corner = at / size[0] * 2 * self.size[0] + at % size[0] * 2;
            let four = [0, 1, self.size[0], self.size[0] + 1].map(|offset| self.pixels[corner + offset]);
            std::array::from_fn(|channel| (four.iter().map(|pixel| u16::from(pixel[channel])).sum::<u16>() / 4) as u8)
        };
        Self { size, pixels: (0..size[0] * size[1]).map(mean).collect() }
    }

    /// Pictures of one size in a grid, which is white where they run out.
    pub fn sheet(images: &[Self], columns: usize) -> Self {
        let [width, height] = images.first().map_or([1, 1], |first| first.size);
        let size = [width * columns, height * images.len().div_ceil(columns)];
        let pixel = |at: usize| {
            let (x, y) = (at % size[0], at / size[0]);
            images
                .get(y / height * columns + x / width)
                .map_or([255; 3], |image| image.pixels[y % height * width + x % width])
        };
        Self { size, pixels: (0..size[0] * size[1]).map(pixel).collect() }
    }

    /// As a PNG file.
    pub fn png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(self.pixels.as_flattened())?;
        Ok(bytes)
    }
}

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
