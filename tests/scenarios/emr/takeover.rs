//! The official provider applies a fleet against the sandbox, and a `moved` block hands it to us.

use sparkfleet::sandbox::emr::{ACCESS_KEY, SECRET_KEY};

use super::*;
use crate::harness::{Cli, Official};

const BODY: &str = include_str!("official_body.hcl");
const MOVED: &str =
    "moved {\nfrom = aws_emr_instance_fleet.task\nto = emr_instance_fleet.task\n}\n";

fn official_config(url: &str) -> String {
    format!(
        r#"
        provider "aws" {{
          region                  = "{REGION}"
          access_key              = "{ACCESS_KEY}"
          secret_key              = "{SECRET_KEY}"
          skip_metadata_api_check = true
          endpoints {{
            emr = "{url}"
            iam = "{url}"
            sts = "{url}"
          }}
        }}
        resource "aws_emr_instance_fleet" "task" {{
        {BODY}
        }}
        "#
    )
}

fn ours(body: &str) -> String {
    format!("{MOVED}resource \"emr_instance_fleet\" \"task\" {{\nprovider = sparkfleet\n{body}}}\n")
}

#[test]
fn state_that_the_official_provider_wrote_moves_over_without_a_request() {
    // The official provider is slow to start, so it applies once for both CLIs.
    let origin = World::builder().official(Official::Aws).build();
    let applied = origin
        .try_apply(&official_config(&origin.sandbox.url()))
        .succeeded();
    assert_eq!(applied.write_operations(), [ADD]);
    let official_state = origin.read("terraform.tfstate");

    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::builder().cli(cli).official(Official::Aws).build();
        add_foreign_fleet(&world, applied.body(ADD)["InstanceFleet"].take());
        world.write(
            "terraform.tfstate",
            official_state.replace(Cli::Terraform.default_registry(), cli.default_registry()),
        );

        let moved = world.try_apply(&ours(BODY)).succeeded();
        assert!(moved.writes().is_empty());
        assert!(
            moved
                .warnings()
                .iter()
                .all(|warning| warning.address.is_empty()),
            "{moved}"
        );
        assert_eq!(world.state().addresses(), [FLEET]);
        assert_eq!(live(&world, "TASK")["Id"], world.state().id(FLEET));

        // The official provider is no longer needed.
        world.write("versions.tf", World::new().read("versions.tf"));
        world.plan(&ours(BODY)).assert_empty();
        let resized = world.apply(&ours(&BODY.replace("= 4\n", "= 6\n")));
        assert_eq!(resized.write_operations(), [MODIFY]);
    }
}
