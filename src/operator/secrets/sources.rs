//! The labelled Secrets, and the rule that each serves only the use that its label names.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use aho_corasick::{AhoCorasick, MatchKind};
use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use secrecy::{ExposeSecret, SecretString};

use crate::{
    api::{Error, ErrorBody},
    cluster::ObjectKey,
    crd::names::{USE_CLIENT_SECRETS, USE_LABEL},
    document::secrets::usable_value,
};

/// A shorter value would be found in ordinary words.
const SHORTEST_SECRET: usize = 6;

#[derive(Debug)]
pub struct LabelledSecret {
    usage: String,
    /// An error says what an entry is instead, as in "is empty".
    values: BTreeMap<String, Result<SecretString, String>>,
}

impl From<Secret> for LabelledSecret {
    fn from(secret: Secret) -> Self {
        let usage = secret.labels().get(USE_LABEL).cloned().unwrap_or_default();
        let values = secret.data.into_iter().flatten().map(|(name, bytes)| {
            let text = str::from_utf8(&bytes.0).map_err(|_| "not UTF-8 text".to_owned());
            let value = text.and_then(|text| usable_value(text).map_err(|fault| fault.to_string()));
            (name, value.map(SecretString::from))
        });
        Self { usage, values: values.collect() }
    }
}

impl LabelledSecret {
    fn entries(&self) -> impl Iterator<Item = (&String, Result<&str, &String>)> {
        self.values.iter().map(|(name, value)| (name, value.as_ref().map(|it| it.expose_secret())))
    }
}

impl PartialEq for LabelledSecret {
    fn eq(&self, other: &Self) -> bool {
        self.usage == other.usage && self.entries().eq(other.entries())
    }
}

/// A Secret that an object names, as far as the operator can see it.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedSecret {
    pub key: ObjectKey,
    pub secret: Option<Arc<LabelledSecret>>,
}

impl NamedSecret {
    /// The value of an entry, or why there is none and what to do.
    pub fn value(&self, usage: &str, entry: &str) -> Result<&SecretString, String> {
        let ObjectKey { namespace, name } = &self.key;
        let Some(secret) = &self.secret else {
            return Err(format!(
                "the Secret {name} does not exist or lacks its label; create it, and run `kubectl \
                 label secret {name} -n {namespace} {USE_LABEL}={usage}`"
            ));
        };
        if secret.usage != usage {
            return Err(format!(
                "the Secret {name} is labelled for {} and is never read for {usage}; use another \
                 Secret",
                secret.usage
            ));
        }
        match secret.values.get(entry) {
            Some(Ok(value)) => Ok(value),
            Some(Err(fault)) => Err(format!(
                "the Secret {name} has a value that is {fault} under {entry}; put the plain value there"
            )),
            None => Err(format!("the Secret {name} has no key {entry}; put the value there")),
        }
    }
}

/// The Secrets that a config's `secretsFrom` lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SecretSources(pub Vec<NamedSecret>);

impl SecretSources {
    /// Takes the values out of an environment's reply, which may echo one that it has stored.
    pub fn redact(&self, error: Error) -> Error {
        let Error::Refused(mut refusal) = error else { return error };
        let ErrorBody { code, message, errors, required_permissions } = &mut refusal.body;
        let mut texts = vec![code, message];
        texts.extend(errors.iter_mut().flat_map(|it| [&mut it.pointer, &mut it.message]));
        texts.extend(required_permissions);
        let longest = texts.iter().map(|text| text.len()).max().unwrap_or_default();
        let values: BTreeSet<&str> = self
            .values()
            .filter(|value| (SHORTEST_SECRET..=longest).contains(&value.len()))
            .collect();
        let mut searcher = AhoCorasick::builder();
        let searcher = searcher.match_kind(MatchKind::LeftmostLongest).build(&values);
        let searcher = searcher.expect("Secrets are far smaller than its limits");
        let replacements = vec!["[secret]"; values.len()];
        for text in texts {
            *text = searcher.replace_all(text, &replacements);
        }
        Error::Refused(refusal)
    }

    fn values(&self) -> impl Iterator<Item = &str> {
        let secrets = self.0.iter().filter_map(|named| named.secret.as_deref());
        secrets.flat_map(LabelledSecret::entries).filter_map(|(_, value)| value.ok())
    }

    /// The value that a placeholder names, or why there is none and what to do.
    pub fn value(&self, name: &str) -> Result<&SecretString, String> {
        let mut found = Vec::new();
        let mut faults = Vec::new();
        for named in &self.0 {
            match named.value(USE_CLIENT_SECRETS, name) {
                Ok(value) => found.push((&named.key.name, value)),
                Err(fault) => faults.push(fault),
            }
        }
        let Some(&(first, value)) = found.first() else {
            return Err(if self.0.is_empty() { no_sources(name) } else { faults.join(", or ") });
        };
        match found.iter().find(|(_, other)| other.expose_secret() != value.expose_secret()) {
            Some((second, _)) => Err(format!(
                "the Secrets {first} and {second} have different values under {name}; remove one"
            )),
            None => Ok(value),
        }
    }
}

fn no_sources(name: &str) -> String {
    format!(
        "spec.secretsFrom is empty; list there a Secret with the key {name} and the label \
         {USE_LABEL}={USE_CLIENT_SECRETS}"
    )
}
