//! Pictures in memory, and as LeRobot's `image` columns.

use std::io::Cursor;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryArray, StringArray, StructArray};
use arrow_schema::{DataType, Field};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageBuffer, ImageEncoder, ImageReader, Rgb, RgbImage};

/// Rows of pixels from the top, each red, green and blue.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// The width and the height, in pixels.
    pub size: [usize; 2],
    /// The pixels, row after row.
    pub pixels: Vec<[u8; 3]>,
}

impl Image {
    /// The longest side of a picture in a dataset.
    pub const MAX_SIDE: usize = 4096;

    /// Makes a picture of one colour.
    pub fn filled(size: [usize; 2], color: [u8; 3]) -> Self {
        Self { size, pixels: vec![color; size[0] * size[1]] }
    }

    /// Lays pictures of one size out in a grid, which is white where they run out.
    pub fn grid(images: &[Self], columns: usize) -> Self {
        let [width, height] = images.first().map_or([1, 1], |first| first.size);
        let size = [width * columns, height * images.len().div_ceil(columns)];
        let pixel = |at: usize| {
            let x = at % size[0];
            let y = at / size[0];
            images
                .get(y / height * columns + x / width)
                .map_or([255; 3], |image| image.pixels[y % height * width + x % width])
        };
        Self { size, pixels: (0..size[0] * size[1]).map(pixel).collect() }
    }

    /// Stretches it to `size`, with each pixel the mean of those that it covers.
    pub fn resized(self, size: [usize; 2]) -> Self {
        if size == self.size {
            return self;
        }
        let [width, height] = self.size.map(|side| side as u32);
        let whole = ImageBuffer::<Rgb<u8>, _>::from_raw(width, height, self.pixels.as_flattened());
        let whole = whole.expect("a pixel for each place");
        image::imageops::thumbnail(&whole, size[0] as u32, size[1] as u32).into()
    }

    /// Encodes it as a PNG file.
    ///
    /// # Panics
    /// If it has no pixels.
    pub fn png(&self) -> Vec<u8> {
        let [width, height] = self.size.map(|side| side as u32);
        let mut bytes = Vec::new();
        PngEncoder::new(&mut bytes)
            .write_image(self.pixels.as_flattened(), width, height, ExtendedColorType::Rgb8)
            .expect("a picture with pixels can be written to memory");
        bytes
    }

    /// Reads a PNG or JPEG file.
    pub fn decode(bytes: &[u8]) -> Result<Self, image::ImageError> {
        let mut limits = image::Limits::default();
        limits.max_image_width = Some(Self::MAX_SIDE as u32);
        limits.max_image_height = Some(Self::MAX_SIDE as u32);
        let mut reader = ImageReader::new(Cursor::new(bytes));
        reader.limits(limits);
        Ok(reader.with_guessed_format()?.decode()?.into_rgb8().into())
    }
}

impl From<RgbImage> for Image {
    fn from(image: RgbImage) -> Self {
        Self {
            size: [image.width(), image.height()].map(|side| side as usize),
            pixels: image.as_chunks().0.to_vec(),
        }
    }
}

/// Makes an `image` column of these files.
pub(crate) fn column(files: &[Vec<u8>]) -> ArrayRef {
    let field = |name, data_type| Arc::new(Field::new(name, data_type, true));
    let bytes: ArrayRef = Arc::new(BinaryArray::from_iter_values(files));
    let paths: ArrayRef = Arc::new(StringArray::new_null(files.len()));
    let parts =
        vec![(field("bytes", DataType::Binary), bytes), (field("path", DataType::Utf8), paths)];
    Arc::new(StructArray::from(parts))
}

/// Gives the files in an `image` column, if it holds one for every frame.
pub(crate) fn files(column: &dyn Array) -> Option<BinaryArray> {
    let bytes = column.as_struct_opt()?.column_by_name("bytes")?;
    let files = arrow_cast::cast(bytes, &DataType::Binary).ok()?;
    (files.null_count() == 0).then(|| files.as_binary().clone())
}
