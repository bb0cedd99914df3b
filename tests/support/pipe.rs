//! Pipes that take no output, as when whatever collects a pod's log has stalled or died.

use std::{
    io::{self, PipeReader, PipeWriter, Write},
    process::Stdio,
    sync::Arc,
};

use rustix::io::ioctl_fionbio;

#[derive(Clone, Debug)]
pub struct Pipe {
    writer: Arc<PipeWriter>,
    _reader: Option<Arc<PipeReader>>,
}

impl Pipe {
    /// Nobody reads it and it is full already, so the first write to it blocks.
    pub fn unread() -> Self {
        let (reader, mut writer) = io::pipe().expect("a pipe");
        ioctl_fionbio(&writer, true).expect("writes that do not block");
        while writer.write(&[b'\n'; 512]).is_ok() {}
        ioctl_fionbio(&writer, false).expect("writes that block");
        Self { writer: writer.into(), _reader: Some(reader.into()) }
    }

    /// Every write to it fails.
    pub fn closed() -> Self {
        let (_, writer) = io::pipe().expect("a pipe");
        Self { writer: writer.into(), _reader: None }
    }

    pub(super) fn stdio(&self) -> Stdio {
        self.writer.try_clone().expect("a file descriptor").into()
    }
}
