//! `kubectl keenauth approve` and `reject`.

use std::{
    io::{self, IsTerminal},
    time::Duration,
};

use anyhow::{Result, bail, ensure};
use clap::Args;
use jiff::Timestamp;
use kube::{Resource, ResourceExt, api::PostParams};

use super::{
    cluster::{Cluster, explain},
    outcome, show,
};
use crate::{
    cli::{
        formats::Format,
        options::{self, FilterArgs},
        terminal,
    },
    crd::{Decision, KeenauthApproval, KeenauthApprovalSpec, KeenauthPlan, Phase},
    plan::Digest,
    render::escape,
};

pub const APPROVE_EXAMPLES: &str = "Examples:
  kubectl keenauth approve login-3
  kubectl keenauth approve login-3 --yes --wait --comment 'CHG-1042'
  kubectl keenauth approve login-3 -o yaml --approver flux-system/kustomize-controller > approval.yaml";

pub const REJECT_EXAMPLES: &str = "Examples:
  kubectl keenauth reject login-3 --comment 'The old redirect URI is still in use'";

const SERVICE_ACCOUNT: &str = "system:serviceaccount:";

#[derive(Debug, Args)]
pub struct Options {
    /// The KeenauthPlan
    plan: String,
    /// Why; it is kept with the plan and in the audit record
    #[arg(short = 'm', long, alias = "message", default_value = "", hide_default_value = true)]
    comment: String,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Go on only if the plan has this digest
    #[arg(long)]
    digest: Option<String>,
    /// Print the decision as a manifest to commit to Git, and create nothing
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    /// With -o: the service account that will apply the manifest, by its user name or as
    /// NAMESPACE/NAME
    #[arg(long, value_name = "SERVICE_ACCOUNT", requires = "output", value_parser = service_account)]
    approver: Option<String>,
}

#[derive(Debug, Args)]
pub struct Approve {
    #[command(flatten)]
    decision: Options,
    /// Wait until the plan is applied, and fail if it ends otherwise
    #[arg(long, conflicts_with = "output")]
    wait: bool,
    /// How long --wait waits
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = options::duration)]
    timeout: Duration,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Approve {
    pub async fn run(self, cluster: &Cluster) -> Result<()> {
        let options = &self.decision;
        let plan = options.open_plan(cluster).await?;
        let record = show::verified(cluster, &plan).await?;
        let mut review = show::review(&plan, &record);
        review.filter = self.filter.filter(&record.changeset)?;
        let approval = options.approval(cluster, &plan, Decision::Approve).await?;
        if let Some(format) = options.output {
            terminal::note_review(&review);
            return print(cluster, approval, format).await;
        }
        // Nobody should read a long plan and only then learn that they may not approve it.
        create(cluster, &approval, true).await?;
        terminal::print_review(&review)?;
        if !options.yes {
            terminal::confirm(&format!("Approve {} as {}?", record.name, approval.spec.approver))?;
        }
        terminal::print("\n")?;
        submit(cluster, &approval).await?;
        if self.wait {
            return outcome::applied(cluster, &plan, self.timeout).await;
        }
        outcome::what_is_left(cluster, &approval).await
    }
}

impl Options {
    /// It needs no readable record: a damaged plan is one to reject.
    pub async fn reject(self, cluster: &Cluster) -> Result<()> {
        let plan = self.open_plan(cluster).await?;
        let rejection = self.approval(cluster, &plan, Decision::Reject).await?;
        if let Some(format) = self.output {
            return print(cluster, rejection, format).await;
        }
        // A rejection changes nothing in the environment, so a script is not asked.
        if !self.yes && io::stdin().is_terminal() {
            terminal::confirm(&format!(
                "Reject {} as {}?",
                rejection.spec.plan, rejection.spec.approver
            ))?;
        }
        submit(cluster, &rejection).await?;
        let replan = cluster.command("replan", &plan.spec.config);
        terminal::note(&format!("The same changes are not offered again until `{replan}`."));
        Ok(())
    }

