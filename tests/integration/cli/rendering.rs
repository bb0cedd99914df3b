//! Both renderings of each action and each risk, and of the largest plan.

use keenauth::{
    plan::{Changeset, Risk, SecretReason, SecretWrite},
    render::{Filter, Review},
};
use serde_json::{Value, json};

use super::fixtures::*;

fn both(name: &str, review: &Review) {
    assert_eq!(review.plain_text(Some(60)), plain(&review.text(Some(60))));
    insta::assert_snapshot!(format!("{name}_text"), plain(&review.text(None)));
    insta::assert_snapshot!(format!("{name}_markdown"), review.markdown());
}

fn update(before: Value, after: Value) -> Changeset {
    changes(&document([application("web", before)]), &document([application("web", after)]))
}

/// The lines under the one resource's heading.
fn body(changeset: &Changeset) -> Vec<String> {
    let text = plain(&Review::of(changeset).text(None));
    text.lines().filter(|line| line.starts_with("  ")).map(|line| line.trim().into()).collect()
}

#[test]
fn no_change_is_one_line() {
    both("no_op", &Review { unchanged: 12, ..Review::of(&Changeset::default()) });
}

#[test]
fn a_create_shows_its_spec_and_the_secret_that_it_needs() {
    let changeset = changes(&document([]), &document([github()]));
    let facts = vec![("Expires", "2026-10-12T11:00:00Z (in 58m)".into())];
    let next = vec![("To approve it", "kubectl keenauth approve login-1".into())];
    both("create", &Review { name: Some("login-1"), facts, next, ..Review::of(&changeset) });
}

#[test]
fn a_low_risk_update_shows_old_and_new() {
    both("update_low", &Review::of(&update(json!({}), json!({"name": "Storefront"}))));
}

#[test]
fn a_sensitive_update_goes_into_records_and_free_form_data() {
    let side = |description: &str, scopes: Value, issuer: &str| {
        let permissions = json!([{"name": "read", "description": description}, {"name": "write"}]);
        let api = json!({"name": "Orders", "identifier": "orders", "permissions": permissions});
        let mut connection = database("db");
        connection["spec"]["settings"] = json!({"oidc": {"issuer": issuer}, "scopes": scopes});
        document([connection, resource("api", "orders", api)])
    };
    let before = side("See", json!(["a", "b", "c"]), "https://login.example.com/tenants/7/v2.0");
    let after =
        side("See all", json!(["c", "a", "b", "d"]), "https://login.example.com/tenants/81/v2.0");
    both("update_sensitive", &Review::of(&changes(&before, &after)));
}

#[test]
fn a_heading_gives_each_reason_for_its_risk_and_no_lesser_one() {
    let after =
        json!({"name": "New", "metadata": {"a": 1}, "redirect_uris": ["https://a.example"]});
    let text = plain(&Review::of(&update(json!({}), after)).text(None));
    let heading = text.lines().find(|line| line.starts_with('~')).unwrap();
    assert_eq!(
        heading,
        "~ application/web  changes data that other systems may act on; changes where tokens go"
    );
}

#[test]
fn leaving_out_a_list_shows_each_item_that_is_lost() {
    let uris = json!({"redirect_uris": ["https://a.example/cb", "https://b.example/cb"]});
    let changeset = update(uris, json!({"name": "Storefront"}));
    assert_eq!(changeset.risk(), Risk::Destructive);
    both("update_destructive", &Review::of(&changeset));
}

#[test]
fn a_delete_comes_first_with_what_it_loses_and_the_likely_rename() {
    let before = document([database("db"), application("web", json!({}))]);
    let after = document([database("users"), application("web", json!({"name": "Web"}))]);
    both("delete", &Review::of(&changes(&before, &after)));
}

#[test]
fn a_rotation_is_a_change_although_no_resource_changes() {
    let write = SecretWrite {
        kind: "connection".into(),
        key: "github".into(),
        pointer: "/spec/client_secret".into(),
        name: "GITHUB_SECRET".into(),
        reason: SecretReason::Rotation,
    };
    both("rotation", &Review::of(&Changeset { steps: vec![], secret_writes: vec![write] }));
}

