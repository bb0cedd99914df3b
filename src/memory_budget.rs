//! Runs heavy work off the async threads, within one memory budget for the whole process.
//!
//! The budget has a share for each use, so that no use can starve another:
//!
//! | Share | Holds | When it is full |
//! |---|---|---|
//! | the large turn | one large input, while it is unpacked, parsed or planned | the next waits |
//! | planning | large documents, while their plans are requested | the next waits |
//! | applying | large documents, while their plans are applied | the next waits |
//! | replies | the bodies of large replies, until they are parsed | the call fails, and is tried again |
//!
//! Small inputs have threads of their own and never wait for large ones.

use tokio::sync::{Semaphore, SemaphorePermit};

/// From this many bytes of input, work takes the large turn.
pub const LARGE_BYTES: usize = 1 << 20;

static SMALL_TURNS: Semaphore = Semaphore::const_new(2);
static LARGE_TURN: Semaphore = Semaphore::const_new(1);

/// Two of the largest documents, so that one environment that hangs does not take it all.
static PLANNING: Share = Share::new(192 << 20);
static APPLYING: Share = Share::new(96 << 20);
/// The largest reply, and room beside it.
static REPLIES: Share = Share::new(192 << 20);
/// No single document reserves more, or it would wait for ever.
const LARGEST_DOCUMENT: usize = 96 << 20;

/// Runs `work`, whose input has about this many bytes, on another thread.
pub async fn compute<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    let turn = if bytes < LARGE_BYTES { Turn::small().await } else { Turn::large().await };
    turn.run(work).await
}

/// The right to use a thread, and the memory that goes with it.
pub struct Turn(SemaphorePermit<'static>);

impl Turn {
    pub async fn small() -> Self {
        Self(SMALL_TURNS.acquire().await.expect("it is never closed"))
    }

    pub async fn large() -> Self {
        Self(LARGE_TURN.acquire().await.expect("it is never closed"))
    }

    pub async fn run<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> T {
        // The thread holds the turn, since it goes on even if its caller gives up.
        let thread = tokio::task::spawn_blocking(move || {
            let _turn = self.0;
            work()
        });
        match thread.await {
            Ok(result) => result,
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            // The runtime is shutting down, and is about to drop the caller too.
            Err(_) => std::future::pending().await,
        }
    }
}

/// What a config is at work on. An apply never waits for what plans hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    Planning,
    Applying,
}

impl Purpose {
    fn share(self) -> &'static Share {
        match self {
            Self::Planning => &PLANNING,
            Self::Applying => &APPLYING,
        }
    }
}

/// Part of a share, which is given back when this is dropped.
#[derive(Debug)]
pub struct Reservation {
    _permit: SemaphorePermit<'static>,
}

impl Reservation {
    pub fn try_for_document(purpose: Purpose, bytes: usize) -> Option<Self> {
        purpose.share().try_reserve(bytes.min(LARGEST_DOCUMENT))
    }

    pub async fn for_document(purpose: Purpose, bytes: usize) -> Self {
        let permits = purpose.share().0.acquire_many(kibibytes(bytes.min(LARGEST_DOCUMENT)));
        Self { _permit: permits.await.expect("it is never closed") }
    }

    /// It never waits: replies that each held a part and waited for more would block each other.
    pub fn try_for_reply(bytes: usize) -> Option<Self> {
        REPLIES.try_reserve(bytes)
    }
}

/// One permit for each KiB.
struct Share(Semaphore);

impl Share {
    const fn new(bytes: usize) -> Self {
        Self(Semaphore::const_new(bytes >> 10))
    }

    fn try_reserve(&'static self, bytes: usize) -> Option<Reservation> {
        let permit = self.0.try_acquire_many(kibibytes(bytes)).ok()?;
        Some(Reservation { _permit: permit })
    }
}

fn kibibytes(bytes: usize) -> u32 {
    bytes.div_ceil(1 << 10).try_into().unwrap_or(u32::MAX)
}
