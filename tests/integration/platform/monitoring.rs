//! The alerts, the dashboard and the metrics, as `promtool` judges them.

use std::{collections::BTreeSet, fs};

use serde_json::{Value, json};

use super::{
    files::{CHART, objects, read, template},
    markdown::Page,
};
use crate::{
    operator::scene::{Scene, application, document, github, with},
    support::{Cmd, temp_dir, wait_until},
};

/// The chart's object of this kind, with all of the monitoring on.
fn rendered(kind: &str) -> Value {
    let on =
        ["serviceMonitor", "alerts", "dashboard"].map(|it| format!("monitoring.{it}.enabled=true"));
    let all = objects(&template().flag("set", on.join(",")).ok());
    all.into_iter().find(|object| object["kind"] == kind).unwrap()
}

fn check_rules(groups: &Value) -> String {
    let dir = temp_dir();
    fs::write(dir.path().join("rules.yaml"), groups.to_string()).unwrap();
    Cmd::new("promtool").args(["check", "rules", "rules.yaml"]).dir(dir.path()).ok()
}

fn dashboard_queries() -> Vec<String> {
    let text = rendered("ConfigMap")["data"]["keenauth-operator.json"].take();
    let dashboard: Value = serde_json::from_str(text.as_str().unwrap()).unwrap();
    let panels = dashboard["panels"].as_array().unwrap();
    let targets = panels.iter().flat_map(|panel| panel["targets"].as_array().unwrap());
    targets.map(|it| it["expr"].as_str().unwrap().replace("$__rate_interval", "5m")).collect()
}

#[test]
fn promtool_accepts_the_rules_that_the_chart_renders() {
    assert!(check_rules(&rendered("PrometheusRule")["spec"]).contains("8 rules found"));
}

#[test]
fn each_alert_fires_for_its_fault_and_not_otherwise() {
    let cases = "tests/integration/platform/alerts.test.yaml";
    assert!(Cmd::new("promtool").args(["test", "rules", cases]).ok().contains("SUCCESS"));
}

#[test]
fn every_query_of_the_dashboard_is_valid() {
    let queries = dashboard_queries().into_iter().enumerate();
    let rules: Vec<_> =
        queries.map(|(n, it)| json!({"record": format!("q{n}"), "expr": it})).collect();
    let found = format!("{} rules found", rules.len());
    assert!(check_rules(&json!({"groups": [{"name": "panels", "rules": rules}]})).contains(&found));
}

#[test]
fn the_service_monitor_selects_the_metrics_port() {
    let (monitor, service) = (rendered("ServiceMonitor"), rendered("Service"));
    assert_eq!(monitor["spec"]["selector"]["matchLabels"], service["metadata"]["labels"]);
    assert_eq!(monitor["spec"]["endpoints"][0]["port"], service["spec"]["ports"][0]["name"]);
}

#[test]
fn promtool_accepts_the_metrics_and_they_are_the_ones_that_we_chart_and_document() {
    let scene = Scene::with(json!({"driftInterval": "1s"}));
    scene.put("drifts", &[application("shop", "Shop")]);
    scene.settle("drifts");
    scene.keenauth.apply(&document(&[application("shop", "Renamed outside Git")]));
    scene.put("lacks", &[github("GitHub")]);
    scene.put("invalid", &[with(application("boat", "Boat"), "type", json!("boat"))]);
    let operator = scene.operator();
    for (series, count) in [
        (r#"keenauth_plans{phase="Pending""#, 2.0),
        (r#"keenauth_plans{phase="Applied""#, 1.0),
        (r#"keenauth_configs{reason="AwaitingApproval""#, 1.0),
        (r#"keenauth_environment_requests_total{call="apply",status="200""#, 1.0),
        ("keenauth_configs_drifted", 1.0),
        ("keenauth_configs_missing_secrets", 1.0),
        ("keenauth_configs_stalled", 1.0),
        ("keenauth_approval_policy_proven", 1.0),
    ] {
        wait_until(series, || operator.metric(series) == count);
    }
    wait_until("a plan to age", || {
        operator.metric("keenauth_oldest_waiting_plan_age_seconds") > 0.0
    });
    let metrics = operator.metrics();
    assert!(!metrics.contains(&scene.admin.namespace), "a label names an object:\n{metrics}");
    Cmd::new("promtool").args(["check", "metrics"]).stdin(metrics.as_str()).ok();

    let served =
        names(&metrics.lines().filter(|it| !it.starts_with('#')).collect::<Vec<_>>().join(" "));
    let page = Page::read("docs/monitoring.md").prose;
    assert_eq!(names(&page), served);
    let alerts = read(&format!("{CHART}/files/alerts.yaml"));
    assert_eq!(names(&(dashboard_queries().join(" ") + &alerts)), served);
    for alert in alerts.lines().filter_map(|line| line.split_once("- alert: ")) {
        assert!(page.contains(alert.1), "docs/monitoring.md lacks {}", alert.1);
    }
}

/// The metrics that a text names.
fn names(text: &str) -> BTreeSet<String> {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    let family = |word: &str| {
        let suffix = ["_bucket", "_count", "_sum"].iter().find_map(|it| word.strip_suffix(it));
        suffix.unwrap_or(word).to_owned()
    };
    words.filter(|word| word.starts_with("keenauth_")).map(family).collect()
}
