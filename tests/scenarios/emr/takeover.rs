//! The official provider applies a fleet against the sandbox, and a `moved` block hands it to us.

use sparkfleet::sandbox::emr::{ACCESS_KEY, SECRET_KEY};

use super::*;
use crate::harness::{Action, Cli, Official};

const BODY: &str = include_str!("official_body.hcl");
const MOVED: &str =
    "moved {\nfrom = aws_emr_instance_fleet.task\nto = emr_instance_fleet.task\n}\n";

/// The same fleet, with none of the defaults written.
fn terse_body() -> String {
    let is_default = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        matches!(
            words[..],
            ["weighted_capacity", "=", "1"]
                | ["bid_price_as_percentage_of_on_demand_price", "=", "100"]
                | [
                    "block_duration_minutes" | "target_on_demand_capacity",
                    "=",
                    "0"
                ]
        )
    };
    let lines = BODY.split_inclusive('\n');
    lines.filter(|line| !is_default(line)).collect()
}

pub(super) fn official_provider(url: &str) -> String {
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
        "#
    )
}

fn official_config(url: &str) -> String {
    official_provider(url) + &format!("resource \"aws_emr_instance_fleet\" \"task\" {{\n{BODY}}}\n")
}

fn ours(body: &str) -> String {
    format!("{MOVED}resource \"emr_instance_fleet\" \"task\" {{\nprovider = sparkfleet\n{body}}}\n")
}

#[test]
fn state_that_the_official_provider_wrote_moves_over_with_an_empty_plan() {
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

        // No official body can say this, so the fleet's having it is no change.
        let resize = json!({"SpotResizeSpecification": {"TimeoutDurationMinutes": 25}});
        modify(&world, "TASK", json!({"ResizeSpecifications": resize}));
        let body = match cli {
            Cli::Terraform => BODY.to_owned(),
            _ => terse_body(),
        };

        let moved = world.try_apply(&ours(&body)).succeeded();
        assert!(
            moved.writes().is_empty() && moved.actions().is_empty(),
            "{moved}"
        );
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
        world.plan(&ours(&terse_body())).assert_empty();
        let larger = world.plan(&ours(
            &BODY.replace("size                 = 100", "size = 120"),
        ));
        assert_eq!(larger.action(FLEET), Action::Update);
        let resized = world.apply(&ours(&BODY.replace("= 4\n", "= 6\n")));
        assert_eq!(resized.write_operations(), [MODIFY]);
    }
}
