//! The live read before an apply. It puts the API server's own word on a config, its environment and
//! a plan's decisions into the cache, however far behind the watches are.

use std::{collections::HashMap, time::Duration};

use kube::Resource;
use tokio::time::timeout;

use crate::{
    cluster::{Collection, ObjectKey, Raw, Version, errors::status_code, names::environment_of},
    crd::{KeenauthApproval, KeenauthConfig, KeenauthEnvironment},
    operator::{
        cache::{Cached, Parse},
        context::Context,
    },
};

/// How long the watch of approvals may take to show our own write.
const ECHO_PATIENCE: Duration = Duration::from_secs(1);

/// Listing a plan's decisions can cost the API server as much as all approvals of the namespace.
/// So if one of them was written just now, its echo is awaited instead: a watch keeps the order of
/// writes, so once it has shown that one, it has shown every decision before it.
pub(super) async fn read(
    context: &Context,
    config: &KeenauthConfig,
    plan: &str,
    last_verdict: Option<Version>,
) -> kube::Result<()> {
    let key = ObjectKey::of(config);
    if let Some(version) = last_verdict {
        let (has_echoed, read) =
            tokio::join!(echo(context, &key.namespace, version), read_rules(context, config));
        if has_echoed {
            return read;
        }
    }
    tokio::try_join!(read_decisions(context, &key, plan), read_rules(context, config))?;
    Ok(())
}

async fn echo(context: &Context, namespace: &str, version: Version) -> bool {
    let watches = &context.approval_watches;
    let watch = watches.get(&None).or_else(|| watches.get(&Some(namespace.into())));
    let mut position = watch.expect("a config's namespace is watched").subscribe();
    timeout(ECHO_PATIENCE, position.wait_for(|reached| *reached >= version)).await.is_ok()
}

async fn read_rules(context: &Context, config: &KeenauthConfig) -> kube::Result<()> {
    tokio::try_join!(
        read_object::<KeenauthConfig>(context, ObjectKey::of(config)),
        read_object::<KeenauthEnvironment>(context, environment_of(config)),
    )?;
    Ok(())
}

async fn read_object<K>(context: &Context, key: ObjectKey) -> kube::Result<()>
where
    K: Cached + Parse + Resource<DynamicType = ()>,
{
    let cached = context.cache.version::<K>(&key).unwrap_or_default();
    match Collection::of::<K>(&context.client, Some(&key.namespace)).get(&key.name).await? {
        Some(object) => context.cache.seen_again(&key, object.version, || K::parse(&object)),
        None => context.cache.gone::<K>(&key, cached),
    }
    Ok(())
}

async fn read_decisions(context: &Context, config: &ObjectKey, plan: &str) -> kube::Result<()> {
    let cache = &context.cache;
    let mut unlisted = cached_decisions(context, config, plan);
    let mut store = |object: Raw| {
        let parse = || KeenauthApproval::parse(&object);
        match unlisted.remove(&object.key) {
            Some(_) => cache.seen_again(&object.key, object.version, parse),
            None => cache.seen(&object.key, object.version, parse),
        }
    };
    let approvals = Collection::of::<KeenauthApproval>(&context.client, Some(&config.namespace));
    match approvals.clone().with_fields(&format!("spec.plan={plan}")).list(&mut store).await {
        // Kubernetes 1.30 cannot select by a field of a custom resource.
        Err(error) if status_code(&error) == Some(400) => approvals.list(&mut store).await?,
        listed => listed?,
    };
    for (key, version) in unlisted {
        cache.gone::<KeenauthApproval>(&key, version);
    }
    Ok(())
}

fn cached_decisions(
    context: &Context,
    config: &ObjectKey,
    plan: &str,
) -> HashMap<ObjectKey, Version> {
    let cache = context.cache.read();
    let decisions = cache.approvals_of(config).filter(|approval| approval.spec.plan == plan);
    decisions.map(|approval| (ObjectKey::of(&**approval), Version::of(&**approval))).collect()
}
