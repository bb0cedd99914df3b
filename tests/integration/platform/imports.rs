//! The files of `src/` import each other in one direction, and each layer keeps to its own.

use super::import_graph::Crate;
use crate::support::{repository, temp_dir};

/// A folder of `src/`, and the paths in our crate or in others that its files must not import.
const LAYERS: &[(&str, &[&str])] = &[
    ("document", &["crate::plan", "crate::api", "kube", "tokio", "std::fs"]),
    ("plan", &["crate::render", "crate::api", "kube", "tokio", "std::fs"]),
    ("render", &["crate::api", "kube", "tokio", "std::fs"]),
    ("service", &["crate::crd", "crate::operator", "crate::cli", "kube"]),
    ("policy", IO),
    ("cluster", &["crate::operator", "crate::cli"]),
    ("operator", &["crate::service", "crate::cli"]),
    ("operator/runtime", &["crate::crd", "crate::plan", "crate::policy", "crate::api"]),
    ("operator/claims", IO),
    ("operator/secrets", IO),
    ("operator/environment/rate_limit", IO),
    ("operator/environment/ignored.rs", IO),
    ("operator/config/decide", IO),
    ("operator/config/driver.rs", IO),
    ("cli", &["crate::operator"]),
];

/// All that reads a clock, a file or a socket, or waits.
const IO: &[&str] = &[
    "jiff::Timestamp::now",
    "std::time::Instant",
    "std::fs",
    "tokio",
    "reqwest",
    "kube::Api",
    "kube::Client",
    "crate::api::Client",
    "crate::cluster::Collection",
    "crate::cluster::flux",
    "crate::cluster::load",
    "crate::cluster::load_plan",
    "crate::operator::context",
    "crate::operator::environment::connection",
    "crate::operator::runtime::Writer",
];

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = Crate::read(&repository("src")).circles();
    assert!(circles.is_empty(), "these files import each other:\n{}", circles.join("\n"));
}

#[test]
fn no_layer_imports_what_it_must_not_know() {
    let source = Crate::read(&repository("src"));
    let mut found = Vec::new();
    for (folder, forbidden) in LAYERS {
        assert!(repository("src").join(folder).exists(), "src/{folder} is gone");
        for path in *forbidden {
            let files = source.importers(folder, path);
            found.extend(files.iter().map(|file| format!("{file} imports {path}")));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn imports_are_followed_through_re_exports_and_macros_but_not_into_tests() {
    let folder = temp_dir();
    std::fs::create_dir(folder.path().join("inner")).unwrap();
    for (name, text) in [
        ("lib.rs", "mod a; mod c; mod inner;"),
        ("a.rs", "use crate::inner; pub struct A(inner::Renamed);"),
        ("inner/mod.rs", "mod b; pub use b::B as Renamed;"),
        (
            "inner/b.rs",
            "use std::{self as s}; pub struct B; fn f() { m!(crate::a::A, s::fs::read); }",
        ),
        ("c.rs", "pub struct C(super::a::A); #[cfg(test)] mod tests { use std::fs; }"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let source = Crate::read(folder.path());
    assert_eq!(source.circles(), ["a.rs -> inner/b.rs -> a.rs"]);
    assert_eq!(source.importers("", "std::fs"), ["inner/b.rs"]);
    assert_eq!(source.importers("a.rs", "crate::inner::Renamed"), ["a.rs"]);
}
