//! A real Kubernetes control plane: etcd, kube-apiserver and kube-controller-manager. It has no
//! node, so no pod runs.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use rcgen::KeyPair;
use reqwest::Certificate;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Cmd, Http, Port, Process, Proxy, User, temp_dir, unique, wait_until};

/// Who can sign in besides `admin`. They have no rights until [`User::grant`] gives them some.
pub const PEOPLE: [&str; 7] =
    ["reviewer", "reviewer-1", "reviewer-2", "reviewer-3", "author", "viewer", "outsider"];

pub struct ClusterOptions {
    /// Whether to install `config/cluster`.
    pub install: bool,
    /// kube-controller-manager's `--controllers`.
    pub controllers: &'static str,
}

impl Default for ClusterOptions {
    fn default() -> Self {
        Self { install: true, controllers: "garbagecollector,clusterrole-aggregation" }
    }
}

pub struct Cluster {
    pub controller_manager: Process,
    pub api_server: Process,
    pub etcd: Process,
    admin: User,
    certificate: Certificate,
    /// Part of every token, so that nobody else on the machine can guess one.
    salt: String,
    /// The API server's, etcd's, and that for etcd's peers.
    ports: [Port; 3],
    _dir: TempDir,
}

impl Cluster {
    /// The one cluster of this process. Keep to your own [`Cluster::namespace`] in it.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(Cluster::start);
        &SHARED
    }

    /// A cluster of your own, to break or to change as a whole.
    pub fn start() -> Self {
        Self::start_with(ClusterOptions::default())
    }

    pub fn start_with(options: ClusterOptions) -> Self {
        let dir = temp_dir();
        let ports = [Port::reserve(), Port::reserve(), Port::reserve()];
        let [api_port, etcd_port, peer_port] = &ports;
        let salt = format!("{:032x}", fastrand::u128(..));
        let ca = write_credentials(dir.path(), &salt);
        let certificate = Certificate::from_pem(&fs::read(&ca).expect("a file")).expect("PEM");
        let url = format!("https://{}", api_port.address());
        let http = Http::trusting(&url, Some(certificate.clone()));
        let admin = User::new("admin", http.with_token(&format!("admin-{salt}")), ca);

        let etcd = start_etcd(dir.path(), etcd_port, peer_port);
        let api_server = start_api_server(dir.path(), api_port, etcd_port);
        wait_until_ready(&api_server, &admin);
        // The garbage collector looks for new kinds only every 30 s, so it starts after them.
        if options.install {
            admin.kubectl(&["apply", "--server-side", "-k", "config/cluster"]).ok();
            admin.kubectl(&["wait", "--for=condition=Established", "crd", "--all"]).ok();
        }
        let controller_manager = start_controller_manager(&admin, options.controllers);
        let _dir = dir;
        let cluster =
            Self { controller_manager, api_server, etcd, admin, certificate, salt, ports, _dir };
        if options.install {
            cluster.wait_for_policies();
        }
        cluster
    }

    /// Holds every right, and works in the namespace `default`.
    pub fn admin(&self) -> User {
        self.admin.clone()
    }

    /// Creates a namespace named `prefix-N`, and returns the admin working in it.
    pub fn namespace(&self, prefix: &str) -> User {
        let name = unique(prefix);
        self.admin.create(&json!({"kind": "Namespace", "metadata": {"name": name}}));
        self.admin.within(&name)
    }

    /// One of [`PEOPLE`], working in the namespace `default`.
    pub fn user(&self, name: &str) -> User {
        assert!(PEOPLE.contains(&name), "{name} is not one of {PEOPLE:?}");
        self.admin.signed_in_as(name, &format!("{name}-{}", self.salt))
    }

    /// A service account, created if need be, working in its own namespace.
    pub fn service_account(&self, namespace: &str, name: &str) -> User {
        let admin = self.admin.within(namespace);
        if admin.find("ServiceAccount", name).is_none() {
            admin.apply(&json!({"kind": "ServiceAccount", "metadata": {"name": name}}));
        }
        let path = format!("{}/token", admin.path("ServiceAccount", name));
        let reply = admin.http.post(&path, &json!({"spec": {"expirationSeconds": 7 * 86_400}}));
        let token = reply.ok()["status"]["token"].take();
        let user = format!("system:serviceaccount:{namespace}:{name}");
        admin.signed_in_as(&user, token.as_str().expect("a token"))
    }

    /// The service account that the operator is shipped with.
    pub fn operator_account(&self) -> User {
        self.service_account("keenauth-system", "keenauth-operator")
    }

    /// A proxy in front of the API server, for [`User::through`].
    pub fn proxy(&self) -> Proxy {
        Proxy::trusting(&self.admin.http.url, Some(self.certificate.clone()))
    }

    /// Puts a custom resource straight into etcd, which is the only way to keep its UID.
    pub fn restore(&self, object: &Value) {
        let text = |pointer| object.pointer(pointer).and_then(Value::as_str).expect(pointer);
        let (group, _) = text("/apiVersion").split_once('/').expect("a group");
        let plural = format!("{}s", text("/kind").to_lowercase());
        let (namespace, name) = (text("/metadata/namespace"), text("/metadata/name"));
        let key = format!("/registry/{group}/{plural}/{namespace}/{name}");
        let etcdctl = Cmd::new("etcdctl").flag("endpoints", self.ports[1].url());
        etcdctl.args(["put", &key]).stdin(object.to_string()).ok();
    }

    /// Kills the API server if it still runs, and starts it on the same port and data.
    pub fn restart_api_server(&self) {
        self.api_server.restart();
        wait_until_ready(&self.api_server, &self.admin);
    }

    /// Waits until every change made so far to admission policies and bindings is in force.
    ///
    /// The API server loads them in the order written, so it is enough to see a new one at work.
    pub fn wait_for_policies(&self) {
        let name = unique("marker");
        let metadata = json!({"name": name});
        self.admin.create(&json!({
            "kind": "ValidatingAdmissionPolicy", "metadata": metadata,
            "spec": {
                "matchConstraints": {"resourceRules": [{
                    "apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"],
                    "resources": ["configmaps"], "resourceNames": [name],
                }]},
                "validations": [{"expression": "false"}],
            },
        }));
        self.admin.create(&json!({
            "kind": "ValidatingAdmissionPolicyBinding", "metadata": metadata,
            "spec": {"policyName": name, "validationActions": ["Deny"]},
        }));
        wait_until("the admission policies to come into force", || {
            let tried = self.admin.dry_run(&json!({"kind": "ConfigMap", "metadata": metadata}));
            tried.is_err_and(|refused| refused.message.contains("ValidatingAdmissionPolicy"))
        });
        self.admin.delete("ValidatingAdmissionPolicyBinding", &name);
        self.admin.delete("ValidatingAdmissionPolicy", &name);
    }
}

