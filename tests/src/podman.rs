//! A real container engine of the test's own, and images that need no registry.

use std::{
    ffi::OsStr,
    fs,
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use tempfile::TempDir;

/// An image for builds, once [`Podman::import_debian`] has been called.
pub const DEBIAN: &str = "localhost/debian:test";

/// Every engine has this base image, with BusyBox and the program of `fixtures/web_app.rs`.
pub const WEB_APP: &str = "localhost/web-app:test";
pub const DOCKERFILE: &str = "FROM localhost/web-app:test\nCOPY version /\n";

pub struct Podman {
    folder: TempDir,
    service: Child,
}

impl Podman {
    pub fn start() -> Self {
        let folder = tempfile::Builder::new().prefix("podman").tempdir().unwrap();
        let root = folder.path().display();
        // All engines share the machine's addresses, so they must know of each other's networks.
        let networks = std::env::temp_dir().join("shiponce-test-networks");
        fs::create_dir_all(&networks).unwrap();
        let containers = format!(
            "[containers]\ndefault_ulimits = ['nofile=4096:4096', 'nproc=4096:4096']\n\
             [engine]\nruntime = 'runc'\ncgroup_manager = 'cgroupfs'\nevents_logger = 'file'\n\
             lock_type = 'file'\ntmp_dir = '{root}/tmp'\n\
             [network]\nnetwork_config_dir = {networks:?}\n"
        );
        let storage = format!(
            "[storage]\ndriver = 'overlay'\ngraphroot = '{root}/store'\nrunroot = '{root}/run'\n"
        );
        fs::write(folder.path().join("containers.conf"), containers).unwrap();
        fs::write(folder.path().join("storage.conf"), storage).unwrap();
        // It ends by itself when idle, should the test be killed.
        let service = command(folder.path())
            .args(["system", "service", "--time=300", &format!("unix://{root}/socket")])
            .stderr(Stdio::null())
            .spawn()
            .expect("podman is installed");
        let podman = Self { folder, service };
        let began = Instant::now();
        while UnixStream::connect(podman.folder.path().join("socket")).is_err() {
            assert!(began.elapsed() < Duration::from_secs(60), "{}", podman.run(["info"]));
            std::thread::sleep(Duration::from_millis(20));
        }
        // The shell is there to pass on SIGTERM.
        let start = r#"--change=CMD ["/bin/sh", "-c", "trap exit TERM; /bin/web_app & wait $!"]"#;
        podman.run([
            "import".as_ref(),
            start.as_ref(),
            web_app_files().as_os_str(),
            WEB_APP.as_ref(),
        ]);
        podman
    }

    /// For `DOCKER_HOST`.
    pub fn host(&self) -> String {
        format!("unix://{}/socket", self.folder.path().display())
    }

    /// Runs `podman`, which must succeed, and returns what it printed.
    pub fn run(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
        succeed(command(self.folder.path()).args(arguments))
    }

    /// The names of all containers, running or not.
    pub fn containers(&self) -> Vec<String> {
        // A listing fails if it meets a container that is being removed.
        let list =
            || command(self.folder.path()).args(["ps", "-a", "--format={{.Names}}"]).output();
        let listed = (0..20).map(|_| list().unwrap()).find(|output| output.status.success());
        String::from_utf8(listed.unwrap().stdout).unwrap().lines().map(String::from).collect()
    }

    /// Read from the store's index, since a listing fails if an image is being removed.
    pub fn stored_images(&self) -> usize {
        let index = fs::read(self.folder.path().join("store/overlay-images/images.json")).unwrap();
        serde_json::from_slice::<Vec<serde_json::Value>>(&index).unwrap().len()
    }

    /// The networks of the servers that have made a container here.
    pub fn networks(&self) -> Vec<String> {
        let list = |arguments: [&str; 3]| {
            let output = command(self.folder.path()).args(arguments).output().unwrap();
            String::from_utf8_lossy(&output.stdout).into_owned()
        };
        let history = list(["events", "--stream=false", "--format={{.Name}}"]);
        let is_ours = |name: &&str| {
            let server = name.strip_prefix("shiponce-").and_then(|rest| rest.split('-').next());
            server.is_some_and(|server| history.contains(server))
        };
        let all = list(["network", "ls", "--format={{.Name}}"]);
        all.lines().filter(is_ours).map(String::from).collect()
    }

    pub fn import_debian(&self) {
        // The packages are unpacked and not set up, which is enough for a shell and its tools.
        // Inside a container, debootstrap makes `proc` a link, on which nothing can be mounted.
        let script = "debootstrap --foreign --variant=minbase bookworm \"$PWD\"
                      rm -r debootstrap var/cache usr/share dev proc";
        self.run(["import".as_ref(), root_folder("debian", script).as_os_str(), DEBIAN.as_ref()]);
    }
}

impl Drop for Podman {
    fn drop(&mut self) {
        let _ = self.service.kill();
        let _ = self.service.wait();
        let _ = command(self.folder.path()).args(["unpause", "--all"]).output();
        let _ = command(self.folder.path()).args(["rm", "--all", "--force", "--time=0"]).output();
        let _ = command(self.folder.path()).args(["network", "rm"]).args(self.networks()).output();
        // The storage keeps its own folder, and those of abandoned builds, mounted.
        let mounts = fs::read_to_string("/proc/self/mounts").unwrap_or_default();
        let places = mounts.lines().rev().filter_map(|line| line.split(' ').nth(1));
        for place in places.filter(|place| Path::new(place).starts_with(self.folder.path())) {
            let _ = Command::new("umount").args(["--lazy", place]).output();
        }
    }
}

/// Makes `folder` a Dockerfile project, whose page is `version`.
pub fn write_web_app(folder: &Path, version: &str) {
    fs::write(folder.join("Dockerfile"), DOCKERFILE).unwrap();
    fs::write(folder.join("version"), version).unwrap();
}

fn web_app_files() -> PathBuf {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/web_app.rs");
    let hash = shiponce_content::Kind::Chunk.hash(&fs::read(source).unwrap());
    let script = format!(
        "mkdir bin; cp /bin/busybox bin
         for name in sh cat chown ls mkdir sleep; do ln -s busybox bin/$name; done
         rustc --edition=2024 -Ctarget-feature=+crt-static -Cstrip=symbols '{source}' -o bin/web_app"
    );
    root_folder(&format!("web-app-{hash}"), &script)
}

/// An archive of what `script` writes. It is kept beside the test programs, for later runs.
fn root_folder(name: &str, script: &str) -> PathBuf {
    let archive = std::env::current_exe().unwrap().with_file_name(name).with_extension("tar");
    let lock = fs::File::create(archive.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !archive.exists() {
        let root = TempDir::new().unwrap();
        let script = format!("{script}\nchmod 755 .; tar -cf \"$0.part\" .; mv \"$0.part\" \"$0\"");
        succeed(Command::new("sh").args(["-ec", &script]).arg(&archive).current_dir(&root));
    }
    archive
}

fn command(folder: &Path) -> Command {
    let mut command = Command::new("podman");
    // Its monitor leaves files in the current folder.
    command.current_dir(folder);
    command.env("CONTAINERS_CONF", folder.join("containers.conf"));
    command.env("CONTAINERS_STORAGE_CONF", folder.join("storage.conf"));
    command
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{command:?}: {out}{errors}");
    out.into_owned()
}
