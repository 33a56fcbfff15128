//! Instance pools.

use serde_json::{Value, json};

use super::effective::{check_cloud, check_tags, cloud_block};
use super::error::{ApiError, ensure};
use super::json::{entries, fill, listing, remove, text};
use super::{Answer, Databricks, catalogue};
use crate::sandbox::{Context, Flavour};

/// What an edit sets, or resets if it leaves them out.
const RESET_BY_EDIT: [&str; 6] = [
    "instance_pool_name",
    "min_idle_instances",
    "max_capacity",
    "idle_instance_autotermination_minutes",
    "remote_disk_throughput",
    "total_initial_remote_disk_size",
];

impl Databricks {
    pub(super) fn create_pool(&mut self, request: &Value, context: &Context) -> Answer {
        let flavour = context.options.flavour;
        self.check_pool(request)?;
        check_cloud(request, flavour)?;
        ensure(
            request["node_type_id"].is_string()
                || request["instance_pool_fleet_attributes"].is_object(),
            "Missing required field: node_type_id",
        )?;

        let id = self.next_id("pool-");
        let mut pool = request.clone();
        // The API's reply type has no such member.
        remove(&mut pool, "instance_pool_fleet_attributes");
        fill_sizes(&mut pool, flavour);
        fill_placement(&mut pool, flavour);
        let computed = json!({
            "instance_pool_id": id,
            "state": "ACTIVE",
            "enable_elastic_disk": flavour == Flavour::Azure,
            "default_tags": {
                "Vendor": "Databricks",
                "DatabricksInstancePoolCreatorId": "1000",
                "DatabricksInstancePoolId": id,
            },
            "stats": {"used_count": 0, "idle_count": 0, "pending_used_count": 0, "pending_idle_count": 0},
            "status": {},
        });
        fill(&mut pool, computed);
        self.pools.insert(id.clone(), pool);
        Ok(json!({"instance_pool_id": id}))
    }

    pub(super) fn edit_pool(&mut self, request: &Value, context: &Context) -> Answer {
        let id = text(request, "instance_pool_id");
        let mut pool = self.active_pool(id)?.clone();
        self.check_pool(request)?;
        let newer = self.quirks.newer_fields.iter().map(String::as_str);
        let reset: Vec<_> = RESET_BY_EDIT.into_iter().chain(newer).collect();
        let is_editable = |field: &str| field == "custom_tags" || reset.contains(&field);
        ensure(
            request["node_type_id"] == pool["node_type_id"]
                && entries(request).all(|(field, new)| is_editable(field) || pool[field] == *new),
            "Requested instance pool field change is not supported on existing pools",
        )?;

        for field in reset {
            remove(&mut pool, field);
            fill(&mut pool, json!({field: request[field]}));
        }
        if entries(&request["custom_tags"]).next().is_some() {
            pool["custom_tags"] = request["custom_tags"].clone();
        }
        fill_sizes(&mut pool, context.options.flavour);
        self.pools.insert(id.into(), pool);
        Ok(json!({}))
    }

    pub(super) fn delete_pool(&mut self, request: &Value) -> Answer {
        let id = text(request, "instance_pool_id");
        self.active_pool(id)?;
        self.pools
            .entry(id.into())
            .and_modify(|pool| pool["state"] = json!("DELETED"));
        Ok(json!({}))
    }

    pub(super) fn get_pool(&self, query: &Value) -> Answer {
        let id = text(query, "instance_pool_id");
        self.pools.get(id).cloned().ok_or_else(|| no_pool(id))
    }

    pub(super) fn list_pools(&self) -> Value {
        listing("instance_pools", self.active_pools().cloned().collect())
    }

    pub(super) fn active_pool(&self, id: &str) -> Result<&Value, ApiError> {
        let pool = self.pools.get(id).filter(|pool| is_active(pool));
        pool.ok_or_else(|| no_pool(id))
    }

    fn active_pools(&self) -> impl Iterator<Item = &Value> {
        self.pools.values().filter(|pool| is_active(pool))
    }

    fn check_pool(&self, request: &Value) -> Result<(), ApiError> {
        let name = text(request, "instance_pool_name");
        ensure(
            (1..=100).contains(&name.chars().count()),
            "The instance pool's name must have 1 to 100 characters.",
        )?;
        let is_namesake = |pool: &Value| {
            pool["instance_pool_name"] == name
                && pool["instance_pool_id"] != request["instance_pool_id"]
        };
        ensure(
            !self.active_pools().any(is_namesake),
            format!("Instance pool with name '{name}' already exists."),
        )?;
        if let Some(capacity) = request["max_capacity"].as_u64() {
            ensure(capacity > 0, "max_capacity must be positive.")?;
            ensure(
                request["min_idle_instances"].as_u64().unwrap_or(0) <= capacity,
                "min_idle_instances cannot be greater than max_capacity.",
            )?;
        }
        check_tags(request)
    }
}

fn is_active(pool: &Value) -> bool {
    pool["state"] != "DELETED"
}

fn no_pool(id: &str) -> ApiError {
    let message = format!("Can't find an instance pool with id: {id}");
    ApiError::new(404, "RESOURCE_DOES_NOT_EXIST", message)
}

fn fill_sizes(pool: &mut Value, flavour: Flavour) {
    let defaults = json!({
        "min_idle_instances": 0,
        "idle_instance_autotermination_minutes": 60,
        "max_capacity": (flavour == Flavour::Gcp).then_some(1000),
    });
    fill(pool, defaults);
}

fn fill_placement(pool: &mut Value, flavour: Flavour) {
    let is_fleet = text(pool, "node_type_id").contains("-fleet.");
    let block = &mut pool[cloud_block(flavour)];
    match flavour {
        Flavour::Aws => {
            let defaults =
                json!({"availability": "SPOT", "spot_bid_price_percent": 100, "zone_id": "auto"});
            fill(block, defaults);
            if block["zone_id"] == "auto" && !is_fleet {
                block["zone_id"] = json!(catalogue::AWS_ZONES[1]);
            }
        }
        Flavour::Azure => {
            fill(block, json!({"availability": "ON_DEMAND_AZURE"}));
            let price = block["spot_bid_max_price"].as_f64().unwrap_or(0.0);
            if block["availability"] == "SPOT_AZURE" && price == 0.0 {
                block["spot_bid_max_price"] = json!(-1.0);
            }
        }
        Flavour::Gcp => fill(block, json!({"gcp_availability": "ON_DEMAND_GCP"})),
    }
}
