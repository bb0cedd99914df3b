//! The real `keenauth serve`, and its environments as a holder of their keys sees them.

use std::{fs, path::Path};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Cmd, Http, Port, Process, Proxy, temp_dir};

pub struct Service {
    pub process: Process,
    port: Port,
    data: TempDir,
}

impl Service {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Starts it with more arguments, such as `["--plan-ttl", "2s"]`.
    pub fn start_with(args: &[&str]) -> Self {
        Self::start_from(Cmd::new("keenauth").arg("serve").args(args))
    }

    /// Starts a `keenauth serve` command that lacks only `--data` and `--listen`.
    pub fn start_from(serve: Cmd) -> Self {
        Self::start_on(serve, temp_dir())
    }

    fn start_on(serve: Cmd, data: TempDir) -> Self {
        let port = Port::reserve();
        let process = serve.flag("data", data.path()).flag("listen", port.address()).spawn();
        let service = Self { process, port, data };
        service.wait_until_ready();
        service
    }

    /// Starts it on a database made from an SQL dump, whose secrets are sealed with `secrets_key`.
    pub fn restore(dump: &str, secrets_key: &str) -> Self {
        let data = temp_dir();
        let database = rusqlite::Connection::open(data.path().join("keenauth.db"));
        database.expect("a database").execute_batch(dump).expect("a valid dump");
        fs::write(data.path().join("secrets.key"), secrets_key).expect("a file");
        Self::start_on(Cmd::new("keenauth").arg("serve"), data)
    }

    /// Kills it if it still runs, and starts it on the same port and data.
    pub fn restart(&self) {
        self.process.restart();
        self.wait_until_ready();
    }

    pub fn url(&self) -> String {
        self.port.url()
    }

    pub fn data(&self) -> &Path {
        self.data.path()
    }

    pub fn proxy(&self) -> Proxy {
        Proxy::to(&self.url())
    }

    /// `keenauth admin ARGS --data …`.
    pub fn admin(&self, args: &[&str]) -> Cmd {
        Cmd::new("keenauth").arg("admin").args(args).flag("data", self.data())
    }

    /// Creates an environment without limits, and a key with every permission.
    pub fn environment(&self, name: &str) -> Environment {
        self.environment_with(name, &[])
    }

    /// Creates one with more arguments, such as `["--stage", "staging", "--tier", "free"]`.
    pub fn environment_with(&self, name: &str, args: &[&str]) -> Environment {
        self.admin(&["create-environment", name]).args(args).ok();
        Environment::new(&self.url(), &self.create_key(name, &[]))
    }

    /// No `permissions` means all of them.
    pub fn create_key(&self, environment: &str, permissions: &[&str]) -> String {
        let permissions = permissions.iter().flat_map(|permission| ["--permission", permission]);
        let command = self.admin(&["create-key", "--environment", environment]).args(permissions);
        command.ok().trim().into()
    }

    fn wait_until_ready(&self) {
        let http = Http::new(&self.url());
        self.process.wait_until("the service to listen", || http.answers("/healthz"));
    }
}

#[derive(Clone, Debug)]
pub struct Environment {
    pub url: String,
    pub key: String,
    /// For any other call, with the key.
    pub http: Http,
}

impl Environment {
    pub fn new(url: &str, key: &str) -> Self {
        Self { url: url.into(), key: key.into(), http: Http::new(url).with_token(key) }
    }

    /// `keenauth ARGS`, pointed at this environment.
    pub fn keenauth(&self, args: &[&str]) -> Cmd {
        self.sign_in(Cmd::new("keenauth").args(args))
    }

    /// Any command, with the variables that name this environment.
    pub fn sign_in(&self, command: Cmd) -> Cmd {
        command.env("KEENAUTH_API_URL", &self.url).env("KEENAUTH_SECRET_KEY", &self.key)
    }

    #[track_caller]
    pub fn plan(&self, document: &Value, prune: bool) -> Value {
        self.http.post("/v1/config-plans", &json!({"document": document, "prune": prune})).ok()
    }

    /// Changes the environment directly, making up any secret that the plan needs.
    #[track_caller]
    pub fn apply(&self, document: &Value) -> Value {
        self.apply_with(document, false, &[])
    }

    /// The same, with `prune` and the client secrets of some connections as `(key, value)`.
    #[track_caller]
    pub fn apply_with(&self, document: &Value, prune: bool, secrets: &[(&str, &str)]) -> Value {
        let plan = self.plan(document, prune);
        let made_up = plan["warnings"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|warning| warning["code"] == "secret_required")
            .filter_map(|warning| Some((warning["key"].as_str()?, "set-outside-git")))
            .filter(|(key, _)| secrets.iter().all(|(given, _)| given != key));
        let pointer = "/spec/client_secret";
        let secrets: Vec<Value> = made_up
            .chain(secrets.iter().copied())
            .map(|(key, v)| json!({"kind": "connection", "key": key, "pointer": pointer, "value": v}))
            .collect();
        let path = format!("/v1/config-plans/{}/apply", plan["id"].as_str().expect("an id"));
        self.http.post(&path, &json!({"secrets": secrets})).ok()
    }

    #[track_caller]
    pub fn export(&self) -> Value {
        self.http.get("/v1/config-export").ok()
    }

    /// The exported spec of one resource.
    #[track_caller]
    pub fn spec(&self, kind: &str, key: &str) -> Option<Value> {
        let export = self.export();
        let mut resources = export["resources"].as_array().expect("resources").iter();
        resources.find(|it| it["kind"] == kind && it["key"] == key).map(|it| it["spec"].clone())
    }

    /// The whole management log.
    #[track_caller]
    pub fn log(&self) -> Vec<Value> {
        let (mut entries, mut query) = (Vec::new(), String::new());
        loop {
            let page = self.http.get(&format!("/v1/management-log{query}")).ok();
            entries.extend_from_slice(page["entries"].as_array().expect("entries"));
            let Some(cursor) = page["next_cursor"].as_str() else { return entries };
            query = format!("?cursor={cursor}");
        }
    }

    /// How many log entries have this type, such as `config_plan.created`.
    #[track_caller]
    pub fn count(&self, entry_type: &str) -> usize {
        self.log().iter().filter(|entry| entry["type"] == entry_type).count()
    }
}
