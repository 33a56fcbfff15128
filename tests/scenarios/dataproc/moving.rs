//! A takeover whose first apply comes late, after a saved refresh and a failure.

use serde_json::json;
use sparkfleet::sandbox::When;

use super::takeover::{as_official, made_by_the_official_provider, moves};
use super::{
    POLICY, PRIMARY, address, cluster, driver_pool, live, masks, outside, refusal, within, workers,
};
use crate::harness::{Cli, World};

const NAMES: [&str; 6] = ["sized", "shaped", "spot", "drivers", "scaled", "family"];

fn bodies(team: &str, blocks: &[String; 6]) -> String {
    let body = |(name, blocks): (&&str, &String)| {
        let team = if *name == "sized" { team } else { "data" };
        let config = within("cluster_config", &format!("temp_bucket = \"t\"\n{blocks}"));
        let settings = format!("region = \"us-central1\"\nlabels = {{ team = \"{team}\" }}");
        cluster(name, &format!("{settings}\n{config}"))
    };
    NAMES.iter().zip(blocks).map(body).collect()
}

fn refuse_patches(world: &World) {
    world.sandbox.inject(
        When::operation("clusters.patch"),
        refusal(400, "INVALID_ARGUMENT", "Not today."),
    );
}

#[test]
fn sizes_labels_and_trust_outlast_a_saved_refresh_and_failed_applies() {
    let shaped = |count: &str| {
        within(
            "worker_config",
            &format!("machine_type = \"e2-highmem-8\"\n{count}"),
        )
    };
    let mut blocks = [
        workers(6),
        shaped("num_instances = 5"),
        within(
            "preemptible_worker_config",
            "num_instances = 3\npreemptibility = \"SPOT\"",
        ),
        driver_pool(4),
        workers(3) + POLICY,
        within(
            "master_config",
            "image_uri = \"projects/images/global/images/family/spark\"",
        ),
    ];
    let labels = "default_labels = { cost = \"42\" }";
    let world = made_by_the_official_provider(Cli::Terraform, labels, &bodies("data", &blocks));
    blocks[0] = String::new();
    blocks[1] = shaped("");
    blocks[2] = String::new();
    blocks[3] = driver_pool(4).replace("num_instances = 4", "");
    outside(&world, |cloud| cloud.autoscale("scaled", 9, 0).unwrap());
    let refresh = |config: &str| {
        world
            .step(config, &["apply", "-refresh-only", "-auto-approve"])
            .succeeded()
    };
    let official = as_official(&bodies("data", &blocks));
    refresh(&official);
    let unsettled: Vec<_> = world.plan(&official).actions().into_keys().collect();
    assert_eq!(
        unsettled,
        ["family", "scaled"].map(|name| format!("google_{}", address(name)))
    );

    world.sandbox.clear_log();
    let moved = bodies("web", &blocks) + &moves(&NAMES);
    world
        .plan(&moved)
        .warnings()
        .expect(&["\"shaped\" keeps a size", "has 5"]);
    refresh(&moved);
    refuse_patches(&world);
    world.apply_error(&moved);
    world.sandbox.clear_faults();
    world.remove("google.tf");
    let apply = world.apply(&bodies("web", &blocks));

    apply.warnings().expect(&["default_labels set these: cost"]);
    assert_eq!(masks(&apply, "sized"), ["labels"]);
    assert_eq!(world.sandbox.writes().len(), 2, "one refused, one accepted");
    for name in NAMES {
        assert_eq!(live(&world, name)["labels"]["cost"], "42", "{name}");
    }

    world
        .plan(&bodies("web", &blocks).replace("e2-highmem-8", "e2-highmem-4"))
        .warnings()
        .expect(&["\"shaped\" has another size", "starts with 2"]);

    // Only a count that was applied ends the old meaning of leaving it out.
    let unwritten = bodies("web", &blocks);
    blocks[0] = workers(4);
    refuse_patches(&world);
    world.apply_error(&bodies("web", &blocks));
    world.sandbox.clear_faults();
    world.plan(&unwritten).assert_empty();
    for (config, count) in [(bodies("web", &blocks), 4), (unwritten, 2)] {
        let resize = world.try_apply(&config).succeeded();
        assert_eq!(masks(&resize, "sized"), [PRIMARY]);
        assert_eq!(
            live(&world, "sized")["config"]["workerConfig"]["numInstances"],
            json!(count)
        );
    }
}
