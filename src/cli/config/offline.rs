//! Plans against an export, with no environment to ask.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Result, bail};

use crate::{
    cli::input::{Input, SourceArgs},
    document::{Code, Document, Kind, POOL, Problems, Value, pointer, secrets},
    plan::{self, CheckOptions, Plan, State},
};

/// A smaller export is read about as soon as a thread starts.
const LARGE_EXPORT_BYTES: u64 = 128 << 10;

pub struct Planned {
    pub plan: Plan,
    pub state: State,
    pub input: Input,
    /// What our schema refuses, and an environment that is newer than it may accept.
    pub doubts: Vec<String>,
    _export: Input,
}

pub fn plan(source: &SourceArgs, export: &Path, prune: bool) -> Result<Planned> {
    source.read_stdin_once(Some(export))?;
    let (theirs, ours) = if is_small_file(export) {
        (read_export(export), read_document(source, export))
    } else {
        POOL.join(|| read_export(export), || read_document(source, export))
    };
    let ((input, document, doubts), (export, state)) = (ours?, theirs?);
    let prune = prune || input.prunes();
    let listed = listed_kinds(&export.written);
    let covers = |kind: &Kind| listed.as_ref().is_none_or(|it| it.contains(kind));
    if let Some(kind) = document.kinds().iter().find(|kind| !covers(kind)) {
        bail!("the export's `kinds` lack {kind}, which the document has; export that kind too");
    }
    let mut problems = Problems::default();
    let mut check = || {
        let options = CheckOptions { is_unseen: &|kind| !covers(kind), ..CheckOptions::new(prune) };
        plan::check_with(&document, &state, &options, &mut problems);
    };
    let compute = || plan::compute(&document, &state, prune);
    let ((), plan) =
        if document.is_large() { POOL.join(check, compute) } else { (check(), compute()) };
    problems.or(()).map_err(|problems| input.refuse(&problems.into()))?;
    Ok(Planned { plan, state, input, doubts, _export: export })
}

/// The size of a pipe is not known.
fn is_small_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() < LARGE_EXPORT_BYTES)
}

/// `None` for an export without `kinds`, which has them all.
fn listed_kinds(export: &Value) -> Option<BTreeSet<Kind>> {
    Some(
        export.get("kinds")?.as_array()?.iter().filter_map(Value::as_str).map(Kind::from).collect(),
    )
}

fn read_document(source: &SourceArgs, export: &Path) -> Result<(Input, Document, Vec<String>)> {
    let input = source.read(Some(export))?;
    let (document, doubts) = input.doubted()?;
    Ok((input, document, doubts))
}

fn read_export(path: &Path) -> Result<(Input, State)> {
    let export = SourceArgs::read_export(path)?;
    // A plan would show a secret in it as a value before the change.
    let mut problems = Problems::default();
    secrets::find_values(&export.written, &pointer::Path::Root, &mut problems);
    // A resource with a misspelt kind would be passed over, and its delete with it.
    let entries = export.written.get("resources").map_or(&[][..], Value::items);
    let listed = listed_kinds(&export.written);
    for (index, kind) in entries.iter().map(|it| it.get("kind")?.as_str()).enumerate() {
        if kind.zip(listed.as_ref()).is_some_and(|(kind, listed)| !listed.contains(&kind.into())) {
            let at = format_args!("/resources/{index}/kind");
            problems.add(Code::KindNotListed, at, || "is not in the export's `kinds`".into());
        }
    }
    let state = problems.or(()).and_then(|()| State::from_export(&export.written));
    let state = state.map_err(|problems| export.refuse(&problems.into()))?;
    Ok((export, state))
}
