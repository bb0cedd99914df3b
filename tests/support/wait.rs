//! Waiting for a condition, so that no test waits for a fixed time.

use std::{
    env,
    fmt::Display,
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

/// Long enough for a loaded machine: only a failing test ever waits it out. To see one fail
/// sooner, set `KEENAUTH_PATIENCE` to a number of seconds.
static PATIENCE: LazyLock<Duration> = LazyLock::new(|| {
    let seconds = env::var("KEENAUTH_PATIENCE").map_or(120, |it| it.parse().expect("seconds"));
    Duration::from_secs(seconds)
});

/// Polls until `probe` gives `Ok`. A timeout shows the last `Err`, so put what was seen in it.
#[track_caller]
pub fn wait_for_ok<T, E: Display>(what: &str, mut probe: impl FnMut() -> Result<T, E>) -> T {
    let start = Instant::now();
    loop {
        match probe() {
            Ok(value) => return value,
            Err(last) => assert!(start.elapsed() < *PATIENCE, "gave up waiting for {what}: {last}"),
        }
        // Quick conditions are seen quickly, and slow ones are not slowed by the polling.
        let pause = start.elapsed() / 5;
        thread::sleep(pause.clamp(Duration::from_millis(5), Duration::from_millis(200)));
    }
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    wait_for_ok(what, || probe().ok_or("it did not happen"))
}

#[track_caller]
pub fn wait_until(what: &str, mut probe: impl FnMut() -> bool) {
    wait_for(what, || probe().then_some(()));
}
