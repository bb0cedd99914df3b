//! Which secrets a request to rotate means.

use anyhow::{Context, Result, ensure};

use crate::{
    document::{Document, suggestion},
    plan::{SecretWrite, secret_writes},
};

/// The writes that send the secrets of the resource `id`, given as `kind/key`, again.
pub fn writes(document: &Document, id: &str) -> Result<Vec<SecretWrite>> {
    let (kind, key) = id
        .split_once('/')
        .with_context(|| format!("write {id} as KIND/KEY, such as connection/{id}"))?;
    let resource = document.get(&kind.into(), key).with_context(|| {
        let of_kind = document.resources().iter().filter(|it| it.id.kind.as_str() == kind);
        let hint = suggestion(key, of_kind.map(|it| it.id.key.as_str()));
        format!("the document has no {id}{hint}")
    })?;
    let writes =
        secret_writes([(&resource.id.kind, &resource.id.key, &resource.spec)], &[], |_| true);
    ensure!(!writes.is_empty(), "{id} has no secret_ref placeholder, so no secret to rotate");
    Ok(writes)
}
