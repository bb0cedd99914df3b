//! What a config can own, and what its status keeps of the value.

use std::fmt;

use compact_str::format_compact;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::fields::string_schema;
use crate::{
    document::{Kind, Text},
    plan::Digest,
};

/// A whole resource, written `kind/key`, or one field of a singleton, written `kind.field`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Claim(Text);

string_schema!(Claim);

/// A claim, taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claimed<'a> {
    Resource { kind: Kind, key: &'a str },
    Field { kind: Kind, field: &'a str },
}

impl Claim {
    pub fn resource(kind: &Kind, key: &str) -> Self {
        Self(format_compact!("{kind}/{key}"))
    }

    pub fn field(singleton: &Kind, field: &str) -> Self {
        Self(format_compact!("{singleton}.{field}"))
    }

    pub fn claimed(&self) -> Claimed<'_> {
        if let Some((kind, field)) = self.0.split_once('.')
            && Kind::from(kind).is_singleton()
        {
            return Claimed::Field { kind: kind.into(), field };
        }
        let (kind, key) = self.0.split_once('/').unwrap_or((&self.0, ""));
        Claimed::Resource { kind: kind.into(), key }
    }

    pub fn kind(&self) -> Kind {
        let (Claimed::Resource { kind, .. } | Claimed::Field { kind, .. }) = self.claimed();
        kind
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What the environment had under a claim when the config last agreed with it. Anything else there
/// was changed outside Git.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Baseline {
    /// The start of the value's hash.
    Hash(u64),
    /// It was applied, and has not been seen to match the document yet.
    Unseen,
    /// It was there before pruning began.
    Found,
}

string_schema!(Baseline);

impl Baseline {
    pub fn of(value_hash: &Digest) -> Self {
        Self::parse(&value_hash.hex()[..16])
    }

    fn parse(text: &str) -> Self {
        match text {
            "found" => Self::Found,
            _ => u64::from_str_radix(text, 16).map_or(Self::Unseen, Self::Hash),
        }
    }
}

impl Serialize for Baseline {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Hash(hash) => serializer.collect_str(&format_args!("{hash:016x}")),
            Self::Unseen => serializer.serialize_str(""),
            Self::Found => serializer.serialize_str("found"),
        }
    }
}

impl<'de> Deserialize<'de> for Baseline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::parse(&Text::deserialize(deserializer)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_comes_apart_as_it_was_made() {
        for (kind, key) in [("application", "web"), ("api", "a.b/c"), ("some.kind", "key")] {
            let kind = Kind::from(kind);
            assert_eq!(Claim::resource(&kind, key).claimed(), Claimed::Resource { kind, key });
        }
        let (kind, field) = (Kind::Branding, "a/b.c");
        assert_eq!(Claim::field(&kind, field).claimed(), Claimed::Field { kind, field });
    }

    #[test]
    fn a_baseline_is_stored_as_it_was_read() {
        let json = r#"["","found","00ab000000000001"]"#;
        let baselines: Vec<Baseline> = serde_json::from_str(json).unwrap();
        assert_eq!(
            baselines,
            [Baseline::Unseen, Baseline::Found, Baseline::Hash(0xab000000000001)]
        );
        assert_eq!(serde_json::to_string(&baselines).unwrap(), json);
    }
}
