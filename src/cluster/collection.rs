//! Gets, lists and watches the objects of one kind, as [`Raw`] JSON.

use std::time::Duration;

use futures::Stream;
use kube::{
    Client, Resource,
    api::{ApiResource, DynamicObject, GetParams, ListParams, WatchEvent, WatchParams},
    core::Request,
};
use serde::{Deserialize, de::DeserializeOwned};

use super::{Raw, Version, errors};
use crate::memory_budget::compute;

const TIMEOUT: Duration = Duration::from_secs(30);
/// A page is held in memory whole, and one object can be more than 1 MiB.
const PAGE: u32 = 100;

/// Gives up on a request that gets no answer.
pub async fn in_time<T>(request: impl Future<Output = kube::Result<T>>) -> kube::Result<T> {
    match tokio::time::timeout(TIMEOUT, request).await {
        Ok(result) => result,
        Err(_) => Err(kube::Error::Service("the API server does not answer".into())),
    }
}

#[derive(Clone)]
pub struct Collection {
    client: Client,
    request: Request,
    labels: Option<String>,
    fields: Option<String>,
    metadata_only: bool,
}

#[derive(Deserialize)]
struct Page {
    metadata: PageMetadata,
    items: Option<Vec<Raw>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageMetadata {
    resource_version: Option<String>,
    r#continue: Option<String>,
}

impl Collection {
    /// No `namespace` means all.
    pub fn of<K: Resource<DynamicType = ()>>(client: &Client, namespace: Option<&str>) -> Self {
        Self::of_resource(client, &ApiResource::erase::<K>(&()), namespace)
    }

    pub fn of_resource(client: &Client, resource: &ApiResource, namespace: Option<&str>) -> Self {
        Self {
            client: client.clone(),
            request: Request::new(DynamicObject::url_path(resource, namespace)),
            labels: None,
            fields: None,
            metadata_only: false,
        }
    }

    pub fn with_labels(self, selector: &str) -> Self {
        Self { labels: Some(selector.into()), ..self }
    }

    pub fn with_fields(self, selector: &str) -> Self {
        Self { fields: Some(selector.into()), ..self }
    }

    /// For lists and watches.
    pub fn metadata_only(self) -> Self {
        Self { metadata_only: true, ..self }
    }

    /// `None` if there is no such object.
    pub async fn get(&self, name: &str) -> kube::Result<Option<Raw>> {
        let request = self.request.get(name, &GetParams::default());
        match in_time(self.client.request(request.map_err(kube::Error::BuildRequest)?)).await {
            Ok(object) => Ok(Some(object)),
            Err(error) if errors::is_missing_definition(&error) => Err(error),
            Err(error) if errors::status_code(&error) == Some(404) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub async fn get_parsed<K: DeserializeOwned>(&self, name: &str) -> kube::Result<Option<K>> {
        let object = self.get(name).await?;
        Ok(object.map(|object| object.parse()).transpose()?)
    }

    /// Hands over each object as of one moment, and returns that moment's version.
    pub async fn list(&self, mut each: impl FnMut(Raw)) -> kube::Result<Version> {
        let mut params = ListParams {
            label_selector: self.labels.clone(),
            field_selector: self.fields.clone(),
            ..ListParams::default().limit(PAGE)
        };
        loop {
            let Page { metadata, items } = self.page(&params).await?;
            for object in items.unwrap_or_default() {
                each(object);
                tokio::task::yield_now().await;
            }
            params.continue_token = metadata.r#continue.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(Version::parse(metadata.resource_version.as_deref()));
            }
        }
    }

    async fn page(&self, params: &ListParams) -> kube::Result<Page> {
        let request = if self.metadata_only {
            self.request.list_metadata(params)
        } else {
            self.request.list(params)
        };
        let request = request.map_err(kube::Error::BuildRequest)?;
        let json = in_time(self.client.request_text(request)).await?;
        // Not in the large turn: while a list lasts, no config is reconciled.
        compute(0, move || serde_json::from_str(&json)).await.map_err(kube::Error::SerdeError)
    }

    /// The changes after `version`. The API server ends the stream after `lasts`.
    pub async fn watch(
        &self,
        version: Version,
        lasts: Duration,
    ) -> kube::Result<impl Stream<Item = kube::Result<WatchEvent<Raw>>>> {
        let params = WatchParams {
            label_selector: self.labels.clone(),
            field_selector: self.fields.clone(),
            ..WatchParams::default().timeout(lasts.as_secs() as u32)
        };
        let request = if self.metadata_only {
            self.request.watch_metadata(&params, &version.to_string())
        } else {
            self.request.watch(&params, &version.to_string())
        };
        self.client.request_events(request.map_err(kube::Error::BuildRequest)?).await
    }
}