/// Writes the API server's keys and its list of users, and returns its certificate's path.
fn write_credentials(dir: &Path, salt: &str) -> PathBuf {
    let write = |name: &str, text: String| fs::write(dir.join(name), text).expect("a file");
    let tls = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).expect("a certificate");
    write("tls.crt", tls.cert.pem());
    write("tls.key", tls.signing_key.serialize_pem());
    let signer = KeyPair::generate().expect("a key");
    write("accounts.key", signer.serialize_pem());
    write("accounts.pub", signer.public_key_pem());
    let people = PEOPLE.map(|name| format!("{name}-{salt},{name},{name}\n")).concat();
    write("tokens.csv", format!("admin-{salt},admin,admin,system:masters\n{people}"));
    dir.join("tls.crt")
}

fn start_etcd(dir: &Path, clients: &Port, peers: &Port) -> Process {
    // The data is thrown away, and a busy disk would otherwise stall the API server.
    let etcd = Cmd::new("etcd")
        .arg("--unsafe-no-fsync")
        .flag("data-dir", dir.join("etcd"))
        .flag("listen-client-urls", clients.url())
        .flag("advertise-client-urls", clients.url())
        .flag("listen-peer-urls", peers.url())
        .flag("initial-advertise-peer-urls", peers.url())
        .flag("initial-cluster", format!("default={}", peers.url()))
        .spawn();
    let http = Http::new(&clients.url());
    etcd.wait_until("etcd to be healthy", || http.answers("/health"));
    etcd
}

fn start_api_server(dir: &Path, port: &Port, etcd: &Port) -> Process {
    Cmd::new("kube-apiserver")
        .flag("etcd-servers", etcd.url())
        .flag("bind-address", "127.0.0.1")
        .flag("advertise-address", "127.0.0.1")
        .flag("secure-port", port.number().to_string())
        .flag("endpoint-reconciler-type", "none")
        .flag("tls-cert-file", dir.join("tls.crt"))
        .flag("tls-private-key-file", dir.join("tls.key"))
        .flag("token-auth-file", dir.join("tokens.csv"))
        .flag("authorization-mode", "RBAC")
        .flag("service-account-key-file", dir.join("accounts.pub"))
        .flag("service-account-signing-key-file", dir.join("accounts.key"))
        .flag("service-account-issuer", format!("https://{}", port.address()))
        .flag("service-cluster-ip-range", "10.0.0.0/24")
        // Some distributions turn this on, so the shipped role has to be enough for it.
        .flag("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
        .spawn()
}

fn start_controller_manager(admin: &User, controllers: &str) -> Process {
    Cmd::new("kube-controller-manager")
        .flag("kubeconfig", admin.kubeconfig())
        .flag("controllers", controllers)
        .flag("leader-elect", "false")
        .flag("secure-port", "0")
        // Its default of 20 requests a second would slow tests and flatter us in benchmarks.
        .flag("kube-api-qps", "10000")
        .flag("kube-api-burst", "10000")
        .spawn()
}

fn wait_until_ready(api_server: &Process, admin: &User) {
    api_server.wait_until("the API server to be ready", || {
        admin.http.answers("/readyz") && admin.http.answers("/api/v1/namespaces/default")
    });
}
