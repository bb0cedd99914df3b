//! `GET /v1/config-export`.

use serde_json::json;

use super::fixtures::*;
use crate::support::{Environment, Reply, Service};

fn export_unless(environment: &Environment, query: &str, etag: &str) -> Reply {
    let path = format!("{EXPORT}{query}");
    environment.http.send("GET", &path, |request| request.header("if-none-match", etag)).unwrap()
}

#[test]
fn an_export_is_in_canonical_order_and_warns_of_each_secret() {
    let (_service, environment) = start();
    environment.apply(&document([
        api("b", json!({})),
        confidential("z"),
        connection("a", json!({})),
    ]));
    let export = environment.export();
    let keys: Vec<&str> = items(&export["resources"]).iter().map(|it| text(&it["key"])).collect();
    assert_eq!(keys, ["default", "default", "default", "a", "z", "b"]);
    assert_eq!(items(&export["kinds"]).len(), 6);
    assert_eq!(export["resources"][3]["spec"].get("client_secret"), Some(&json!(null)));
    assert_eq!(export["resources"][4]["spec"]["client_secret"], placeholder("SECRET"));
    let warning = json!({"code": "secret_omitted", "kind": "connection", "key": "z", "pointer": "/spec/client_secret"});
    assert_eq!(export["warnings"], json!([warning]));
}

#[test]
fn kinds_narrow_an_export_and_the_permissions_that_it_needs() {
    let (service, _) = start();
    let key = service.create_key("test", &["config:read", "api:read", "branding:read"]);
    let get =
        |query: &str| Environment::new(&service.url(), &key).http.get(&format!("{EXPORT}{query}"));
    let export = get("?kinds=api,branding,api").ok();
    assert_eq!(export["kinds"], json!(["branding", "api"]));
    assert_eq!(items(&export["resources"]).len(), 1);
    assert_eq!(items(&get("").json()["required_permissions"]).len(), 7);
    for query in ["?kinds=apis", "?kinds=", "?kind=api", "?kinds=api&kinds=branding"] {
        assert_eq!(verdict(&get(query)), "400 malformed_request");
    }
}

#[test]
fn the_etag_holds_until_the_export_changes() {
    let (service, environment) = start();
    let first = environment.http.get(EXPORT);
    let etag = first.header("etag").unwrap();
    environment.plan(&document([api("a", json!({}))]), false);
    environment.apply(&first.json());
    service.restart();
    for held in [etag, &format!("W/{etag}"), &format!("\"other\", {etag}")] {
        let reply = export_unless(&environment, "", held);
        assert_eq!((reply.status, reply.header("etag"), reply.body.len()), (304, Some(etag), 0));
        assert_eq!(reply.header("keenauth-environment"), first.header("keenauth-environment"));
    }
    assert_eq!(export_unless(&environment, "?kinds=api", etag).status, 200);
    assert_eq!(export_unless(&service.environment("other"), "", etag).status, 200);

    environment.apply(&document([api("a", json!({}))]));
    let changed = export_unless(&environment, "", etag);
    assert_eq!(changed.status, 200);
    assert_eq!(export_unless(&environment, "", changed.header("etag").unwrap()).status, 304);
}

#[test]
fn only_an_unlimited_environment_says_that_it_has_no_plan_quota() {
    let service = Service::start();
    for (tier, quota) in [("unlimited", Some("none")), ("enterprise", None), ("free", None)] {
        let environment = service.environment_with(tier, &["--tier", tier]);
        for (held, status) in [("\"other\"", 200), ("*", 304)] {
            let reply = export_unless(&environment, "", held);
            assert_eq!((reply.status, reply.header("keenauth-plan-quota")), (status, quota));
        }
    }
}
