//! Documents and replies that are small to send and costly to read harm nobody else.

use std::io::Write;

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use super::{
    odd_metadata::{assert_no_content_is_logged, create_odd_config_maps},
    scene::*,
};
use crate::support::{Action, Pipe, User};

const MIB: usize = 1 << 20;

#[track_caller]
fn assert_within_256_mib(scene: &Scene) {
    let peak = scene.operator().process.peak_rss() as usize / MIB;
    assert!(peak < 256, "the operator took {peak} MiB");
}

/// `[0,0,…]`, of about this many bytes.
fn zeros(bytes: usize) -> String {
    format!("[{}0]", "0,".repeat(bytes / 2))
}

/// Creates a config whose ConfigMap is a few KB of gzip and millions of values. Returns their name.
fn put_gzipped_zeros(scene: &Scene, user: &User) -> &'static str {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    write!(gzip, r#"{{"resources":[],"x":{}}}"#, zeros(12 * MIB)).unwrap();
    let data = json!({"document": BASE64_STANDARD.encode(gzip.finish().unwrap())});
    user.create(&json!({"kind": "ConfigMap", "metadata": {"name": "zeros"}, "binaryData": data}));
    user.create(&scene.manifest("zeros", spec_from("zeros")));
    "zeros"
}

/// Creates a config that lists one ConfigMap many times, whose aliases are within the limit for
/// one file. Returns their name.
fn put_repeated_aliases(scene: &Scene, user: &User) -> &'static str {
    let aliases = ["*zeros"; 900].join(",");
    let data =
        json!({"document": format!("resources: []\nx: [&zeros {}, {aliases}]", zeros(2000))});
    user.create(&json!({"kind": "ConfigMap", "metadata": {"name": "aliases"}, "data": data}));
    let parts = vec![json!({"configMapRef": {"name": "aliases"}}); 12];
    user.create(&scene.manifest("aliases", json!({"documentFrom": parts})));
    "aliases"
}

/// Creates two configs, each with a very long key and an override that nearly matches it. Returns
/// their names.
fn put_misspelt_long_keys(scene: &Scene, user: &User) -> [&'static str; 2] {
    let key = "a".repeat(400_000);
    let mut spec = spec(&[application(&format!("{key}1"), "App")]);
    spec["overrides"] = json!([application(&format!("{key}2"), "Other")]);
    let names = ["misspelt-1", "misspelt-2"];
    for name in names {
        user.create(&scene.manifest(name, spec.clone()));
    }
    names
}

#[test]
fn the_documents_of_a_namespace_that_is_not_served_are_never_fetched() {
    let scene = Scene::idle(json!({}));
    let (api, outsider) = (scene.cluster.proxy(), scene.cluster.namespace("outsider"));
    let scene = scene.running_through(&api, &[&outsider]);
    let names = [put_gzipped_zeros(&scene, &outsider), put_repeated_aliases(&scene, &outsider)];
    let assert_refused_unread = || {
        for name in names {
            replan(&outsider, name);
            wait(&outsider, name, "OutOfScope");
            let fetches = api.count("GET", &outsider.path("ConfigMap", name));
            assert_eq!(fetches, 0, "the ConfigMap {name} was fetched");
        }
        assert_within_256_mib(&scene);
    };
    assert_refused_unread();
    scene.operator().restart();
    assert_refused_unread();
}

#[test]
fn an_override_that_misses_a_very_long_key_is_refused_while_health_checks_are_answered() {
    let scene = Scene::start();
    scene.operator().stays_healthy_during(|| {
        for name in put_misspelt_long_keys(&scene, &scene.admin) {
            scene.wait(name, "InvalidDocument");
        }
    });
}

#[test]
fn another_team_is_served_amid_costly_documents_odd_config_maps_and_unread_output() {
    let scene = Scene::idle(json!({}));
    let noisy = scene.cluster.namespace("noisy");
    scene.set_rules(json!({"allowedNamespaces": [{"name": noisy.namespace}]}));
    create_odd_config_maps(&noisy);
    let mut costly = vec![put_gzipped_zeros(&scene, &noisy), put_repeated_aliases(&scene, &noisy)];
    costly.extend(put_misspelt_long_keys(&scene, &noisy));
    let scene = scene.running_with(&[&noisy], |it| it.stdout(Pipe::unread()));
    let operator = scene.operator();

    operator.stays_healthy_during(|| {
        scene.put("login", &[database("db", "Users")]);
        scene.settle("login");
        for name in &costly {
            wait(&noisy, name, "InvalidDocument");
        }
    });
    assert_within_256_mib(&scene);

    // Each status is made outdated, so that a new one shows that its document was read again.
    operator.process.kill();
    let account = scene.cluster.operator_account().within(&noisy.namespace);
    for name in &costly {
        let outdated = json!({"status": {"observedGeneration": 0}});
        account.patch(CONFIG, &format!("{name}/status"), &outdated);
    }
    operator.restart();
    operator.stays_healthy_during(|| {
        for name in &costly {
            wait(&noisy, name, "InvalidDocument");
        }
    });
    assert_within_256_mib(&scene);
    assert_no_content_is_logged(&scene);
    assert!(operator.process.terminate().success());
}

/// Has the environment put 100 MiB of zeros into each reply to this call, at a place that takes
/// any JSON.
fn assert_a_reply_of_zeros_is_unreadable(method: &str, call: &str, place: &'static str) {
    let scene = Scene::idle(json!({}));
    scene.proxy.on_call(method, call, move || {
        Action::rewrite(move |mut reply| {
            let mut body: Value = reply.json();
            *body.pointer_mut(place).unwrap() = "ZEROS".into();
            reply.body = body.to_string().replace("\"ZEROS\"", &zeros(100 * MIB)).into();
            reply
        })
    });
    let scene = scene.running(&[]);
    scene.put("login", &[database("db", "Users")]);
    wait_that(&scene.admin, "login", |it| {
        assert_within_256_mib(&scene);
        ready(it).1.contains("unreadable")
    });
}

#[test]
fn an_export_of_a_hundred_mebibytes_of_zeros_is_unreadable_within_the_memory_limit() {
    assert_a_reply_of_zeros_is_unreadable("GET", "/config-export", "/resources");
}

#[test]
fn a_plan_of_a_hundred_mebibytes_of_zeros_is_unreadable_within_the_memory_limit() {
    assert_a_reply_of_zeros_is_unreadable("POST", "/config-plans", "/changes/0/spec");
}