    async fn open_plan(&self, cluster: &Cluster) -> Result<KeenauthPlan> {
        let plan = show::named(cluster, &self.plan).await?;
        let (name, digest) = (plan.name_any(), &plan.spec.digest);
        if let Some(phase) = plan.phase().filter(|it| it.is_final() || *it == Phase::Applying) {
            bail!(
                "{name} is {phase}, so it is too late to decide on it; {}",
                outcome::successor(cluster, &plan).await
            );
        }
        if let Some(wanted) = &self.digest {
            let same = wanted == digest.as_str() || wanted == digest.hex();
            ensure!(
                same,
                "{name} has the digest {digest}, which is not the one given; review it again"
            );
        }
        Ok(plan)
    }

    async fn approval(
        &self,
        cluster: &Cluster,
        plan: &KeenauthPlan,
        decision: Decision,
    ) -> Result<KeenauthApproval> {
        let approver = match &self.approver {
            Some(account) => account.clone(),
            None => cluster.caller().await?,
        };
        let spec = KeenauthApprovalSpec {
            plan: plan.name_any(),
            digest: plan.spec.digest.clone(),
            environment: plan.spec.environment.clone(),
            decision,
            approver,
            comment: self.comment.clone(),
        };
        // The name is fixed before the call, so a retry makes no second object. It has the time in
        // it, so an approval that has grown too old can be given again.
        let unique = Digest::of_json(&(&spec, Timestamp::now()));
        let name = format!("{}-{}-{}", spec.plan, decision.past(), &unique.hex()[..8]);
        let mut approval = KeenauthApproval::new(&name, spec);
        approval.metadata.namespace = plan.namespace();
        // A GitOps controller would create again what garbage collection deletes.
        if self.output.is_none() {
            approval.metadata.owner_references = plan.owner_ref(&()).map(|owner| vec![owner]);
        }
        Ok(approval)
    }
}

async fn create(cluster: &Cluster, approval: &KeenauthApproval, dry_run: bool) -> Result<()> {
    match cluster
        .api()
        .create(&PostParams { dry_run, field_manager: Some("kubectl-keenauth".into()) }, approval)
        .await
    {
        Err(kube::Error::Api(status)) if status.is_already_exists() => Ok(()),
        other => other.map(drop).map_err(explain),
    }
}

async fn submit(cluster: &Cluster, approval: &KeenauthApproval) -> Result<()> {
    create(cluster, approval, false).await?;
    let KeenauthApprovalSpec { plan, decision, approver, .. } = &approval.spec;
    let verdict = match outcome::counted(cluster, approval).await? {
        true => "The decision counts.",
        false => "The operator has not counted it yet; check that it runs.",
    };
    let done = format!("Plan {plan} {} by {approver}. {verdict}", decision.past());
    terminal::print(&format!("{}\n", escape::visible(&done)))
}

async fn print(cluster: &Cluster, approval: KeenauthApproval, format: Format) -> Result<()> {
    let KeenauthApprovalSpec { approver, environment, .. } = &approval.spec;
    let rules = cluster.environment(environment).await.map(|it| it.spec.approval);
    if !approver.starts_with(SERVICE_ACCOUNT) {
        terminal::warn(&format!(
            "only {approver} can apply this; for Git, name the GitOps controller with --approver"
        ));
    } else if rules.is_some_and(|rules| !rules.service_accounts.contains(approver)) {
        terminal::warn(&format!(
            "this will not count until spec.approval.serviceAccounts of the KeenauthEnvironment \
             {environment} lists {approver}"
        ));
    }
    format.print(&approval)
}

fn service_account(text: &str) -> Result<String, &'static str> {
    let parts = text.strip_prefix(SERVICE_ACCOUNT).unwrap_or(text).split_once([':', '/']);
    let parts = parts.filter(|(namespace, name)| !namespace.is_empty() && !name.is_empty());
    let (namespace, name) =
        parts.ok_or("write system:serviceaccount:NAMESPACE:NAME, or NAMESPACE/NAME")?;
    Ok(format!("{SERVICE_ACCOUNT}{namespace}:{name}"))
}
