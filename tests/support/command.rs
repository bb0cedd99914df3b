//! Runs a program with our binaries and the pinned tools on its PATH, and with nothing of the
//! caller's environment that could lead it to a real cluster or a real Keenauth.

use std::{
    env,
    ffi::{OsStr, OsString},
    fmt,
    io::Write,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
};

use serde_json::Value;

use super::{Pipe, Process, binaries, repository, sandbox};

/// A command line that can be run any number of times, by default in the repository's root.
#[derive(Clone, Debug)]
pub struct Cmd {
    program: OsString,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    dir: PathBuf,
    stdin: Vec<u8>,
    stdout: Option<Pipe>,
    stderr: Option<Pipe>,
}

#[derive(Clone, Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Cmd {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let (program, dir) = (program.as_ref().into(), repository(""));
        Self { program, args: vec![], env: vec![], dir, stdin: vec![], stdout: None, stderr: None }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Adds `--name=value`.
    pub fn flag(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut flag = OsString::from(format!("--{name}="));
        flag.push(value);
        self.arg(flag)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().into()));
        self
    }

    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.dir = dir.as_ref().into();
        self
    }

    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.stdin = input.into();
        self
    }

    /// Sends its stdout to `pipe`, so that none is kept.
    pub fn stdout(mut self, pipe: Pipe) -> Self {
        self.stdout = Some(pipe);
        self
    }

    /// Sends its stderr to `pipe`, so that none is kept.
    pub fn stderr(mut self, pipe: Pipe) -> Self {
        self.stderr = Some(pipe);
        self
    }

    /// Runs it to its end, whatever that is.
    #[track_caller]
    pub fn output(&self) -> Output {
        let child = self.start(Stdio::piped(), Stdio::piped());
        let output = child.wait_with_output().expect("a child of ours");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Output { code: output.status.code(), stdout, stderr }
    }

    /// Its stdout. It must succeed.
    #[track_caller]
    pub fn ok(&self) -> String {
        let Output { code, stdout, stderr } = self.output();
        assert!(code == Some(0), "`{self}` ended with {code:?}:\n{stdout}{stderr}");
        stdout
    }

    /// Its stdout as JSON. It must succeed.
    #[track_caller]
    pub fn json(&self) -> Value {
        let text = self.ok();
        serde_json::from_str(&text).unwrap_or_else(|error| panic!("`{self}`: {error}:\n{text}"))
    }

    /// Its stderr. It must fail.
    #[track_caller]
    pub fn fails(&self) -> String {
        let Output { code, stdout, stderr } = self.output();
        assert!(code != Some(0), "`{self}` should have failed:\n{stdout}{stderr}");
        stderr
    }

    /// Starts it in the background.
    #[track_caller]
    pub fn spawn(self) -> Process {
        Process::start(self)
    }

    /// The PATH that every command gets.
    pub fn path() -> OsString {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let ours = [binaries()].into_iter().chain(sandbox::tools());
        env::join_paths(ours.chain(env::split_paths(&inherited))).expect("a PATH")
    }

    #[track_caller]
    pub(super) fn start(&self, stdout: Stdio, stderr: Stdio) -> Child {
        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(&self.dir).process_group(sandbox::process_group());
        command.env_clear().env("PATH", Self::path());
        command.env("HOME", sandbox::home()).env("TMPDIR", sandbox::home()).envs(self.env.clone());
        let stdout = self.stdout.as_ref().map_or(stdout, Pipe::stdio);
        let stderr = self.stderr.as_ref().map_or(stderr, Pipe::stdio);
        let started = command.stdin(Stdio::piped()).stdout(stdout).stderr(stderr).spawn();
        let mut child = started.unwrap_or_else(|error| {
            panic!("cannot start `{self}`: {error}; `make tools build` provides it")
        });
        let (mut pipe, input) = (child.stdin.take().expect("a pipe"), self.stdin.clone());
        // A program may end without reading its input, so a failed write means nothing.
        thread::spawn(move || pipe.write_all(&input));
        child
    }
}

impl fmt::Display for Cmd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.program.display())?;
        self.args.iter().try_for_each(|arg| write!(f, " {}", arg.display()))
    }
}
