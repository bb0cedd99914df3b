//! The options that name files, and the one document that those files make.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueHint};
use serde::Deserialize;

use super::{
    files::{self, File, Written},
    manifests, misread,
};
use crate::{
    cli::terminal,
    document::{self, Document, Override, ReadBudget, ReadLimits, Rejection, Strictness, Value},
};

#[derive(Debug, Default, Args)]
pub struct SourceArgs {
    /// A document or a KeenauthConfig, in YAML or JSON; a folder of them; or - for standard input.
    /// Several are joined
    #[arg(short = 'f', long = "file", alias = "filename", value_name = "FILE", num_args = 1.., required = true, value_hint = ValueHint::AnyPath)]
    pub files: Vec<PathBuf>,
    /// A list of {kind, key, spec} whose fields replace the document's
    #[arg(long, value_name = "FILE", requires = "files", value_hint = ValueHint::FilePath)]
    pub overrides: Option<PathBuf>,
    /// The KeenauthConfig to read, if the files hold several
    #[arg(long, value_name = "NAME", requires = "files")]
    pub config: Option<String>,
}

pub struct Input {
    /// The parts joined, before any override.
    pub base: Value,
    pub overrides: Vec<Override>,
    /// With the overrides applied.
    pub written: Value,
    /// The spec of the KeenauthConfig that it came from, if any.
    pub spec: Option<Value>,
    pub(super) files: Vec<File>,
    pub(super) parts: Vec<Written>,
    /// Where each of `overrides` is written.
    pub(super) override_places: Vec<Written>,
    /// What is written inside a KeenauthConfig.
    inline: Vec<Written>,
}

impl SourceArgs {
    pub fn of(files: &[PathBuf]) -> Self {
        Self { files: files.into(), ..Self::default() }
    }

    /// `besides` is as for [`Self::read`].
    pub fn read_stdin_once(&self, besides: Option<&Path>) -> Result<()> {
        let named = self.files.iter().chain(&self.overrides).map(PathBuf::as_path).chain(besides);
        let count = named.filter(|path| files::is_stdin(path)).count();
        ensure!(count <= 1, "standard input (-) can be read only once");
        Ok(())
    }

    /// `besides` is another file of the command's, which a folder may hold but is no part of it.
    pub fn read(&self, besides: Option<&Path>) -> Result<Input> {
        let input = self.read_unchecked(besides)?;
        for written in input.parts.iter().chain(&input.override_places) {
            misread::refuse_altered_number(written, &input.files)?;
        }
        input.misread_by_kubectl().iter().for_each(|warning| terminal::warn(warning));
        Ok(input)
    }

    /// What a plan is compared with. It is sent nowhere, so its spelling does not matter.
    pub fn read_export(path: &Path) -> Result<Input> {
        Self::of(&[path.into()]).read_unchecked(None)
    }

    fn read_unchecked(&self, besides: Option<&Path>) -> Result<Input> {
        let others: Vec<&Path> = self.overrides.as_deref().into_iter().chain(besides).collect();
        self.read_stdin_once(besides)?;
        let mut files = Vec::new();
        let budget = &mut ReadBudget::new(ReadLimits::FULL);
        let mut found = Vec::new();
        for path in files::list(&self.files, &others)? {
            found.extend(files::read(&path, &mut files, budget)?);
        }
        let source = manifests::select(found, self.config.as_deref(), &files)?;
        let mut override_places = source.overrides;
        if let Some(path) = &self.overrides {
            for list in files::read(path, &mut files, budget)? {
                override_places.extend(override_entries(&list, &files)?);
            }
        }
        let mut input = Input {
            base: Value::Null,
            overrides: Vec::new(),
            written: Value::Null,
            spec: source.spec,
            files,
            parts: source.parts,
            override_places,
            inline: source.inline,
        };
        input.compose()?;
        Ok(input)
    }
}

/// A bare list, or one under `overrides` as in a KeenauthConfig's spec.
fn override_entries(written: &Written, files: &[File]) -> Result<Vec<Written>> {
    let list = written.member("overrides").unwrap_or_else(|| written.clone());
    if list.value.as_array().is_none() {
        bail!("{}: must be a list of {{kind, key, spec}}", list.place("", files));
    }
    Ok(list.items().collect())
}

impl Input {
    fn compose(&mut self) -> Result<()> {
        let values: Vec<Value> = self.parts.iter().map(|part| part.value.clone()).collect();
        self.base = document::join(&values).map_err(|(part, it)| self.refuse_part(part, &it))?;
        for entry in &self.override_places {
            // serde's own message could quote a value.
            let Ok(parsed) = Override::deserialize(serde_json::to_value(&entry.value)?) else {
                let place = entry.place("", &self.files);
                bail!("{place}: an override has a kind and a key, both text, a spec, and no more");
            };
            self.overrides.push(parsed);
        }
        self.written = document::apply_overrides(&self.base, &self.overrides)
            .map_err(|problems| self.refuse(&problems.into()))?;
        Ok(())
    }

    /// Whether it came from a KeenauthConfig with `prune: true`.
    pub fn prunes(&self) -> bool {
        self.spec.as_ref().and_then(|spec| spec.get("prune")) == Some(&true.into())
    }

    /// The warnings that reading it has printed.
    pub fn misread_by_kubectl(&self) -> Vec<String> {
        misread::by_kubectl(&self.inline, &self.files)
    }

    pub fn without_overrides(self) -> Self {
        let (overrides, override_places) = Default::default();
        Self { written: self.base.clone(), overrides, override_places, ..self }
    }

    pub fn document(&self, strictness: Strictness) -> Result<Document> {
        Document::parse(self.written.clone(), strictness).map_err(|it| self.refuse(&it))
    }

    /// The document, and what our schema refuses in it. An environment that is newer than the
    /// schema may accept that, but no wrong type or missing field, so those are errors.
    pub fn doubted(&self) -> Result<(Document, Vec<String>)> {
        match Document::parse(self.written.clone(), Strictness::Strict) {
            Ok(document) => Ok((document, Vec::new())),
            Err(Rejection::Problems(problems)) => {
                Ok((self.document(Strictness::Typed)?, self.doubts(&problems)))
            }
            Err(oversize) => Err(self.refuse(&oversize)),
        }
    }

    /// An error that lists each problem at its place in the files.
    pub fn refuse(&self, rejection: &Rejection) -> anyhow::Error {
        match rejection {
            Rejection::Oversize(oversize) => oversize.clone().into(),
            Rejection::Problems(problems) => self.explain(problems).into(),
        }
    }
}
