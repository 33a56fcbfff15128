//! Which profile is read. How the file may be written is tested beside its parser.

use sparkfleet::sandbox::databricks::TOKEN;

use super::{accept, configure, log_in, refusal, token, world};
use crate::harness::World;

fn save(world: &World, profiles: &str) {
    let text = profiles.replace("HOST", &world.sandbox.url());
    world.write(world.home().join(".databrickscfg"), text);
}

#[test]
fn the_profile_is_the_named_one_or_the_files_choice_or_default() {
    let world = world();
    let mut profiles = String::new();
    for name in ["DEFAULT", "chosen", "named"] {
        accept(&world, &format!("token-of-{name}"));
        profiles += &format!("[{name}]\nhost = HOST\ntoken = token-of-{name}\n");
    }
    save(&world, &profiles);
    assert_eq!(token(&log_in(&world)), "token-of-DEFAULT");

    save(
        &world,
        &(profiles + "[__settings__]\ndefault_profile = chosen"),
    );
    assert_eq!(token(&log_in(&world)), "token-of-chosen");

    world.set_provider(r#"databricks { profile = "named" }"#);
    assert_eq!(token(&log_in(&world)), "token-of-named");

    world.set_provider(r#"databricks { profile = "missing" }"#);
    refusal(&world).expect(&[r#"has no profile "missing""#, r#""chosen", "named""#]);
}

#[test]
fn defaults_token_is_lent_to_no_other_host_or_profile() {
    let world = world();
    save(
        &world,
        &format!("[DEFAULT]\ntoken = {TOKEN}\n[bare]\nhost = HOST"),
    );
    world.set_provider(r#"databricks { profile = "bare" }"#);
    refusal(&world).expect(&["pat: needs token", r#"the profile "bare""#]);

    configure(&world, "");
    refusal(&world).expect(&["pat: needs token", "No profile was read"]);
    assert!(world.sandbox.requests().is_empty());
}

#[test]
fn a_file_saved_on_windows_is_read_or_its_encoding_is_named() {
    let world = world();
    let host = world.sandbox.url();
    let text = format!("\u{feff}[DEFAULT]\r\nHost = {host}/\r\nToken = {TOKEN} ; mine\r\n");
    let file = world.write(world.home().join("my profiles.txt"), &text);
    world.set_env("DATABRICKS_CONFIG_FILE", "~/my profiles.txt");
    assert_eq!(token(&log_in(&world)), TOKEN);

    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    world.write(&file, utf16);
    refusal(&world).expect(&["my profiles.txt", "save it as UTF-8"]);

    world.write(&file, "#".repeat(2 << 20));
    refusal(&world).expect(&["my profiles.txt", "over the limit of 1 MiB"]);
}
