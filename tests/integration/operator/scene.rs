//! One team's namespace, its environment behind a proxy, and an operator that watches it.

use std::sync::LazyLock;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::{
    Action, Cluster, Cmd, Environment, Operator, Proxy, Refused, Service, User, unique, wait_until,
};

pub const API_VERSION: &str = "config.keenauth.com/v1alpha1";
pub const CONFIG: &str = "KeenauthConfig";
pub const PLAN: &str = "KeenauthPlan";
pub const APPROVAL: &str = "KeenauthApproval";
pub const ENVIRONMENT: &str = "KeenauthEnvironment";
pub const USE: &str = "config.keenauth.com/use";
pub const REPLAN: &str = "reconcile.fluxcd.io/requestedAt";

pub fn shared_service() -> &'static Service {
    static SHARED: LazyLock<Service> = LazyLock::new(Service::start);
    &SHARED
}

pub struct Scene<'a> {
    pub cluster: &'a Cluster,
    pub service: &'a Service,
    /// The cluster's admin, in the team's namespace.
    pub admin: User,
    /// Holds the shipped approver role there.
    pub reviewer: User,
    /// The real environment, reached directly. The KeenauthEnvironment `production` goes by `proxy`.
    pub keenauth: Environment,
    pub proxy: Proxy,
    operator: Option<Operator>,
}

impl Scene<'static> {
    pub fn start() -> Self {
        Self::with(json!({}))
    }

    /// With these fields in the KeenauthEnvironment's spec.
    pub fn with(rules: Value) -> Self {
        Scene::idle(rules).running(&[])
    }

    /// With an environment that had these resources before the operator first saw it.
    pub fn holding(resources: &[Value], rules: Value) -> Self {
        let scene = Scene::idle(rules);
        scene.keenauth.apply(&document(resources));
        scene.running(&[])
    }

    pub fn idle(rules: Value) -> Self {
        Scene::on(Cluster::shared(), shared_service(), rules)
    }
}

impl<'a> Scene<'a> {
    /// Without an operator yet. The real environment has the namespace's name.
    pub fn on(cluster: &'a Cluster, service: &'a Service, rules: Value) -> Self {
        let admin = cluster.namespace("team");
        let keenauth = service.environment(&admin.namespace);
        let scene = Self::unconnected(cluster, service, admin, keenauth);
        scene.connect("production", &scene.proxy.url(), &scene.keenauth.key, rules);
        scene
    }

    /// In `admin`'s namespace, without an operator or a KeenauthEnvironment yet.
    pub fn unconnected(
        cluster: &'a Cluster,
        service: &'a Service,
        admin: User,
        keenauth: Environment,
    ) -> Self {
        let reviewer = admin.grant(&cluster.user("reviewer"), "keenauth-approver");
        Self { cluster, service, admin, reviewer, keenauth, proxy: service.proxy(), operator: None }
    }

    /// Starts the operator, which watches `others` too.
    pub fn running(self, others: &[&User]) -> Self {
        self.running_with(others, |command| command)
    }

    /// The same, with its command as `change` leaves it.
    pub fn running_with(mut self, others: &[&User], change: impl FnOnce(Cmd) -> Cmd) -> Self {
        let command = self.operator_command(&self.cluster.operator_account(), others);
        self.operator = Some(Operator::start_from(change(command)));
        self
    }

    /// The same, with `api` between it and the API server.
    pub fn running_through(self, api: &Proxy, others: &[&User]) -> Self {
        let account = self.cluster.operator_account().through(api);
        self.running_with(others, |command| command.env("KUBECONFIG", account.kubeconfig()))
    }

    pub fn operator_as(&self, account: &User, others: &[&User], args: &[&str]) -> Operator {
        Operator::start_from(self.operator_command(account, others).args(args))
    }

    fn operator_command(&self, account: &User, others: &[&User]) -> Cmd {
        let users = others.iter().copied().chain([&self.admin]);
        let namespaces = users.flat_map(|it| ["--watch-namespace", &it.namespace]);
        account.command("keenauth-operator").args(namespaces)
    }

