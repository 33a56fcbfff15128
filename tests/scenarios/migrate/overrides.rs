//! Override files, which git often ignores since they hold secrets.

use super::*;

fn files_with_the_secret(scratch: &Scratch) -> Vec<String> {
    let mut files = snapshot(&scratch.path(""));
    files.retain(|_, bytes| String::from_utf8_lossy(bytes).contains("secret"));
    files.into_keys().collect()
}

#[test]
fn an_overridden_value_stays_in_its_file() {
    for name in ["override.tf", "z_override.tf"] {
        let scratch = project(&[
            ("main.tf", &(provider("databricks", "host = \"h\"") + POOL)),
            (name, &provider("databricks", "token = \"secret\"")),
        ]);

        write(&scratch, 0, &[]).says("These values stay in this file");

        assert_eq!(files_with_the_secret(&scratch), [name]);
        assert_has(
            &scratch,
            "main.tf",
            "\"sparkfleet\" { databricks { host = \"h\" } }",
        );
        let whole = "\"sparkfleet\" { databricks { host = \"h\" token = \"secret\" } }";
        assert_has(&scratch, name, whole);
    }
}

#[test]
fn a_provider_that_only_an_override_declares_stays_there_alone() {
    for main in ["main.tf", "z.tf"] {
        let scratch = converted(&[
            (main, &(provider("aws", "region = \"r\"") + POOL + FLEET)),
            ("override.tf", &provider("databricks", "token = \"secret\"")),
        ]);

        assert_eq!(files_with_the_secret(&scratch), ["override.tf"]);
        assert_has(&scratch, main, "\"sparkfleet\" { aws { region = \"r\" } }");
        let own = "\"sparkfleet\" { databricks { token = \"secret\" } }";
        assert_has(&scratch, "override.tf", own);
    }
}

#[test]
fn two_overrides_of_one_provider_hold_its_resources_back() {
    let scratch = project(&[
        ("main.tf", POOL),
        (
            "a_override.tf",
            &provider("databricks", "token = \"secret\""),
        ),
        ("b_override.tf", &provider("databricks", "host = \"h\"")),
    ]);
    untouched(&scratch, 1).says("b_override.tf:1: a_override.tf overrides this provider too");
}

#[test]
fn a_providers_map_in_an_override_is_reported() {
    let root = provider("google", "alias = \"eu\"\nproject = \"a\"") + &call("child", "");
    let map = "module \"child\" {\nproviders = { google = google.eu }\n}\n";
    let scratch = project(&[
        ("main.tf", &root),
        ("override.tf", map),
        ("child/main.tf", CLUSTER),
    ]);

    write(&scratch, 1, &[]).says("override.tf:1: Our provider is passed in this override only");

    assert_has(&scratch, "override.tf", "sparkfleet = sparkfleet.eu }");
}
