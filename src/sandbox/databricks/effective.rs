//! From the settings that a request sends to those that the cluster really has.

use serde_json::{Value, json};

use super::catalogue::AWS_ZONES;
use super::error::{ApiError, ensure};
use super::json::{entries, fill, items, remove, text};
use super::{Databricks, USER};
use crate::sandbox::Flavour;

/// The only cloud attributes that a cluster on a pool may set.
const KEPT_ON_POOLS: [&str; 2] = ["instance_profile_arn", "google_service_account"];

impl Databricks {
    /// Checks `spec`, and adds what its policy, its pool and the service fill in.
    pub(super) fn effective(&self, id: &str, spec: &Value, on: Flavour) -> Result<Value, ApiError> {
        let mut cluster = spec.clone();
        let rules = self.rules_for(spec)?;
        rules.fill(&mut cluster);
        rules.check(&cluster, &self.assumed(&cluster, on))?;
        check_cloud(&cluster, on)?;
        check_tags(&cluster)?;
        check_settings(&cluster)?;
        check_storage(&cluster)?;
        apply_single_node(&mut cluster)?;
        check_size(&cluster)?;

        cluster["default_tags"] = json!({
            "Vendor": "Databricks",
            "Creator": USER,
            "ClusterName": text(spec, "cluster_name"),
            "ClusterId": id,
        });
        self.apply_pools(&mut cluster, on)?;
        self.fill_by_workspace(&mut cluster, on);
        fill_defaults(&mut cluster, on);
        resolve_access_mode(&mut cluster);
        remove(&mut cluster, "apply_policy_default_values");
        Ok(cluster)
    }

    /// What a policy takes the cluster to have, where the request has nothing.
    fn assumed(&self, request: &Value, flavour: Flavour) -> Value {
        let mut cluster = request.clone();
        if self.quirks.checks_policy_before_filling {
            return cluster;
        }
        // Their refusals come after the policy's.
        let _ = apply_single_node(&mut cluster);
        let _ = self.apply_pools(&mut cluster, flavour);
        fill_defaults(&mut cluster, flavour);
        resolve_access_mode(&mut cluster);
        fill(&mut cluster, json!({"runtime_engine": "STANDARD"}));
        remove(&mut cluster, "autotermination_minutes");
        cluster
    }

    fn fill_by_workspace(&self, cluster: &mut Value, flavour: Flavour) {
        let quirks = &self.quirks;
        if quirks.picks_placement && flavour == Flavour::Aws && cluster["aws_attributes"].is_null()
        {
            cluster["aws_attributes"] = json!({"zone_id": AWS_ZONES[2], "first_on_demand": 1});
        }
        if !quirks.omits_delta_preview {
            let preview = json!({"spark.databricks.delta.preview.enabled": "true"});
            fill(cluster, json!({"spark_conf": preview}));
        }
        fill(
            cluster,
            json!({"data_security_mode": quirks.default_access_mode}),
        );
    }

    fn apply_pools(&self, cluster: &mut Value, flavour: Flavour) -> Result<(), ApiError> {
        let Some(pool_id) = cluster["instance_pool_id"].as_str() else {
            ensure(
                cluster["driver_instance_pool_id"].is_null(),
                "The field 'driver_instance_pool_id' needs 'instance_pool_id'.",
            )?;
            return ensure(
                cluster["node_type_id"].is_string(),
                "Missing required field: node_type_id",
            );
        };
        let driver_pool_id = cluster["driver_instance_pool_id"].as_str();
        let pool = self.active_pool(pool_id)?;
        let driver_pool = self.active_pool(driver_pool_id.unwrap_or(pool_id))?;
        let block = cloud_block(flavour);
        check_against_pool(cluster, pool, block)?;

        let mut placement = pool[block].clone();
        if let Some(availability) = remove(&mut placement, "gcp_availability") {
            placement["availability"] = availability;
        }
        let inherited = json!({
            "node_type_id": pool["node_type_id"],
            "driver_node_type_id": driver_pool["node_type_id"],
            "driver_instance_pool_id": driver_pool["instance_pool_id"],
            "enable_elastic_disk": pool["enable_elastic_disk"],
            "default_tags": pool["default_tags"],
            block: placement,
        });
        fill(cluster, inherited);
        fill(cluster, json!({"default_tags": pool["custom_tags"]}));
        Ok(())
    }
}

pub fn cloud_block(flavour: Flavour) -> &'static str {
    match flavour {
        Flavour::Aws => "aws_attributes",
        Flavour::Azure => "azure_attributes",
        Flavour::Gcp => "gcp_attributes",
    }
}

pub fn check_cloud(request: &Value, flavour: Flavour) -> Result<(), ApiError> {
    for block in [Flavour::Aws, Flavour::Azure, Flavour::Gcp].map(cloud_block) {
        ensure(
            request[block].is_null() || block == cloud_block(flavour),
            format!("The field '{block}' is not supported on this workspace's cloud."),
        )?;
    }
    Ok(())
}

pub fn check_tags(request: &Value) -> Result<(), ApiError> {
    let count = entries(&request["custom_tags"]).count();
    ensure(count <= 45, "At most 45 custom tags are allowed.")
}

pub fn check_size(cluster: &Value) -> Result<(), ApiError> {
    let autoscale = &cluster["autoscale"];
    ensure(
        autoscale.is_object() || cluster["num_workers"].is_number(),
        "Missing required field: size (num_workers or autoscale)",
    )?;
    let bound = |field: &str| autoscale[field].as_u64().unwrap_or(0);
    ensure(
        bound("min_workers") <= bound("max_workers"),
        "min_workers cannot be greater than max_workers.",
    )
}

