//! Finds and reads the files that a command is given.

use std::{
    collections::HashSet,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::document::{
    self, Excess, MAX_TEXT_BYTES, Parsed, Position, Positions, ReadBudget, ReadLimits, TextError,
    Value, pointer,
};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub(super) struct File {
    pub name: String,
    pub text: String,
    /// Worked out only when there is something to report.
    positions: OnceLock<Positions>,
}

/// A value, and where it is written.
#[derive(Clone)]
pub(super) struct Written {
    pub value: Value,
    pub file: usize,
    /// Which of the file's YAML documents.
    pub document: usize,
    pub pointer: String,
    /// Of that whole YAML document.
    pub altered_number: Option<Position>,
}

impl Written {
    pub fn member(&self, name: &str) -> Option<Self> {
        let value = self.value.get(name)?.clone();
        Some(Self { value, pointer: format!("{}/{name}", self.pointer), ..*self })
    }

    pub fn items(&self) -> impl Iterator<Item = Self> {
        self.value.items().iter().enumerate().map(|(index, value)| Self {
            value: value.clone(),
            pointer: format!("{}/{index}", self.pointer),
            ..*self
        })
    }

    /// `file:line:column` of what `within` points at in this value, or of the nearest thing
    /// around it that is written.
    pub fn place(&self, within: &str, files: &[File]) -> String {
        let file = &files[self.file];
        let positions = file.positions.get_or_init(|| Positions::of(&file.text));
        let path = pointer::segments(&self.pointer).chain(pointer::segments(within));
        place(&file.name, positions.find(self.document, path))
    }

    /// `file:line:column` of each name and value in it that kubectl would change.
    pub fn misread_by_kubectl(&self, files: &[File]) -> Vec<String> {
        let file = &files[self.file];
        let positions = file.positions.get_or_init(|| Positions::of(&file.text));
        let found = positions.misread_by_kubectl(self.document, pointer::segments(&self.pointer));
        found.into_iter().map(|position| place(&file.name, Some(position))).collect()
    }
}

pub(super) fn place(name: &str, position: Option<Position>) -> String {
    position.map_or(name.into(), |Position { line, column }| format!("{name}:{line}:{column}"))
}

pub(super) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The files named, with each folder replaced by its files but for those in `except`.
pub(super) fn list(paths: &[PathBuf], except: &[&Path]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if is_stdin(path) || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        let mut seen = except.iter().filter_map(|path| path.canonicalize().ok()).collect();
        walk(path, &mut seen, &mut files)?;
        ensure!(files.len() > before, "{} holds no .yaml, .yml or .json file", path.display());
    }
    Ok(files)
}

/// Folders inside it count too: with prune, a file that was passed over would turn into deletes.
fn walk(folder: &Path, seen: &mut HashSet<PathBuf>, files: &mut Vec<PathBuf>) -> Result<()> {
    let unreadable = |path: &Path| format!("cannot read {}", path.display());
    let entries = fs::read_dir(folder).and_then(|it| it.map(|e| Ok(e?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.with_context(|| unreadable(folder))?;
    paths.sort();
    for path in paths {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let extension = path.extension().unwrap_or_default();
        let is_text = EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        let wanted = path.is_dir() || is_text && stem != "kustomization";
        if stem.starts_with('.') || !wanted {
            continue;
        }
        let real = path.canonicalize().with_context(|| unreadable(&path))?;
        if seen.contains(&real) {
            continue;
        }
        if path.is_dir() {
            // A link may lead back here.
            seen.insert(real);
            walk(&path, seen, files)?;
        } else {
            files.push(path);
        }
    }
    Ok(())
}

/// Adds the file to `files` and returns its YAML documents.
pub(super) fn read(
    path: &Path,
    files: &mut Vec<File>,
    budget: &mut ReadBudget,
) -> Result<Vec<Written>> {
    let name = if is_stdin(path) { "<stdin>".into() } else { path.display().to_string() };
    let bytes = bytes(path).with_context(|| format!("cannot read {name}"))?;
    let placed = |TextError { position, cause }| anyhow!("{}: {cause}", place(&name, position));
    let text = document::decode(bytes, budget).map_err(placed)?;
    let values = document::read_stream(&text, budget).map_err(placed)?;
    let file = files.len();
    files.push(File { name, text, positions: OnceLock::new() });
    let written = |(document, Parsed { value, altered_number })| Written {
        value,
        file,
        document,
        pointer: String::new(),
        altered_number,
    };
    Ok(values.into_iter().enumerate().map(written).collect())
}

/// Reads a file that holds one value, and is no part of a document.
pub fn read_value(path: &Path) -> Result<Value> {
    let found = read(path, &mut Vec::new(), &mut ReadBudget::new(ReadLimits::FULL))?;
    match &found[..] {
        [only] => Ok(only.value.clone()),
        _ => bail!("{} holds {} YAML documents, and must hold one", path.display(), found.len()),
    }
}

/// Stops one byte past the limit, which is enough for the reader to refuse it.
fn bytes(path: &Path) -> Result<Vec<u8>> {
    let limit = MAX_TEXT_BYTES as u64 + 1;
    let mut bytes = Vec::new();
    if is_stdin(path) {
        io::stdin().take(limit).read_to_end(&mut bytes)?;
    } else {
        let file = fs::File::open(path)?;
        let size = file.metadata()?.len();
        if size >= limit {
            bail!(Excess::Text(MAX_TEXT_BYTES));
        }
        bytes.reserve_exact(size as usize + 1);
        file.take(limit).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
