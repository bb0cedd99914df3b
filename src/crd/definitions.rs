//! The CustomResourceDefinitions, with what their types cannot say.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSON, JSONSchemaProps, ValidationRule,
};
use kube::CustomResourceExt;

use super::{KeenauthApproval, KeenauthConfig, KeenauthEnvironment, KeenauthPlan};

pub fn definitions() -> [CustomResourceDefinition; 4] {
    let mut config = KeenauthConfig::crd();
    root(&mut config).x_kubernetes_validations = Some(vec![ValidationRule {
        rule: "self.metadata.name.size() <= 63".into(),
        message: Some(
            "the name has at most 63 characters, since its plans carry it as a label".into(),
        ),
        ..ValidationRule::default()
    }]);
    let all = [KeenauthEnvironment::crd(), config, KeenauthPlan::crd(), KeenauthApproval::crd()];
    all.map(|mut definition| {
        let fields = root(&mut definition).properties.as_mut();
        let status = fields.and_then(|fields| fields.get_mut("status")).expect("each has a status");
        // Flux and Helm take an object with no status for ready, so a new one must look unseen.
        status.default = Some(JSON(serde_json::json!({"observedGeneration": -1})));
        status.description = Some("What the operator has seen. Only it writes here.".into());
        definition
    })
}

fn root(definition: &mut CustomResourceDefinition) -> &mut JSONSchemaProps {
    let schema = definition.spec.versions[0].schema.as_mut();
    schema.and_then(|schema| schema.open_api_v3_schema.as_mut()).expect("each has a schema")
}
