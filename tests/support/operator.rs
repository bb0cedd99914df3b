//! The real `keenauth-operator`, under a service account and never as the admin.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use serde_json::Value;

use super::{Cluster, Cmd, Http, Port, Process, User};

/// By default a kubelet gives up after three probes, ten seconds apart.
const LIVENESS: Duration = Duration::from_secs(30);
const BETWEEN_PROBES: Duration = Duration::from_millis(100);

pub struct Operator {
    pub process: Process,
    /// Its health and metrics server.
    pub http: Http,
    _port: Port,
}

impl Operator {
    /// Starts it as it is shipped and waits until it is ready. On the shared cluster, `args` must
    /// hold `--watch-namespace`.
    pub fn start(cluster: &Cluster, args: &[&str]) -> Self {
        Self::start_as(&cluster.operator_account(), args)
    }

    /// The same as `account`, such as `cluster.operator_account().through(&proxy)`.
    pub fn start_as(account: &User, args: &[&str]) -> Self {
        Self::start_from(account.command("keenauth-operator").args(args))
    }

    /// The same from a `keenauth-operator` command that lacks only `--listen`.
    pub fn start_from(command: Cmd) -> Self {
        let operator = Self::spawn(command);
        operator.wait_until_ready();
        operator
    }

    /// Starts a `keenauth-operator` command that lacks only `--listen`, and does not wait.
    pub fn spawn(command: Cmd) -> Self {
        let port = Port::reserve();
        let process = command.flag("listen", port.address()).spawn();
        Self { process, http: Http::new(&port.url()), _port: port }
    }

    #[track_caller]
    pub fn wait_until_ready(&self) {
        self.process.wait_until("the operator to be ready", || self.http.answers("/readyz"));
    }

    /// Kills it if it still runs, starts it again and waits until it is ready.
    pub fn restart(&self) {
        self.process.restart();
        self.wait_until_ready();
    }

    /// Does `work`, and fails if meanwhile `/healthz` stays unanswered for as long as it takes a
    /// kubelet to restart a pod.
    pub fn stays_healthy_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let (working, done) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                loop {
                    let reply = self.http.send("GET", "/healthz", |it| it.timeout(LIVENESS));
                    assert!(reply.expect("/healthz answers").is_success());
                    if done.recv_timeout(BETWEEN_PROBES) != Err(RecvTimeoutError::Timeout) {
                        break;
                    }
                }
            });
            // Dropped by a panic too, or the scope would never end.
            let _working = working;
            work()
        })
    }

    pub fn metrics(&self) -> String {
        self.http.get("/metrics").text()
    }

    /// The sum of the series that start with `prefix`, such as `keenauth_plans{phase="Pending"`.
    pub fn metric(&self, prefix: &str) -> f64 {
        let value = |line: &str| {
            let rest = line.strip_prefix(prefix)?;
            let whole_name = prefix.contains('{') || rest.starts_with([' ', '{']);
            rest.rsplit(' ').next().filter(|_| whole_name)?.parse::<f64>().ok()
        };
        self.metrics().lines().filter_map(value).sum()
    }

    /// The audit records that it has written in full.
    pub fn audit(&self) -> Vec<Value> {
        let stdout = self.process.stdout();
        let lines = stdout.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        lines.map(|line| serde_json::from_str(line).expect("a JSON record")).collect()
    }
}
