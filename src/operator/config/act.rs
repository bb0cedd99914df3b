//! Carries out a decision's writes, and stores each result in the cache.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use http::{
    HeaderValue,
    header::{ACCEPT, CONTENT_TYPE},
};
use jiff::Timestamp;
use k8s_openapi::{ByteString, api::core::v1::ConfigMap};
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, ObjectMeta, PostParams, Preconditions},
    core::{Request, object::HasStatus},
};
use serde::{Deserialize, Serialize};

use crate::operator::{
    HashKey, Key,
    cache::Cached,
    config::decide::{Notice, Write, write_refused},
    context::{By, World},
    events::audit,
    runtime::store::version,
};
use crate::{
    cluster::stored::PART_KEY,
    crd::{KeenauthConfig, KeenauthPlan, KeenauthPlanStatus},
};

const TIMEOUT: Duration = Duration::from_secs(30);
/// We know what we wrote, and it can be large.
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

/// An error of the API server's, with the fix where there is one.
pub fn explain(error: &kube::Error) -> String {
    let install = "install the chart, or run `kubectl apply --server-side -k config/cluster`";
    match error {
        kube::Error::Api(status)
            if status.code == 404
                && status.details.as_ref().is_none_or(|it| it.name.is_empty()) =>
        {
            format!("a CustomResourceDefinition is missing; {install}")
        }
        // This is how RBAC words it. A quota or a policy gives 403 too.
        kube::Error::Api(status) if status.code == 403 && status.message.contains("\" cannot ") => {
            format!(
                "{}; to give the operator its rights, {install}, and run it as that service account",
                status.message
            )
        }
        kube::Error::Api(status) => status.message.clone(),
        other => other.to_string(),
    }
}

/// Gives up on a request that gets no answer.
pub async fn in_time<T>(request: impl Future<Output = kube::Result<T>>) -> kube::Result<T> {
    tokio::time::timeout(TIMEOUT, request)
        .await
        .map_err(|late| kube::Error::Service(late.into()))?
}

/// Whether an object has changed or gone since it was observed, which its watch is about to say.
pub fn is_outdated(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if matches!(status.code, 404 | 409))
}

/// Whether the same write would fail again.
fn is_refusal(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(it) if matches!(it.code, 400 | 403 | 413 | 422) || it.message.contains("too large"))
}

pub struct Writer<'a> {
    pub world: &'static World,
    pub key: &'a HashKey,
    /// The id of an apply that is in the audit log already.
    pub audited: Option<&'a str>,
}

impl Writer<'_> {
    /// Stops at the first that fails.
    pub async fn write_all(
        &self,
        config: Option<&Arc<KeenauthConfig>>,
        writes: Vec<Write>,
    ) -> kube::Result<()> {
        for write in writes {
            let shows = matches!(write, Write::Plan { .. } | Write::Config { .. });
            let Err(error) = self.write(config, write).await else { continue };
            if let Some(config) = config.filter(|_| shows && is_refusal(&error))
                && let Some(write) = write_refused(config, &explain(&error), Timestamp::now())
            {
                self.write(None, write).await.ok();
            }
            return Err(error);
        }
        Ok(())
    }

    async fn write(&self, config: Option<&Arc<KeenauthConfig>>, write: Write) -> kube::Result<()> {
        let world = self.world;
        match write {
            Write::Plan { mut plan, create, status, notices } => {
                if let Some(parts) = create {
                    plan = Arc::new(create_plan(world, Arc::unwrap_or_clone(plan), parts).await?);
                }
                self.write_plan(&plan, *status, &notices).await?;
                config.iter().for_each(|config| world.events.record(config, Some(&plan), &notices));
            }
            Write::Config { config, status, notices } => {
                write_status(world, &*config, *status).await?;
                world.events.record(&config, None, &notices);
            }
            Write::Approval(approval, status) => write_status(world, &*approval, status).await?,
            Write::DeletePlan(plan) => delete_plan(world, &plan).await?,
        }
        Ok(())
    }

    async fn write_plan(
        &self,
        plan: &KeenauthPlan,
        mut status: KeenauthPlanStatus,
        notices: &[Notice],
    ) -> kube::Result<()> {
        self.key.seal(&plan.uid().unwrap_or_default(), &mut status);
        // Before the write, so that a crash can repeat a record but never lose one.
        for notice in notices.iter().filter(|notice| notice.is_audited()) {
            if notice.reason != audit::APPLIED || self.audited != Some(&status.id) {
                audit::record(&self.world.client, &notice.reason, plan, &status).await;
            }
        }
        write_status(self.world, plan, status).await
    }
}

