//! The printed commands, in each shell that they are spelled for.

use super::*;
use crate::harness::tool;

const FOLDER: &str = "it's \u{2019}$HOME\u{2019} [1]";

#[test]
fn each_shell_gives_the_cli_the_same_words_and_guards_only_the_applies() {
    let powershell = tool("bin/pwsh");
    for (shell, program) in [("posix", Path::new("sh")), ("powershell", &powershell)] {
        let user = "data \"x\" \"y\" {\ndepends_on = [google_dataproc_cluster.a]\n}\n";
        let scratch = project(&[(&format!("{FOLDER}/main.tf"), &format!("{CLUSTER}{user}"))]);
        let report = r#"echo "${PWD##*/}|$SPARKFLEET_READ_ONLY$(printf '|%s' "$@")" >>../calls"#;
        scratch.stand_in("terraform", report);
        scratch.stand_in("terraform-provider-sparkfleet", "");
        scratch.set_env("POWERSHELL_TELEMETRY_OPTOUT", "1");
        scratch.set_env("POWERSHELL_UPDATECHECK", "Off");
        scratch.set_env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
        let printed = write(&scratch, 0, &[FOLDER, "--shell", shell]);
        let (_, commands) = printed.stdout.split_once("Next:\n").unwrap();

        Output::of(scratch.command(program).args(["-c", commands])).succeeded();

        let calls = [
            "|init",
            "|state|pull",
            "true|apply|-target=google_dataproc_cluster.a|-target=dataproc_cluster.a",
            "true|apply",
            "|plan",
        ];
        let calls = calls.map(|call| format!("{FOLDER}|{call}\n")).concat();
        assert_eq!(scratch.read("calls"), calls, "{commands}");
    }
}

#[test]
fn the_command_that_writes_keeps_the_choice_of_shell() {
    migrate(
        &project(&[("main.tf", CLUSTER)]),
        &["--shell", "powershell"],
    )
    .says("migrate --write --shell powershell\n")
    .says("PowerShell 7.4");
}
