//! `doctor` and `make acceptance`, on an account that only the environment names.

mod acceptance;
mod careless;
mod findings;
mod logins;
mod recordings;

use std::ops::Deref;

use serde_json::{Value, json};
use sparkfleet::sandbox::dataproc::Dataproc;
use sparkfleet::sandbox::{Options, Sandbox, databricks, dataproc, emr};

use crate::harness::{Output, PROVIDER_BINARY, Scratch};

struct Account {
    sandbox: Sandbox,
    scratch: Scratch,
}

impl Account {
    /// Nothing in the environment points at it yet.
    fn unnamed() -> Self {
        Self {
            sandbox: Sandbox::start(Options::default()).unwrap(),
            scratch: Scratch::new(),
        }
    }

    fn new() -> Self {
        let account = Self::unnamed();
        let url = account.sandbox.url();
        for (name, value) in [
            ("DATABRICKS_HOST", url.as_str()),
            ("DATABRICKS_TOKEN", databricks::TOKEN),
            ("DATABRICKS_RATE_LIMIT", "1000"),
            ("AWS_ENDPOINT_URL", &url),
            ("AWS_REGION", emr::REGION),
            ("AWS_ACCESS_KEY_ID", emr::ACCESS_KEY),
            ("AWS_SECRET_ACCESS_KEY", emr::SECRET_KEY),
            ("GOOGLE_DATAPROC_CUSTOM_ENDPOINT", &url),
            ("GOOGLE_PROJECT", dataproc::PROJECT),
            ("GOOGLE_REGION", dataproc::REGION),
            ("GOOGLE_OAUTH_ACCESS_TOKEN", dataproc::TOKEN),
        ] {
            account.set_env(name, value);
        }
        account
    }

    /// Every run checks that nothing was written, and that no credential is printed.
    #[track_caller]
    fn doctor(&self, arguments: &[&str]) -> Output {
        let output = Output::of(self.command(PROVIDER_BINARY).arg("doctor").args(arguments));
        assert_eq!(self.sandbox.writes().len(), 0, "{output}");
        for secret in [databricks::TOKEN, emr::SECRET_KEY, dataproc::TOKEN] {
            assert!(!output.to_string().contains(secret), "{output}");
        }
        output
    }

    /// The report on one cloud, after a run that must end with this status.
    #[track_caller]
    fn report(&self, status: i32, arguments: &[&str]) -> Value {
        let output = self.doctor(&[arguments, &["--json"]].concat());
        assert_eq!(output.code, Some(status), "{output}");
        let mut report = output.json();
        assert_eq!(report["ok"], status == 0);
        assert_eq!(report["clouds"].as_array().unwrap().len(), 1, "{output}");
        report["clouds"][0].take()
    }

    fn add_pool(&self, name: &str) -> Value {
        let pool = json!({
            "instance_pool_name": name, "node_type_id": "i3.xlarge",
            "idle_instance_autotermination_minutes": 15,
        });
        self.sandbox.databricks("instance-pools/create", pool)["instance_pool_id"].take()
    }

    fn add_cluster(&self, mut cluster: Value) -> Value {
        cluster["spark_version"] = "16.4.x-scala2.12".into();
        cluster["node_type_id"] = "i3.xlarge".into();
        cluster["num_workers"] = 2.into();
        self.sandbox.databricks("clusters/create", cluster)["cluster_id"].take()
    }

    fn add_dataproc_cluster(&self, cluster: Value) {
        self.sandbox
            .with(|dataproc: &mut Dataproc, context| dataproc.create(&cluster, context))
            .unwrap();
    }
}

impl Deref for Account {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

/// The element of a list that has this value at `member`.
#[track_caller]
fn having<'a>(list: &'a Value, member: &str, value: &str) -> &'a Value {
    let mut items = list.as_array().unwrap().iter();
    let found = items.find(|item| item[member] == value);
    found.unwrap_or_else(|| panic!("no {member} is {value} in {list:#}"))
}

fn each(list: &Value, member: &str) -> Vec<String> {
    let items = list.as_array().unwrap().iter();
    items
        .map(|item| item[member].as_str().unwrap().to_owned())
        .collect()
}
