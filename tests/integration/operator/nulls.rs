//! `logo_url: null` clears the logo, however the config reaches the cluster.

use std::fs;

use serde_json::{Value, json};

use super::scene::*;
use crate::support::temp_dir;

fn with_logo() -> Scene<'static> {
    let logo =
        branding(json!({"logo_url": "https://example.com/logo.png", "primary_color": "#112233"}));
    Scene::holding(&[logo], json!({}))
}

fn manifest(scene: &Scene, clears: bool) -> Value {
    let spec = match clears {
        true => json!({"primary_color": "#112233", "logo_url": null}),
        false => json!({"primary_color": "#112233"}),
    };
    scene.manifest("looks", json!({"document": document(&[branding(spec)])}))
}

/// `send` takes the null or its absence to the cluster.
fn adding_the_null_clears_the_logo(scene: &Scene, send: impl Fn(bool)) {
    send(false);
    scene.wait("looks", "InSync");
    send(true);
    scene.wait_for_plan("looks-1", "AwaitingApproval");
    send(false);
    scene.wait("looks", "InSync");
    send(true);
    scene.settle("looks");
    assert_eq!(scene.keenauth.spec("branding", "default").unwrap()["logo_url"], Value::Null);
}

#[test]
fn by_client_side_and_server_side_apply() {
    for how in ["--server-side=false", "--server-side=true"] {
        let scene = with_logo();
        adding_the_null_clears_the_logo(&scene, |clears| {
            let apply = scene.admin.kubectl(&["apply", how, "-f", "-"]);
            apply.stdin(manifest(&scene, clears).to_string()).ok();
        });
    }
}

#[test]
fn by_helm() {
    let (scene, chart) = (with_logo(), temp_dir());
    fs::create_dir(chart.path().join("templates")).unwrap();
    fs::write(chart.path().join("Chart.yaml"), "{apiVersion: v2, name: looks, version: 1.0.0}")
        .unwrap();
    adding_the_null_clears_the_logo(&scene, |clears| {
        let yaml = serde_saphyr::to_string(&manifest(&scene, clears)).unwrap();
        fs::write(chart.path().join("templates/looks.yaml"), yaml).unwrap();
        scene.admin.helm(&["upgrade", "--install", "looks"]).arg(chart.path()).ok();
    });
}

#[test]
fn by_a_config_map() {
    let scene = with_logo();
    scene.put_spec("looks", spec_from("looks"));
    adding_the_null_clears_the_logo(&scene, |clears| {
        let yaml = serde_saphyr::to_string(&manifest(&scene, clears)["spec"]["document"]).unwrap();
        let map = json!({"kind": "ConfigMap", "metadata": {"name": "looks"}, "data": {"keenauth.yaml": yaml}});
        scene.admin.apply(&map);
    });
}

#[test]
fn a_null_in_an_outdated_annotation_is_not_brought_back() {
    let scene = with_logo();
    let apply = |args: &[&str], clears| {
        let apply = scene.admin.kubectl(&["apply", "-f", "-"]).args(args);
        apply.stdin(manifest(&scene, clears).to_string()).ok();
    };
    apply(&[], true);
    scene.wait_for_plan("looks-1", "AwaitingApproval");
    apply(&["--server-side", "--field-manager=flux", "--force-conflicts"], false);
    scene.wait("looks", "InSync");
    assert_eq!(scene.applies_sent(), 0);
}

#[test]
fn a_null_outlasts_status_writes_other_patches_and_a_restart() {
    let scene = with_logo();
    let logo = json!({"logo_url": "https://example.com/staging.png"});
    let overrides = json!([branding(json!({"logo_url": null}))]);
    let spec = json!({"document": document(&[branding(logo)]), "overrides": overrides});
    scene
        .admin
        .kubectl(&["apply", "-f", "-"])
        .stdin(scene.manifest("looks", spec).to_string())
        .ok();
    scene.settle("looks");
    scene.admin.patch(CONFIG, "looks", &json!({"spec": {"suspend": true}}));
    scene.wait("looks", "Suspended");
    scene.operator().restart();
    scene.admin.patch(CONFIG, "looks", &json!({"spec": {"suspend": false}}));
    scene.wait("looks", "InSync");
    let undone = scene.reviewer.kubectl(&["keenauth", "undo", "looks-1"]).output();
    assert!(undone.stdout.contains("staging.png") && undone.stderr.contains("spec.overrides"));
}

#[test]
fn by_a_config_map_of_a_file_that_powershell_saved() {
    let (scene, folder) = (with_logo(), temp_dir());
    let yaml = serde_saphyr::to_string(&manifest(&scene, true)["spec"]["document"]).unwrap();
    let text = format!("\u{feff}{}", yaml.replace('\n', "\r\n"));
    let file = folder.path().join("keenauth.yaml");
    fs::write(&file, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    scene.admin.kubectl(&["create", "configmap", "looks"]).flag("from-file", file).ok();
    scene.put_spec("looks", spec_from("looks"));
    assert_eq!(
        scene.settle("looks")["spec"]["changes"][0]["fields"][0]["pointer"],
        "/spec/logo_url"
    );
}
