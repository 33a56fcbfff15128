# Each target first puts the tools that it needs into .tools.

.PHONY: demo test sweep replay acceptance lint docs bench dist

# Tests spend much of their time waiting, so twice as many run at once as there are cores.
export RUST_TEST_THREADS ?= $(shell echo $$((2 * $$(getconf _NPROCESSORS_ONLN))))

# A terraform or tofu on PATH comes before the one in .tools.
demo:
	@scripts/tools.sh demo
	PATH="$$PATH:$(CURDIR)/.tools/bin" cargo run --locked --quiet -- demo

test:
	@scripts/tools.sh test
	cargo test --locked

# Every fault at every request, and the properties for every field. `make test` runs a selection.
sweep:
	@scripts/tools.sh test
	SPARKFLEET_SWEEP=whole cargo test --locked --test scenarios -- sweep:: properties:: logins:: --nocapture

# Holds the provider against the recorded replies under the folder REPLIES.
replay:
	@scripts/tools.sh test
	cargo test --locked --test replay -- "$(REPLIES)"

# Makes billed objects on a real account, on the clouds that SPARKFLEET_ACCEPTANCE lists.
acceptance:
	@scripts/tools.sh demo
	cargo build --locked
	PATH="$$PATH:$(CURDIR)/.tools/bin" python3 acceptance/run.py "$${CARGO_TARGET_DIR:-target}/debug/terraform-provider-sparkfleet"

lint:
	@scripts/tools.sh lint
	scripts/lint.sh

# Rewrites the reference pages, and adds new fields to the list of what must stay served.
docs:
	SPARKFLEET_WRITE_DOCS=1 cargo test --locked --test scenarios -- reference_pages_are_current everything_ever_served

# About 50 minutes. Nothing else should be running.
bench:
	@scripts/tools.sh test
	cargo build --locked --release
	.tools/venv/bin/python bench/main.py "$${CARGO_TARGET_DIR:-target}/release/terraform-provider-sparkfleet"

# The registry's release files. Set GPG_FINGERPRINT to sign them.
PLATFORMS ?= linux_amd64 linux_arm64 windows_amd64 darwin_amd64 darwin_arm64
dist:
	@scripts/tools.sh dist
	binaries=$$(scripts/cross_build.sh $(PLATFORMS)) && \
	  PATH="$$PATH:$(CURDIR)/.tools/bin" scripts/dist.sh dist $$binaries
