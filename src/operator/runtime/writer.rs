//! Writes to the API server, a bounded number at once.

use http::{
    HeaderValue,
    header::{ACCEPT, CONTENT_TYPE},
};
use kube::{
    Client, Resource,
    api::{DeleteParams, ObjectMeta, PostParams, Preconditions},
    core::Request,
};
use serde::Serialize;
use tokio::sync::Semaphore;

use super::ApiError;
use crate::cluster::{ObjectKey, Raw, Version, in_time};

/// Writes under way at once. Each takes a connection, and more only queue in the API server.
const WRITES: usize = 16;
/// We know what we wrote, and it can be large.
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// It waits while many writes are under way.
    InTurn,
    /// What it rests on was read a moment ago, and must not grow old in a queue.
    AtOnce,
}

pub struct Writer {
    client: Client,
    turns: Semaphore,
}

impl Writer {
    pub fn new(client: Client) -> Self {
        Self { client, turns: Semaphore::new(WRITES) }
    }

    pub fn is_busy(&self) -> bool {
        self.turns.available_permits() < WRITES
    }

    /// Returns the metadata that the API server gave it.
    pub async fn create<K>(&self, object: &K) -> Result<ObjectMeta, ApiError>
    where
        K: Resource<DynamicType = ()> + Serialize,
    {
        let collection = collection::<K>(&ObjectKey::of(object));
        let request = collection.create(&PostParams::default(), json(object));
        let created =
            self.send(request.map_err(kube::Error::BuildRequest)?, Urgency::InTurn).await?;
        let unreadable = || ApiError::Unavailable("the API server's reply has no metadata".into());
        created.part(&["metadata"]).ok_or_else(unreadable)
    }

    /// Replaces the status of exactly the version that was `observed`, and returns the new version.
    ///
    /// It is a patch because the cache lacks some metadata, and an update without that would take
    /// it from the tool that applied it.
    pub async fn replace_status<K: Resource<DynamicType = ()>>(
        &self,
        key: &ObjectKey,
        observed: Version,
        status: &(impl Serialize + Sync),
        urgency: Urgency,
    ) -> Result<Version, ApiError> {
        #[derive(Serialize)]
        struct Add<T> {
            op: &'static str,
            path: &'static str,
            value: T,
        }
        let patch = json(&(
            Add { op: "add", path: "/metadata/resourceVersion", value: observed.to_string() },
            Add { op: "add", path: "/status", value: status },
        ));
        let url = format!("{}/{}/status", collection::<K>(key).url_path, key.name);
        let request = http::Request::patch(url).header(CONTENT_TYPE, "application/json-patch+json");
        let request = request.body(patch).map_err(kube::Error::HttpError)?;
        Ok(self.send(request, urgency).await?.version)
    }

    /// Only in the version that was observed. One that is gone already counts as deleted.
    pub async fn delete<K: Resource<DynamicType = ()>>(
        &self,
        key: &ObjectKey,
        observed: Version,
    ) -> Result<(), ApiError> {
        let preconditions =
            Some(Preconditions { uid: None, resource_version: Some(observed.to_string()) });
        let options = DeleteParams { preconditions, ..DeleteParams::default() };
        let request = collection::<K>(key).delete(&key.name, &options);
        let request = request.map_err(kube::Error::BuildRequest)?;
        match in_time(self.client.request_text(request)).await.map_err(ApiError::from) {
            Ok(_) | Err(ApiError::Outdated { is_gone: true }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    async fn send(
        &self,
        mut request: http::Request<Vec<u8>>,
        urgency: Urgency,
    ) -> kube::Result<Raw> {
        request.headers_mut().insert(ACCEPT, HeaderValue::from_static(METADATA_ONLY));
        let _turn = match urgency {
            Urgency::InTurn => self.turns.acquire().await.ok(),
            Urgency::AtOnce => self.turns.try_acquire().ok(),
        };
        in_time(self.client.request(request)).await
    }
}

fn collection<K: Resource<DynamicType = ()>>(of: &ObjectKey) -> Request {
    Request::new(K::url_path(&(), Some(&of.namespace)))
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("our types are always valid JSON")
}
