//! The pictures of a training, in a scratch file so that memory does not grow with them.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use showhow_dataset::{DatasetError, Image};

/// Pictures of one size, numbered as they were added. The file has no name, so not even a kill
/// leaves it behind.
pub struct PictureCache {
    file: Mutex<File>,
    folder: PathBuf,
}

impl PictureCache {
    /// Starts an empty cache on the disk that holds, or will hold, `out`. The system's scratch
    /// folder may be in memory.
    pub fn beside(out: &Path) -> Result<Self, DatasetError> {
        let folder = out.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        let file = tempfile::tempfile_in(folder).map_err(DatasetError::io(folder))?;
        Ok(Self { file: file.into(), folder: folder.into() })
    }

    /// Appends a picture. All are added before the first is read.
    pub fn add(&mut self, picture: &Image) -> Result<(), DatasetError> {
        let file = self.file.get_mut().expect("no thread panics while reading");
        file.write_all(picture.pixels.as_flattened()).map_err(DatasetError::io(&self.folder))
    }

    /// Fills `picture`, which has the cache's size.
    pub fn read(&self, number: usize, picture: &mut Image) -> Result<(), DatasetError> {
        let bytes = picture.pixels.as_flattened_mut();
        let mut file = self.file.lock().expect("no thread panics here");
        file.seek(SeekFrom::Start(number as u64 * bytes.len() as u64))
            .and_then(|_| file.read_exact(bytes))
            .map_err(DatasetError::io(&self.folder))
    }
}
