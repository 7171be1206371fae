# Every task of the project. Python and npm packages are installed into the checkout on demand.
#
#   FLEET=FILE       use this fleet binary, and do not build one
#   FUNCTIONS=DIR    use this folder of NAME/bootstrap or NAME.zip, and do not build the functions
#   ARGS=...         passed on to pytest, the benchmark or cdk deploy
ENV ?= dev
ARCH ?= x86_64
PYTHON ?= python3
READERS ?= csv excel json jsonl xml
FUZZ_SECONDS ?= 600

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
BIN := $(CURDIR)/.venv/bin
VENV := .venv/dev.installed
NODE := infra/node_modules/.package-lock.json
NAMES := $(basename $(notdir $(wildcard functions/src/bin/*)))

DEBUG_FLEET := $(abspath $(or $(FLEET),$(TARGET)/debug/fleet))
RELEASE_FLEET := $(abspath $(or $(FLEET),$(TARGET)/release/fleet))
DEBUG_FUNCTIONS := $(abspath $(or $(FUNCTIONS),.build/functions))
RELEASE_FUNCTIONS := $(abspath $(or $(FUNCTIONS),$(TARGET)/lambda))
local_stack = $(BIN)/python -m scripts.local_stack --functions $(1) --logs .build/logs
LOCAL_STACK := $(call local_stack,$(DEBUG_FUNCTIONS))

# Every crate that needs no AWS SDK, with the command's `aws` feature off.
WITHOUT_AWS := --workspace --exclude fleet-aws --exclude fleet-functions --no-default-features

export CDK_DISABLE_CLI_TELEMETRY := true

.NOTPARALLEL:
.PHONY: help demo check test test-rust test-infra test-embedded test-postgres test-deployed test-burst test-adapters \
	lint lint-rust lint-python lint-infra soak fuzz bench bench-deployed local-stack deploy dist chromium \
	postgresql debug-fleet debug-functions release-fleet release-functions

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile

# Incremental compilation would slow this first build down, and pays off only at a second one.
demo: ## Tell the whole story on the bundled examples. Needs only Rust
ifndef FLEET
	CARGO_INCREMENTAL=0 cargo build --locked -p fleet --no-default-features
endif
	@$(DEBUG_FLEET) demo

# The crash simulation takes minutes whole, so only a few of its random schedules are played here.
check: lint-python ## Formatting, lint and the Rust tests, with no AWS SDK, emulator or browser
	cargo fmt --all --check
	cargo clippy $(WITHOUT_AWS) --all-targets --locked -- -D warnings
	FLEET_SCHEDULES=20 cargo test $(WITHOUT_AWS) --locked --tests --quiet -- --skip every_write::

# What may be missing on a new machine comes first, so that the run does not stop after the build.
test: chromium postgresql $(VENV) $(NODE) test-rust test-infra test-embedded test-postgres test-adapters test-deployed ## Run every test but the two long ones, test-burst and soak

test-rust: ## The crates' own tests
	cargo test --workspace --locked

test-infra: $(NODE) ## Tests of the CloudFormation template
	npm --prefix infra test

test-embedded: chromium $(VENV) $(NODE) debug-fleet ## The scenarios on the embedded backend
	FLEET=$(DEBUG_FLEET) $(BIN)/pytest -q -n 4 --backend embedded $(ARGS)

# pytest starts a server for each of its workers, because some tests stop theirs.
test-postgres: postgresql $(VENV) debug-fleet ## The scenarios and the warehouse's own tests, on a scratch PostgreSQL
ifndef FLEET
	$(BIN)/python -m scripts.scratch_postgres --no-fsync -- \
		cargo test --workspace --locked --test postgres_conformance -- --ignored
endif
	FLEET=$(DEBUG_FLEET) $(BIN)/pytest -q -n 4 --backend postgres $(ARGS)

# Built before the stack starts, because inside it only the emulator's certificate is trusted.
# --workspace keeps the features of the other builds; -p would compile the SDKs again.
test-adapters: $(VENV) $(NODE) debug-fleet debug-functions ## The AWS adapters' conformance tests, on the emulator
	cargo test --workspace --locked --tests --no-run
	FLEET=$(DEBUG_FLEET) $(LOCAL_STACK) -- cargo test --workspace --frozen --tests --quiet -- --ignored --skip postgres_

test-deployed: $(VENV) $(NODE) debug-fleet debug-functions ## The scenarios on the emulated stack
	FLEET=$(DEBUG_FLEET) $(LOCAL_STACK) -- $(BIN)/pytest -q -n 4 --backend deployed -m "not burst" $(ARGS)

test-burst: $(VENV) $(NODE) debug-fleet debug-functions ## 200 uploads with doubled events, on the emulated stack
	FLEET=$(DEBUG_FLEET) $(LOCAL_STACK) -- $(BIN)/pytest -q --backend deployed -m burst $(ARGS)

lint: lint-rust lint-python lint-infra ## Run every linter and type checker

lint-rust:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo clippy -p fleet --no-default-features --locked -- -D warnings

lint-python: $(VENV)
	$(BIN)/python -m scripts.check_structure
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# W3005 objects to the DependsOn that CDK writes for every function's role.
lint-infra: $(VENV) $(NODE)
	npm --prefix infra run lint
	infra/node_modules/.bin/tsc -p shared/console
	infra/node_modules/.bin/eslint shared/console/assets
	rm -rf .build/templates
	npm --prefix infra run templates -- $(CURDIR)/.build/templates
	$(BIN)/cfn-lint --ignore-checks W3005 --regions us-east-1 --template .build/templates/*.json

soak: ## Run 10,000 random schedules of the crash simulation
	FLEET_SCHEDULES=10000 cargo test --release -p fleet-service --test simulation

fuzz: ## Fuzz each reader for FUZZ_SECONDS, or those in READERS. What fails is saved in .build/fuzz
	RUSTC_WORKSPACE_WRAPPER=$(CURDIR)/fuzz/instrument cargo build --release --locked -p fleet-fuzz --features libfuzzer
	for reader in $(READERS); do \
		mkdir -p .build/fuzz/$$reader && \
		$(TARGET)/release/fuzz-$$reader -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=10 \
			-artifact_prefix=.build/fuzz/$$reader- .build/fuzz/$$reader fuzz/seeds/$$reader || exit 1; \
	done

bench: $(VENV) release-fleet ## Time Fleet beside Polars and DuckDB
	FLEET=$(RELEASE_FLEET) $(BIN)/python -m bench $(ARGS)

bench-deployed: $(VENV) $(NODE) release-fleet release-functions ## Measure each function on the emulated stack
	FLEET=$(RELEASE_FLEET) $(call local_stack,$(RELEASE_FUNCTIONS)) -- $(BIN)/python -m bench functions $(ARGS)

local-stack: $(VENV) $(NODE) debug-fleet debug-functions ## Leave an emulated stack running
	FLEET=$(DEBUG_FLEET) $(LOCAL_STACK)

deploy: $(NODE) release-functions ## Deploy infra/environments/$(ENV).json to AWS
	npm --prefix infra run deploy -- --context functions=$(RELEASE_FUNCTIONS) \
		--context environment=$(if $(filter %.json,$(ENV)),$(abspath $(ENV)),$(ENV)) $(ARGS)

dist: release-fleet release-functions ## Pack the CLI, the function zips and the CDK app
	$(PYTHON) -m scripts.dist --fleet $(RELEASE_FLEET) --functions $(RELEASE_FUNCTIONS) --out .build/dist

chromium:
	@scripts/ensure_chromium.sh

postgresql:
	@scripts/ensure_postgresql.sh

debug-fleet:
ifndef FLEET
	cargo build --workspace --locked
endif

# Stripped, because each deployment zips and uploads them all.
debug-functions:
ifndef FUNCTIONS
	cargo build --workspace --locked
	for name in $(NAMES); do \
		mkdir -p $(DEBUG_FUNCTIONS)/$$name && \
		strip -o $(DEBUG_FUNCTIONS)/$$name/bootstrap $(TARGET)/debug/$$name || exit 1; \
	done
endif

release-fleet:
ifndef FLEET
	cargo build --release --locked -p fleet
endif

# cargo-lambda's own optimizations abort on a panic, which the readers must be able to catch.
release-functions: $(if $(FUNCTIONS),,.venv/build.installed)
ifndef FUNCTIONS
	PATH="$(BIN):$$PATH" cargo lambda build --release --locked --disable-optimizations \
		$(if $(filter arm64,$(ARCH)),--arm64,--x86-64) -p fleet-functions
endif

.venv/%.installed: requirements-%.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(NODE): infra/package-lock.json
	npm --prefix infra ci --no-audit --no-fund
