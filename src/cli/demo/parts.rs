//! The resources of the demo. A new one needs a `.tf` file and an entry here.

pub struct Part {
    pub address: &'static str,
    pub config: &'static str,
    /// A piece of `config`, and what the demo changes it to.
    pub edit: (&'static str, &'static str),
    /// What that edit shows.
    pub lesson: &'static str,
    /// The attributes that make the import id, when joined with slashes.
    pub import_id: &'static [&'static str],
}

pub const PARTS: &[Part] = &[
    Part {
        address: "databricks_instance_pool.warm",
        config: include_str!("pool.tf"),
        edit: ("minutes = 15", "minutes = 30"),
        lesson: "a longer idle time changes the pool in place",
        import_id: &["id"],
    },
    Part {
        address: "databricks_cluster.etl",
        config: include_str!("cluster.tf"),
        edit: (r#""200""#, r#""400""#),
        lesson: "a Spark setting restarts the running cluster",
        import_id: &["id"],
    },
    Part {
        address: "emr_instance_fleet.spot",
        config: include_str!("fleet.tf"),
        edit: ("m5.xlarge", "m6i.xlarge"),
        lesson: "another instance type changes the fleet in place, without draining it",
        import_id: &["cluster_id", "id"],
    },
    Part {
        address: "dataproc_cluster.reports",
        config: include_str!("dataproc.tf"),
        edit: ("num_instances = 2", "num_instances = 4"),
        lesson: "more workers resize the cluster in place",
        import_id: &["project", "region", "name"],
    },
];

impl Part {
    pub fn edited_config(&self) -> String {
        let (from, to) = self.edit;
        self.config.replacen(from, to, 1)
    }
}
