//! Writes lines to a stream from a thread of its own, so that a reader that has stopped holds up
//! nothing else. Lines wait in a bounded backlog, and those that do not fit are counted.

use std::{
    io::{self, Write},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use tokio::{sync::watch, time::timeout};

/// A stream that takes longer than this for a line counts as stuck.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Progress {
    accepted: u64,
    /// Of the accepted lines, those that were written or failed to be.
    finished: u64,
    lost: u64,
    backlog_bytes: usize,
    is_stuck: bool,
}

#[derive(Clone)]
pub struct Outlet {
    lines: mpsc::Sender<Vec<u8>>,
    progress: watch::Sender<Progress>,
    backlog_limit: usize,
}

impl Outlet {
    pub fn new(mut stream: impl Write + Send + 'static, backlog_limit: usize) -> Self {
        let (lines, receiver) = mpsc::channel::<Vec<u8>>();
        let outlet = Self { lines, progress: watch::Sender::default(), backlog_limit };
        let progress = outlet.progress.clone();
        thread::spawn(move || {
            for line in receiver {
                let written = stream.write_all(&line).and_then(|()| stream.flush());
                progress.send_modify(|progress| {
                    progress.finished += 1;
                    progress.lost += u64::from(written.is_err());
                    progress.backlog_bytes -= line.len();
                    progress.is_stuck = false;
                });
            }
        });
        outlet
    }

    /// Never waits. A line of any size is taken while the backlog is within its limit.
    pub fn send(&self, line: Vec<u8>) {
        self.progress.send_modify(|progress| {
            if progress.backlog_bytes > self.backlog_limit {
                progress.lost += 1;
                return;
            }
            progress.accepted += 1;
            progress.backlog_bytes += line.len();
            self.lines.send(line).expect("the thread lives as long as any outlet");
        });
    }

    /// Waits until the lines sent so far are written, unless the stream is stuck.
    pub async fn written(&self) {
        let sent = self.progress.borrow().accepted;
        let mut progress = self.progress.subscribe();
        let done = progress.wait_for(|now| now.finished >= sent || now.is_stuck);
        let is_late = timeout(PATIENCE, done).await.is_err();
        if is_late {
            self.progress.send_modify(|progress| progress.is_stuck = progress.finished < sent);
        }
    }

    /// The same for a process that is ending, and has no runtime left.
    pub fn drain(&self) {
        let started = Instant::now();
        while self.waiting() > 0 && started.elapsed() < PATIENCE {
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// How many lines are not written yet.
    pub fn waiting(&self) -> u64 {
        let progress = self.progress.borrow();
        progress.accepted - progress.finished
    }

    /// How many lines never will be.
    pub fn lost(&self) -> u64 {
        self.progress.borrow().lost
    }
}

/// For a caller that writes each line whole, as the log does.
impl Write for Outlet {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.send(line.to_vec());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn lines_wait_for_a_stalled_reader_and_those_past_the_backlog_are_counted() {
        let (mut reader, writer) = io::pipe().unwrap();
        let outlet = Outlet::new(writer, 3 << 19);
        for byte in *b"abc" {
            // More than a pipe holds.
            outlet.send(vec![byte; 1 << 20]);
        }
        assert_eq!((outlet.waiting(), outlet.lost()), (2, 1));
        drop(outlet);
        let mut read = Vec::new();
        reader.read_to_end(&mut read).unwrap();
        assert!(read == [vec![b'a'; 1 << 20], vec![b'b'; 1 << 20]].concat());
    }
}
