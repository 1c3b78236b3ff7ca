MODULE  := github.com/csi-ordinal/csi-ordinal
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || git describe --always --dirty 2>/dev/null | sed 's/^/v0.0.0-g/')
TAGS    := api,e2e,full,compat
API_TAGS = api
LAB     := sanity/lab/lab

GO_LDFLAGS = -s -w -X $(MODULE)/internal/base/version.stamped=$(VERSION)

PREFIX    ?= /usr/local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
# Where the Krew manifest says that the archives are. The default is a name that can never resolve.
DIST_URL  ?= https://downloads.invalid/csi-ordinal
export PREFIX DESTDIR PLATFORMS DIST_URL

# Test tools and the lab's state live here, outside the checkout.
LAB_DIR ?= /var/tmp/csi-ordinal-lab
export LAB_DIR

# Programs, sidecars, vet, lint and tests all build alike, so that they share one build cache.
export CGO_ENABLED := 0

# The race detector needs cgo, and so a C compiler.
RACE = $(if $(shell command -v $(firstword $(shell go env CC))),-race)
API_PACKAGES = $(sort $(dir $(shell grep -rlE '^//go:build api' --include='*_test.go' .)))

.PHONY: help build install dist chart sbom release-files vulncheck demo test test-api test-api-full interfaces compat sanity e2e e2e-full chaos chaos-short bench lab-up lab-test lab-down lint vet generate check-generated clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' Makefile

# grpcnotrace leaves out gRPC's debug pages, whose templates keep the linker from dropping unused methods.
GO_BUILD = go build -tags grpcnotrace -ldflags '$(GO_LDFLAGS)' -o bin/

build: ## Build static programs into bin/
	@$(GO_BUILD) ./cmd/... ./sanity/demo

install: build ## Copy the programs and the demo to PREFIX/bin: make install PREFIX=$HOME/.local
	$(if $(filter ~%,$(PREFIX)),$(error the shell left the ~ in PREFIX; write it as $$HOME))
	install -d "$$DESTDIR$$PREFIX/bin"
	install bin/kubectl-ordinal bin/ordinal-* bin/reference-driver "$$DESTDIR$$PREFIX/bin"
	install bin/demo "$$DESTDIR$$PREFIX/bin/ordinal-demo"
	ln -sf kubectl-ordinal "$$DESTDIR$$PREFIX/bin/kubectl_complete-ordinal"

dist: ## Write the plugin's archives, checksums and Krew manifest to dist/
	@VERSION='$(VERSION)' GO_LDFLAGS='$(GO_LDFLAGS)' bash .ci/dist

chart: ## Package the Helm chart into dist/. IMAGE and TOOLS_IMAGE become its defaults
	@PATH="$$PATH:$(LAB_DIR)/release/bin" VERSION='$(VERSION)' bash .ci/chart

sbom: build ## Write an SPDX list of the Go modules in the shipped programs to dist/
	@$(LAB) install release
	SYFT_CHECK_FOR_APP_UPDATE=false "$(LAB_DIR)/release/bin/syft" scan dir:bin --exclude ./demo --exclude ./reference-driver \
	  --source-name csi-ordinal --source-version '$(VERSION)' --output 'spdx-json=dist/csi-ordinal_$(VERSION).spdx.json'

# dist comes first, since it empties its folder.
release-files: dist ## dist, chart and sbom, with the checksums of all
	@$(MAKE) --no-print-directory sbom
	@$(MAKE) --no-print-directory chart
	cd dist && sha256sum -- *.tgz *.spdx.json >>checksums.txt

vulncheck: ## Fail if a shipped program reaches a known vulnerability; needs the network
	go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 ./cmd/...

demo: ## Show the proxy at work; needs no cluster and no root
	@echo 'Building the proxy, the reference driver and the demo...' >&2
	@$(GO_BUILD) ./cmd/ordinal-proxy ./cmd/reference-driver ./sanity/demo
	@bin/demo

test: ## Run the tests that need only Go
	CGO_ENABLED=$(if $(RACE),1,0) go test $(RACE) -timeout 30m ./... $(ARGS)

test-api: ## Run the tests that need a real API server
	@$(LAB) install api
	PATH="$(LAB_DIR)/kubernetes/bin:$(LAB_DIR)/debian:$$PATH" go test -tags $(API_TAGS) -timeout 30m $(API_PACKAGES) $(ARGS)

test-api-full: ## The same with the swap's long matrix too
	@$(MAKE) --no-print-directory test-api API_TAGS=api,full

interfaces: ## Fail if a flag, field, metric or exported name of the last release has gone
	go test -count=1 -tags compat ./sanity/compat -run TestReleasedNamesAreStillThere $(ARGS)

compat: ## The same, and run the last release beside this checkout; needs git history
	@$(MAKE) --no-print-directory test-api API_TAGS=compat API_PACKAGES="-count=1 ./sanity/compat"

sanity: ## Run csi-sanity on your own driver, bare and wrapped: make sanity ENDPOINT=unix:///path/csi.sock
	$(if $(ENDPOINT),,$(error name the driver's socket: make sanity ENDPOINT=unix:///path/to/csi.sock))
	go test -count=1 -v ./sanity/ -run '^TestOwnDriver$$' -args -endpoint="$$ENDPOINT" $(ARGS)

e2e: build ## Start the lab, run the cluster tests and clean up; needs root
	@$(LAB) run e2e $(ARGS)

e2e-full: build ## The same with the longer tests too
	@$(LAB) run e2e,full $(ARGS)

chaos: ## Test the promises under faults, in the long form; needs root: make chaos SEED=7 RUN=Guard
	@bash sanity/chaos/run long

chaos-short: ## The same in the short form that make test and make test-api hold; needs no lab
	@bash sanity/chaos/run short

bench: ## Measure the cost beside the peers; needs root. DOCS=1 rewrites the figures in docs/
	@bash sanity/bench/run

lab-up: ## Start the lab and leave it running
	@$(LAB) install lab
	@$(LAB) up

lab-test: build ## Run cluster tests on the running lab: make lab-test RUN=Snapshot
	@$(LAB) test e2e,full -test.run="$$RUN" $(ARGS)

lab-down: ## Stop the lab and remove its state
	@$(LAB) down

lint: ## Run actionlint on the workflows, and golangci-lint
	@$(LAB) install lint
	PATH="$(LAB_DIR)/workflows/bin:$$PATH" actionlint .github/workflows/*.yaml
	GOLANGCI_LINT_CACHE="$(CURDIR)/.lint-cache" "$(LAB_DIR)/lint/bin/golangci-lint" run

vet: ## Run go vet, with every build tag
	go vet -tags $(TAGS) ./...

generate: ## Write the generated code and CRDs
	go generate ./...

check-generated: ## Fail if go.mod or a generated file is out of date
	@bash .ci/check-generated

clean: ## Remove what was built
	rm -rf bin dist .lint-cache
