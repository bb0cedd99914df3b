//! The name of a namespaced object.

use std::fmt;

use kube::Resource;

use crate::{crd::KeenauthConfig, document::Text};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: Text,
    pub name: Text,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    pub fn of(object: &impl Resource) -> Self {
        let meta = object.meta();
        Self::new(meta.namespace.as_deref().unwrap_or(""), meta.name.as_deref().unwrap_or(""))
    }

    pub fn of_environment(config: &KeenauthConfig) -> Self {
        let (namespace, name) = config.environment();
        Self::new(namespace, name)
    }

    /// Another object in the same namespace.
    pub fn sibling(&self, name: &str) -> Self {
        Self::new(&self.namespace, name)
    }

    /// The config that a plan's name, `<config>-<n>`, points at.
    pub fn config_of(&self, plan: &str) -> Self {
        self.sibling(plan.rsplit_once('-').map_or(plan, |(config, _)| config))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}
