//! A real container engine of the test's own, and images that need no registry.

use std::{
    ffi::OsStr,
    fs,
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::LazyLock,
    time::{Duration, Instant},
};

use tempfile::TempDir;

/// An image for builds, once [`Podman::import_debian`] has been called.
pub const DEBIAN: &str = "localhost/debian:test";

/// Runs the program of `fixtures/web_app.rs`. The shell is there to pass on SIGTERM.
pub const DOCKERFILE: &str = r#"FROM scratch
COPY busybox web_app /bin/
RUN ["/bin/busybox", "--install", "-s", "/bin"]
COPY version /
CMD ["/bin/sh", "-c", "trap exit TERM; web_app & wait $!"]
"#;

pub struct Podman {
    folder: TempDir,
    service: Child,
}

impl Podman {
    pub fn start() -> Self {
        let folder = tempfile::Builder::new().prefix("podman").tempdir().unwrap();
        let root = folder.path().display();
        let containers = format!(
            "[containers]\ndefault_ulimits = ['nofile=4096:4096', 'nproc=4096:4096']\n\
             [engine]\nruntime = 'runc'\ncgroup_manager = 'cgroupfs'\nevents_logger = 'file'\n\
             lock_type = 'file'\ntmp_dir = '{root}/tmp'\n"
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

    pub fn import_debian(&self) {
        let archive = made_once("debian.tar", |archive| {
            let root = tempfile::tempdir().unwrap();
            let root = root.path().join("root");
            succeed(Command::new("debootstrap").args(["--variant=minbase", "bookworm"]).arg(&root));
            let unneeded = ["--exclude=./var/cache", "--exclude=./usr/share", "--exclude=./dev/*"];
            succeed(
                Command::new("tar")
                    .args(unneeded)
                    .arg("-cf")
                    .args([archive, "-C".as_ref(), &root])
                    .arg("."),
            );
        });
        self.run(["import".as_ref(), archive.as_os_str(), DEBIAN.as_ref()]);
    }
}

impl Drop for Podman {
    fn drop(&mut self) {
        let _ = self.service.kill();
        let _ = self.service.wait();
        let _ = command(self.folder.path()).args(["unpause", "--all"]).output();
        let _ = command(self.folder.path()).args(["rm", "--all", "--force", "--time=0"]).output();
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
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/web_app.rs");
        let hash = shiponce_content::Kind::Chunk.hash(&fs::read(source).unwrap());
        made_once(&format!("web_app-{hash}"), |program| {
            let options = ["--edition=2024", "-Ctarget-feature=+crt-static", "-Cstrip=symbols"];
            succeed(Command::new("rustc").args(options).args([source, "-o"]).arg(program));
        })
    });
    fs::copy(&*PROGRAM, folder.join("web_app")).unwrap();
    fs::copy("/bin/busybox", folder.join("busybox")).expect("busybox-static is installed");
    fs::write(folder.join("Dockerfile"), DOCKERFILE).unwrap();
    fs::write(folder.join("version"), version).unwrap();
}

/// A file that is slow to make, and is kept beside the test programs for later runs.
fn made_once(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let path = std::env::current_exe().unwrap().with_file_name(name);
    let lock = fs::File::create(path.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !path.exists() {
        let partial = path.with_extension("partial");
        make(&partial);
        fs::rename(partial, &path).unwrap();
    }
    path
}

fn command(folder: &Path) -> Command {
    let mut command = Command::new("podman");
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
