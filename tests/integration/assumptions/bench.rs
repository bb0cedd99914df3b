//! An environment behind a proxy for `keenauth doctor` to look at, and what it reports.

use serde_json::{Value, json};

use crate::{
    operator::scene::{application, database, document, github, shared_service, with},
    support::{Cmd, Environment, Output, Proxy, unique},
};

/// In the keys, names, settings and secret of a filled environment.
pub const MARKER: &str = "marker-7f3a";

pub struct Bench {
    name: String,
    /// Reached directly.
    pub real: Environment,
    pub proxy: Proxy,
    /// The key that commands are given.
    pub key: String,
}

impl Bench {
    pub fn empty() -> Self {
        let name = unique("doctor");
        let real = shared_service().environment(&name);
        Self { name, key: real.key.clone(), real, proxy: shared_service().proxy() }
    }

    pub fn filled() -> Self {
        let bench = Self::empty();
        let resources = [
            with(database(MARKER, MARKER), "settings", json!({"tenant": MARKER})),
            github(MARKER),
            with(application(MARKER, MARKER), "connections", json!(["github"])),
        ];
        bench.real.apply_with(&document(&resources), false, &[("github", MARKER)]);
        bench
    }

    /// With a key that may read only these kinds, and write none.
    pub fn reading(self, kinds: &[&str]) -> Self {
        let scopes = kinds.iter().chain(&["config"]);
        let permissions: Vec<String> = scopes.map(|scope| format!("{scope}:read")).collect();
        let permissions: Vec<&str> = permissions.iter().map(String::as_str).collect();
        Self { key: shared_service().create_key(&self.name, &permissions), ..self }
    }

    pub fn keenauth(&self, words: &str) -> Cmd {
        Environment::new(&self.proxy.url(), &self.key).keenauth(&[]).args(words.split(' '))
    }

    #[track_caller]
    pub fn report(&self, words: &str) -> Report {
        Report::of(self.keenauth(words).args(["-o", "json"]).output())
    }

    pub fn plans(&self) -> usize {
        self.proxy.count("POST", "/config-plans")
    }

    pub fn applies(&self) -> usize {
        self.proxy.count("POST", "/apply")
    }

    /// The key of the scratch connection, if the environment has one.
    pub fn scratch_key(&self) -> Option<String> {
        let export = self.real.export();
        let mut keys = export["resources"].as_array()?.iter().filter_map(|it| it["key"].as_str());
        keys.find(|key| key.starts_with("keenauth-doctor-")).map(Into::into)
    }
}

#[derive(Debug)]
pub struct Report {
    rows: Vec<Value>,
    pub output: Output,
}

impl Report {
    /// Also checks the exit code, and that nothing of the environment was printed.
    #[track_caller]
    pub fn of(output: Output) -> Self {
        let Output { code, stdout, stderr } = &output;
        let json: Value = serde_json::from_str(stdout).unwrap_or_else(|_| panic!("{stderr}"));
        let rows = json["assumptions"].as_array().expect("rows").clone();
        let has_difference = rows.iter().any(|row| row["result"] == "differs");
        assert_eq!(*code, Some(has_difference.into()), "{stderr}");
        assert!(!stdout.contains(MARKER) && !stderr.contains(MARKER), "{stdout}{stderr}");
        Self { rows, output }
    }

    /// The names of the rows with this result.
    pub fn with(&self, result: &str) -> Vec<&str> {
        let rows = self.rows.iter().filter(|row| row["result"] == result);
        rows.map(|row| row["name"].as_str().expect("a name")).collect()
    }

    #[track_caller]
    pub fn assert_holds(&self, name: &str) {
        assert_eq!(self.row(name)["result"], "holds", "{:#}", self.row(name));
    }

    #[track_caller]
    pub fn assert_not_checked(&self, name: &str, why: &str) {
        let row = self.row(name);
        let says_why = row["reason"].as_str().is_some_and(|reason| reason.contains(why));
        assert!(row["result"] == "not checked" && says_why, "expected {why:?}: {row:#}");
    }

    fn row(&self, name: &str) -> &Value {
        self.rows.iter().find(|row| row["name"] == name).expect("such a row")
    }
}
