//! What one run takes from the machine (processes, folders and ports), and how it is given back.

use std::{
    env,
    fs::Permissions,
    net::{Ipv4Addr, TcpListener, UdpSocket},
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use tempfile::TempDir;

/// `read` returns when our end of the pipe closes, which the kernel does even after SIGKILL.
/// A killed process can still finish one write, hence the second try.
const JANITOR: &str = r#"read -r _; kill -9 "-$1"; rm -rf "$2" || { sleep 1; rm -rf "$2"; }"#;

struct Sandbox {
    root: PathBuf,
    /// Leads the process group that every child joins, and keeps its id from being reused.
    leader: Child,
    _janitor: Child,
}

static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| {
    // It holds tokens and keys.
    let private = Permissions::from_mode(0o700);
    let root = tempfile::Builder::new().prefix("keenauth-").permissions(private).tempdir();
    let root = root.expect("a temporary folder").keep();
    let detach = |command: &mut Command| {
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().expect("sh and cat are installed")
    };
    let leader = detach(&mut Command::new("cat"));
    let group = leader.id().to_string();
    let janitor = detach(Command::new("sh").args(["-c", JANITOR, "janitor", &group]).arg(&root));
    Sandbox { root, leader, _janitor: janitor }
});

/// The process group that is killed when this process ends.
pub(super) fn process_group() -> i32 {
    SANDBOX.leader.id().cast_signed()
}

/// A home with no kube context, Helm settings or Git settings in it.
pub(super) fn home() -> &'static Path {
    &SANDBOX.root
}

/// A folder that goes when it is dropped, or else when this process ends.
pub fn temp_dir() -> TempDir {
    TempDir::with_prefix_in("tmp-", &SANDBOX.root).expect("a temporary folder")
}

/// `path`, taken from the root of the repository.
pub fn repository(path: impl AsRef<Path>) -> PathBuf {
    // Cargo does not rebuild a checkout that has moved, so what it says when it runs us comes first.
    let root = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&root).join(path)
}

/// The folder of our binaries: Cargo's for this profile, unless `KEENAUTH_BINARIES` names one.
pub fn binaries() -> PathBuf {
    env::var_os("KEENAUTH_BINARIES").map(PathBuf::from).unwrap_or_else(|| {
        let program = env::current_exe().expect("our own path");
        program.ancestors().nth(2).expect("a program that Cargo built").to_owned()
    })
}

/// The folders of the pinned tools. `KEENAUTH_KUBERNETES=1.30` puts that version's servers first.
pub(super) fn tools() -> Vec<PathBuf> {
    let older = env::var("KEENAUTH_KUBERNETES").ok().map(|version| {
        let folder = format!(".tools/kubernetes/{version}");
        let servers = repository(&folder).join("bin");
        assert!(servers.is_dir(), "no Kubernetes {version}; run `make {folder}/installed`");
        servers
    });
    older.into_iter().chain([repository(".tools/bin")]).collect()
}

/// `prefix-N`, with an N that this process has not used.
pub fn unique(prefix: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    format!("{prefix}-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// A loopback TCP port that stays ours while the server on it is down.
///
/// It lies below the range that the kernel gives to outgoing connections. Holding the UDP port of
/// the same number keeps every other test, in any process, from choosing it.
#[derive(Debug)]
pub struct Port(UdpSocket);

impl Port {
    pub fn reserve() -> Self {
        loop {
            let address = (Ipv4Addr::LOCALHOST, fastrand::u16(20_000..32_000));
            if let Ok(claim) = UdpSocket::bind(address)
                && TcpListener::bind(address).is_ok()
            {
                return Self(claim);
            }
        }
    }

    pub fn number(&self) -> u16 {
        self.0.local_addr().expect("a bound socket").port()
    }

    /// `127.0.0.1:PORT`.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.number())
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address())
    }
}
