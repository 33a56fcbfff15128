//! The official providers' blocks can be pasted into ours.

use serde_json::Value;
use sparkfleet::model::{Block, Shape, Type};
use sparkfleet::provider::PROVIDER;
use sparkfleet::sandbox::{dataproc, emr};

use super::{aws, databricks, google};
use crate::harness::{Official, World};

/// What ours lacks of an official block, or has in another form. Hundreds of other services'
/// endpoints are left out.
fn gaps(official: &Value, ours: &Block, path: &str) -> Vec<String> {
    let members = |kind: &str| official[kind].as_object().into_iter().flatten();
    let is_others = |name: &str| match path {
        "aws.endpoints" => !["emr", "sts", "sso"].contains(&name),
        _ => name.ends_with("_custom_endpoint") && name != "dataproc_custom_endpoint",
    };
    let mut found = Vec::new();
    for (name, attribute) in members("attributes").filter(|(name, _)| !is_others(name)) {
        let theirs = attribute["type"].as_str().or(attribute["type"][0].as_str());
        let takes_it = ours.field(name).is_some_and(|field| {
            let kind = match &field.shape {
                // hashicorp/aws declares this flag as a string, to tell unset from false.
                Shape::Attribute(Type::Bool) if name == "skip_metadata_api_check" => "string",
                Shape::Attribute(Type::Bool) => "bool",
                Shape::Attribute(Type::Integer | Type::Float) => "number",
                Shape::Attribute(Type::String) => "string",
                Shape::Attribute(Type::List(_)) => "list",
                Shape::Attribute(Type::Set(_)) => "set",
                Shape::Attribute(Type::Map(_)) => "map",
                Shape::Block(_) => "block",
            };
            theirs == Some(kind) && (!field.required || attribute["required"] == true)
        });
        found.extend((!takes_it).then(|| format!("{path}.{name}")));
    }
    for (name, nested) in members("block_types") {
        let path = format!("{path}.{name}");
        match ours.field(name).and_then(|field| field.nested()) {
            Some(inner) => found.extend(gaps(&nested["block"], &inner.block, &path)),
            None => found.push(path),
        }
    }
    found
}

#[test]
fn every_argument_of_the_real_aws_and_google_providers_is_accepted() {
    let world = World::builder()
        .official(Official::Aws)
        .official(Official::Google)
        .build();
    let schemas = world
        .run(&["providers", "schema", "-json"])
        .succeeded()
        .json();
    for cloud in ["aws", "google"] {
        let official =
            &schemas["provider_schemas"][format!("registry.terraform.io/hashicorp/{cloud}")];
        let official = &official["provider"]["block"];
        assert!(official["attributes"]["region"].is_object());
        let ours = (PROVIDER.settings)()
            .field(cloud)
            .unwrap()
            .nested()
            .unwrap();
        assert_eq!(gaps(official, &ours.block, cloud), [""; 0]);
    }
}

#[test]
fn pasted_blocks_work_and_each_idle_argument_warns_once_with_its_reason() {
    let world = World::new();
    google::prepare(&world);
    world.set_provider(&format!(
        r#"
        databricks {{
          host                  = "{url}"
          token                 = "{databricks_token}"
          account_id            = "00000000-0000-0000-0000-000000000000"
          retry_timeout_seconds = -1
          debug_truncate_bytes  = 2048
          debug_headers         = true
          cluster_id            = ""
          warehouse_id          = "abc"
        }}
        aws {{
          region                      = "{region}"
          access_key                  = "{access_key}"
          secret_key                  = "{secret_key}"
          allowed_account_ids         = ["{account}"]
          max_retries                 = 25
          s3_use_path_style           = true
          skip_credentials_validation = true
          skip_metadata_api_check     = "true"
          default_tags {{
            tags = {{ team = "data" }}
          }}
          ignore_tags {{
            key_prefixes = ["kubernetes.io/"]
          }}
          endpoints {{
            emr = "{url}"
            s3  = "{url}"
            sts = "{url}"
          }}
        }}
        google {{
          access_token                    = "{google_token}"
          zone                            = "us-central1-a"
          request_timeout                 = "60s"
          add_terraform_attribution_label = false
          dataproc_custom_endpoint        = "{url}/v1/"
          storage_custom_endpoint         = "{url}/storage/v1/"
          batching {{
            send_after = "3s"
          }}
        }}"#,
        url = world.sandbox.url(),
        databricks_token = sparkfleet::sandbox::databricks::TOKEN,
        google_token = dataproc::TOKEN,
        region = emr::REGION,
        access_key = emr::ACCESS_KEY,
        secret_key = emr::SECRET_KEY,
        account = emr::ACCOUNT,
    ));

    let config = [databricks::READ, google::READ, &aws::read(&world)].concat();
    let warnings = world.step(&config, &["plan"]).succeeded().warnings();

    let idle = warnings
        .iter()
        .filter_map(|it| it.summary.strip_suffix(" has no effect"));
    let mut idle: Vec<_> = idle.map(|path| path.rsplit('.').next().unwrap()).collect();
    idle.sort();
    assert_eq!(
        idle.join(" "),
        "add_terraform_attribution_label batching debug_headers debug_truncate_bytes max_retries s3 \
         s3_use_path_style skip_credentials_validation storage_custom_endpoint warehouse_id zone"
    );
    warnings.expect(&["s3_use_path_style", "never calls S3"]);
}
