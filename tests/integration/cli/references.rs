//! What the commands say of references that do not hold.

use keenauth::plan::{self, State};
use serde_json::{Value, json};

use super::fixtures::*;
use crate::{
    engine::lenient,
    support::{Environment, Service},
};

fn orders(permission: &str) -> Value {
    let spec =
        json!({"name": "Orders", "identifier": "orders", "permissions": [{"name": permission}]});
    resource("api", "orders", spec)
}

fn client(permission: &str) -> Value {
    application("web", json!({"api_grants": [{"api": "orders", "permissions": [permission]}]}))
}

#[test]
fn validate_places_each_outside_reference_or_counts_it() {
    let folder = Folder::default();
    let outside = Vec::from_iter((0..108).map(|n| format!("c{n}")));
    let app = application("app", json!({"connections": outside}));
    let output =
        folder.json("a.json", &document([app.clone()])).offline("validate -f a.json").output();
    assert_eq!(output.stderr.matches("warning: a.json:").count(), 100, "{output:?}");
    assert_has(
        &output.stderr,
        "application/app /resources/0/spec/connections/7: names connection/c7",
    );
    assert_has(&output.stderr, "and 8 more references");

    // They must not crowd out a fault that is certain.
    folder.json("a.json", &document([app, orders("read"), client("write")]));
    assert_has(&folder.offline("validate -f a.json").fails(), "names a permission");
}

#[test]
fn a_dropped_permission_is_named_with_its_holder_if_the_key_may_read_that() {
    let (service, folder) = (Service::start(), Folder::default());
    let environment = service.environment("production");
    environment.apply(&document([orders("read"), client("read")]));
    folder.json("a.json", &document([orders("view")])).json("export.json", &environment.export());
    for words in ["plan -f a.json", "plan -f a.json --against export.json"] {
        let refusal = folder.online(&environment, words).fails();
        assert_has(&refusal, "drops the permission `read`, which application/web is still granted");
        assert_has(&refusal, "list both names");
    }
    let key = service.create_key("production", &["config:read", "api:read"]);
    let refusal = folder.online(&Environment::new(&service.url(), &key), "plan -f a.json").fails();
    assert_has(&refusal, "`read`, which another application is still granted");
}

#[test]
fn each_side_of_a_renamed_permission_knows_what_it_waits_for() {
    let export = document([orders("read"), client("read")]).try_into().unwrap();
    let state = State::from_export(&export).unwrap();
    for (resource, permission, is_ours) in
        [(orders("view"), "read", false), (client("view"), "view", true)]
    {
        let broken = plan::broken_references(&lenient(document([resource])), &state, false);
        let [only] = &broken[..] else { panic!("{broken:?}") };
        assert_eq!(format!("{} {}", only.holder, only.target), "application/web api/orders");
        assert_eq!(
            (only.permission.as_deref(), only.pointer.is_some()),
            (Some(permission), is_ours)
        );
    }
}
