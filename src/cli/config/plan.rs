//! `keenauth config plan`.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use clap::{Args, ValueEnum, ValueHint};

use super::{offline, remote::RemoteArgs};
use crate::{
    api::PlanReply,
    cli::{
        input::{Input, SourceArgs},
        options::FilterArgs,
        terminal,
    },
    document::Strictness,
    plan::{Changeset, Summary, kept_renames, random_hash},
    render::{Review, escape},
};

pub const EXAMPLES: &str = "Examples:
  keenauth config plan -f keenauth.yaml
  keenauth config plan -f identity/ --prune -o markdown > plan.md
  keenauth config plan -f staging.yaml --overrides production-urls.yaml --against production.yaml";

const MANIFEST_PRUNES: &str = "The KeenauthConfig has prune on. The operator spares what other \
    configs hold; they are not known here, so their resources show as deletes.";

#[derive(Debug, Args)]
pub struct Options {
    #[command(flatten)]
    source: SourceArgs,
    /// Delete resources of the document's kinds that it leaves out
    #[arg(long)]
    prune: bool,
    /// Compare with this export instead of the environment, offline
    #[arg(long, value_name = "EXPORT", value_hint = ValueHint::AnyPath)]
    against: Option<PathBuf>,
    /// How to print the plan; json is the API's own format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Exit with 2 if there are changes
    #[arg(long)]
    detailed_exitcode: bool,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    remote: RemoteArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

impl Options {
    pub fn run(self) -> Result<ExitCode> {
        if self.output == Format::Json {
            self.filter.refuse()?;
        }
        let summary = match &self.against {
            Some(export) => self.offline(export)?,
            None => terminal::block_on(self.online())?,
        };
        Ok(if self.detailed_exitcode && summary.changed() > 0 {
            2.into()
        } else {
            ExitCode::SUCCESS
        })
    }

    fn offline(&self, export: &Path) -> Result<Summary> {
        let mut planned = offline::plan(&self.source, export, self.prune)?;
        let summary = planned.plan.summary;
        if self.output == Format::Json {
            planned.doubts.iter().for_each(|doubt| terminal::warn(doubt));
            planned.plan = planned.plan.for_display();
            terminal::print_json(&planned.plan)?;
        } else {
            let changeset = Changeset::new(&planned.plan, &planned.state, &random_hash());
            let mut review = Review {
                unchanged: summary.no_op,
                facts: Vec::from_iter(
                    (export != "-").then(|| ("Against", export.display().to_string())),
                ),
                warnings: planned.doubts.clone(),
                ..Review::of(&changeset)
            };
            review.warn_of_kept_renames(&kept_renames(&planned.plan, &planned.state));
            self.show(review, &planned.input)?;
            std::mem::forget(changeset);
        }
        // The process is about to end, and freeing two large documents takes a tenth of its time.
        std::mem::forget(planned);
        Ok(summary)
    }

    async fn online(&self) -> Result<Summary> {
        let input = self.source.read(None)?;
        let document = input.document(Strictness::Lenient)?;
        let remote = self.remote.connect()?;
        let reply = remote.plan(&input, &document, self.prune || input.prunes()).await?;
        let summary = reply.plan.summary;
        if self.output == Format::Json {
            terminal::print_json(&PlanReply { plan: reply.plan.for_display(), ..reply })?;
        } else {
            let (changeset, renames) = remote.changes(&reply.plan).await?;
            let mut review = remote.review(&reply, &changeset);
            review.warn_of_kept_renames(&renames);
            // A pull request is applied by merging it, and a KeenauthConfig by its operator.
            if !changeset.is_empty() && self.output == Format::Text && input.spec.is_none() {
                let command = format!("keenauth config apply {}", escape::name(&reply.id));
                review.next.push(("To apply it", command));
            }
            self.show(review, &input)?;
        }
        Ok(summary)
    }

    fn show(&self, mut review: Review, input: &Input) -> Result<()> {
        review.filter = self.filter.filter(review.changeset)?;
        if input.prunes() && review.changeset.summary().delete > 0 {
            review.warnings.push(MANIFEST_PRUNES.into());
        }
        match self.output {
            Format::Markdown => {
                // A pull request's reader does not see standard error.
                review.warnings.extend(input.misread_by_kubectl());
                terminal::print(&review.markdown())
            }
            _ => terminal::print_review(&review),
        }
    }
}
