//! A real PostgreSQL of the test's own.

use std::{
    fs,
    io::Write,
    net::Ipv4Addr,
    os::unix::{fs::chown, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{LazyLock, Mutex},
    time::{Duration, Instant},
};

use rustix::process::Signal;

use crate::signal;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;
/// Below the range that the system hands out, so nothing takes it during a restart.
const PORT: u16 = 15432;

/// Runs the server until a line or the end of its input, which comes even if the test is killed.
/// The server then stops as in a crash. Only the end of the input removes its files.
const SUPERVISOR: &str = r#"
    "$0" -D "$1" -h "$2" -p "$3" -k '' -c shared_buffers=32MB -c max_connections=300 &
    read -r keep
    kill -QUIT $!
    wait
    [ "$keep" ] || rm -rf "$1"
"#;

pub struct Postgres {
    pub folder: PathBuf,
    host: Ipv4Addr,
    supervisor: Mutex<Option<Child>>,
}

impl Postgres {
    /// One for all the tests of a binary, which must not stop it.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Postgres> = LazyLock::new(Postgres::start);
        &SHARED
    }

    /// The machine itself never crashes here, so syncing would only take time.
    pub fn start() -> Self {
        Self::start_with("fsync = off")
    }

    /// `settings` are lines of `postgresql.conf`.
    pub fn start_with(settings: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("postgres").tempdir().unwrap().keep();
        if rustix::process::geteuid().is_root() {
            chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let options = ["--no-sync", "--auth=trust", "--username=postgres", "--locale=C.UTF-8"];
        let made = unprivileged(&program("initdb")).args(options).arg(&folder).output().unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        let file = fs::File::options().append(true).open(folder.join("postgresql.conf"));
        writeln!(file.unwrap(), "{settings}").unwrap();
        let postgres = Self { folder, host: own_loopback_address(), supervisor: Mutex::default() };
        postgres.resume();
        postgres
    }

    /// Makes an empty database, and returns what to give to `--database`.
    pub fn new_database(&self) -> String {
        let name = format!("test_{}", fastrand::u64(..));
        sql(&self.url("postgres"), &format!("CREATE DATABASE {name}"));
        self.url(&name)
    }

    /// Stops it with no goodbye to its clients. Its data stays.
    pub fn crash(&self) {
        let mut supervisor = self.supervisor.lock().unwrap().take().expect("it is running");
        writeln!(supervisor.stdin.take().unwrap(), "keep").unwrap();
        supervisor.wait().unwrap();
    }

    /// Starts it at the same address, and waits until it answers.
    pub fn resume(&self) {
        let mut command = unprivileged(Path::new("sh"));
        command.args(["-c", SUPERVISOR]).arg(program("postgres")).arg(&self.folder);
        command.args([self.host.to_string(), PORT.to_string()]);
        let supervisor = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        *self.supervisor.lock().unwrap() = Some(supervisor.spawn().unwrap());
        let (began, mut probe) = (Instant::now(), Command::new(program("pg_isready")));
        probe.args(["--quiet", "--dbname", &self.url("postgres")]);
        while !probe.status().unwrap().success() {
            assert!(began.elapsed() < Duration::from_secs(120), "PostgreSQL did not start");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Stops all its processes, so that it hangs with its connections open, until the result is dropped.
    pub fn freeze(&self) -> Frozen {
        let file = fs::read_to_string(self.folder.join("postmaster.pid")).unwrap();
        let parent = file.lines().next().unwrap();
        signal(parent.parse().unwrap(), Signal::STOP);
        let listed = Command::new("pgrep").args(["--parent", parent]).output().unwrap().stdout;
        let children = str::from_utf8(&listed).unwrap().lines();
        let all: Vec<u32> = children.chain([parent]).map(|pid| pid.parse().unwrap()).collect();
        all.iter().for_each(|pid| signal(*pid, Signal::STOP));
        Frozen(all)
    }

    /// Restarts it with TLS, and returns the file of the authority that signed its certificate.
    pub fn enable_tls(&self) -> PathBuf {
        let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
        let script = format!(
            "{new} -subj /CN=authority -keyout ca.key -out ca.crt
             {new} -subj /CN=server -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key \
                -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:{}
             echo 'ssl = on' >> postgresql.conf",
            self.host
        );
        let mut shell = unprivileged(Path::new("sh"));
        let made = shell.args(["-ec", &script]).current_dir(&self.folder).output().unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        self.crash();
        self.resume();
        self.folder.join("ca.crt")
    }

    fn url(&self, database: &str) -> String {
        format!("postgres://postgres@{}:{PORT}/{database}", self.host)
    }
}

pub struct Frozen(Vec<u32>);

impl Drop for Frozen {
    fn drop(&mut self) {
        self.0.iter().for_each(|pid| signal(*pid, Signal::CONT));
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Ok(Some(supervisor)) = self.supervisor.get_mut() {
            // Waiting closes its input first.
            let _ = supervisor.wait();
        }
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Runs a statement behind the product's back, and returns what it printed.
pub fn sql(url: &str, statement: &str) -> String {
    let output = Command::new(program("psql")).args(["-XAtc", statement, url]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// A loopback address that no other test uses, so that any port on it is free.
pub fn own_loopback_address() -> Ipv4Addr {
    Ipv4Addr::new(127, fastrand::u8(1..), fastrand::u8(..), fastrand::u8(1..255))
}

/// Debian keeps the server's programs off the `PATH`.
pub fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let found = versions.map(|version| version.path().join("bin").join(name));
    found.filter(|path| path.exists()).max().unwrap_or(name.into())
}

fn unprivileged(program: &Path) -> Command {
    let mut command = Command::new(program);
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir("/");
    command
}
