# `make help` lists the targets. Each one installs and builds whatever it needs.

# The tests spend most of their time waiting for other processes.
export RUST_TEST_THREADS ?= 4

IMAGE ?= localhost/keenauth-operator:$(shell sed -n 's/^appVersion: //p' charts/keenauth-operator/Chart.yaml)

PEERS := benches/engine/peers

# The minor versions of Kubernetes before the one in scripts/tools.txt, oldest first.
OLDER := $(shell sed -En 's/^kubernetes-server=([0-9]+\.[0-9]+)\..*/\1/p' scripts/kubernetes.txt)
OLDEST := $(firstword $(OLDER))

# The main job, the admission policies and the CRDs' rules.
ON_OLDEST := operator::main_job operator::identities operator::crd_rules operator::secrets::a_marker

.PHONY: help tools build demo test test-versions lint generate chaos bench image check-image check-install

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

tools: .tools/bin/promtool ## Install Kubernetes, Helm and the linters into .tools

.tools/installed: scripts/tools.txt
	scripts/install-tools.sh
	@touch $@

.tools/bin/promtool: .tools/installed
	scripts/install-promtool.sh

.tools/kubernetes/%/installed: scripts/kubernetes.txt .tools/installed
	scripts/install-kubernetes.sh $*
	@touch $@

.tools/peers/installed: $(PEERS)/tools.txt .tools/installed
	scripts/install-tools.sh $< $(@D)
	@touch $@

$(PEERS)/node_modules/.package-lock.json: $(PEERS)/package-lock.json .tools/installed
	PATH="$(CURDIR)/.tools/bin:$$PATH" npm ci --prefix $(PEERS) --no-audit --no-fund

build: ## Build the binaries into target/debug
	cargo build --locked --bins --examples

demo: tools build ## Plan, approve and apply the sample, on a real API server on loopback
	@cargo run --locked --quiet --example demo

test: tools .tools/kubernetes/$(OLDEST)/installed ## Run every test against a real API server on loopback, and the main ones on the oldest Kubernetes too
	cargo test --locked
	KEENAUTH_KUBERNETES=$(OLDEST) cargo test --locked --test integration -- $(ON_OLDEST)

test-versions: tools $(OLDER:%=.tools/kubernetes/%/installed) ## Run every test on each minor version of Kubernetes that we support
	for version in $(OLDER); do \
	  echo "Kubernetes $$version" && KEENAUTH_KUBERNETES=$$version cargo test --locked || exit; \
	done
	cargo test --locked

lint: tools $(PEERS)/node_modules/.package-lock.json ## Check the formatting and run every linter
	scripts/lint.sh

generate: tools ## Rewrite the generated files
	UPDATE_GENERATED=1 cargo test --locked generated_

chaos: tools ## Apply 200 changes while the operator, the service and the API server are killed
	KEENAUTH_CHAOS_CHANGES=200 cargo test --locked --test integration operator::chaos -- --nocapture

bench: tools .tools/peers/installed $(PEERS)/node_modules/.package-lock.json ## Time the release build beside its peers, and print the tables of docs/performance.md
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(PEERS)/node_modules/.bin/tsc --project $(PEERS)
	cargo bench --locked --bench engine --bench operator

image: ## Build the container image IMAGE with buildah; PROFILE=dev is quicker
	scripts/build-image.sh $(IMAGE)

check-image: tools build image ## Build the image, and plan and apply with it
	scripts/check-image.sh $(IMAGE)

check-install: tools build ## Run the demo with binaries installed from the crate and from Git
	scripts/check-install.sh
