//! The release files, made from the binary under test.

use std::fs;
use std::process::Command;

use sha2::{Digest, Sha256};

use crate::harness::{Cli, Output, PROVIDER_BINARY, Scratch, World, platform, repository, tool};

const RELEASE: &str = concat!("terraform-provider-sparkfleet_", env!("CARGO_PKG_VERSION"));
const PACKED: &str = concat!("terraform-provider-sparkfleet_v", env!("CARGO_PKG_VERSION"));

fn dist(scratch: &Scratch, arguments: &[&str]) -> Command {
    let mut command = scratch.command(repository("scripts/dist.sh"));
    let path = format!("{}:/usr/bin:/bin", tool("bin").display());
    // A debug binary is large, and how well it packs does not matter.
    command
        .args(arguments)
        .env("PATH", path)
        .env("ZIPOPT", "-1");
    command
}

fn gpg(scratch: &Scratch, arguments: &[&str]) -> Output {
    Output::of(
        scratch
            .command(tool("bin/gpg"))
            .arg("--batch")
            .args(arguments),
    )
}

#[test]
fn the_zip_installs_through_a_mirror() {
    let packer = Scratch::new();
    let folder = "mirror/terraform.local/local/sparkfleet";
    Output::of(&mut dist(&packer, &[folder, PROVIDER_BINARY])).succeeded();
    let zip = format!("{folder}/{RELEASE}_{}.zip", platform());
    assert!(packer.path(zip).is_file());

    let mirror = format!("filesystem_mirror {{ path = {:?} }}", packer.path("mirror"));
    let settings = packer.write("cli.tfrc", format!("provider_installation {{ {mirror} }}"));
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::with_cli(cli);
        world.set_env("TF_CLI_CONFIG_FILE", &settings);
        world.init();
        let pool = fs::read_to_string(repository("src/cli/demo/pool.tf")).unwrap();
        assert_eq!(
            world.apply(&pool).write_operations(),
            ["instance-pools/create"]
        );
    }
}

#[test]
fn the_checksums_cover_each_platform_and_the_manifest() {
    let scratch = Scratch::new();
    scratch.write("binary", "any content");
    scratch.write(format!("dist/{RELEASE}_SHA256SUMS.sig"), "stale");
    let arguments = ["dist", "linux_arm=binary", "windows_amd64=binary"];
    let made = Output::of(&mut dist(&scratch, &arguments)).succeeded();
    made.says("Not signed");

    let read = |file: &str| fs::read(scratch.path(format!("dist/{RELEASE}_{file}"))).unwrap();
    let line = |file| {
        format!(
            "{}  {RELEASE}_{file}\n",
            hex::encode(Sha256::digest(read(file)))
        )
    };
    let expected = ["linux_arm.zip", "windows_amd64.zip", "manifest.json"].map(line);
    assert_eq!(
        scratch.read(format!("dist/{RELEASE}_SHA256SUMS")),
        expected.concat()
    );
    assert_eq!(fs::read_dir(scratch.path("dist")).unwrap().count(), 4);

    let manifest: serde_json::Value = serde_json::from_slice(&read("manifest.json")).unwrap();
    assert_eq!(manifest["metadata"]["protocol_versions"][0], "6.0");
    // A zip holds its entries' names as plain text.
    let windows_zip = read("windows_amd64.zip");
    assert!(String::from_utf8_lossy(&windows_zip).contains(&format!("{PACKED}.exe")));
}

#[test]
fn a_given_key_signs_the_checksums() {
    // gpg's agent exits by itself once the scratch HOME is gone.
    let scratch = Scratch::new();
    let signer = "release@example.com";
    gpg(
        &scratch,
        &["--passphrase=", "--quick-generate-key", signer, "rsa2048"],
    )
    .succeeded();
    scratch.write("binary", "any content");

    scratch.set_env("GPG_FINGERPRINT", "nobody@example.com");
    let unsigned = Output::of(&mut dist(&scratch, &["dist", "binary"])).failed();
    unsigned.says("could not sign");
    assert!(!scratch.path("dist").exists());

    scratch.set_env("GPG_FINGERPRINT", signer);
    Output::of(&mut dist(&scratch, &["dist", "binary"])).succeeded();
    let sums = format!("dist/{RELEASE}_SHA256SUMS");
    gpg(&scratch, &["--verify", &format!("{sums}.sig"), &sums]).succeeded();
}