    pub fn operator(&self) -> &Operator {
        self.operator.as_ref().expect("a running scene")
    }

    /// Creates or replaces a KeenauthEnvironment and its key.
    pub fn connect(&self, name: &str, url: &str, key: &str, mut spec: Value) {
        put_secret(&self.admin, name, "credentials", json!({"KEENAUTH_SECRET_KEY": key}));
        (spec["url"], spec["credentialsRef"]) = (url.into(), json!({"name": name}));
        self.admin.apply(&json!({"kind": ENVIRONMENT, "metadata": {"name": name}, "spec": spec}));
    }

    pub fn set_rules(&self, rules: Value) {
        self.admin.patch(ENVIRONMENT, "production", &json!({"spec": rules}));
    }

    pub fn manifest(&self, name: &str, mut spec: Value) -> Value {
        if spec["environmentRef"].is_null() {
            spec["environmentRef"] =
                json!({"name": "production", "namespace": self.admin.namespace});
        }
        json!({"apiVersion": API_VERSION, "kind": CONFIG, "metadata": {"name": name}, "spec": spec})
    }

    pub fn put_spec(&self, name: &str, spec: Value) {
        self.admin.apply(&self.manifest(name, spec));
    }

    /// Creates or replaces a config whose secrets are in the Secret `login`.
    pub fn put(&self, name: &str, resources: &[Value]) {
        self.put_spec(name, spec(resources));
    }

    pub fn supply(&self, values: Value) {
        put_secret(&self.admin, "login", "client-secrets", values);
    }

    pub fn annotate(&self, config: &str, name: &str, value: impl Into<Value>) {
        self.admin.patch(
            CONFIG,
            config,
            &json!({"metadata": {"annotations": {name: value.into()}}}),
        );
    }

    #[track_caller]
    pub fn wait(&self, config: &str, reason: &str) -> Value {
        wait(&self.admin, config, reason)
    }

    /// Waits until the config passes `test`, and fails as soon as an apply has been sent.
    #[track_caller]
    pub fn wait_unapplied(&self, config: &str, test: impl Fn(&Value) -> bool) -> Value {
        let seen = wait_that(&self.admin, config, |it| self.applies_sent() > 0 || test(it));
        assert_eq!(self.applies_sent(), 0, "an apply was sent");
        seen
    }

    /// Waits until the config passes `test`, and fails as soon as the namespace has a plan.
    #[track_caller]
    pub fn wait_unplanned(&self, config: &str, test: impl Fn(&Value) -> bool) -> Value {
        let has_plan = || !self.admin.list(PLAN).is_empty();
        let seen = wait_that(&self.admin, config, |it| has_plan() || test(it));
        assert!(!has_plan(), "a plan was made: {}", ready(&seen).1);
        seen
    }

    /// Waits until the config has this reason and this plan, and returns the plan.
    #[track_caller]
    pub fn wait_for_plan(&self, plan: &str, reason: &str) -> Value {
        let (config, _) = plan.rsplit_once('-').expect("a plan's name");
        wait_that(&self.admin, config, |it| {
            ready(it).0 == reason && it["status"]["plan"]["name"] == plan
        });
        self.admin.get(PLAN, plan)
    }

    #[track_caller]
    pub fn wait_for_phase(&self, plan: &str, phase: &str) -> Value {
        self.admin.wait_for(PLAN, plan, |it| it["status"]["phase"] == phase)
    }

    /// Returns the approval's name.
    #[track_caller]
    pub fn approve(&self, plan: &str) -> String {
        decide(&self.reviewer, &self.admin.get(PLAN, plan), json!({})).expect("an approval")
    }

    /// Approves the plan that the config comes to wait on, and returns it once it is applied.
    #[track_caller]
    pub fn settle(&self, config: &str) -> Value {
        let waiting = self.wait(config, "AwaitingApproval");
        let plan = waiting["status"]["plan"]["name"].as_str().expect("a plan");
        self.approve(plan);
        let applied = self.wait_for_phase(plan, "Applied");
        self.wait(config, "InSync");
        applied
    }

