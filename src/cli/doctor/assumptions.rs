//! All that we assume about hosted Keenauth. The doctor's checks and the tables of
//! `docs/assumptions.md` both come from here.

use super::{
    export_checks, plan_checks,
    reading::Reading,
    trial::{Afterwards, Trial},
    trial_checks,
    verdict::Verdict,
};

pub struct Assumption {
    /// Scripts may rely on it.
    pub name: &'static str,
    pub statement: &'static str,
    pub if_it_differs: &'static str,
    /// Earlier rows. If one of them differs, this one cannot be judged.
    pub needs: &'static [&'static str],
    pub check: Check,
}

/// Each has the words for how it is checked, or for why it cannot be.
pub enum Check {
    /// Every other check needs this one.
    ExportIsReadable(&'static str),
    /// By exports and plans. With `--write` it has the scratch connection to look at as well.
    Reading(&'static str, fn(&Reading, Option<&Afterwards>) -> Verdict),
    Writing(&'static str, fn(&Trial) -> Verdict),
    Impossible(&'static str),
}

pub static ASSUMPTIONS: &[Assumption] = &[
    Assumption {
        name: "document-form",
        statement: "A document's `resources` is a list of `{kind, key, spec}`",
        if_it_differs: "The operator cannot read the export, so it plans nothing and its configs \
            are `EnvironmentUnavailable`. The command line cannot plan against an export, nor \
            show a plan that deletes",
        needs: &[],
        check: Check::ExportIsReadable("Reads an export"),
    },
    Assumption {
        name: "document-version",
        statement: "An export has `version: 1`",
        if_it_differs: "`keenauth config validate` refuses an export with another version. The \
            operator does not look at it",
        needs: &[],
        check: Check::Reading("Reads an export", export_checks::version),
    },
    Assumption {
        name: "export-kinds",
        statement: "An export takes `?kinds=a,b`, and has all kinds without it",
        if_it_differs: "The operator needs a key that may read every kind, and finds no drift in a \
            kind that is left out. `keenauth config export --kinds` and a plan that deletes may fail",
        needs: &[],
        check: Check::Reading("Exports each kind, two kinds and all", export_checks::filter),
    },
    Assumption {
        name: "export-fields",
        statement: "An export shows every field of each resource",
        if_it_differs: "The operator needs a plan to tell that a config is in sync, and does not \
            find a change by hand to a field that is left out. An exported document lacks that field",
        needs: &[],
        check: Check::Reading(
            "Compares exported resources with the plan of a new one",
            export_checks::fields,
        ),
    },
    Assumption {
        name: "export-stable",
        statement: "An export does not change by itself",
        if_it_differs: "The operator spends three plans to learn that a field does not matter, and then \
            ignores it. An exported document holds the field, and offline plans show it as a change",
        needs: &[],
        check: Check::Reading(
            "Compares two exports, at least a second apart. A slower change goes unseen",
            export_checks::stability,
        ),
    },
    Assumption {
        name: "export-placeholders",
        statement: "An export shows a placeholder exactly where a secret is stored",
        if_it_differs: "An offline plan misjudges which secrets are needed, and the operator can \
            rotate only those that it has sent",
        needs: &[],
        check: Check::Reading(
            "Plans to remove the secrets of up to 100 connections, and sees which have one",
            export_checks::placeholders,
        ),
    },
    Assumption {
        name: "export-etag",
        statement: "An export has an `ETag` and honours `If-None-Match`",
        if_it_differs: "Each drift check of the operator downloads the whole export",
        needs: &[],
        check: Check::Reading("Exports again with the `ETag`", export_checks::etag),
    },
    Assumption {
        name: "environment-header",
        statement: "An export has the header `Keenauth-Environment`",
        if_it_differs: "The operator tells environments apart by URL and key, so two keys to one \
            environment look like two environments",
        needs: &[],
        check: Check::Reading("Reads an export's headers", export_checks::environment_header),
    },
    Assumption {
        name: "kind-names",
        statement: "The kinds `api` and `application` have those names",
        if_it_differs: "Under their own names they are unknown kinds: they can be planned and \
            applied, but no change to them is low risk, and `keenauth config validate` refuses them",
        needs: &["export-kinds"],
        check: Check::Reading("Exports each by name", export_checks::kind_names),
    },
    Assumption {
        name: "kind-defaults",
        statement: "A connection, an API and an application have the fields and defaults that we list",
        if_it_differs: "`keenauth config validate` and offline plans are wrong about them. A real \
            plan is not: the document is sent as written, with no default added",
        needs: &["kind-names"],
        check: Check::Reading(
            "Plans a new one of each, with only its required fields",
            plan_checks::defaults,
        ),
    },
    Assumption {
        name: "kind-order",
        statement: "A plan lists the kinds in our order",
        if_it_differs: "The operator does not foresee the plan, so it may spend one more to check \
            an apply",
        needs: &["kind-names"],
        check: Check::Reading("Plans a resource of each kind", plan_checks::kind_order),
    },
    Assumption {
        name: "nested-placeholders",
        statement: "A placeholder works at any depth of a connection's `settings`",
        if_it_differs: "The environment refuses the document, or stores the placeholder as data. \
            Then no value is asked for or sent, and the connection lacks that secret after an apply",
        needs: &[],
        check: Check::Reading(
            "Plans a connection with one, and looks for `secret_required` at its pointer",
            plan_checks::nested_placeholders,
        ),
    },
    Assumption {
        name: "plan-without-secrets",
        statement: "A plan's reply holds no stored secret",
        if_it_differs: "Whoever may plan can read secrets from the API. The operator and the \
            command lines hide those that look like one, such as `client_secret`",
        needs: &[],
        check: Check::Reading(
            "Plans to remove a stored secret, and looks at `before`",
            plan_checks::no_stored_secret,
        ),
    },
    Assumption {
        name: "error-form",
        statement: "Errors have `code`, `message`, `errors` and `required_permissions` at the top level",
        if_it_differs: "Messages show only the HTTP status. The operator takes a reference that \
            does not hold yet for an invalid document, and cannot tell why an apply was refused",
        needs: &[],
        check: Check::Reading(
            "Plans an invalid document. It sees `required_permissions` only if the key lacks one",
            plan_checks::error_form,
        ),
    },
    Assumption {
        name: "plan-lookup",
        statement: "`GET /v1/config-plans/{id}` returns the plan",
        if_it_differs: "The operator cannot settle an apply whose reply was lost, and does not send \
            it again. `keenauth config apply PLAN_ID` fails",
        needs: &[],
        check: Check::Reading("Gets a plan that it has made", plan_checks::lookup),
    },
    Assumption {
        name: "apply-call",
        statement: "`POST /v1/config-plans/{id}/apply` takes `{\"secrets\": [{kind, key, pointer, value}]}`",
        if_it_differs: "Nothing can be applied. Planning still works",
        needs: &[],
        check: Check::Writing("Creates the scratch connection with a secret", trial_checks::call),
    },
    Assumption {
        name: "apply-status",
        statement: "An apply's reply is the plan, and says `applied`",
        if_it_differs: "The operator and `keenauth config apply` look the plan up, and call it \
            applied only once the environment does",
        needs: &["apply-call"],
        check: Check::Writing("Reads the reply to that apply", trial_checks::status),
    },
    Assumption {
        name: "lookup-status",
        statement: "Getting a plan that was applied gives the status `applied`",
        if_it_differs: "After a lost reply the operator sends the apply again, and learns from the \
            refusal that it was applied",
        needs: &["plan-lookup", "apply-call"],
        check: Check::Writing("Gets the plan after its apply", trial_checks::lookup),
    },
    Assumption {
        name: "apply-once",
        statement: "A plan is applied once at most",
        if_it_differs: "`keenauth config apply` repeats an apply whose reply was lost, which could \
            undo a change made in between. The operator looks the plan up first",
        needs: &["apply-call", "apply-status"],
        check: Check::Writing("Applies the same plan again", trial_checks::once),
    },
    Assumption {
        name: "apply-stale",
        statement: "An apply is refused if a resource in the plan has changed",
        if_it_differs: "What is applied may not be what was approved: it overwrites a change made \
            since the operator's last export, or since the command line's plan",
        needs: &["apply-call", "apply-status"],
        check: Check::Writing(
            "Applies a plan from before the scratch connection existed",
            trial_checks::stale,
        ),
    },
    Assumption {
        name: "apply-refusals",
        statement: "An apply's refusals are `plan_stale`, `plan_already_applied` and `secret_required`",
        if_it_differs: "A refusal is reported as a failure. The operator says `ApplyFailed`, and \
            plans again only after a change or when asked",
        needs: &["error-form", "apply-call", "apply-status"],
        check: Check::Writing("Provokes each of them", trial_checks::refusals),
    },
    Assumption {
        name: "secret-rotation",
        statement: "A secret sent for a connection that has one replaces it, in a `no_op` too",
        if_it_differs: "Secrets cannot be rotated. The apply fails, or, if the environment ignores \
            the secret, the old one stays unnoticed",
        needs: &["apply-call", "apply-status"],
        check: Check::Writing(
            "Sends a new secret with a `no_op`, and looks for a new `object_version`",
            trial_checks::rotation,
        ),
    },
    Assumption {
        name: "apply-whole",
        statement: "An apply is whole or not at all",
        if_it_differs: "A failed apply may leave a part of the plan, which nobody approved by itself",
        needs: &[],
        check: Check::Impossible("a caller cannot make an apply fail halfway"),
    },
    Assumption {
        name: "apply-expired",
        statement: "The apply of an expired plan is refused with `plan_expired`",
        if_it_differs: "An apply that arrives just too late is reported as a failure, not answered \
            with a new plan",
        needs: &[],
        check: Check::Impossible("a plan takes an hour to expire"),
    },
    Assumption {
        name: "kind-rules",
        statement: "Each kind has the limits, sets and references that we list, and each singleton our fields",
        if_it_differs: "`keenauth config validate` and offline plans are wrong about them. A real \
            plan is not",
        needs: &[],
        check: Check::Impossible("it would take a plan for each field"),
    },
    Assumption {
        name: "low-risk",
        statement: "The fields that we call low risk change only names and looks",
        if_it_differs: "Automatic approval may pass a change that matters. An unknown field is \
            never low risk",
        needs: &[],
        check: Check::Impossible("the API does not say what a field does"),
    },
    Assumption {
        name: "secret-values",
        statement: "A secret value is text or a number under `client_secret`, or a private JWK member",
        if_it_differs: "Other secrets in a document are left for the environment to refuse",
        needs: &[],
        check: Check::Impossible("the API does not list what it takes for a secret"),
    },
];
