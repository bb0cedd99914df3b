//! The operator's own Secret: its hash key, and since when the policy has been in force.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::{
    Api, Client,
    api::{ObjectMeta, PostParams},
};

use crate::{cluster::Collection, operator::secrets::HashKey};

const NAME: &str = "keenauth-operator-state";
const HASH_KEY: &str = "hash-key";
const IDENTITY: &str = "policy";
const SINCE: &str = "policy-since";
/// Creation times have no fraction, and an API server takes about as long to load a policy.
pub(super) const MARGIN: Duration = Duration::from_secs(1);

pub(super) struct State {
    pub hash_key: HashKey,
    /// From when approvals count.
    pub since: Timestamp,
    /// Whether `since` was set just now.
    pub is_new: bool,
}

/// Stores which policy is in force. `identity` is empty if none is.
pub(super) async fn record(client: &Client, identity: &str) -> kube::Result<State> {
    let own = Collection::of::<Secret>(client, Some(client.default_namespace()));
    let stored: Option<Secret> = own.get_parsed(NAME).await?;
    let known_since = stored.as_ref().and_then(|secret| since_of(secret, identity));
    let secrets: Api<Secret> = Api::default_namespaced(client.clone());
    let since = match known_since {
        Some(since) => since,
        None => server_time(&secrets).await? + MARGIN,
    };

    let mut secret = stored.clone().unwrap_or_else(|| empty_secret(NAME));
    let data = secret.data.get_or_insert_default();
    data.insert(IDENTITY.into(), ByteString(identity.into()));
    data.insert(SINCE.into(), ByteString(since.to_string().into()));
    let hash_key = HashKey::new(&data.entry(HASH_KEY.into()).or_insert_with(random_key).0);
    if stored.is_none() {
        secrets.create(&PostParams::default(), &secret).await?;
    } else if stored.as_ref() != Some(&secret) {
        secrets.replace(NAME, &PostParams::default(), &secret).await?;
    }
    Ok(State { hash_key, since, is_new: known_since.is_none() })
}

fn since_of(secret: &Secret, identity: &str) -> Option<Timestamp> {
    let text = |entry| str::from_utf8(&secret.data.as_ref()?.get(entry)?.0).ok();
    if text(IDENTITY)? != identity {
        return None;
    }
    text(SINCE)?.parse().ok()
}

/// The API server's clock is the one that dates approvals.
async fn server_time(secrets: &Api<Secret>) -> kube::Result<Timestamp> {
    let dry_run = PostParams { dry_run: true, field_manager: None };
    let probe = secrets.create(&dry_run, &empty_secret(&format!("{NAME}-clock"))).await?;
    Ok(probe.metadata.creation_timestamp.map_or_else(Timestamp::now, |time| time.0))
}

fn empty_secret(name: &str) -> Secret {
    let metadata = ObjectMeta { name: Some(name.into()), ..ObjectMeta::default() };
    Secret { metadata, ..Secret::default() }
}

fn random_key() -> ByteString {
    let mut bytes = vec![0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    ByteString(bytes)
}
