//! Finds the parts of a document among bare documents and Kubernetes manifests.

use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Resource;

use super::files::{File, Written};
use crate::{
    cluster::assemble,
    crd::{DocumentPart, KeenauthConfig, KeenauthConfigSpec},
    document::{Excess, MAX_TEXT_BYTES, ReadLimits, Value, abridged, is_sops_file, suggestion},
    render::words,
};

/// The fields of a KeenauthConfig's spec. A misspelt `overrides` must not be passed over.
const SPEC_FIELDS: [&str; 7] =
    ["environmentRef", "document", "documentFrom", "overrides", "secretsFrom", "prune", "suspend"];

/// As many as the cluster accepts. Each is looked for among all the manifests.
const MAX_PARTS: usize = 100;

const OUR_KINDS: [&str; 4] =
    ["KeenauthConfig", "KeenauthEnvironment", "KeenauthPlan", "KeenauthApproval"];

pub(super) struct Source {
    /// At least one.
    pub parts: Vec<Written>,
    pub overrides: Vec<Written>,
    /// The KeenauthConfig's spec, if there is one.
    pub spec: Option<Value>,
    /// Its `document` and its `overrides`.
    pub inline: Vec<Written>,
}

/// Manifests of other kinds are passed over, so a whole GitOps folder or the output of kustomize
/// can be given.
pub(super) fn select(found: Vec<Written>, wanted: Option<&str>, files: &[File]) -> Result<Source> {
    let found = found.into_iter().flat_map(|it| match it.member("items") {
        Some(list) if text(&it.value, "kind") == "List" => list.items().collect(),
        _ => vec![it],
    });
    let (manifests, documents): (Vec<_>, Vec<_>) = found.partition(|it| {
        let is_manifest = it.value.get("apiVersion").and(it.value.get("kind")).is_some();
        is_manifest && it.value.get("resources").is_none()
            || text(&it.value, "kind") == "Kustomization"
    });
    refuse_misspelt_kinds(&manifests, files)?;
    let configs: Vec<_> = of_kind(&manifests, "KeenauthConfig").collect();
    let names = || Vec::from_iter(configs.iter().map(|config| name(config))).join(", ");
    let mut chosen = configs.iter().filter(|config| wanted.is_none_or(|it| it == name(config)));
    match (chosen.next(), chosen.next(), wanted) {
        (Some(config), None, _) => of_config(config, &manifests, documents, files),
        (Some(_), Some(_), None) => {
            bail!("the files hold several KeenauthConfigs ({}); choose one with --config", names())
        }
        (Some(_), Some(_), Some(wanted)) => {
            bail!("the files hold several KeenauthConfigs named {wanted}; give only one's files")
        }
        (None, _, Some(wanted)) => {
            let hint = suggestion(wanted, configs.iter().map(|config| name(config)));
            bail!("the files hold no KeenauthConfig named {wanted}{hint}")
        }
        (None, _, None) => {
            if documents.is_empty() {
                manifests.iter().try_for_each(|manifest| refuse_sops_file(manifest, files))?;
            }
            ensure!(!documents.is_empty(), "the files hold no document and no KeenauthConfig");
            Ok(Source { parts: documents, overrides: Vec::new(), spec: None, inline: Vec::new() })
        }
    }
}

fn refuse_sops_file(manifest: &Written, files: &[File]) -> Result<()> {
    if is_sops_file(&manifest.value) {
        bail!(
            "{}: this file is encrypted by SOPS; decrypt it first",
            manifest.place("/sops", files)
        );
    }
    Ok(())
}

fn refuse_misspelt_kinds(manifests: &[Written], files: &[File]) -> Result<()> {
    let group = KeenauthConfig::group(&());
    for manifest in manifests.iter().filter(|it| text(&it.value, "apiVersion").starts_with(&*group))
    {
        let place = || manifest.place("/kind", files);
        let kinds = OUR_KINDS.join(", ");
        ensure!(
            OUR_KINDS.contains(&text(&manifest.value, "kind")),
            "{}: the kind must be one of {kinds}",
            place()
        );
    }
    Ok(())
}