#[test]
fn one_uri_added_to_49_is_one_added_line() {
    let uris = |count| Vec::from_iter((0..count).map(|n| format!("https://shop.example/{n}")));
    let changeset = update(json!({"redirect_uris": uris(49)}), json!({"redirect_uris": uris(50)}));
    assert_eq!(
        body(&changeset),
        ["~ redirect_uris:", "+ \"https://shop.example/49\"", "(49 unchanged)"]
    );
    let markdown = Review::of(&changeset).markdown();
    assert_eq!(markdown.matches("https://").count(), 1, "{markdown}");
}

#[test]
fn a_long_string_shows_only_the_surroundings_of_its_change() {
    let note =
        |middle: &str| json!({"metadata": {"note": format!("{0}{middle}{0}", "é".repeat(5000))}});
    let lines = body(&update(note("old"), note("new!")));
    let around = "é".repeat(48);
    assert_eq!(lines[2], format!("+ metadata.note: …\"{around}new!{around}\"…"));
    assert_eq!(lines[3], "^^^^");
}

#[test]
fn two_grants_of_one_api_are_both_accounted_for() {
    let grants = |permissions: &[&str]| json!({"api_grants": Vec::from_iter(permissions.iter().map(|it| json!({"api": "x", "permissions": [it]})))});
    let lines = body(&update(grants(&["a"]), grants(&["a", "b", "c"])));
    let added = |name| format!("+ {{api: \"x\", permissions: [\"{name}\"]}}");
    assert_eq!(lines[1..], [added("b"), added("c"), "(1 unchanged)".into()]);
}

#[test]
fn a_filter_keeps_the_totals_and_says_what_it_hides() {
    let before = document([database("db"), application("web", json!({}))]);
    let mut after = document([application("web", json!({"name": "Web"}))]);
    after["kinds"] = json!(["connection", "application"]);
    let changeset = changes(&before, &after);
    let filter = Filter { kinds: vec!["application".into()], ..Filter::default() };
    both("filtered", &Review { filter, ..Review::of(&changeset) });
}

/// The first and the last lines, and a hash of the whole.
fn abridged(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let (start, end) = (lines[..60].join("\n"), lines[lines.len() - 15..].join("\n"));
    let digest = keenauth::plan::Digest::of(text.as_bytes());
    format!("{start}\n[{} lines in all, {digest}]\n{end}", lines.len())
}

#[test]
fn five_thousand_changes_are_all_in_the_text_and_fit_a_comment() {
    let app = |n: usize, fields| application(&format!("app-{n:04}"), fields);
    let uris = |n: usize| json!({"redirect_uris": [format!("https://{n}.example/cb")]});
    let before = document((0..4000).map(|n| app(n, if n < 100 { uris(n) } else { json!({}) })));
    let after = document((100..5000).map(|n| match n % 2 {
        0 => app(n, uris(n)),
        _ => app(n, json!({"name": format!("Application {n}")})),
    }));
    let changeset = changes(&before, &after);
    assert_eq!(changeset.steps.len(), 5000);
    let (text, markdown) =
        (plain(&Review::of(&changeset).text(None)), Review::of(&changeset).markdown());
    assert_eq!(text.lines().filter(|line| line.contains(" application/app-")).count(), 5000);
    assert!(markdown.len() < 62_000, "{}", markdown.len());
    assert_eq!(markdown.matches("<details>").count(), markdown.matches("</details>").count());
    insta::assert_snapshot!("largest_text", abridged(&text));
    insta::assert_snapshot!("largest_markdown", abridged(&markdown));
}

#[test]
fn huge_values_names_and_warnings_still_fit_a_comment() {
    let huge = "`".repeat(100_000);
    let spec = json!({"metadata": {huge.clone(): huge, "list": vec![1; 50_000]}});
    let applications = (0..20).map(|n| application(&n.to_string(), spec.clone()));
    let mut changeset = changes(&document([]), &document(applications));
    // No document has such keys, but an environment's plan may.
    changeset.steps.iter_mut().for_each(|step| step.key.insert_str(0, &huge[99_000..]));
    let (facts, warnings) = (vec![("Fact", "` ".repeat(9000)); 50], vec![huge.clone(); 50]);
    let markdown =
        Review { name: Some(&huge), facts, warnings, ..Review::of(&changeset) }.markdown();
    assert!(markdown.len() < 62_000, "{}", markdown.len());
    assert_has(&markdown, "This is cut to fit a comment.");
}
