//! The cluster, reached as kubectl reaches it, and its errors in a user's words.

use std::{fmt::Debug, path::PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueHint};
use k8s_openapi::{NamespaceResourceScope, api::authentication::v1::SelfSubjectReview};
use kube::{
    Api, Client, Config, Resource,
    api::PostParams,
    config::{KubeConfigOptions, Kubeconfig},
};
use serde::de::DeserializeOwned;

use crate::{
    cli::terminal,
    cluster::{Collection, Raw, errors::is_missing_definition},
    crd::{KeenauthEnvironment, KeenauthPlan, names::CONFIG_LABEL},
    document::suggestion,
};

#[derive(Debug, Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// The namespace, if not the context's
    #[arg(short, long, global = true)]
    namespace: Option<String>,
    /// The kubeconfig context, if not the current one
    #[arg(long, global = true)]
    context: Option<String>,
    /// The kubeconfig file, if not those of KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    kubeconfig: Option<PathBuf>,
    /// The user to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    as_user: Option<String>,
    /// A group to impersonate
    #[arg(long, global = true, value_name = "GROUP", requires = "as_user")]
    as_group: Vec<String>,
}

pub struct Cluster {
    pub client: Client,
    pub namespace: String,
    /// The flags that were given, for a command that we suggest to reach the same place.
    flags: String,
}

/// One of our kinds.
pub trait Object:
    Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned
{
}

impl<K> Object for K where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>
        + Clone
        + Debug
        + DeserializeOwned
{
}

impl ClusterArgs {
    pub async fn connect(&self) -> Result<Cluster> {
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        let config = async {
            anyhow::Ok(match &self.kubeconfig {
                Some(path) => {
                    Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?
                }
                None if self.context.is_some() => Config::from_kubeconfig(&options).await?,
                None => Config::infer().await?,
            })
        };
        let mut config = config.await.context("cannot load the kubeconfig")?;
        if self.as_user.is_some() {
            config.auth_info.impersonate = self.as_user.clone();
            config.auth_info.impersonate_groups = Some(self.as_group.clone());
        }
        let namespace = self.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        let path = self.kubeconfig.as_ref().map(|path| path.display().to_string());
        let given = [
            ("-n", &self.namespace),
            ("--context", &self.context),
            ("--kubeconfig", &path),
            ("--as", &self.as_user),
        ];
        let given = given.into_iter().filter_map(|(flag, value)| Some((flag, value.as_ref()?)));
        let groups = self.as_group.iter().map(|group| ("--as-group", group));
        let flags =
            given.chain(groups).map(|(flag, value)| format!(" {flag} {}", shell_word(value)));
        Ok(Cluster { client: Client::try_from(config)?, namespace, flags: flags.collect() })
    }
}

fn shell_word(text: &str) -> String {
    let plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@".contains(&byte));
    if plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

impl Cluster {
    pub fn api<K: Object>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    /// `kubectl keenauth VERB NAME`, with the flags that lead here.
    pub fn command(&self, verb: &str, name: &str) -> String {
        format!("kubectl keenauth {verb} {}{}", shell_word(name), self.flags)
    }

    /// `name` may be as `kubectl get -o name` prints it.
    pub async fn find<K: Object>(&self, name: &str) -> Result<Option<K>> {
        let name = bare(name);
        ensure!(
            !name.is_empty() && shell_word(name) == name && !name.contains('/'),
            "{name:?} is not a name; give a namespace with -n"
        );
        self.collection::<K>().get_parsed(name).await.map_err(explain)
    }

    fn collection<K: Object>(&self) -> Collection {
        Collection::of::<K>(&self.client, Some(&self.namespace))
    }

    pub async fn names<K: Object>(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let collection = self.collection::<K>().metadata_only();
        collection.list(|object| names.push(object.key.name.into())).await.map_err(explain)?;
        Ok(names)
    }

    pub async fn get<K: Object>(&self, name: &str) -> Result<K> {
        if let Some(object) = self.find(name).await? {
            return Ok(object);
        }
        let names = self.names::<K>().await?;
        let mut hint = suggestion(bare(name), names.iter().map(String::as_str));
        if hint.is_empty() {
            hint = format!("; see `kubectl get {} -A`", K::plural(&()));
        }
        Err(anyhow!("the namespace {} has no {} {name}{hint}", self.namespace, K::kind(&())))
    }

    /// One that cannot be read is left out, with a warning.
    pub async fn list<K: Object>(&self, everywhere: bool, labels: &str) -> Result<Vec<K>> {
        let collection = if everywhere {
            Collection::of::<K>(&self.client, None)
        } else {
            self.collection::<K>()
        };
        let mut objects = Vec::new();
        let keep = |object: Raw| match object.parse() {
            Ok(object) => objects.push(object),
            Err(unreadable) => terminal::warn(&format!("the {} {unreadable}", K::kind(&()))),
        };
        collection.with_labels(labels).list(keep).await.map_err(explain)?;
        Ok(objects)
    }

    /// Oldest first.
    pub async fn plans_of(&self, config: &str) -> Result<Vec<KeenauthPlan>> {
        let mut plans: Vec<KeenauthPlan> =
            self.list(false, &format!("{CONFIG_LABEL}={config}")).await?;
        plans.sort_by_key(KeenauthPlan::number);
        Ok(plans)
    }

    /// `reference` is `namespace/name`. A team may have no right to read it, and needs none.
    pub async fn environment(&self, reference: &str) -> Option<KeenauthEnvironment> {
        let (namespace, name) = reference.split_once('/')?;
        let environments = Collection::of::<KeenauthEnvironment>(&self.client, Some(namespace));
        environments.get_parsed(name).await.ok()?
    }

    /// The caller's user name, as the API server knows it.
    pub async fn caller(&self) -> Result<String> {
        let reviews: Api<SelfSubjectReview> = Api::all(self.client.clone());
        let review = reviews.create(&PostParams::default(), &SelfSubjectReview::default()).await;
        let user = review.map_err(explain)?.status.and_then(|status| status.user_info?.username);
        user.context("the API server does not say who you are")
    }
}

/// The name in what `kubectl get -o name` prints.
pub fn bare(name: &str) -> &str {
    let is_ours = |kind: &str| {
        let kind = kind.to_lowercase();
        ["keenauth", "kaplan", "kacfg"].iter().any(|start| kind.starts_with(start))
    };
    name.split_once('/').filter(|(kind, _)| is_ours(kind)).map_or(name, |(_, name)| name)
}

pub fn explain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) if status.code == 401 => {
            anyhow!("the cluster does not accept your credentials; sign in again")
        }
        _ if is_missing_definition(&error) => {
            anyhow!(
                "this cluster has no Keenauth resources; check the context, or install the operator"
            )
        }
        kube::Error::Api(status) => match status.message.split_once("denied request: ") {
            Some((_, cause)) => anyhow!("{cause}"),
            None => anyhow!("{}", status.message),
        },
        kube::Error::Service(_) | kube::Error::HyperError(_) => {
            anyhow!("cannot reach the cluster: {}", anyhow::Error::from(error).root_cause())
        }
        other => other.into(),
    }
}
