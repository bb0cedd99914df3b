//! `keenauth config validate`.

use std::path::Path;

use anyhow::Result;
use clap::{Args, ValueHint};

use super::published_schema::PublishedSchema;
use crate::{
    cli::{
        input::{Input, SourceArgs},
        terminal,
    },
    document::{Code, Document, Problems, Strictness, suggestion},
    plan::{self, CheckOptions, State},
    render::words,
};

pub const EXAMPLES: &str = "Examples:
  keenauth config validate -f keenauth.yaml
  keenauth config validate -f identity/ --self-contained
  keenauth config validate -f keenauth.yaml --schema https://docs.keenauth.com/config/schema/v1.json
  kustomize build production | keenauth config validate -f -";

#[derive(Debug, Args)]
pub struct Options {
    #[command(flatten)]
    source: SourceArgs,
    /// Also require every reference to name a resource of this document
    #[arg(long)]
    self_contained: bool,
    /// Check against this JSON Schema instead of the built-in one
    #[arg(long, value_name = "FILE|URL", value_hint = ValueHint::FilePath)]
    schema: Option<String>,
}

impl Options {
    pub fn run(self) -> Result<()> {
        let input = self.source.read(self.schema.as_deref().map(Path::new))?;
        let schema = self.schema.as_deref().map(PublishedSchema::load).transpose()?;
        let strictness = if schema.is_some() { Strictness::Lenient } else { Strictness::Strict };
        let check = |document: &Document, problems: &mut Problems| {
            // The schema's errors repeat names, so they wait until none can hold a secret.
            if let Some(schema) = schema.as_ref().filter(|_| problems.is_empty()) {
                schema.check(document.written(), problems);
            }
            let options =
                CheckOptions { is_unseen: &|_| !self.self_contained, ..CheckOptions::new(false) };
            plan::check_with(document, &State::default(), &options, problems);
        };
        let document = Document::parse_and(input.written.clone(), strictness, check)
            .map_err(|rejection| input.refuse(&rejection))?;
        if !self.self_contained {
            warn_of_outside_references(&input, &document);
        }
        let resources = words::count(document.resources().len(), "resource");
        // The process is about to end, and freeing a large document takes a tenth of its time.
        std::mem::forget((input, document));
        terminal::print(&format!("The document is valid: {resources}.\n"))
    }
}

fn warn_of_outside_references(input: &Input, document: &Document) {
    let mut outside = Problems::default();
    for reference in plan::broken_references(document, &State::default(), false) {
        outside.add(Code::UnresolvedReference, reference.pointer.unwrap_or_default(), || {
            let target = reference.target;
            let of_kind = document.resources().iter().filter(|it| it.id.kind == target.kind);
            let hint = suggestion(&target.key, of_kind.map(|it| it.id.key.as_str()));
            format!("names {target}, which the environment must already have{hint}")
        });
    }
    for problem in &outside.listed {
        terminal::warn(&input.line(problem));
    }
    if outside.unlisted > 0 {
        terminal::warn(&format!(
            "and {} to what the document lacks",
            words::count(outside.unlisted, "more reference")
        ));
    }
}
