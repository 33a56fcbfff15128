//! A folder, a HOME and an environment that hold nothing of the developer's own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use tempfile::TempDir;

use super::process::Output;
use super::tools::tool;

pub struct Scratch {
    root: TempDir,
    environment: Mutex<BTreeMap<String, OsString>>,
}

impl Scratch {
    pub fn new() -> Self {
        let scratch = Scratch {
            root: TempDir::new().unwrap(),
            environment: Mutex::default(),
        };
        for folder in ["work", "home", "bin", "tmp"] {
            fs::create_dir(scratch.root().join(folder)).unwrap();
        }
        let bin = scratch.root().join("bin");
        scratch.set_env("PATH", format!("{}:/usr/bin:/bin", bin.display()));
        scratch.set_env("HOME", scratch.home());
        scratch.set_env("TMPDIR", scratch.root().join("tmp"));
        scratch.set_env(
            "SSL_CERT_FILE",
            scratch.write("../roots.pem", &*UNUSED_ROOT),
        );
        scratch.stay_on_loopback();
        scratch
    }

    /// Turns off every look-up that can be turned off, and sends the rest to a dead end.
    fn stay_on_loopback(&self) {
        let dead_end = DEAD_END.to_string();
        let dead_end_url = format!("http://{dead_end}");
        for (name, value) in [
            ("CHECKPOINT_DISABLE", "1"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("NO_GCE_CHECK", "true"),
            ("GCE_METADATA_HOST", &dead_end),
            ("IDENTITY_ENDPOINT", &dead_end_url),
            ("IDENTITY_HEADER", "unused"),
            ("HTTP_PROXY", &dead_end_url),
            ("HTTPS_PROXY", &dead_end_url),
            ("NO_PROXY", "127.0.0.1,localhost"),
        ] {
            self.set_env(name, value);
        }
    }

    /// Holds the working folder and HOME, and anything that belongs in neither.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    /// A path in the working folder. An absolute path stays as it is.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join("work").join(name)
    }

    /// Writes a file, with its folders, and returns its full path.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path_with_folders(name);
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.path(name);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub fn remove(&self, name: impl AsRef<Path>) {
        fs::remove_file(self.path(name)).unwrap();
    }

    pub fn link(&self, name: impl AsRef<Path>, target: impl AsRef<Path>) {
        symlink(target, self.path_with_folders(name)).unwrap();
    }

    /// Puts a shell script on PATH, in place of a program such as `az`.
    pub fn stand_in(&self, program: &str, script: &str) -> PathBuf {
        let path = self.root().join("bin").join(program);
        self.write(&path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Sets a variable for every later command.
    pub fn set_env(&self, name: &str, value: impl AsRef<OsStr>) {
        let mut environment = self.environment.lock().unwrap();
        environment.insert(name.to_owned(), value.as_ref().to_owned());
    }

    pub fn unset_env(&self, name: &str) {
        self.environment.lock().unwrap().remove(name);
    }

    pub(super) fn environment(&self) -> BTreeMap<String, OsString> {
        self.environment.lock().unwrap().clone()
    }

    /// Whether HOME or PATH holds anything that a login could use.
    pub(super) fn has_login_files(&self) -> bool {
        let folders = [self.home(), self.root().join("bin")].into_iter();
        let mut entries = folders.flat_map(|folder| fs::read_dir(folder).unwrap());
        entries.any(|entry| entry.unwrap().file_name() != ".terraform.d")
    }

    /// A command that starts in the working folder and sees only the scratch environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path(""))
            .env_clear()
            .envs(self.environment.lock().unwrap().iter());
        command
    }

    /// Runs a script with the vendors' SDKs at hand. It must succeed.
    #[track_caller]
    pub fn python(&self, script: impl AsRef<Path>, arguments: &[&str]) -> Output {
        let mut command = self.command(tool("venv/bin/python"));
        command.arg(script.as_ref()).args(arguments);
        Output::of(&mut command).succeeded()
    }

    fn path_with_folders(&self, name: impl AsRef<Path>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

/// Stands in for the system's roots, which take a debug build 50 ms to read at each start.
static UNUSED_ROOT: LazyLock<String> = LazyLock::new(|| {
    let root = rcgen::generate_simple_self_signed(["unused.invalid".to_owned()]);
    let encoded = BASE64_STANDARD.encode(root.unwrap().cert.der());
    format!("-----BEGIN CERTIFICATE-----\n{encoded}\n-----END CERTIFICATE-----\n")
});

/// A loopback server that refuses every request.
static DEAD_END: LazyLock<SocketAddr> = LazyLock::new(|| {
    const REFUSAL: &[u8] =
        b"HTTP/1.1 403 Tests stay on loopback\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut head = BufReader::new(&stream).lines().map_while(Result::ok);
            head.find(String::is_empty);
            // A client that has hung up needs no answer.
            stream.write_all(REFUSAL).ok();
        }
    });
    address
});
