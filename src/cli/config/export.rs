//! `keenauth config export`.

use anyhow::{Context, Result, ensure};
use clap::Args;
use globset::{Glob, GlobSet};

use super::remote::RemoteArgs;
use crate::{
    cli::{formats::Format, options, terminal},
    document::{Kind, Value, hidden, secrets},
    render::{escape, words},
};

pub const EXAMPLES: &str = "Examples:
  keenauth config export > keenauth.yaml
  keenauth config export --kinds api,application --keys 'shop-*' > shop.yaml";

#[derive(Debug, Args)]
pub struct Options {
    /// Export only these kinds
    #[arg(long, alias = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<Kind>,
    /// Export only keys that match, such as 'shop-*,db'
    #[arg(long, alias = "key", value_name = "GLOB", value_parser = options::globs)]
    keys: Vec<Glob>,
    /// How to print the document
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Format,
    #[command(flatten)]
    remote: RemoteArgs,
}

impl Options {
    pub async fn run(self) -> Result<()> {
        let mut export = self.remote.connect()?.export(&self.kinds).await?;
        if !self.keys.is_empty() {
            export = only(&export, &GlobSet::new(&self.keys)?)?;
        }
        self.output.print_document(&export)?;
        warn_of_hidden_values(&export);
        let count = placeholder_count(&export);
        if count > 0 {
            let secrets = words::count(count, "secret");
            terminal::note(&format!(
                "Left out {secrets}; a secret_ref placeholder stands for each."
            ));
        }
        Ok(())
    }
}

fn warn_of_hidden_values(export: &Value) {
    let mut places = Vec::new();
    for entry in export.get("resources").map_or(&[][..], Value::items) {
        let [kind, key] = ["kind", "key"].map(|name| entry.get(name).and_then(Value::as_str));
        let resource = escape::resource(kind.unwrap_or_default(), key.unwrap_or_default());
        let found = entry.get("spec").map(hidden::find).unwrap_or_default();
        places.extend(found.into_iter().map(|(pointer, _)| format!("  {resource} {pointer}")));
    }
    if !places.is_empty() {
        terminal::warn(&format!(
            "this export holds what looks like a secret in {}; before you commit it, remove each \
             or, in a connection's settings, write a secret_ref placeholder:",
            words::count(places.len(), "place")
        ));
        places.iter().for_each(|place| terminal::note(place));
    }
}

pub fn placeholder_count(document: &Value) -> usize {
    let entries = document.get("resources").map_or(&[][..], Value::items).iter();
    let count = |entry: &Value| {
        let kind = entry.get("kind")?.as_str()?.into();
        Some(secrets::placeholders(&kind, entry.get("spec")?).len())
    };
    entries.filter_map(count).sum()
}

/// `kinds` shrinks to those that still have a resource: with prune, the others would be emptied.
fn only(export: &Value, keys: &GlobSet) -> Result<Value> {
    let matching = |list: &str| {
        let matches = |it: &&Value| {
            it.get("key").and_then(Value::as_str).is_some_and(|key| keys.is_match(key))
        };
        Some(Value::array(export.get(list)?.items().iter().filter(matches).cloned()))
    };
    let resources = matching("resources").unwrap_or_default();
    ensure!(!resources.items().is_empty(), "no key in the environment matches --keys");
    let mut kinds: Vec<Value> =
        resources.items().iter().filter_map(|it| it.get("kind").cloned()).collect();
    kinds.dedup();
    let export = export.as_object().context("the environment's export is unreadable")?;
    let export =
        export.with("kinds", Some(Value::array(kinds))).with("warnings", matching("warnings"));
    Ok(export.with("resources", Some(resources)).into())
}
