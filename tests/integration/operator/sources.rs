//! Documents from a Flux source, whose artifact server is a loopback one of ours.

use std::sync::Once;

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::{Builder, EntryType, Header};

use super::scene::*;
use crate::support::{Action, Cluster, Proxy, Reply, wait_until};

/// As much of Flux's definition as the operator reads.
fn define_git_repository() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let name = "gitrepositories.source.toolkit.fluxcd.io";
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name},
            "spec": {
                "group": "source.toolkit.fluxcd.io", "scope": "Namespaced",
                "names": {"kind": "GitRepository", "plural": "gitrepositories"},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        });
        let admin = Cluster::shared().admin();
        admin.kubectl(&["apply", "-f", "-"]).stdin(definition.to_string()).ok();
        admin.kubectl(&["wait", "--for=condition=Established", "crd", name]).ok();
    });
}

/// Holds `identity/keenauth.yaml`, and a link to a file outside.
fn archive(connection_name: &str) -> Vec<u8> {
    archive_of([("identity/keenauth.yaml".into(), database("db", connection_name))])
}

/// Holds a document of one resource at each path, and the link.
fn archive_of(files: impl IntoIterator<Item = (String, Value)>) -> Vec<u8> {
    let mut archive = Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut header = Header::new_gnu();
    for (path, resource) in files {
        let text = serde_saphyr::to_string(&document(&[resource])).unwrap();
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, path, text.as_bytes()).unwrap();
    }
    header.set_size(0);
    header.set_entry_type(EntryType::Symlink);
    archive.append_link(&mut header, "link.yaml", "../outside.yaml").unwrap();
    archive.into_inner().unwrap().finish().unwrap()
}

struct Source {
    scene: Scene<'static>,
    server: Proxy,
    /// Between the operator and the API server.
    api: Proxy,
}

impl Source {
    fn start() -> Self {
        define_git_repository();
        let api = Cluster::shared().proxy();
        let scene = Scene::idle(json!({"driftInterval": "1s"})).running_through(&api, &[]);
        Self { scene, server: Proxy::answering(|_| Reply::new(404, "")), api }
    }

    fn serve(&self, archive: &[u8]) {
        let archive = archive.to_vec();
        self.server.on(move |_| Action::Answer(Reply::new(200, archive.clone())));
    }

    fn announce(&self, archive: &[u8], revision: &str) {
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(archive)));
        let artifact = json!({"url": format!("{}/a.tar.gz", self.server.url()), "digest": digest, "revision": revision});
        let object = json!({
            "apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository",
            "metadata": {"name": "fleet"}, "status": {"artifact": artifact},
        });
        self.scene
            .admin
            .kubectl(&["apply", "--server-side", "-f", "-"])
            .stdin(object.to_string())
            .ok();
    }

    /// Writes the source's status as Flux does when it finds nothing new, and has every watch
    /// listed again. Returns once the operator has had a drift interval to act on that.
    fn touch_and_relist(&self) {
        let status = json!({"status": {"lastHandledReconcileAt": "now"}});
        self.scene.admin.patch("GitRepository", "fleet", &status);
        let watches = || {
            let records = self.api.records();
            records.iter().filter(|it| it.request.watches("gitrepositories")).count()
        };
        let before = watches();
        self.api.streams().expire_watches();
        wait_until("the sources to be listed and watched again", || watches() > before);
        self.scene.wait_for_exports(2);
    }

    fn read(&self, path: &str) {
        self.read_as("login", path);
    }

    fn read_as(&self, config: &str, path: &str) {
        let part = json!({"sourceRef": {"kind": "GitRepository", "name": "fleet", "path": path}});
        self.scene.put_spec(config, json!({"documentFrom": [part]}));
    }

    fn says(&self, reason: &str, text: &str) {
        wait_that(&self.scene.admin, "login", |it| {
            ready(it).0 == reason && ready(it).1.contains(text)
        });
    }
}

#[test]
fn each_revision_of_a_plain_file_becomes_a_plan_that_names_it() {
    let source = Source::start();
    source.read("./identity/keenauth.yaml");
    source.says("SourceUnavailable", "does not exist");
    for (name, revision) in [("Users", "main@sha1:1111"), ("People", "main@sha1:2222")] {
        source.serve(&archive(name));
        source.announce(&archive(name), revision);
        assert_eq!(source.scene.settle("login")["spec"]["revision"], revision);
        assert_eq!(source.scene.keenauth.spec("connection", "db").unwrap()["name"], name);
    }
}

#[test]
fn a_404_a_wrong_digest_a_link_and_a_path_that_leaves_the_archive_are_refused() {
    let source = Source::start();
    source.announce(&archive("Users"), "1");
    source.read("identity/keenauth.yaml");
    source.says("SourceUnavailable", "404");
    source.serve(&archive("Tampered"));
    source.announce(&archive("Users"), "2");
    source.says("SourceUnavailable", "does not match its digest");
    source.read("link.yaml");
    source.says("SourceUnavailable", "does not match its digest");
    source.serve(&archive("Users"));
    for (path, cause) in [
        ("identity/../../keenauth.yaml", "leaves the source"),
        ("/identity/keenauth.yaml", "leaves the source"),
        ("link.yaml", "no regular file"),
    ] {
        source.read(path);
        source.says("InvalidDocument", cause);
    }
    assert_eq!(source.scene.plans_requested(), 0);
}

#[test]
fn several_configs_share_one_download_of_each_artifact_until_there_is_a_new_one() {
    let (source, configs) = (Source::start(), ["one", "two", "three"]);
    for config in configs {
        source.read_as(config, &format!("{config}.yaml"));
        source.scene.wait(config, "SourceUnavailable");
    }
    let publish = |revision: &str| {
        let archive = archive_of(configs.map(|it| (format!("{it}.yaml"), database(it, revision))));
        source.serve(&archive);
        source.announce(&archive, revision);
        for config in configs {
            source.scene.wait_for_plan(&format!("{config}-{revision}"), "AwaitingApproval");
        }
    };
    let downloads = || source.server.records().len();
    publish("1");
    assert_eq!(downloads(), 1);
    source.touch_and_relist();
    assert_eq!(downloads(), 1);
    publish("2");
    assert_eq!(downloads(), 2);
}

#[test]
fn a_source_without_a_new_artifact_does_not_reset_the_wait_after_plans_that_came_to_nothing() {
    let source = Source::start();
    source.scene.proxy.on_call("POST", "/config-plans", || {
        Action::edit_json(|plan| plan["changes"][0]["action"] = json!("unheard-of"))
    });
    source.serve(&archive("Users"));
    source.announce(&archive("Users"), "1");
    source.read("identity/keenauth.yaml");
    source.says("Planning", "plans came to nothing");
    source.touch_and_relist();

    // The wait goes by this count, which a reset would start again.
    wait_that(&source.scene.admin, "login", |it| {
        ready(it).1.contains(&format!(" {} plans came to nothing", source.scene.plans_requested()))
    });
}
