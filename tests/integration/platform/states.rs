//! What Argo CD's scripts and Flux's expressions make of objects that the operator wrote.

use keenauth::crd::{Class, Reason, names::APPROVAL_POLICY};
use serde_json::{Value, json};

use super::{
    argocd::{enabled_actions, health, health_of, run_action},
    files::{objects, read},
};
use crate::{
    operator::scene::*,
    support::{Action, Cluster, Environment, Proxy, Reply, Service, User, wait_for},
};

/// The name of the config, and of the environment, that is brought to this reason.
fn name_of(reason: Reason) -> String {
    reason.as_str().to_lowercase()
}

#[test]
fn argocd_and_flux_judge_each_state_by_its_class() {
    // It ends by removing an admission policy, so the cluster is its own.
    let cluster = Cluster::start();
    let hasty = Service::start_with(&["--plan-ttl", "2s"]);
    let scene = Scene::on(&cluster, shared_service(), json!({})).running(&[]);
    let flux = FluxJudge::install(&scene.admin);
    let plan = format!("object.metadata.name == '{}-1'", name_of(Reason::WriteRefused));
    refuse(&scene.admin, "keenauthplans", &plan, "'no room'");
    cluster.wait_for_policies();

    let judge = |reason: Reason, name: &str| {
        let judged = health(&scene.wait(name, reason.as_str()));
        assert_eq!(judged["status"], health_of(reason), "{reason}");
        assert!(judged["message"].as_str().unwrap().starts_with(reason.as_str()));
        let expected = match reason.class() {
            Class::Ready | Class::WaitsForPerson => "Current",
            Class::Waits => "InProgress",
            Class::NeedsFix => "Failed",
        };
        assert_eq!(flux.judge(name), expected, "{reason}");
    };
    let mut proxies = Vec::new();
    for &reason in Reason::ALL.iter().filter(|it| **it != Reason::ApprovalPolicyMissing) {
        proxies.push(arrange(&scene, &hasty, reason));
        judge(reason, &name_of(reason));
    }
    for (kind, name, expected) in [
        (ENVIRONMENT, "insync", "Healthy"),
        (ENVIRONMENT, "environmentunavailable", "Progressing"),
        (ENVIRONMENT, "unauthorized", "Degraded"),
        (PLAN, "awaitingapproval-1", "Suspended"),
        (PLAN, "planexpired-1", "Suspended"),
        (PLAN, "applying-1", "Progressing"),
        (PLAN, "insync-1", "Healthy"),
        (PLAN, "planrejected-1", "Healthy"),
        (PLAN, "applyfailed-1", "Degraded"),
    ] {
        scene.admin.wait_for(kind, name, |object| health(object)["status"] == expected);
    }
    scene.admin.delete("ValidatingAdmissionPolicyBinding", APPROVAL_POLICY);
    scene.operator().restart();
    judge(Reason::ApprovalPolicyMissing, "awaitingapproval");

    // A version that the operator has not seen is never healthy, whatever the last one was.
    scene.operator().process.kill();
    let edited = scene.admin.patch(CONFIG, "insync", &json!({"spec": {"prune": true}}));
    let created = scene.admin.create(&scene.manifest("unseen", spec(&[])));
    for config in [edited, created] {
        assert_eq!(health(&config)["status"], "Progressing");
        assert_eq!(flux.judge(config["metadata"]["name"].as_str().unwrap()), "InProgress");
    }
}

/// Creates a config that comes to rest with this reason, for as long as the proxy lives.
fn arrange(scene: &Scene, hasty: &Service, reason: Reason) -> Proxy {
    let name = name_of(reason);
    let service = if reason == Reason::PlanExpired { hasty } else { scene.service };
    let environment = service.environment(&format!("{}-{name}", scene.admin.namespace));
    let (proxy, direct) = (service.proxy(), environment.clone());
    proxy.on(move |request| match fault(reason, &direct) {
        Some((suffix, action)) if request.path.ends_with(suffix) => action,
        _ => Action::Pass,
    });
    let key = if reason == Reason::Unauthorized { "not-a-key" } else { &environment.key };
    scene.connect(&name, &proxy.url(), key, rules(reason, &scene.admin.namespace));

    let put = |config: &str, environment: &str, mut spec: Value| {
        spec["environmentRef"] = json!({"name": environment});
        scene.put_spec(config, spec);
    };
    if matches!(reason, Reason::PruneRefused | Reason::WaitingForClaims) {
        environment.apply(&document(&[application("stray", "Stray")]));
    }
    if reason == Reason::WaitingForClaims {
        put("unread", &name, config_spec(Reason::SourceUnavailable));
        scene.wait("unread", "SourceUnavailable");
    }
    put(&name, if reason == Reason::Conflict { "insync" } else { &name }, config_spec(reason));
    if reason == Reason::PlanRejected {
        let plan = scene.wait_for_plan(&format!("{name}-1"), "AwaitingApproval");
        decide(&scene.reviewer, &plan, json!({"decision": "Reject"})).unwrap();
    }
    proxy
}

/// What happens to the requests whose path has this end.
fn fault(reason: Reason, direct: &Environment) -> Option<(&'static str, Action)> {
    let limited = problem(429, "rate_limited", "Later.").with_header("retry-after", "600");
    Some(match reason {
        Reason::Planning => ("/config-plans", Action::Hang),
        Reason::Applying => ("/apply", Action::Hang),
        Reason::RateLimited => ("/config-plans", Action::Answer(limited)),
        Reason::EnvironmentUnavailable => ("", Action::Answer(Reply::new(503, ""))),
        Reason::ApplyFailed => ("/apply", Action::Answer(problem(422, "validation_failed", "No."))),
        Reason::NotConverging => {
            let direct = direct.clone();
            let renamed = Action::rewrite(move |reply| {
                direct.apply(&document(&[application("shop", "Stored otherwise")]));
                reply
            });
            ("/apply", renamed)
        }
        _ => return None,
    })
}

