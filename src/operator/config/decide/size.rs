//! Whether a config's object, and its plan's, can hold what their statuses keep of a document. It is
//! asked before anything is planned, since a status that cannot be stored would be found out only
//! after the apply.

use crate::{
    crd::{KeenauthConfigSpec, SecretPlace},
    document::{Document, secrets::placeholders},
    operator::claims::claims_of,
};

/// etcd takes 1.5 MiB. The rest is room for conditions, the plan's mirror and annotations.
const OBJECT_BYTES: usize = 1400 << 10;
/// What is left of that beside a plan's preview and its stored form.
const PLAN_STATUS_BYTES: usize = 900 << 10;
/// Client-side `kubectl apply` keeps a copy of a spec up to this size, in an annotation.
const LAST_APPLIED_BYTES: usize = 256 << 10;
/// The JSON around one override, one claim with its baseline, one kind and one known secret.
const PER_OVERRIDE: usize = 30;
const PER_CLAIM: usize = 22;
const PER_KIND: usize = 3;
const PER_SECRET: usize = 80;

pub(super) fn fits(spec: &KeenauthConfigSpec, document: &Document) -> bool {
    let mut spec_bytes = spec.document.as_ref().map_or(0, |inline| inline.size());
    for entry in &spec.overrides {
        spec_bytes += entry.kind.len() + entry.key.len() + entry.spec.size() + PER_OVERRIDE;
    }
    let copy_bytes = if spec_bytes <= LAST_APPLIED_BYTES { spec_bytes } else { 0 };
    let mut claim_bytes: usize =
        document.kinds().iter().map(|kind| kind.as_str().len() + PER_KIND).sum();
    let mut secret_bytes = 0;
    for resource in document.resources() {
        let id = &resource.id;
        for claim in claims_of(resource) {
            claim_bytes += claim.as_str().len() + PER_CLAIM;
        }
        for (pointer, _) in placeholders(&id.kind, &resource.spec) {
            secret_bytes +=
                SecretPlace::new(&id.kind, &id.key, &pointer).as_str().len() + PER_SECRET;
        }
    }
    spec_bytes + copy_bytes + claim_bytes + secret_bytes <= OBJECT_BYTES
        && secret_bytes <= PLAN_STATUS_BYTES
}
