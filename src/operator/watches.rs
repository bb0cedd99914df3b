//! The watches that keep the cache current.

use std::{marker::PhantomData, sync::Arc};

use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::Resource;
use tokio::sync::watch::Sender;

use super::{
    cache::{Cached, CachedPlan, ConfigMapVersion, FluxSource, Parse, SharedCache},
    context::Context,
    runtime::{ListMark, watch},
    secrets::LabelledSecret,
};
use crate::{
    cluster::{Collection, Raw, Version, artifact},
    crd::{
        KeenauthApproval, KeenauthConfig, KeenauthEnvironment, KeenauthPlan, SourceKind,
        names::USE_LABEL,
    },
};

pub fn start(context: &Arc<Context>) {
    for (namespace, approvals_position) in &context.approval_watches {
        let watches = Watches { context, namespace: namespace.as_deref() };
        watches.require_own::<KeenauthEnvironment>(None);
        watches.require_own::<KeenauthConfig>(None);
        watches.require::<CachedPlan>("keenauthplans", watches.collection::<KeenauthPlan>(), None);
        watches.require_own::<KeenauthApproval>(Some(approvals_position.clone()));
        let secrets = watches.collection::<Secret>().with_labels(USE_LABEL);
        watches.require::<LabelledSecret>("secrets", secrets, None);
        let config_maps = watches.collection::<ConfigMap>().metadata_only();
        watches.require::<ConfigMapVersion>("configmaps", config_maps, None);
        watches.flux_source::<FluxSource<0>>(SourceKind::ALL[0]);
        watches.flux_source::<FluxSource<1>>(SourceKind::ALL[1]);
        watches.flux_source::<FluxSource<2>>(SourceKind::ALL[2]);
    }
}

trait Watched: Cached + Parse + Send + 'static {}
impl<K: Cached + Parse + Send + 'static> Watched for K {}

/// Starts the watches of one namespace, or of all.
struct Watches<'a> {
    context: &'a Arc<Context>,
    namespace: Option<&'a str>,
}

impl Watches<'_> {
    fn collection<K: Resource<DynamicType = ()>>(&self) -> Collection {
        Collection::of::<K>(&self.context.client, self.namespace)
    }

    fn require_own<K>(&self, position: Option<Sender<Version>>)
    where
        K: Watched + Resource<DynamicType = ()>,
    {
        self.require::<K>(&K::plural(&()), self.collection::<K>(), position);
    }

    /// Without it the operator is not ready.
    fn require<K: Watched>(&self, plural: &str, of: Collection, position: Option<Sender<Version>>) {
        let part = self.describe(plural);
        self.context.readiness.set_unready(&part, "not listed yet");
        let filler = self.filler::<K>(position);
        let context = self.context.clone();
        tokio::spawn(
            async move { watch::follow_required(of, filler, &context.readiness, &part).await },
        );
    }

    fn flux_source<K: Watched>(&self, kind: SourceKind) {
        let resource = artifact::resource(kind);
        let sources = Collection::of_resource(&self.context.client, &resource, self.namespace);
        let part = self.describe(&resource.plural);
        let filler = self.filler::<K>(None);
        tokio::spawn(async move { watch::follow_optional(sources, filler, &part).await });
    }

    fn describe(&self, plural: &str) -> String {
        format!("{plural} in {}", self.namespace.unwrap_or("all namespaces"))
    }

    fn filler<K>(&self, position: Option<Sender<Version>>) -> CacheFiller<K> {
        CacheFiller {
            cache: self.context.cache.clone(),
            namespace: self.namespace.map(Into::into),
            list: ListMark::default(),
            position,
            kind: PhantomData,
        }
    }
}

struct CacheFiller<K> {
    cache: Arc<SharedCache>,
    namespace: Option<String>,
    list: ListMark,
    /// Told the version up to which every change is in the cache.
    position: Option<Sender<Version>>,
    kind: PhantomData<K>,
}

impl<K> CacheFiller<K> {
    fn reached(&self, version: Version) {
        if let Some(position) = &self.position {
            position.send_replace(version);
        }
    }
}

impl<K: Watched> watch::Observer for CacheFiller<K> {
    fn list_started(&mut self) {
        self.reached(Version::default());
        self.list = self.cache.start_list::<K>();
    }

    fn listed(&mut self, object: Raw) {
        self.cache.listed(self.list, &object.key, object.version, || K::parse(&object));
    }

    fn list_ended(&mut self, version: Version) {
        self.cache.end_list::<K>(self.list, self.namespace.as_deref());
        self.reached(version);
    }

    fn changed(&mut self, object: Raw) {
        self.cache.seen(&object.key, object.version, || K::parse(&object));
        self.reached(object.version);
    }

    fn deleted(&mut self, object: Raw) {
        self.cache.gone::<K>(&object.key, object.version);
        self.reached(object.version);
    }
}
