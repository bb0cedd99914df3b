//! The name of a kind, and of a resource.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::document::Text;

/// Ordered as plans and exports are: what is referred to comes before what refers to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    EnvironmentSettings,
    IdentitySettings,
    Branding,
    Connection,
    Api,
    Application,
    /// A kind that the environment may know and we do not.
    Other(Text),
}

impl Kind {
    pub const KNOWN: &'static [Kind; 6] = &[
        Self::EnvironmentSettings,
        Self::IdentitySettings,
        Self::Branding,
        Self::Connection,
        Self::Api,
        Self::Application,
    ];

    pub fn as_str(&self) -> &str {
        match self {
            Self::EnvironmentSettings => "environment_settings",
            Self::IdentitySettings => "identity_settings",
            Self::Branding => "branding",
            Self::Connection => "connection",
            Self::Api => "api",
            Self::Application => "application",
            Self::Other(name) => name,
        }
    }

    /// A singleton always exists, and keeps the fields that a document leaves out.
    pub fn is_singleton(&self) -> bool {
        matches!(self, Self::EnvironmentSettings | Self::IdentitySettings | Self::Branding)
    }
}

impl From<&str> for Kind {
    fn from(name: &str) -> Self {
        let known = Self::KNOWN.iter().find(|kind| kind.as_str() == name);
        known.cloned().unwrap_or_else(|| Self::Other(name.into()))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Text::deserialize(deserializer)?.as_str().into())
    }
}

/// Which resource. Shown as `kind/key`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId {
    pub kind: Kind,
    pub key: Text,
}

impl ResourceId {
    pub fn new(kind: &Kind, key: &str) -> Self {
        Self { kind: kind.clone(), key: key.into() }
    }
}

impl fmt::Display for ResourceId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.key)
    }
}