fn of_config(
    config: &Written,
    manifests: &[Written],
    documents: Vec<Written>,
    files: &[File],
) -> Result<Source> {
    refuse_sops_file(config, files)?;
    let at = |within: &str| config.place(within, files);
    let spec = config.member("spec").with_context(|| format!("{}: spec is required", at("")))?;
    for (field, value) in spec.value.members() {
        let fault = match (field, value) {
            _ if !SPEC_FIELDS.contains(&field) => {
                format!("is not a field of a KeenauthConfig{}", suggestion(field, SPEC_FIELDS))
            }
            ("prune", Value::Bool(_) | Value::Null)
            | ("overrides", Value::Array(_) | Value::Null) => continue,
            ("prune", _) => "must be true or false".into(),
            ("overrides", _) => "must be a list".into(),
            _ => continue,
        };
        bail!("{}: spec.{} {fault}", at(&format!("/spec/{field}")), abridged(field));
    }
    let prunes = spec.value.get("prune") == Some(&true.into());
    let parts = match (spec.member("document"), spec.member("documentFrom")) {
        (Some(inline), None) => {
            if let Some(other) = documents.first() {
                bail!(
                    "{} is a document, and {} is a KeenauthConfig with its own; give only one",
                    other.place("", files),
                    at("")
                );
            }
            vec![inline]
        }
        (None, Some(list)) => referenced(&list, prunes, manifests, documents)
            .with_context(|| list.place("", files))?,
        (None, None) => bail!(
            "{}: give either spec.document or spec.documentFrom; for a kustomize patch, pipe \
             `kubectl kustomize` into `-f -`",
            at("/spec")
        ),
        _ => bail!("{}: give either spec.document or spec.documentFrom", at("/spec")),
    };
    let overrides = spec.member("overrides").map(|list| list.items().collect());
    let inline = ["document", "overrides"].iter().filter_map(|name| spec.member(name)).collect();
    Ok(Source { parts, overrides: overrides.unwrap_or_default(), spec: Some(spec.value), inline })
}

/// The parts in ConfigMaps are read as the operator reads them. Bare documents stand for parts
/// that the files lack, such as a Flux source's, and there must be one for each.
fn referenced(
    list: &Written,
    prune: bool,
    manifests: &[Written],
    mut documents: Vec<Written>,
) -> Result<Vec<Written>> {
    let parts: Vec<DocumentPart> = typed(&list.value)
        .filter(|parts: &Vec<_>| !parts.is_empty())
        .context("spec.documentFrom must be a list of configMapRef and sourceRef entries")?;
    ensure!(parts.len() <= MAX_PARTS, "spec.documentFrom has more than {MAX_PARTS} parts");
    let mut stored_bytes = 0;
    let (mut spec, mut contents, mut missing) =
        (KeenauthConfigSpec { prune, ..Default::default() }, Vec::new(), Vec::new());
    for part in parts {
        let given = part.config_map_ref.as_ref().and_then(|reference| {
            Some((
                reference,
                of_kind(manifests, "ConfigMap").find(|it| name(it) == reference.name)?,
            ))
        });
        let Some((reference, map)) = given else {
            missing.push(part.describe());
            continue;
        };
        let map: ConfigMap =
            typed(&map.value).with_context(|| format!("{} is malformed", part.describe()))?;
        let content = assemble::entry(map, reference)?;
        stored_bytes += content.bytes().len();
        ensure!(stored_bytes <= MAX_TEXT_BYTES, Excess::TotalText(MAX_TEXT_BYTES));
        contents.push(content);
        spec.document_from.push(part);
    }
    ensure!(
        missing.len() == documents.len(),
        "spec.documentFrom names {} that the files lack{}, and they hold {}; give each part with -f",
        words::count(missing.len(), "part"),
        if missing.is_empty() { String::new() } else { format!(" ({})", missing.join(", ")) },
        words::count(documents.len(), "bare document"),
    );
    if !contents.is_empty() {
        let value = assemble::document(&spec, contents, ReadLimits::FULL)?.written().clone();
        documents.insert(0, Written { value, ..list.clone() });
    }
    Ok(documents)
}

/// `None` rather than serde's error, which could quote a value.
fn typed<T: serde::de::DeserializeOwned>(value: &Value) -> Option<T> {
    serde_json::from_str(&value.to_json()).ok()
}

fn of_kind<'m>(manifests: &'m [Written], kind: &'m str) -> impl Iterator<Item = &'m Written> {
    manifests.iter().filter(move |it| text(&it.value, "kind") == kind)
}

fn name(manifest: &Written) -> &str {
    manifest.value.get("metadata").map_or("", |metadata| text(metadata, "name"))
}

fn text<'v>(object: &'v Value, member: &str) -> &'v str {
    object.get(member).and_then(Value::as_str).unwrap_or_default()
}
