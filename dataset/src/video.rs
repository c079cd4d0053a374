//! MP4 files, read and written by ffmpeg as a child process.

use std::ffi::OsString;
use std::fs::File;
use std::io::{ErrorKind, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::{NamedTempFile, TempPath};

use crate::error::{DatasetError, Result};
use crate::picture::Image;

/// What a video is for.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// H.264 in RGB without loss, and with frequent key frames.
    Data,
    /// H.264 that any player shows. Width and height must be even.
    Watching,
}

/// The size and the rate of a video's pictures.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VideoFormat {
    /// The width and the height, in pixels.
    pub size: [usize; 2],
    /// The number of pictures each second.
    pub fps: f64,
}

/// A running ffmpeg, which ends with this value.
struct Ffmpeg {
    child: Child,
    /// Its standard error. This is a file, since a pipe that nobody reads would block it.
    messages: File,
}

fn words(options: &str) -> impl Iterator<Item = OsString> {
    options.split_whitespace().map(OsString::from)
}

impl Ffmpeg {
    /// Starts ffmpeg. The options are split at spaces, and `file` goes between them.
    fn start(before: &str, file: &Path, after: &str) -> Result<Self> {
        let file = OsString::from_iter(["file:".as_ref(), file.as_os_str()]);
        Self::with_arguments(words(before).chain([file]).chain(words(after)))
    }

    fn with_arguments(arguments: impl Iterator<Item = OsString>) -> Result<Self> {
        let messages = tempfile::tempfile().map_err(DatasetError::io(&std::env::temp_dir()))?;
        let mut command = Command::new("ffmpeg");
        // Ctrl-C is for showhow to handle, and must not cut a video short.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let child = command
            .args(["-nostdin", "-loglevel", "error"])
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(messages.try_clone().map_err(DatasetError::io(&std::env::temp_dir()))?)
            .spawn();
        match child {
            Ok(child) => Ok(Self { child, messages }),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Err(DatasetError::NoFfmpeg),
            Err(cause) => Err(DatasetError::io(Path::new("ffmpeg"))(cause)),
        }
    }

    /// Waits for ffmpeg to end. A failure gives its last message.
    fn finish(&mut self) -> Result<(), String> {
        if self.child.wait().map_err(|cause| cause.to_string())?.success() {
            return Ok(());
        }
        Err(last_message(&self.messages))
    }
}

fn last_message(mut messages: &File) -> String {
    let mut bytes = Vec::new();
    drop(messages.rewind().and_then(|()| messages.read_to_end(&mut bytes)));
    format!("ffmpeg: {}", String::from_utf8_lossy(&bytes).lines().last().unwrap_or("it has ended"))
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

/// Fails, saying how to get it, unless ffmpeg runs.
pub fn check() -> Result<()> {
    Ffmpeg::start("-version", Path::new(""), "").map(drop)
}

/// Writes pictures of `size` to a scratch file, which goes when the result does.
pub fn encode<E: From<DatasetError>>(
    (size, fps): ([usize; 2], f64),
    purpose: Purpose,
    pictures: impl IntoIterator<Item = Result<Image, E>>,
) -> Result<TempPath, E> {
    let [width, height] = size;
    let codec = match purpose {
        Purpose::Data => "libx264rgb -qp 0 -g 10 -preset veryfast -threads 1",
        Purpose::Watching => "libx264 -crf 20 -pix_fmt yuv420p -movflags +faststart",
    };
    let options = format!(
        "-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {fps} -i pipe: -c:v {codec} -f mp4 -y"
    );
    let file =
        NamedTempFile::new().map_err(DatasetError::io(&std::env::temp_dir()))?.into_temp_path();
    let mut ffmpeg = Ffmpeg::start(&options, &file, "")?;

    // Pipe the pictures in, until they end or ffmpeg takes no more.
    let mut input = ffmpeg.child.stdin.take().expect("it was piped");
    let mut written = Ok(());
    for picture in pictures {
        written = input.write_all(picture?.resized(size).pixels.as_flattened());
        if written.is_err() {
            break;
        }
    }

    // Closing the pipe ends the video. A failure of ffmpeg's own explains a broken pipe best.
    drop(input);
    let finished = ffmpeg.finish().and(written.map_err(|cause| cause.to_string()));
    finished.map_err(|cause| DatasetError::unsuitable(&file, cause))?;
    Ok(file)
}

/// Reads the pictures at `start` seconds and at each of the next frames' times, `count` in all.
pub(crate) fn decode(
    file: &Path,
    VideoFormat { size, fps }: VideoFormat,
    start: f64,
    count: usize,
) -> Result<impl Iterator<Item = Result<Image>> + use<>> {
    File::open(file).map_err(DatasetError::io(file))?;
    // Start a little early, so that rounding neither drops the first frame nor moves any to its
    // neighbour's time.
    let from = (start - 0.25 / fps).max(0.0);
    let [width, height] = size;
    // The format is named, so that a playlist in a video's place cannot send ffmpeg to other files
    // or hosts.
    let before = format!("-xerror -ss {from:.6} -f mp4 -i");
    let filters = format!("fps={fps}:eof_action=pass,scale={width}:{height}");
    let after = format!("-vf {filters} -frames:v {count} -pix_fmt rgb24 -f rawvideo pipe:");
    let mut ffmpeg = Ffmpeg::start(&before, file, &after)?;
    let file = file.to_owned();
    let mut output = ffmpeg.child.stdout.take().expect("it was piped");
    Ok((0..count).map(move |frame| {
        read_picture(&mut output, size).map_err(|_| {
            let short =
                format!("it ends {frame} frames after {start:.2} s, and an episode needs {count}");
            DatasetError::damaged(&file, ffmpeg.finish().err().unwrap_or(short))
        })
    }))
}

/// Gives the pictures of a live source as they come, cropped to left, top, width and height and
/// then stretched to `size`. `input` is ffmpeg's options up to the source. They end with an error,
/// at the latest when the first value is dropped.
pub fn watch(
    input: &[String],
    crop: Option<[usize; 4]>,
    size @ [width, height]: [usize; 2],
) -> Result<(impl Send + use<>, impl Iterator<Item = Result<Image, String>> + Send + use<>)> {
    let crop = crop.map_or(String::new(), |[left, top, width, height]| {
        format!("crop={width}:{height}:{left}:{top},")
    });
    // Frames are neither held back nor repeated to fill a gap.
    let after = format!(
        "-vf {crop}scale={width}:{height}:flags=area,setpts=N/FRAME_RATE/TB \
         -pix_fmt rgb24 -f rawvideo pipe:"
    );
    let before = words("-fflags nobuffer -flags low_delay").chain(input.iter().map(OsString::from));
    let mut ffmpeg = Ffmpeg::with_arguments(before.chain(words(&after)))?;
    let messages = ffmpeg.messages.try_clone().map_err(DatasetError::io(&std::env::temp_dir()))?;
    let mut output = ffmpeg.child.stdout.take().expect("it was piped");
    let next = move || read_picture(&mut output, size).map_err(|_| last_message(&messages));
    Ok((ffmpeg, std::iter::repeat_with(next)))
}

/// Reads one picture of raw RGB pixels.
fn read_picture(output: &mut impl Read, size: [usize; 2]) -> std::io::Result<Image> {
    let mut picture = Image::filled(size, [0; 3]);
    output.read_exact(picture.pixels.as_flattened_mut())?;
    Ok(picture)
}