    /// The reason of an approval's verdict.
    #[track_caller]
    pub fn verdict(&self, approval: &str) -> String {
        let judged =
            self.admin.wait_for(APPROVAL, approval, |it| condition(it, "Counted").is_object());
        condition(&judged, "Counted")["reason"].as_str().expect("a reason").into()
    }

    pub fn plans_requested(&self) -> usize {
        self.proxy.count("POST", "/config-plans")
    }

    pub fn applies_sent(&self) -> usize {
        self.proxy.count("POST", "/apply")
    }

    /// Waits for more exports, which shows that drift intervals have passed.
    pub fn wait_for_exports(&self, more: usize) {
        let enough = self.proxy.count("GET", "/config-export") + more;
        wait_until("more exports", || self.proxy.count("GET", "/config-export") >= enough);
    }

    /// The notes of the Events with this reason, once there is one.
    #[track_caller]
    pub fn events(&self, reason: &str) -> Vec<String> {
        crate::support::wait_for(&format!("an Event {reason}"), || {
            let events = self.admin.list("Event").into_iter().filter(|it| it["reason"] == reason);
            let notes: Vec<_> =
                events.map(|it| it["message"].as_str().expect("a note").into()).collect();
            (!notes.is_empty()).then_some(notes)
        })
    }
}

pub fn put_secret(user: &User, name: &str, usage: &str, values: Value) {
    use base64::{Engine, prelude::BASE64_STANDARD};
    let encoded = values.as_object().expect("a map").iter().map(|(name, value)| {
        (name.clone(), Value::from(BASE64_STANDARD.encode(value.as_str().expect("text"))))
    });
    let data = Value::Object(encoded.collect());
    user.apply(&json!({"kind": "Secret", "metadata": {"name": name, "labels": {USE: usage}}, "data": data}));
}

/// A ConfigMap whose one entry is a document of these resources.
pub fn config_map(name: &str, resources: &[Value]) -> Value {
    let data = json!({"document": document(resources).to_string()});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

/// Asks for a new plan, and waits until the operator has taken the request.
#[track_caller]
pub fn replan(user: &User, config: &str) {
    let token = unique("replan");
    user.patch(CONFIG, config, &json!({"metadata": {"annotations": {REPLAN: token}}}));
    wait_that(user, config, |it| it["status"]["lastHandledReconcileAt"] == token);
}

/// An approval of `plan` by `user`, with `changes` to its spec.
pub fn decision(user: &User, plan: &Value, changes: Value) -> Value {
    let mut spec = json!({
        "plan": plan["metadata"]["name"], "digest": plan["spec"]["digest"],
        "environment": plan["spec"]["environment"], "decision": "Approve", "approver": user.name,
    });
    json_patch::merge(&mut spec, &changes);
    let metadata = json!({"name": unique("decision")});
    json!({"apiVersion": API_VERSION, "kind": APPROVAL, "metadata": metadata, "spec": spec})
}

/// Creates a [`decision`] as `user`, and returns its name.
pub fn decide(user: &User, plan: &Value, changes: Value) -> Result<String, Refused> {
    let created = user.try_create(&decision(user, plan, changes))?;
    Ok(created["metadata"]["name"].as_str().expect("a name").into())
}

/// Waits for a status of the config's current generation that has this reason.
#[track_caller]
pub fn wait(user: &User, config: &str, reason: &str) -> Value {
    wait_that(user, config, |it| ready(it).0 == reason)
}

/// Also checks, on every status that it sees, the rules that Flux and Helm rely on.
#[track_caller]
pub fn wait_that(user: &User, config: &str, test: impl Fn(&Value) -> bool) -> Value {
    user.wait_for(CONFIG, config, |it| {
        if it["status"]["observedGeneration"] != it["metadata"]["generation"] {
            return false;
        }
        let status = |type_| condition(it, type_)["status"].as_str();
        let states = (status("Ready"), status("Reconciling"), status("Stalled"));
        let (ready, waits, stalled) = (
            (Some("True"), None, None),
            (Some("False"), Some("True"), None),
            (Some("False"), None, Some("True")),
        );
        assert!([ready, waits, stalled].contains(&states), "{:#}", it["status"]);
        test(it)
    })
}

/// Null if there is none.
pub fn condition<'v>(object: &'v Value, type_: &str) -> &'v Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|it| it["type"] == type_).unwrap_or(&Value::Null)
}

