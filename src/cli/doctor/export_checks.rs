//! Judges the assumptions about exports.

use super::{
    calls::is_forbidden,
    plan_checks::{sample_plan, secret_removals},
    reading::{FilteredExport, Reading},
    trial::Afterwards,
    verdict::{Verdict, answer, differs, holds_if, needs_permission, not_checked},
};
use crate::{
    document::{Kind, Value},
    render::escape,
};

pub fn version(reading: &Reading, _: Option<&Afterwards>) -> Verdict {
    let version = reading.export.document.get("version");
    holds_if(version == Some(&Value::from(1)), "it has another version, or none")
}

pub fn filter(reading: &Reading, _: Option<&Afterwards>) -> Verdict {
    if reading.filtered.iter().all(|export| export.given.is_err()) {
        return differs("every export with `kinds` was refused");
    }
    for FilteredExport { asked, given } in &reading.filtered {
        let given = match given {
            Ok(given) => given,
            Err(error) if asked.len() > 1 => {
                return differs(format!("an export of two kinds was answered {}", answer(error)));
            }
            // The key lacks a permission, or the kind has another name.
            Err(_) => continue,
        };
        if given.iter().any(|kind| !asked.contains(kind)) {
            return differs("an export of some kinds held others");
        }
        for kind in asked {
            if given.contains(kind) != reading.state.of_kind(kind).next().is_some() {
                return differs(format!("the kind {kind} is in one export and not in another"));
            }
        }
    }
    if reading.asked_kinds.is_empty() { Ok(()) } else { needs_permission("read every kind") }
}

pub fn kind_names(reading: &Reading, _: Option<&Afterwards>) -> Verdict {
    for FilteredExport { asked, given } in &reading.filtered {
        let ([kind @ (Kind::Api | Kind::Application)], Err(error)) = (&asked[..], given) else {
            continue;
        };
        if is_forbidden(given) {
            return needs_permission(&format!("read the kind {kind}"));
        }
        return differs(format!("an export of the kind {kind} was answered {}", answer(error)));
    }
    Ok(())
}

/// A plan to create a resource has every field of its kind, so it tells what an export lacks.
pub fn fields(reading: &Reading, written: Option<&Afterwards>) -> Verdict {
    let state = written.map_or(&reading.state, |written| &written.exported);
    let mut has_compared = false;
    for change in &sample_plan(reading)?.plan.changes {
        let Some(planned) = &change.spec else { continue };
        for (_, exported) in state.of_kind(&change.kind) {
            let missing = planned.members().find(|(name, _)| exported.spec.get(name).is_none());
            if let Some((name, _)) = missing {
                return differs(format!("an export lacks {}", field_of(&change.kind, name)));
            }
            has_compared = true;
        }
    }
    if !has_compared {
        return not_checked(
            "it needs a connection, an API or an application to look at, or --write",
        );
    }
    Ok(())
}

pub fn stability(reading: &Reading, _: Option<&Afterwards>) -> Verdict {
    if reading.state == reading.later_state {
        return Ok(());
    }
    let what = changed_field(reading).unwrap_or_else(|| "something".into());
    differs(format!("{what} changed between two exports; run again if a person changed it"))
}

fn changed_field(reading: &Reading) -> Option<String> {
    for kind in Kind::KNOWN {
        for (key, first) in reading.state.of_kind(kind) {
            let Some(later) = reading.later_state.get(kind, key) else { continue };
            let mut fields = later.spec.members();
            if let Some((name, _)) = fields.find(|(name, now)| first.spec.get(name) != Some(now)) {
                return Some(field_of(kind, name));
            }
        }
    }
    None
}

fn field_of(kind: &Kind, name: &str) -> String {
    format!("the field {} of the kind {}", escape::name(name), escape::name(kind.as_str()))
}

pub fn placeholders(reading: &Reading, written: Option<&Afterwards>) -> Verdict {
    let removals = secret_removals(reading, written);
    for removal in removals.iter().flatten() {
        match (removal.is_placeholder_exported, removal.change.is_some()) {
            (false, true) => return differs("a connection with a secret shows no placeholder"),
            (true, false) => return differs("a connection with no secret shows a placeholder"),
            _ => {}
        }
    }
    if removals?.iter().all(|removal| removal.change.is_none()) {
        return not_checked("it needs a connection with a secret to look at, or --write");
    }
    Ok(())
}

pub fn etag(reading: &Reading, _: Option<&Afterwards>) -> Verdict {
    holds_if(reading.export.etag.is_some(), "it has no `ETag`")?;
    if !reading.is_unmodified && reading.state != reading.later_state {
        return not_checked("export-stable differs");
    }
    holds_if(reading.is_unmodified, "an unchanged export was not answered with 304")
}

pub fn environment_header(reading: &Reading, _: Option<&Afterwards>) -> Verdict {
    holds_if(reading.export.environment_id.is_some(), "it has no such header")
}
