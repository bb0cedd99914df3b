//! The operator carries on from what a release has stored.
//!
//! `release-0.1.0.json` holds the objects as the API server gave them once that release's operator
//! had stopped, and `release-0.1.0.sql` the service's database. Neither ever changes. The plan
//! `login-1` was applied with a client secret, and `apps-1` waits with one of its two approvals.

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::scene::*;
use crate::support::{Cluster, Environment, Service};

const NAMESPACE: &str = "identity";
const STATE: &str = "keenauth-operator-state";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Release {
    taken_at: Timestamp,
    /// What the service's database has its secrets sealed with.
    secrets_key: String,
    /// Owners come before what they own.
    objects: Vec<Value>,
}

impl Release {
    /// As if it had been stored a minute ago, so that nothing has expired.
    fn load() -> (Self, Service) {
        let mut release: Self = serde_json::from_str(include_str!("release-0.1.0.json")).unwrap();
        let seconds = Timestamp::now().duration_since(release.taken_at).as_secs() - 60;
        let delay = SignedDuration::from_secs(seconds);
        release.objects.iter_mut().for_each(|object| postpone(object, delay));
        let since = &mut release.object(STATE)["data"]["policy-since"];
        *since = encode(&(decode(since).parse::<Timestamp>().unwrap() + delay).to_string());

        let (dump, millis) = (include_str!("release-0.1.0.sql"), delay.as_millis());
        let later =
            ["created_at", "expires_at", "applied_at"].map(|it| format!("{it} = {it} + {millis}"));
        let dump = format!("{dump}UPDATE plans SET {};", later.join(", "));
        let service = Service::restore(&dump, &release.secrets_key);
        (release, service)
    }

    fn object(&mut self, name: &str) -> &mut Value {
        self.objects.iter_mut().find(|it| it["metadata"]["name"] == name).unwrap()
    }

    /// Only what names a part of the original test bed is replaced: the environment's URL, and
    /// which admission policy was in force.
    fn restore<'a>(mut self, cluster: &'a Cluster, service: &'a Service) -> Scene<'a> {
        let admin = cluster.admin().within(NAMESPACE);
        admin.create(&json!({"kind": "Namespace", "metadata": {"name": NAMESPACE}}));
        let policy =
            ["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"].map(|kind| {
                let metadata = admin.get(kind, "keenauth-approvals")["metadata"].take();
                format!("{}:{}", metadata["uid"].as_str().unwrap(), metadata["generation"])
            });
        self.object(STATE)["data"]["policy"] = encode(&policy.join(" "));
        let key = decode(&self.object("production")["data"]["KEENAUTH_SECRET_KEY"]);
        let keenauth = Environment::new(&service.url(), &key);
        let scene = Scene::unconnected(cluster, service, admin, keenauth);
        for mut object in self.objects {
            if object["kind"] == ENVIRONMENT {
                object["spec"]["url"] = scene.proxy.url().into();
            }
            if object["kind"] == "Secret" {
                scene.admin.create(&object);
            } else {
                cluster.restore(&object);
            }
        }
        scene
    }
}

/// Moves every time in `value`. None is part of a seal or a digest.
fn postpone(value: &mut Value, delay: SignedDuration) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| postpone(it, delay)),
        Value::Object(members) => members.values_mut().for_each(|it| postpone(it, delay)),
        Value::String(text) => {
            if let Ok(time) = text.parse::<Timestamp>() {
                *text = (time + delay).to_string();
            }
        }
        _ => {}
    }
}

fn encode(text: &str) -> Value {
    BASE64_STANDARD.encode(text).into()
}

fn decode(entry: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(entry.as_str().unwrap()).unwrap()).unwrap()
}

#[test]
fn after_an_upgrade_nothing_is_planned_again_and_the_waiting_plan_can_be_applied() {
    let (cluster, (release, service)) = (Cluster::start(), Release::load());
    let scene = release.restore(&cluster, &service);
    let plans =
        || Vec::from_iter(scene.admin.list(PLAN).iter().map(|it| it["metadata"]["uid"].clone()));
    let stored_plans = plans();
    let applied = scene.admin.get(CONFIG, "login")["status"]["lastApplied"].take();

    // A new generation of the same spec, so that a status shows when the config was judged anew.
    for config in ["login", "apps"] {
        for suspend in [true, false] {
            scene.admin.patch(CONFIG, config, &json!({"spec": {"suspend": suspend}}));
        }
    }
    let _operator = scene.operator_as(&cluster.operator_account(), &[], &[]);
    let login = scene.wait("login", "InSync");
    assert_eq!(login["status"]["lastApplied"], applied);
    assert_eq!(login["status"]["conditions"].as_array().unwrap().len(), 1, "{:#}", login["status"]);
    assert_says(&scene.wait_for_plan("apps-1", "AwaitingApproval"), "Ready", &["1 of 2"]);

    scene.settle("apps");
    assert_eq!(scene.keenauth.spec("application", "web").unwrap()["name"], "Web");
    assert_eq!(plans(), stored_plans);
    assert_eq!((scene.plans_requested(), scene.applies_sent()), (0, 1));

    // The secret's fingerprint is still understood, so a new value is a rotation.
    scene.supply(json!({"GITHUB": "the-second-value"}));
    let rotation = scene.wait_for_plan("login-2", "AwaitingApproval");
    assert_eq!(rotation["spec"]["secretWrites"][0]["reason"], "Rotation");
}
