//! Which clouds are checked, which login wins, and where each setting comes from.

use serde_json::json;
use sparkfleet::sandbox::dataproc::Dataproc;
use sparkfleet::sandbox::{databricks, dataproc, emr};

use super::{Account, each, having};

#[test]
fn it_says_who_we_are_on_each_cloud_that_has_settings() {
    let account = Account::new();
    let output = account.doctor(&[]).succeeded();
    for phrase in [
        "databricks login pat caller sandbox@example.com",
        "token = (hidden), from DATABRICKS_TOKEN",
        "aws login the keys in the environment",
        "from AWS_ENDPOINT_URL",
        "caller arn:aws:iam::123456789012:user/sandbox",
        "region = us-east-1, from AWS_REGION",
        "caller sandbox@example.com place project sandbox-project, region us-central1",
        "access_token = (hidden), from GOOGLE_OAUTH_ACCESS_TOKEN",
        "All is well.",
    ] {
        output.says(phrase);
    }
    assert_eq!(output.stderr, "", "progress is for terminals");
}

#[test]
fn a_cloud_without_settings_is_checked_only_if_it_is_named() {
    let account = Account::unnamed();
    account.doctor(&[]).failed().says("no cloud has settings");
    assert_eq!(account.doctor(&["--json"]).failed().json()["ok"], false);
    let named = account.report(1, &["databricks"]);
    assert!(named["error"].to_string().contains("DATABRICKS_HOST"));

    let (url, token) = (account.sandbox.url(), databricks::TOKEN);
    let profiles = format!("[DEFAULT]\nhost = {url}\ntoken = {token}\n");
    account.write(account.home().join(".databrickscfg"), profiles);
    assert_eq!(account.report(0, &[])["cloud"], "databricks");
    let requests = account.sandbox.requests();
    assert!(requests.iter().all(|it| it.cloud == "databricks"));
}

#[test]
fn flags_and_profiles_are_named_as_sources() {
    let account = Account::unnamed();
    let url = account.sandbox.url();
    let (id, secret) = (databricks::CLIENT_ID, databricks::CLIENT_SECRET);
    let profile = format!("[work]\nhost = {url}\nclient_id = {id}\nclient_secret = {secret}\n");
    account.write(account.home().join(".databrickscfg"), profile);
    let (id, secret) = (emr::ACCESS_KEY, emr::SECRET_KEY);
    let profile = format!(
        "[profile work]\nregion = us-east-1\naws_access_key_id = {id}\naws_secret_access_key = {secret}\n"
    );
    account.write(account.home().join(".aws/config"), profile);
    let email = "robot@sandbox-project.iam.gserviceaccount.com";
    let key = account
        .sandbox
        .with(|dataproc: &mut Dataproc, _| dataproc.create_key(email));
    let key = account.write("key.json", key.unwrap().to_string());
    account.set_env("GOOGLE_APPLICATION_CREDENTIALS", key);

    let workspace = account.report(0, &["databricks", "--profile=work"]);
    assert_eq!(workspace["login"], "oauth-m2m");
    let aws = account.report(0, &["aws", "--profile=work", "--endpoint", &url]);
    assert!(aws["login"].to_string().contains("work"), "{aws:#}");
    let place = ["--project", dataproc::PROJECT, "--region", "europe-west1"];
    let google = account.report(0, &[&["google", "--endpoint", &url], &place[..]].concat());
    assert_eq!(google["caller"], email);
    for (report, setting, source) in [
        (&workspace, "profile", "--profile"),
        (&workspace, "host", ".databrickscfg"),
        (&workspace, "client_secret", ".databrickscfg"),
        (&aws, "endpoint", "--endpoint"),
        (&aws, "region", "work"),
        (&google, "project", "--project"),
        (&google, "region", "--region"),
        (&google, "credentials", "GOOGLE_APPLICATION_CREDENTIALS"),
    ] {
        let shown = &having(&report["settings"], "name", setting)["source"];
        assert!(shown.to_string().contains(source), "{setting}: {shown}");
    }
    let secret = having(&workspace["settings"], "name", "client_secret");
    assert_eq!(secret["value"], json!(null));
}

#[test]
fn refused_credentials_need_attention_and_stop_no_other_cloud() {
    let account = Account::new();
    account.set_env("DATABRICKS_TOKEN", "wrong-token");
    account.set_env("AWS_SECRET_ACCESS_KEY", "wrong-secret");
    account.set_env("GOOGLE_OAUTH_ACCESS_TOKEN", "wrong-access");
    let output = account.doctor(&["--json"]).failed();
    assert!(!output.stdout.contains("wrong-"), "{output}");
    let clouds = &output.json()["clouds"];
    assert_eq!(each(clouds, "cloud"), ["databricks", "aws", "google"]);
    for (problem, remedy) in [
        (&clouds[0]["error"], "credentials are current"),
        (&clouds[1]["types"][0]["error"], "renew the AWS credentials"),
        (&clouds[2]["error"], "never renewed"),
    ] {
        assert!(problem.to_string().contains(remedy), "{output}");
    }
}

#[test]
fn a_flag_that_fits_no_cloud_or_too_many_is_refused() {
    let account = Account::new();
    let run = |arguments| account.doctor(arguments).failed();
    run(&["aws", "--project=p"]).says("--project is for google, and this run checks aws");
    run(&["--endpoint=workspace.invalid"]).says("Name the cloud");
    run(&["azure"]).says("databricks, aws, google");
    assert_eq!(account.sandbox.requests().len(), 0);
}