/// The reason and the message of `Ready`.
pub fn ready(object: &Value) -> (&str, &str) {
    let text = |name| condition(object, "Ready")[name].as_str().unwrap_or_default();
    (text("reason"), text("message"))
}

#[track_caller]
pub fn assert_says(object: &Value, type_: &str, parts: &[&str]) {
    let message = condition(object, type_)["message"].as_str().unwrap_or_default();
    for part in parts {
        assert!(message.contains(part), "{type_} should say {part:?}: {:#}", object["status"]);
    }
}

/// The first time that the message of `Ready` gives.
#[track_caller]
pub fn time_in_message(object: &Value) -> Timestamp {
    let message = ready(object).1;
    let mut words = message.split(' ').map(|it| it.trim_matches(|c: char| !c.is_alphanumeric()));
    words.find_map(|word| word.parse().ok()).unwrap_or_else(|| panic!("no time in {message:?}"))
}

pub fn document(resources: &[Value]) -> Value {
    json!({"resources": resources})
}

pub fn spec(resources: &[Value]) -> Value {
    json!({"document": document(resources), "secretsFrom": [{"secretRef": {"name": "login"}}]})
}

/// The spec of a config whose document is in this ConfigMap.
pub fn spec_from(config_map: &str) -> Value {
    json!({"documentFrom": [{"configMapRef": {"name": config_map}}]})
}

pub fn pruning(kind: &str, resources: &[Value]) -> Value {
    json!({"document": {"kinds": [kind], "resources": resources}, "prune": true})
}

pub fn database(key: &str, name: &str) -> Value {
    json!({"kind": "connection", "key": key, "spec": {"type": "database", "strategy": "password", "name": name}})
}

/// Its secret has the name `GITHUB`.
pub fn github(name: &str) -> Value {
    json!({"kind": "connection", "key": "github", "spec": {
        "type": "social", "strategy": "github", "name": name,
        "client_secret": {"secret_ref": {"source": "env", "name": "GITHUB"}},
    }})
}

pub fn application(key: &str, name: &str) -> Value {
    json!({"kind": "application", "key": key, "spec": {"name": name, "type": "web"}})
}

pub fn branding(spec: Value) -> Value {
    json!({"kind": "branding", "key": "default", "spec": spec})
}

pub fn with(mut resource: Value, field: &str, value: Value) -> Value {
    resource["spec"][field] = value;
    resource
}

/// `applyWindows` with one that opens in half a year.
pub fn closed_window() -> Value {
    let month = (jiff::Zoned::now().month() + 5) % 12 + 1;
    json!([{"schedule": format!("0 0 1 {month} *"), "duration": "1h"}])
}

pub fn problem(status: u16, code: &str, message: &str) -> crate::support::Reply {
    crate::support::Reply::from_json(status, &json!({"code": code, "message": message}))
}

/// The environment's 503, with this `Retry-After`.
pub fn unavailable(retry_after: Option<&str>) -> Action {
    let reply = problem(503, "unavailable", "busy");
    Action::Answer(match retry_after {
        Some(seconds) => reply.with_header("retry-after", seconds),
        None => reply,
    })
}

/// The API server's refusal.
pub fn refusal(code: u16, message: &str) -> Action {
    let status = json!({"kind": "Status", "status": "Failure", "code": code, "message": message});
    Action::Answer(crate::support::Reply::from_json(code, &status))
}
