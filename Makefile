# Each target first puts the tools that it needs into .tools.

.PHONY: demo test lint dist

# A terraform or tofu on PATH comes before the one in .tools.
demo:
	@scripts/tools.sh demo
	PATH="$$PATH:$(CURDIR)/.tools/bin" cargo run --locked --quiet -- demo

test:
	@scripts/tools.sh test
	cargo test --locked

lint:
	@scripts/tools.sh lint
	scripts/lint.sh

# The registry's release files for this platform. Set GPG_FINGERPRINT to sign them.
dist:
	cargo build --locked --release
	scripts/dist.sh dist "$${CARGO_TARGET_DIR:-target}/release/terraform-provider-sparkfleet"