fn rules(reason: Reason, namespace: &str) -> Value {
    let mut rules = json!({"approval": {"auto": {"upTo": "Sensitive"}}});
    let changes = match reason {
        Reason::AwaitingApproval | Reason::PlanExpired | Reason::PlanRejected => {
            json!({"approval": null})
        }
        // The first difference after an apply is taken for drift.
        Reason::NotConverging => json!({"approval": {"auto": {"drift": true}}}),
        Reason::PlanOnly => json!({"mode": "PlanOnly"}),
        Reason::OutsideWindow => {
            json!({"applyWindows": [{"schedule": "0 0 1 1 *", "duration": "1s"}]})
        }
        Reason::InvalidEnvironment => {
            json!({"applyWindows": [{"schedule": "0 0 1 13 *", "duration": "1s"}]})
        }
        Reason::OutOfScope => json!({"allowedNamespaces": [{"name": namespace, "kinds": ["api"]}]}),
        Reason::PruneRefused => json!({"allowedNamespaces": [{"name": "unwatched"}]}),
        _ => json!({}),
    };
    json_patch::merge(&mut rules, &changes);
    rules
}

fn config_spec(reason: Reason) -> Value {
    let shop = application("shop", "Shop");
    match reason {
        Reason::SecretMissing => spec(&[github("GitHub")]),
        Reason::Suspended => json!({"document": document(&[shop]), "suspend": true}),
        Reason::SourceUnavailable => {
            json!({"documentFrom": [{"configMapRef": {"name": "absent"}}]})
        }
        Reason::WaitingForReference => spec(&[with(shop, "connections", json!(["absent"]))]),
        Reason::InvalidDocument => spec(&[with(shop, "type", json!("boat"))]),
        Reason::PruneRefused | Reason::WaitingForClaims => pruning("application", &[shop]),
        _ => spec(&[shop]),
    }
}

/// Has the API server refuse each write of these resources that meets a CEL condition.
fn refuse(admin: &User, resources: &str, condition: &str, message: &str) {
    let metadata = json!({"name": resources});
    admin.create(&json!({
        "kind": "ValidatingAdmissionPolicy", "metadata": metadata,
        "spec": {
            "matchConstraints": {"resourceRules": [{
                "apiGroups": ["config.keenauth.com"], "apiVersions": ["*"],
                "operations": ["CREATE", "UPDATE"], "resources": [resources],
            }]},
            "validations": [{"expression": format!("!({condition})"), "messageExpression": message}],
        },
    }));
    admin.create(&json!({
        "kind": "ValidatingAdmissionPolicyBinding", "metadata": metadata,
        "spec": {"policyName": resources, "validationActions": ["Deny"]},
    }));
}

/// Has the API server evaluate the example's `healthCheckExprs` in Flux's order: a policy refuses any
/// label on a config, and gives the verdict as its message.
struct FluxJudge(User);

impl FluxJudge {
    fn install(admin: &User) -> Self {
        let example = objects(&read("config/flux/wait-until-planned.yaml")).remove(0);
        let [in_progress, failed, current] = ["inProgress", "failed", "current"]
            .map(|name| example["spec"]["healthCheckExprs"][0][name].as_str().unwrap());
        let verdict = format!(
            "[object.status].map(status, [object.metadata].map(metadata, ({in_progress}) ? \
             'InProgress' : ({failed}) ? 'Failed' : ({current}) ? 'Current' : 'InProgress')[0])[0]"
        );
        refuse(admin, "keenauthconfigs", "has(object.metadata.labels)", &verdict);
        Self(admin.clone())
    }

    fn judge(&self, config: &str) -> String {
        let label = json!({"metadata": {"labels": {"judge": "flux"}}});
        let refusal = self.0.try_patch(CONFIG, config, &label).unwrap_err().message;
        refusal.rsplit("denied request: ").next().unwrap().into()
    }
}

#[test]
fn argocds_actions_reject_plan_again_and_approve() {
    let cluster = Cluster::shared();
    cluster.admin().apply(&json!({"kind": "Namespace", "metadata": {"name": "argocd"}}));
    let argocd = cluster.service_account("argocd", "argocd-server");
    let scene = Scene::with(json!({"approval": {"serviceAccounts": [argocd.name]}}));
    let argocd = scene.admin.grant(&argocd, "keenauth-approver");
    let click = |action: &str, plan: &str| {
        let plan = wait_for("the action to be offered", || {
            scene.admin.find(PLAN, plan).filter(|it| enabled_actions(it).contains(&action.into()))
        });
        let impact: Value = run_action(action, &plan)[0].take();
        assert_eq!(impact["operation"], "create");
        argocd.create(&impact["resource"]);
    };

    scene.put("login", &[application("shop", "Shop")]);
    click("reject", "login-1");
    let config = scene.wait("login", "PlanRejected");
    assert_eq!(scene.keenauth.spec("application", "shop"), None);

    assert_eq!(enabled_actions(&config), ["replan"]);
    let annotations = run_action("replan", &config)["metadata"]["annotations"].take();
    scene.admin.patch(CONFIG, "login", &json!({"metadata": {"annotations": annotations}}));
    click("approve", "login-2");
    scene.wait("login", "InSync");
    assert!(scene.keenauth.spec("application", "shop").is_some());
    let plan = scene.wait_for_phase("login-2", "Applied");
    assert_eq!(plan["status"]["approvals"][0]["approver"], argocd.name);
}
