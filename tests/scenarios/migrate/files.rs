//! The diff, the bytes that stay, and writing all files or none.

use std::os::unix::fs::PermissionsExt;

use super::*;

fn platform_as(save: impl Fn(&str) -> String) -> Scratch {
    let scratch = Scratch::new();
    for (name, bytes) in platform() {
        scratch.write(name, save(str::from_utf8(&bytes).unwrap()));
    }
    scratch
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn the_printed_diff_is_what_write_does_and_keeps_the_files_formatted() {
    let (patched, written) = (platform_as(str::to_owned), platform_as(str::to_owned));

    let printed = migrate(&patched, &[]).succeeded();
    assert!(snapshot(&patched.path("")) == platform());
    printed.says("terraform-provider-sparkfleet migrate --write");
    let diff = patched.write("../printed.diff", &printed.stdout);
    Output::of(patched.command("git").arg("apply").arg(diff)).succeeded();
    write(&written, 0, &[]);

    assert!(snapshot(&patched.path("")) == snapshot(&written.path("")));
    let mut format = written.command(Cli::Terraform.path());
    Output::of(format.args(["fmt", "-check", "-diff", "-recursive"])).succeeded();
}

#[test]
fn line_ends_and_byte_order_marks_stay() {
    let spread = |text: &str| text.replace("[for ", "[for\n");
    let windows = |text: &str| text.replace('\n', "\r\n");
    let (clean, saved) = (
        platform_as(spread),
        platform_as(|text| format!("\u{feff}{}", windows(&spread(text)))),
    );

    write(&clean, 0, &[]);
    write(&saved, 0, &[]);

    for name in snapshot(&clean.path("")).keys() {
        let mark = if platform().contains_key(name) {
            "\u{feff}"
        } else {
            ""
        };
        assert_eq!(
            saved.read(name),
            mark.to_owned() + &windows(&clean.read(name)),
            "{name}"
        );
    }
}

/// Comments and blanks go wherever a line ends, and must come out where they went in.
#[test]
fn comments_and_spacing_never_change_the_result() {
    const NOISE: [&str; 4] = [
        " \t \t",
        " # } google_dataproc_cluster.this é",
        " /* { aws_emr_instance_fleet.task */",
        " // \"provider\" = {",
    ];
    let clean = platform_as(str::to_owned);
    write(&clean, 0, &[]);
    let without_noise = |text: String| {
        let text = NOISE.iter().fold(text, |text, it| text.replace(it, ""));
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let noise_in = |text: &str| NOISE.map(|it| text.matches(it).count());

    for seed in 0..12 {
        let random = std::cell::RefCell::new(fastrand::Rng::with_seed(seed));
        let noisy = platform_as(|text| {
            let line = |line: &str| match random.borrow_mut().usize(..8) {
                pick if pick < NOISE.len() && !line.contains("EOT") => {
                    format!("{line}{}\n", NOISE[pick])
                }
                _ => format!("{line}\n"),
            };
            text.lines().map(line).collect()
        });
        let before = noisy.read("main.tf");
        write(&noisy, 0, &[]);
        assert_eq!(
            noise_in(&noisy.read("main.tf")),
            noise_in(&before),
            "seed {seed}"
        );
        for name in snapshot(&clean.path("")).keys() {
            let (got, wanted) = (noisy.read(name), clean.read(name));
            assert_eq!(
                without_noise(got),
                without_noise(wanted),
                "seed {seed}: {name}"
            );
        }
    }
}

#[test]
fn one_file_that_cannot_be_written_keeps_all_as_they_are() {
    let scratch = platform_as(str::to_owned);
    fs::set_permissions(
        scratch.path("versions.tf"),
        fs::Permissions::from_mode(0o444),
    )
    .unwrap();

    untouched(&scratch, 2).says("versions.tf, so nothing is changed: it is read-only");
}

#[test]
fn links_and_permissions_stay() {
    let scratch = project(&[
        ("../shared/spark.tf", CLUSTER),
        ("main.tf", &call("child", "")),
    ]);
    let shared = scratch.path("../shared/spark.tf");
    fs::set_permissions(&shared, fs::Permissions::from_mode(0o640)).unwrap();
    scratch.link("spark.tf", &shared);
    scratch.link("child/spark.tf", &shared);

    write(&scratch, 0, &[]);

    assert!(scratch.path("spark.tf").is_symlink());
    assert_eq!(scratch.read(&shared).matches("moved").count(), 1);
    assert_eq!(mode(&shared), 0o640);
    assert_eq!(
        mode(&scratch.path("versions.tf")),
        mode(&scratch.path("main.tf"))
    );
}

#[test]
fn a_linked_file_that_needs_two_different_edits_is_an_error() {
    let read = "output \"o\" {\n  value = google_dataproc_cluster.a.cluster_config[0].bucket\n}\n";
    let scratch = project(&[
        ("spark.tf", CLUSTER),
        ("main.tf", &(call("child", "") + read)),
    ]);
    scratch.link("child/spark.tf", scratch.path("spark.tf"));

    untouched(&scratch, 2).says("linked into several modules");
}
