//! How one of our objects names another, and how a message names a command for one.

use super::ObjectKey;
use crate::crd::KeenauthConfig;

pub fn environment_of(config: &KeenauthConfig) -> ObjectKey {
    let (namespace, name) = config.environment();
    ObjectKey::new(namespace, name)
}

/// The config that a plan's name, `<config>-<n>`, points at.
pub fn config_of(plan: &ObjectKey) -> ObjectKey {
    plan.sibling(plan.name.rsplit_once('-').map_or(&plan.name, |(config, _)| config))
}

/// A `kubectl keenauth` command that works from any current namespace.
pub fn command(verb: &str, object: &ObjectKey) -> String {
    format!("kubectl keenauth {verb} {} -n {}", object.name, object.namespace)
}
