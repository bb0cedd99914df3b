//! `keenauth config apply` against the real service.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::fixtures::*;
use crate::support::{Action, Cmd, Environment, Proxy, Service};

/// An environment behind a proxy, and a folder whose `a.json` is a document for it.
struct Bench {
    environment: Environment,
    proxy: Proxy,
    folder: Folder,
    _service: Service,
}

impl Bench {
    fn with(resources: impl IntoIterator<Item = Value>) -> Self {
        let (service, folder) = (Service::start(), Folder::default());
        let proxy = service.proxy();
        let environment = Environment::new(&proxy.url(), &service.environment("production").key);
        folder.json("a.json", &document(resources));
        Self { environment, proxy, folder, _service: service }
    }

    fn run(&self, words: &str) -> Cmd {
        self.folder.online(&self.environment, words)
    }

    /// The `secrets` of each apply call so far.
    fn sent(&self) -> Vec<Value> {
        let applies = self.proxy.records().into_iter().filter(|it| it.request.is("POST", "/apply"));
        applies.map(|it| it.request.json()["secrets"].take()).collect()
    }
}

#[test]
fn nothing_is_applied_without_a_yes() {
    let bench = Bench::with([database("db")]);
    assert_has(&bench.run("apply -f a.json").fails(), "pass --yes");
    assert_has(&bench.run("apply -f a.json").stdin("\n").fails(), "nothing was done");
    assert!(bench.sent().is_empty());
    assert_has(&bench.run("apply -f a.json").stdin("yes\r\n").ok(), "+ connection/db");
    assert!(bench.environment.spec("connection", "db").is_some());
    assert_has(&bench.run("apply -f a.json").ok(), "no changes, 1 unchanged");
    assert_eq!(bench.sent().len(), 1);
}

#[test]
fn a_secret_comes_from_its_variable_and_is_sent_only_when_the_plan_lists_it() {
    let bench = Bench::with([github()]);
    for blank in [
        bench.run("apply -f a.json --yes"),
        bench.run("apply -f a.json --yes").env("GITHUB_SECRET", ""),
    ] {
        assert_has(&blank.fails(), "connection/github: set the environment variable GITHUB_SECRET");
    }
    let apply = |words: &str, value: &str| {
        let output = bench
            .run(&format!("apply -f a.json --yes{words}"))
            .env("GITHUB_SECRET", value)
            .output();
        assert!(output.code == Some(0) && !format!("{output:?}").contains(value), "{output:?}");
    };
    apply("", "MARKER-1");
    let mut renamed = github();
    renamed["spec"]["name"] = "Octocat".into();
    bench.folder.json("a.json", &document([renamed]));
    apply("", "MARKER-2");
    apply(" --rotate connection/github", "MARKER-3");
    let values: Vec<Value> =
        bench.sent().iter().map(|secrets| secrets[0]["value"].clone()).collect();
    assert_eq!(values, [json!("MARKER-1"), Value::Null, json!("MARKER-3")]);
    assert_has(
        &bench.run("apply -f a.json --rotate connection/githb").fails(),
        "did you mean `github`?",
    );
}

#[test]
fn a_placeholder_cannot_name_the_environments_own_key() {
    let mut connection = github();
    connection["spec"]["client_secret"]["secret_ref"]["name"] = "KEENAUTH_SECRET_KEY".into();
    let bench = Bench::with([connection]);
    assert_has(&bench.run("apply -f a.json --yes").fails(), "is the environment's own key");
    assert!(bench.sent().is_empty());
}

#[test]
fn a_stored_plan_is_applied_once_and_not_when_it_is_stale() {
    let bench = Bench::with([database("db")]);
    let plan = || bench.run("plan -f a.json -o json").json()["id"].as_str().unwrap().to_owned();
    let (first, second) = (plan(), plan());
    assert_has(&bench.run(&format!("apply {first} --yes")).ok(), &format!("Applied {first}."));
    assert_has(&bench.run(&format!("apply {first} --yes")).fails(), "applied already");
    assert_has(
        &bench.run(&format!("apply {second} --yes")).fails(),
        "nothing was applied, so plan again",
    );
    assert_has(&bench.run("apply a.json").fails(), "write -f a.json");
}

#[test]
fn a_lost_reply_ends_in_one_apply_and_success() {
    let bench = Bench::with([database("db")]);
    let first = AtomicBool::new(true);
    bench.proxy.on(move |request| {
        match request.is("POST", "/apply") && first.swap(false, Ordering::SeqCst) {
            true => Action::DropReply,
            false => Action::Pass,
        }
    });
    assert_has(&bench.run("apply -f a.json --yes").ok(), "Applied cfgp_");
    assert_eq!((bench.sent().len(), bench.environment.count("config_plan.applied")), (2, 1));
}

#[test]
fn a_manifests_prune_is_shown_but_deletes_nothing_without_the_flag() {
    let bench = Bench::with([database("db")]);
    bench.environment.apply(&document([database("another-teams")]));
    bench.folder.write(
        "config.yaml",
        bench.run("manifest -f a.json --name a --environment b --prune").ok(),
    );
    let plan = bench.run("plan -f config.yaml").ok();
    assert_has(&plan, "The operator spares what other configs hold");
    assert!(!plan.contains("keenauth config apply"), "{plan}");
    bench.run("apply -f config.yaml --yes").ok();
    assert!(bench.environment.spec("connection", "another-teams").is_some());
    bench.run("apply -f config.yaml --yes --prune").ok();
    assert_eq!(bench.environment.spec("connection", "another-teams"), None);
}

#[test]
fn a_secret_is_sent_without_what_an_editor_adds_and_never_while_it_is_encrypted() {
    let bench = Bench::with([github()]);
    let apply = |value: &str| bench.run("apply -f a.json --yes").env("GITHUB_SECRET", value);
    let refusal = apply("ENC[AES256_GCM,data:MARKER,iv:a,tag:b,type:str]\n").fails();
    assert_has(&refusal, "GITHUB_SECRET is still encrypted by SOPS");
    assert!(bench.sent().is_empty() && !refusal.contains("MARKER"));
    apply("\u{feff} a\nb \r\n").ok();
    assert_eq!(bench.sent()[0][0]["value"], " a\nb ");
}
