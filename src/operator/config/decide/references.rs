//! Says which other config a reference waits for, and how both can get on.

use crate::{cluster::ObjectKey, operator::conditions::listed, plan::BrokenReference};

/// `references` are those whose other end is another config's.
pub(super) fn advice(references: &[(BrokenReference, ObjectKey)]) -> String {
    if references.is_empty() {
        return "Apply the other resource first, or correct the document.".into();
    }
    let each = references.iter().map(|(reference, config)| describe(reference, config));
    let way = if references.iter().any(|(reference, _)| reference.permission.is_some()) {
        "To rename a permission, list both names in the API for one step, and remove the old one once \
         no application has it."
    } else {
        "Change that config first, or correct this one."
    };
    format!("It waits because {}. {way}", listed(each, "; "))
}

fn describe(reference: &BrokenReference, config: &ObjectKey) -> String {
    let BrokenReference { holder, target, permission, pointer } = reference;
    let is_ours = pointer.is_some();
    match (is_ours, permission) {
        (true, Some(name)) => {
            format!("{target} of the KeenauthConfig {config} lacks the permission {name}")
        }
        (true, None) => format!("the KeenauthConfig {config} has not created {target}"),
        (false, Some(name)) => {
            format!("{holder} of the KeenauthConfig {config} still has the permission {name}")
        }
        (false, None) => {
            format!("{holder} of the KeenauthConfig {config} still refers to {target}")
        }
    }
}
