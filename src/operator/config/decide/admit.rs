//! Stops a config that has no right or no means to plan.

use super::{input::Input, size, stop::Stop};
use crate::{
    cluster::{Loaded, ObjectKey, assemble::Unusable},
    crd::{KeenauthEnvironment, Reason, SourceHash},
    document::Document,
    operator::{
        claims::prune::Pruning,
        conditions::{Outcome, listed},
        environment::Snapshot,
        runtime::LONGEST_WAIT,
    },
    plan::{self, Digest},
    policy::scope::Scope,
};

/// A KeenauthEnvironment, and what it lets the config's namespace manage.
pub(super) struct Access<'a> {
    environment: &'a KeenauthEnvironment,
    scope: Scope,
}

/// All that is needed to compare a document with its environment.
pub(super) struct Subject<'a> {
    pub environment: &'a KeenauthEnvironment,
    pub scope: Scope,
    pub document: &'a Document,
    pub revision: Option<&'a str>,
    pub export: &'a Snapshot,
    pub source: SourceHash,
}

/// `None` if the KeenauthEnvironment does not exist.
pub(super) fn access<'a>(input: &Input<'a>) -> Result<Option<Access<'a>>, Stop> {
    let Some(environment) = input.seen.environment.as_deref() else { return Ok(None) };
    let namespace = &input.key.namespace;
    let Some(scope) = Scope::of(environment, namespace) else {
        let message = format!(
            "The KeenauthEnvironment {} does not serve this namespace. Ask its owner to add \
             {namespace} to spec.allowedNamespaces.",
            ObjectKey::of(environment)
        );
        return Err(Stop::NotServed(Outcome::new(Reason::OutOfScope, message)));
    };
    Ok(Some(Access { environment, scope }))
}

/// `None` without a document or an export.
pub(super) fn source_hash(input: &Input) -> Option<SourceHash> {
    let (Some(Ok(loaded)), Ok(export)) = (&input.seen.document, &input.seen.export) else {
        return None;
    };
    let config = &input.seen.config;
    let target = (config.environment(), &export.environment_id, config.spec.prune);
    let document = input.seen.hash_key.masked(loaded.document.written());
    Some(SourceHash(Digest::of_json(&(target, document))))
}

pub(super) fn subject<'a>(
    input: &Input<'a>,
    access: Option<Access<'a>>,
    source: Option<SourceHash>,
) -> Result<Subject<'a>, Stop> {
    let loaded = document(input).transpose()?;
    let export = input.seen.export.as_deref().map_err(|cause| Stop::Waits(cause.clone()))?;
    let (Some(Access { environment, scope }), Some(loaded), Some(source)) =
        (access, loaded, source)
    else {
        unreachable!("an export comes from an environment, whose configs' documents are read");
    };
    let revision = loaded.revision.as_deref();
    Ok(Subject { environment, scope, document: &loaded.document, revision, export, source })
}

/// `None` if it was not read.
pub(super) fn document<'a>(input: &Input<'a>) -> Option<Result<&'a Loaded, Stop>> {
    let invalid = |cause: &str| {
        Stop::refused(
            Reason::InvalidDocument,
            format!("The document is invalid: {cause}. Correct it."),
        )
    };
    Some(match input.seen.document.as_ref()? {
        Ok(loaded) if size::fits(&input.seen.config.spec, &loaded.document) => Ok(loaded),
        Ok(_) => Err(invalid(
            "it leaves no room for the config's status; move it to documentFrom with `keenauth \
             config manifest`, or split it between configs",
        )),
        Err(Unusable::Invalid(cause) | Unusable::TooLarge(cause)) => Err(invalid(cause)),
        Err(Unusable::Unavailable(cause)) => {
            let message = format!("{cause}. It is read again within {LONGEST_WAIT}.");
            Err(Stop::waits(Reason::SourceUnavailable, message))
        }
    })
}

pub(super) fn may_manage(input: &Input, subject: &Subject) -> Result<(), Stop> {
    within_scope(subject)?;
    without_conflicts(input)?;
    key_may_read(input, subject)
}

fn within_scope(Subject { scope, document, .. }: &Subject) -> Result<(), Stop> {
    let violations = scope.violations(document);
    if violations.is_empty() {
        return Ok(());
    }
    let message = format!(
        "This namespace may not manage {}, only {}. Take that out of the document, or ask the owner \
         of the KeenauthEnvironment to widen spec.allowedNamespaces. Meanwhile the prune of other \
         configs spares it.",
        listed(violations, ", "),
        listed(scope.describe(), " or ")
    );
    Err(Stop::refused(Reason::OutOfScope, message))
}

fn without_conflicts(input: &Input) -> Result<(), Stop> {
    let conflicts = &input.seen.peers.conflicts;
    if conflicts.is_empty() {
        return Ok(());
    }
    let each =
        conflicts.iter().map(|(claim, by)| format!("{claim} belongs to the KeenauthConfig {by}"));
    let message = format!(
        "{}. Remove it from this document, or from that one to hand it over.",
        listed(each, "; ")
    );
    Err(Stop::refused(Reason::Conflict, message))
}

fn key_may_read(input: &Input, subject: &Subject) -> Result<(), Stop> {
    let Some(readable) = &subject.export.readable else { return Ok(()) };
    let mut unreadable = plan::kinds_read(subject.document.kinds(), input.seen.config.spec.prune);
    unreadable.retain(|kind| !readable.contains(kind));
    if unreadable.is_empty() {
        return Ok(());
    }
    let message = format!(
        "The key lacks the permissions {}. Put a key that has them in the KeenauthEnvironment's Secret.",
        listed(unreadable.iter().map(|kind| format!("{kind}:read")), ", ")
    );
    Err(Stop::waits(Reason::Unauthorized, message))
}

/// Prune needs to see every config that could want a resource.
pub(super) fn may_prune(input: &Input, pruning: &Pruning) -> Result<(), Stop> {
    match &input.seen.peers.unwatched {
        Some(namespace) if pruning.deletes_any() => {
            let message = format!(
                "The namespace {namespace} may use this environment and the operator does not watch \
                 it, so prune could delete what its configs manage. Add it to the operator's \
                 namespaces, or turn prune off."
            );
            Err(Stop::refused(Reason::PruneRefused, message))
        }
        _ => Ok(()),
    }
}

/// No delete is planned or applied until it is certain that nobody else wants the resource.
pub(super) fn claims_are_known(input: &Input, pruning: &Pruning) -> Result<(), Stop> {
    match &input.seen.peers.unknown {
        Some(config) if pruning.deletes_any() => {
            let message = format!(
                "Prune waits to learn what the KeenauthConfig {config} manages. If this lasts, fix \
                 or delete that config."
            );
            Err(Stop::waits(Reason::WaitingForClaims, message))
        }
        _ => Ok(()),
    }
}