/// Replaces the status of exactly the version that was observed. It is a patch because the cache
/// lacks some metadata, and an update without that would take it from the tool that applied it.
pub async fn write_status<K>(
    world: &'static World,
    object: &K,
    status: K::Status,
) -> kube::Result<()>
where
    K: Cached + Clone + Resource<DynamicType = ()> + HasStatus<Status: Serialize>,
{
    #[derive(Serialize)]
    struct Add<T> {
        op: &'static str,
        path: &'static str,
        value: T,
    }
    let (key, observed) = (Key::of(object), object.resource_version());
    let patch = json(&(
        Add { op: "add", path: "/metadata/resourceVersion", value: &observed },
        Add { op: "add", path: "/status", value: &status },
    ))?;
    let observed = version(observed.as_deref());
    let request =
        http::Request::patch(format!("{}/{}/status", collection(object).url_path, key.name));
    let request = request.header(CONTENT_TYPE, "application/json-patch+json").body(patch);
    let request = request.map_err(kube::core::request::Error::BuildRequest);
    let written = send(world, request).await.inspect_err(|error| {
        // We may have stored a new plan just after its watch said that it was deleted.
        if matches!(error, kube::Error::Api(status) if status.code == 404) {
            world.store::<K>(&key, None, By::Others, |cached| cached == Some(observed));
        }
    })?;
    let (mut object, written_as) = (object.clone(), version(written.resource_version.as_deref()));
    object.meta_mut().resource_version = written.resource_version;
    *object.status_mut() = Some(status);
    world.store(&key, Some((object, written_as)), By::Us, |cached| {
        cached.is_some_and(|it| it <= written_as)
    });
    Ok(())
}

async fn create_plan(
    world: &'static World,
    mut plan: KeenauthPlan,
    parts: Vec<Vec<u8>>,
) -> kube::Result<KeenauthPlan> {
    plan.metadata =
        send(world, collection(&plan).create(&PostParams::default(), json(&plan)?)).await?;
    let created_as = version(plan.metadata.resource_version.as_deref());
    world.store(&Key::of(&plan), Some((plan.clone(), created_as)), By::Us, |cached| {
        cached < Some(created_as)
    });
    for (name, bytes) in plan.spec.stored.parts.iter().zip(parts) {
        let metadata = ObjectMeta {
            name: Some(name.clone()),
            namespace: plan.namespace(),
            labels: plan.metadata.labels.clone(),
            owner_references: Some(plan.owner_ref(&()).into_iter().collect()),
            ..ObjectMeta::default()
        };
        let binary_data = Some(BTreeMap::from([(PART_KEY.into(), ByteString(bytes))]));
        let part = ConfigMap { metadata, binary_data, immutable: Some(true), data: None };
        send(world, collection(&part).create(&PostParams::default(), json(&part)?)).await?;
    }
    Ok(plan)
}

async fn delete_plan(world: &'static World, plan: &KeenauthPlan) -> kube::Result<()> {
    let key = Key::of(plan);
    let preconditions = Some(Preconditions { uid: plan.uid(), resource_version: None });
    let options = DeleteParams { preconditions, ..DeleteParams::default() };
    let plans: Api<KeenauthPlan> = Api::namespaced(world.client.clone(), &key.namespace);
    match in_time(plans.delete(&key.name, &options)).await {
        Err(error) if !is_outdated(&error) => return Err(error),
        _ => world.store::<KeenauthPlan>(&key, None, By::Us, |_| true),
    }
    Ok(())
}

fn collection<K: Resource<DynamicType = ()>>(of: &K) -> Request {
    Request::new(K::url_path(&(), of.meta().namespace.as_deref()))
}

fn json(value: &impl Serialize) -> kube::Result<Vec<u8>> {
    serde_json::to_vec(value).map_err(kube::Error::SerdeError)
}

async fn send(
    world: &World,
    request: Result<http::Request<Vec<u8>>, kube::core::request::Error>,
) -> kube::Result<ObjectMeta> {
    #[derive(Deserialize)]
    struct Reply {
        metadata: ObjectMeta,
    }
    let mut request = request.map_err(kube::Error::BuildRequest)?;
    request.headers_mut().insert(ACCEPT, HeaderValue::from_static(METADATA_ONLY));
    let _turn = world.writes.acquire().await;
    Ok(in_time(world.client.request::<Reply>(request)).await?.metadata)
}