fn check_settings(cluster: &Value) -> Result<(), ApiError> {
    ensure(
        !text(cluster, "spark_version").is_empty(),
        "Missing required field: spark_version",
    )?;
    let runtime = text(cluster, "spark_version");
    ensure(
        !runtime.starts_with("auto:"),
        format!("Invalid spark version {runtime}."),
    )?;
    ensure(
        !matches!(cluster["autotermination_minutes"].as_u64(), Some(1..10)),
        "The cluster autotermination time cannot be less than 10 minutes.",
    )?;
    let price = cluster["azure_attributes"]["spot_bid_max_price"].as_f64();
    ensure(
        price.is_none_or(|price| price > 0.0 || price == -1.0),
        "spot_bid_max_price must be -1 or greater than 0.",
    )?;
    for flag in ["is_single_node", "use_ml_runtime"] {
        ensure(
            cluster[flag] != true || cluster["kind"] == "CLASSIC_PREVIEW",
            format!("The field '{flag}' can only be used with kind CLASSIC_PREVIEW."),
        )?;
    }
    Ok(())
}

fn check_storage(cluster: &Value) -> Result<(), ApiError> {
    let scripts = items(&cluster["init_scripts"]).iter();
    for place in scripts.chain(cluster.get("cluster_log_conf")) {
        ensure(
            entries(place).count() == 1,
            "Exactly one kind of destination must be set.",
        )?;
    }
    // Clusters have been seen with no region for a script.
    let s3 = &cluster["cluster_log_conf"]["s3"];
    ensure(
        s3.is_null() || s3["region"].is_string() || s3["endpoint"].is_string(),
        "An S3 destination needs a region or an endpoint.",
    )
}

fn check_against_pool(cluster: &Value, pool: &Value, block: &str) -> Result<(), ApiError> {
    let top_level = ["node_type_id", "driver_node_type_id", "enable_elastic_disk"];
    let sent = top_level
        .into_iter()
        .filter(|field| !cluster[field].is_null());
    let placement = entries(&cluster[block]).map(|(field, _)| field.as_str());
    for field in sent.chain(placement) {
        ensure(
            KEPT_ON_POOLS.contains(&field) && pool[block][field].is_null(),
            format!("The field '{field}' cannot be supplied when an instance pool ID is provided."),
        )?;
    }
    for (key, _) in entries(&cluster["custom_tags"]) {
        ensure(
            pool["custom_tags"][key].is_null(),
            format!("The tag '{key}' is already set by the cluster's instance pool."),
        )?;
    }
    Ok(())
}

fn apply_single_node(cluster: &mut Value) -> Result<(), ApiError> {
    if cluster["is_single_node"] != true {
        return Ok(());
    }
    ensure(
        cluster["autoscale"].is_null() && cluster["num_workers"].as_u64().unwrap_or(0) == 0,
        "A single node cluster cannot have workers.",
    )?;
    let added = json!({
        "num_workers": 0,
        "spark_conf": {
            "spark.master": "local[*, 4]",
            "spark.databricks.cluster.profile": "singleNode",
        },
        "custom_tags": {"ResourceClass": "SingleNode"},
    });
    fill(cluster, added);
    Ok(())
}

fn fill_defaults(cluster: &mut Value, flavour: Flavour) {
    let placement = match flavour {
        Flavour::Aws => json!({
            "availability": "SPOT_WITH_FALLBACK",
            "zone_id": "auto",
            "first_on_demand": 0,
            "spot_bid_price_percent": 100,
            "ebs_volume_count": 0,
        }),
        Flavour::Azure => json!({
            "availability": "ON_DEMAND_AZURE",
            "first_on_demand": 1,
            "spot_bid_max_price": -1.0,
        }),
        Flavour::Gcp => json!({
            "availability": "ON_DEMAND_GCP",
            "zone_id": "HA",
            "first_on_demand": 1,
            "use_preemptible_executors": false,
        }),
    };
    let defaults = json!({
        "cluster_name": "",
        "autotermination_minutes": 0,
        "driver_node_type_id": cluster["node_type_id"],
        "enable_elastic_disk": flavour == Flavour::Azure,
        "enable_local_disk_encryption": false,
        cloud_block(flavour): placement,
    });
    fill(cluster, defaults);
    if let Some(workload) = cluster.get_mut("workload_type") {
        fill(
            workload,
            json!({"clients": {"jobs": true, "notebooks": true}}),
        );
    }
}

fn resolve_access_mode(cluster: &mut Value) {
    let needs_one_user =
        cluster["single_user_name"].is_string() || cluster["use_ml_runtime"] == true;
    let resolved = match text(cluster, "data_security_mode") {
        "SINGLE_USER" | "DATA_SECURITY_MODE_DEDICATED" => "SINGLE_USER",
        "DATA_SECURITY_MODE_AUTO" if needs_one_user => "SINGLE_USER",
        "DATA_SECURITY_MODE_AUTO" | "DATA_SECURITY_MODE_STANDARD" => "USER_ISOLATION",
        _ => return,
    };
    cluster["data_security_mode"] = json!(resolved);
    if resolved == "SINGLE_USER" {
        fill(cluster, json!({"single_user_name": USER}));
    }
}
