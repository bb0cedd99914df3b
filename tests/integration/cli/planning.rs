//! `keenauth config plan` against the real service.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use serde_json::json;

use super::fixtures::*;
use crate::support::{Action, Environment, Reply, Service};

#[test]
fn json_is_the_plan_that_the_environment_stored_and_offline_agrees() {
    let (service, folder) = (Service::start(), Folder::default());
    let environment = service.environment("production");
    environment.apply(&document([database("db"), database("old")]));
    folder
        .json("a.json", &document([database("db"), github()]))
        .json("export.json", &environment.export());
    let plan = folder.online(&environment, "plan -f a.json --prune -o json").json();
    assert_eq!(
        plan,
        environment.http.get(&format!("/v1/config-plans/{}", plan["id"].as_str().unwrap())).ok()
    );
    let offline = folder.offline("plan -f a.json --prune -o json --against export.json").json();
    assert_eq!((&offline["summary"], &offline["warnings"]), (&plan["summary"], &plan["warnings"]));
    let text = folder.online(&environment, "plan -f a.json --prune").ok();
    assert_has(&text, "- connection/old  deletes the connection\n    - type: \"database\"");
    assert_has(&text, "Z (in ");
    assert_has(&text, "To apply it: keenauth config apply cfgp_");
    assert!(environment.spec("connection", "old").is_some());
}

#[test]
fn the_environments_refusal_is_placed_in_the_file() {
    let (service, folder) = (Service::start(), Folder::default());
    let environment = service.environment("production");
    folder.write("a.yaml", "resources:\n- kind: branding\n  key: default\n  spec:\n    logo: x\n");
    assert_has(
        &folder.online(&environment, "plan -f a.yaml").fails(),
        "a.yaml:5:5: branding/default /resources/0/spec/logo: is not a known field",
    );
    let reader =
        Environment::new(&service.url(), &service.create_key("production", &["config:read"]));
    folder.json("b.json", &document([database("db")]));
    assert_has(&folder.online(&reader, "plan -f b.json").fails(), "connection:read");
}

#[test]
fn without_a_url_nothing_is_sent_anywhere() {
    let folder = Folder::default();
    folder.json("a.json", &document([]));
    for words in ["plan -f a.json", "apply -f a.json --yes", "export"] {
        assert_has(
            &folder.offline(words).env("KEENAUTH_SECRET_KEY", "key").fails(),
            "KEENAUTH_API_URL is not set",
        );
    }
}

#[test]
fn a_rate_limit_is_waited_out_with_the_reason_unless_it_outlasts_the_timeout() {
    let (service, folder) = (Service::start(), Folder::default());
    let proxy = service.proxy();
    let environment = Environment::new(&proxy.url(), &service.environment("production").key);
    let limited = |seconds| {
        Action::Answer(
            Reply::from_json(429, &json!({"code": "rate_limited"}))
                .with_header("retry-after", seconds),
        )
    };
    let first = AtomicBool::new(true);
    proxy
        .on(move |_| if first.swap(false, Ordering::SeqCst) { limited("1") } else { Action::Pass });
    folder.json("a.json", &document([database("db")]));
    let output = folder.online(&environment, "plan -f a.json").output();
    assert_has(
        &output.stderr,
        "Trying again in 1s, because the environment answered 429 rate_limited",
    );
    assert_has(&output.stdout, "1 to create");
    let calls = proxy.records();
    assert!(calls[1].at - calls[0].at >= Duration::from_secs(1));

    proxy.on(move |_| limited("3600"));
    assert_has(
        &folder.online(&environment, "plan -f a.json").fails(),
        "in 1h, which is past --timeout",
    );
    assert_eq!(proxy.count("POST", "/config-plans"), 3);
}
