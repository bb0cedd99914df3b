//! The threads that share the work on large documents.

use std::{num::NonZero, sync::LazyLock, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Beyond this, memory is what the work waits for.
const THREADS: usize = 4;

/// It starts at its first use, so a process that sees only small documents has no such threads.
pub static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(THREADS);
    ThreadPoolBuilder::new().num_threads(threads).build().expect("the system can start a thread")
});
