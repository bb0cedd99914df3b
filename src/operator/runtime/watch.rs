//! Lists a collection and then watches it, and notices when the watch has gone silent.

use std::{pin::pin, time::Duration};

use futures::StreamExt;
use kube::api::WatchEvent;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{Backoff, Readiness, explain};
use crate::cluster::{Collection, Raw, Version, errors::status_code};

/// The API server is asked to end each watch after this long, which is a sign of life even when
/// nothing changes.
const LASTS: Duration = Duration::from_secs(25);
/// A watch that has neither sent anything nor ended for this long is dead.
const SILENCE: Duration = Duration::from_secs(40);
/// However long the API server was away, work resumes this soon after its return.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// How often to look whether a kind that is optional has been installed.
const LOOK_AGAIN: Duration = Duration::from_secs(15);

/// Whoever is told what a collection holds.
pub trait Observer {
    fn list_started(&mut self);
    fn listed(&mut self, object: Raw);
    fn list_ended(&mut self, version: Version);
    fn changed(&mut self, object: Raw);
    fn deleted(&mut self, object: Raw);
}

/// Keeps `observer` current. While it is not, `part` is not ready, since any change could be missing.
pub async fn follow_required(
    collection: Collection,
    mut observer: impl Observer,
    readiness: &Readiness,
    part: &str,
) {
    let mut backoff = Backoff::default();
    loop {
        let started = Instant::now();
        let Err(error) = follow(&collection, &mut observer, || readiness.set_ready(part)).await;
        if status_code(&error) == Some(410) {
            readiness.set_unready(part, "being listed again");
        } else if readiness.set_unready(part, &explain(&error)) {
            tracing::error!("cannot watch {part}: {}", explain(&error));
        }
        if started.elapsed() > LASTS {
            backoff.reset();
        }
        sleep(backoff.next_wait().min(LONGEST_PAUSE)).await;
    }
}

/// The same for a kind that need not be installed.
pub async fn follow_optional(collection: Collection, mut observer: impl Observer, part: &str) {
    loop {
        let Err(error) = follow(&collection, &mut observer, || {}).await;
        tracing::debug!("not watching {part}: {}", explain(&error));
        sleep(LOOK_AGAIN).await;
    }
}

/// Ends at the first error. Only a new list would tell when a broken watch has caught up.
async fn follow(
    collection: &Collection,
    observer: &mut impl Observer,
    on_listed: impl FnOnce(),
) -> kube::Result<std::convert::Infallible> {
    observer.list_started();
    let mut version = collection.list(|object| observer.listed(object)).await?;
    observer.list_ended(version);
    on_listed();
    loop {
        let started = Instant::now();
        version = watch_once(collection, observer, version).await?;
        // A proxy that ends every watch at once must not cause a tight loop.
        sleep_until(started + Duration::from_secs(1)).await;
    }
}

/// Returns the version to go on from.
async fn watch_once(
    collection: &Collection,
    observer: &mut impl Observer,
    mut version: Version,
) -> kube::Result<Version> {
    let mut events = pin!(unless_silent(collection.watch(version, LASTS)).await??);
    while let Some(event) = unless_silent(events.next()).await? {
        match event? {
            WatchEvent::Added(object) | WatchEvent::Modified(object) => {
                version = object.version;
                observer.changed(object);
            }
            WatchEvent::Deleted(object) => {
                version = object.version;
                observer.deleted(object);
            }
            WatchEvent::Bookmark(bookmark) => {
                version = Version::parse(Some(&bookmark.metadata.resource_version));
            }
            WatchEvent::Error(status) => return Err(kube::Error::Api(status)),
        }
    }
    Ok(version)
}

async fn unless_silent<T>(next: impl Future<Output = T>) -> kube::Result<T> {
    timeout(SILENCE, next).await.map_err(|_| {
        let seconds = SILENCE.as_secs();
        kube::Error::Service(format!("the watch has been silent for {seconds} seconds").into())
    })
}
