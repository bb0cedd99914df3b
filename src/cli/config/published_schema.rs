//! Checks a document against a JSON Schema from a file or a URL.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jsonschema::{ValidationError, Validator, error::ValidationErrorKind};
use url::Url;

use crate::{
    api::{self, Body},
    cli::{input, terminal},
    document::{Code, Problems, Value, pointer},
};

/// Hundreds of times the size of our own schema.
const MAX_BYTES: usize = 8 << 20;
/// A schema of a document has one of these at its top. Any other JSON would accept everything.
const KEYWORDS: [&str; 9] =
    ["type", "properties", "required", "$ref", "allOf", "anyOf", "oneOf", "if", "not"];

pub struct PublishedSchema(Validator);

impl PublishedSchema {
    /// A `$ref` to anything outside the schema is an error, and is never fetched.
    pub fn load(source: &str) -> Result<Self> {
        let schema = if source.contains("://") {
            terminal::block_on(download(source)).context("cannot fetch --schema")?
        } else {
            input::read_value(Path::new(source))?
        };
        ensure!(
            KEYWORDS.iter().any(|keyword| schema.get(keyword).is_some()),
            "--schema is not a JSON Schema of a document: it has none of {}",
            KEYWORDS.join(", ")
        );
        let built = jsonschema::options().offline().build(&serde_json::to_value(&schema)?);
        built.map(Self).map_err(|error| match error.kind() {
            ValidationErrorKind::Referencing(_) => anyhow!(
                "--schema has a $ref or a $schema that it does not hold itself, and nothing else \
                 is fetched; bundle it into one file"
            ),
            _ => anyhow!(
                "--schema is not a valid JSON Schema at {}: {}",
                error.instance_path(),
                error.masked_with("it")
            ),
        })
    }

    pub fn check(&self, document: &Value, problems: &mut Problems) {
        let json = serde_json::to_value(document).expect("a value is always valid JSON");
        for error in self.0.iter_errors(&json) {
            report(&error, problems);
        }
    }
}

/// Plain HTTP only to loopback, and no redirect, as for an environment.
async fn download(source: &str) -> Result<Value> {
    let url = Url::parse(source).context("the URL is invalid")?;
    let is_loopback = api::is_loopback(&url);
    let builder = match url.scheme() {
        "https" => api::http_builder(),
        "http" if is_loopback => api::http_builder().tls_certs_only([]),
        _ => bail!("the URL must be https, or http to loopback"),
    };
    let client = if is_loopback { builder.no_proxy() } else { builder }.build()?;
    let response = client.get(url).send().await.map_err(reqwest::Error::without_url)?;
    let status = response.status();
    ensure!(
        !status.is_redirection(),
        "the server answered with a redirect, which is not followed; use the final URL"
    );
    ensure!(status.is_success(), "the server answered {status}");
    let body = Body::read(response, MAX_BYTES).await?;
    let json = body.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body.bytes);
    Value::from_json(json).context("the reply is not JSON")
}

fn report(error: &ValidationError, problems: &mut Problems) {
    let at = error.instance_path();
    match error.kind() {
        ValidationErrorKind::AdditionalProperties { unexpected }
        | ValidationErrorKind::UnevaluatedProperties { unexpected } => {
            for name in unexpected {
                let member = pointer::Path::Member(&pointer::Path::Root, name);
                problems.add(Code::Invalid, format_args!("{at}{member}"), || {
                    "is not a field of the schema".into()
                });
            }
        }
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context }
            if let Some(errors) = meant_branch(at.as_str(), context) =>
        {
            errors.iter().for_each(|error| report(error, problems));
        }
        _ => problems.add(Code::Invalid, at, || error.masked_with("it").to_string()),
    }
}

/// The errors of the one alternative that is for this type and this `kind`. That none of them fits
/// would not say which line is wrong.
fn meant_branch<'b>(
    at: &str,
    branches: &'b [Vec<ValidationError<'static>>],
) -> Option<&'b [ValidationError<'static>]> {
    let rules_out = |error: &ValidationError| match error.instance_path().as_str().strip_prefix(at)
    {
        Some("") => matches!(error.kind(), ValidationErrorKind::Type { .. }),
        within => within == Some("/kind"),
    };
    let mut meant = branches.iter().filter(|errors| !errors.iter().any(rules_out));
    match (meant.next(), meant.next()) {
        (Some(only), None) => Some(only),
        _ => None,
    }
}
