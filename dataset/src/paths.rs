//! Where the files of a dataset are, relative to its folder.

pub(crate) const INFO: &str = "meta/info.json";
pub(crate) const TASKS: &str = "meta/tasks.parquet";
pub(crate) const STATS: &str = "meta/stats.json";
/// The file for each episode's extra metadata, in the layout that has no JSON lines of its own.
pub(crate) const EXTRA_METADATA: &str = "meta/episode_notes.jsonl";
pub(crate) const DATA_PATH: &str = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet";
pub(crate) const EPISODES_PATH: &str =
    "meta/episodes/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet";
pub(crate) const VIDEO_PATH: &str =
    "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4";
pub(crate) const FILES_PER_CHUNK: usize = 1000;

/// The two numbers that tell one of a dataset's tables or videos from the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FileNumber {
    /// The number of the folder.
    pub chunk: usize,
    /// The number of the file. In v2 it is the episode's number.
    pub file: usize,
}

impl FileNumber {
    /// Fills in one of LeRobot's path templates.
    pub fn path(self, template: &str) -> String {
        let Self { chunk, file } = self;
        template
            .replace("{chunk_index:03d}", &format!("{chunk:03}"))
            .replace("{file_index:03d}", &format!("{file:03}"))
            .replace("{episode_chunk:03d}", &format!("{chunk:03}"))
            .replace("{episode_index:06d}", &format!("{file:06}"))
    }

    /// Fills in the path template of a feature's videos.
    pub fn video_path(self, template: &str, feature: &str) -> String {
        self.path(template).replace("{video_key}", feature)
    }
}
