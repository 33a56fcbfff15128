//! Under the real CLIs, each resource gets the settings that its official provider gave it.

use serde_json::Value;

use super::*;

/// Each configuration shows in the label that it gives its clusters.
fn labelled(world: &World, local: &str, alias: Option<&str>, label: &str) -> String {
    let alias = alias.map(|alias| format!("alias = \"{alias}\"\n"));
    let settings = format!(
        "{}default_labels = {{ from = \"{label}\" }}",
        alias.unwrap_or_default()
    );
    google_block(world, local, &settings)
}

fn requiring(more: &str) -> String {
    format!(
        "terraform {{\nrequired_providers {{\ngoogle = {{\nsource = \"hashicorp/google\"\n{more}\n}}\n}}\n}}\n"
    )
}

fn labels(world: &World) -> BTreeMap<String, Value> {
    world.run(&["get"]).succeeded();
    let plan = world.plan("");
    let changes = plan.json()["resource_changes"].as_array().unwrap().iter();
    let label = |change: &Value| {
        let address = change["address"].as_str().unwrap().replace("google_", "");
        (
            address,
            change["change"]["after"]["terraform_labels"]["from"].clone(),
        )
    };
    changes.map(label).collect()
}

#[test]
fn a_call_that_is_added_later_and_an_override_keep_their_meaning() {
    let world = google_world(Cli::Terraform);
    let root = labelled(&world, "google", None, "default")
        + &labelled(&world, "google", Some("eu"), "eu")
        + &call("leaf", "");
    let own = provider("google", "default_labels = { from = \"override\" }");
    world.write("root.tf", root);
    world.write("override.tf", own);
    world.write("leaf/main.tf", requiring("") + &official_cluster("a", ""));
    write(&world, 0, &[]);
    let later = "module \"later\" {\nsource = \"./leaf\"\nproviders = { google = google.eu }\n}\n";
    world.write("later.tf", later);

    write(&world, 1, &[]);

    let label = |name: &str| labels(&world)[&format!("module.{name}.dataproc_cluster.a")].clone();
    assert_eq!([label("leaf"), label("later")], ["override", "eu"]);
    world.remove("override.tf");
    assert_eq!(label("leaf"), "default");
}

#[test]
fn every_way_to_reach_a_provider_keeps_its_meaning() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = google_world(cli);
        let from_root = |name: &str, source: &str, map: &str| {
            format!("module \"{name}\" {{\nsource = \"./{source}\"\n{map}\n}}\n")
        };
        let root = labelled(&world, "google", None, "default")
            + &labelled(&world, "google", Some("eu"), "eu")
            + &official_cluster("plain", "")
            + &official_cluster("quoted", "provider = \"google.eu\"")
            + &from_root("inherits", "leaf", "")
            + &from_root("mapped", "leaf", "providers = { google = google.eu }")
            + &from_root(
                "swapped",
                "two",
                "providers = {\ngoogle = google.eu\ngoogle.other = google\n}",
            )
            + &from_root("partly", "two", "providers = { google.other = google.eu }")
            + &from_root("legacy", "legacy", "");
        let leaf = "module \"leaf\" {\nsource = \"../leaf\"\n";
        let two = requiring("configuration_aliases = [google.other]")
            + &official_cluster("own", "")
            + leaf
            + "providers = { google = google.other }\n}\n";
        world.write("root.tf", root);
        world.write("two/main.tf", two);
        world.write(
            "leaf/main.tf",
            requiring("") + &official_cluster("leaf", ""),
        );
        world.write(
            "legacy/main.tf",
            labelled(&world, "google", None, "legacy") + leaf + "}\n",
        );
        let expected = [
            ("dataproc_cluster.plain", "default"),
            ("dataproc_cluster.quoted", "eu"),
            ("module.inherits.dataproc_cluster.leaf", "default"),
            ("module.legacy.module.leaf.dataproc_cluster.leaf", "legacy"),
            ("module.mapped.dataproc_cluster.leaf", "eu"),
            ("module.partly.dataproc_cluster.own", "default"),
            ("module.partly.module.leaf.dataproc_cluster.leaf", "eu"),
            ("module.swapped.dataproc_cluster.own", "eu"),
            (
                "module.swapped.module.leaf.dataproc_cluster.leaf",
                "default",
            ),
        ];
        let expected = BTreeMap::from(expected.map(|(at, label)| (at.to_owned(), label.into())));
        if cli == Cli::Terraform {
            assert_eq!(labels(&world), expected, "under the official provider");
        }

        write(&world, 0, &[]).says("Converted 4 resources");

        assert_eq!(labels(&world), expected);
    }
}
