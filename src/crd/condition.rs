//! Finds a condition in a status.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

/// The condition of this type, if it stands.
pub fn condition<'c>(conditions: &'c [Condition], type_: &str) -> Option<&'c Condition> {
    conditions.iter().find(|condition| condition.type_ == type_)
}
