//! Asks the API server whether the policy is there, and whether it works.

use k8s_openapi::api::admissionregistration::v1::{
    ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding,
};
use kube::{Api, Client, Resource, api::PostParams};

use crate::{
    cluster::Collection,
    crd::{Decision, KeenauthApproval, KeenauthApprovalSpec, names::APPROVAL_POLICY},
    plan::Digest,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    /// With the UIDs and generations of the policy and its binding.
    InForce {
        identity: String,
    },
    Ineffective,
    Absent,
}

pub(super) async fn probe(client: &Client) -> kube::Result<Finding> {
    let (policy, binding, is_refused) = tokio::try_join!(
        identity::<ValidatingAdmissionPolicy>(client),
        identity::<ValidatingAdmissionPolicyBinding>(client),
        refuses_forgery(client),
    )?;
    let (Some(policy), Some(binding)) = (policy, binding) else { return Ok(Finding::Absent) };
    if !is_refused {
        return Ok(Finding::Ineffective);
    }
    Ok(Finding::InForce { identity: format!("{policy} {binding}") })
}

async fn identity<K: Resource<DynamicType = ()>>(client: &Client) -> kube::Result<Option<String>> {
    let Some(object) = Collection::of::<K>(client, None).get(APPROVAL_POLICY).await? else {
        return Ok(None);
    };
    let uid: String = object.part(&["metadata", "uid"]).unwrap_or_default();
    let generation: i64 = object.part(&["metadata", "generation"]).unwrap_or_default();
    Ok(Some(format!("{uid}:{generation}")))
}

async fn refuses_forgery(client: &Client) -> kube::Result<bool> {
    let spec = KeenauthApprovalSpec {
        plan: "forged-0".into(),
        digest: Digest::of(b""),
        environment: format!("{}/forged", client.default_namespace()),
        decision: Decision::Approve,
        approver: "keenauth-operator:forgery".into(),
        comment: String::new(),
    };
    let forged = KeenauthApproval::new(&format!("forged-{:016x}", fastrand::u64(..)), spec);
    let dry_run = PostParams { dry_run: true, field_manager: None };
    match Api::default_namespaced(client.clone()).create(&dry_run, &forged).await {
        Ok(_) => Ok(false),
        Err(kube::Error::Api(status))
            if status.message.contains(&format!("'{APPROVAL_POLICY}'")) =>
        {
            Ok(true)
        }
        Err(error) => Err(error),
    }
}
