//! An object as its JSON text. A list or a watch of these cannot be broken by one odd object, and
//! need not parse what is known already.

use std::collections::HashMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error},
};
use serde_json::value::RawValue;

use super::ObjectKey;

/// A `resourceVersion`. Those of one kind are ordered as numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u64);

impl Version {
    pub fn of(object: &impl kube::Resource) -> Self {
        Self::parse(object.meta().resource_version.as_deref())
    }

    pub fn parse(text: Option<&str>) -> Self {
        Self(text.and_then(|text| text.parse().ok()).unwrap_or(0))
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Debug)]
pub struct Raw {
    pub key: ObjectKey,
    pub version: Version,
    json: Box<RawValue>,
}

/// It gives only the place, since serde's own message can quote a value.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{key} cannot be read at byte {offset} of its JSON")]
pub struct Unreadable {
    key: ObjectKey,
    offset: usize,
}

impl Raw {
    pub fn parse<K: DeserializeOwned>(&self) -> Result<K, Unreadable> {
        serde_json::from_str(self.json.get())
            .or_else(|_| serde_json::from_str(&self.without_odd_managed_fields()))
            .map_err(|error| Unreadable { key: self.key.clone(), offset: error.column() })
    }

    /// One member, which may be readable even if the whole is not.
    pub fn part<T: DeserializeOwned>(&self, path: &[&str]) -> Option<T> {
        serde_json::from_str(self.member(path)?).ok()
    }

    fn member(&self, path: &[&str]) -> Option<&str> {
        let mut json = self.json.get();
        for name in path {
            let members: HashMap<String, &RawValue> = serde_json::from_str(json).ok()?;
            json = members.get(*name).copied()?.get();
        }
        Some(json)
    }

    /// Whoever may write an object may put entries there that the API server takes and we cannot
    /// parse, such as a time at the end of the year 9999. They say nothing about the object itself.
    fn without_odd_managed_fields(&self) -> String {
        /// An entry is parsed as deep as it lies in an object, since depth is limited.
        type AsDeep = [[[ManagedFieldsEntry; 1]; 1]; 1];
        let json = self.json.get();
        let Some(list) = self.member(&["metadata", "managedFields"]) else { return json.into() };
        let entries: Vec<&RawValue> = serde_json::from_str(list).unwrap_or_default();
        let readable: Vec<&str> = entries
            .into_iter()
            .map(RawValue::get)
            .filter(|entry| serde_json::from_str::<AsDeep>(&format!("[[[{entry}]]]")).is_ok())
            .collect();
        // The list is a slice of the whole.
        let start = list.as_ptr().addr() - json.as_ptr().addr();
        format!("{}[{}]{}", &json[..start], readable.join(","), &json[start + list.len()..])
    }
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Head {
            metadata: Identity,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Identity {
            name: String,
            namespace: String,
            resource_version: Option<String>,
        }
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let Head { metadata } = serde_json::from_str(json.get()).map_err(D::Error::custom)?;
        Ok(Self {
            key: ObjectKey::new(&metadata.namespace, &metadata.name),
            version: Version::parse(metadata.resource_version.as_deref()),
            json,
        })
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::ConfigMap;
    use kube::ResourceExt;

    use super::*;

    fn config_map(entry: &str, data: &str) -> Raw {
        let entries = format!(r#"[{{"manager":"kubectl"}},{entry}]"#);
        let metadata = format!(r#"{{"name":"a","namespace":"b","managedFields":{entries}}}"#);
        serde_json::from_str(&format!(r#"{{"data":{data},"metadata":{metadata}}}"#)).unwrap()
    }

    #[test]
    fn an_odd_entry_of_managed_fields_costs_only_that_entry() {
        let nested = |depth| format!("{}{{}}{}", r#"{"f:a":"#.repeat(depth), "}".repeat(depth));
        let deep = (120..130).chain([200]).map(|it| format!(r#"{{"fieldsV1":{}}}"#, nested(it)));
        for entry in deep.chain([r#"{"time":"9999-12-31T23:59:59Z"}"#.into()]) {
            let map: ConfigMap = config_map(&entry, r#"{"key":"value"}"#).parse().unwrap();
            assert_eq!(map.managed_fields()[0].manager.as_deref(), Some("kubectl"));
            assert_eq!(map.data.unwrap()["key"], "value");
        }
    }

    #[test]
    fn an_unreadable_object_is_named_and_not_quoted() {
        let error = config_map("{}", r#""MARKER""#).parse::<ConfigMap>().unwrap_err().to_string();
        assert!(error.starts_with("b/a cannot be read") && !error.contains("MARKER"), "{error}");
    }
}
