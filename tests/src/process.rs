//! Binaries, signals and ports.

use std::{fs::File, net::TcpListener, path::PathBuf};

use rustix::process::{Pid, Signal, kill_process};

/// A binary of the same build as the running test, or from the folder `SHIPONCE_BINARIES`.
pub fn binary(name: &str) -> PathBuf {
    if let Some(folder) = std::env::var_os("SHIPONCE_BINARIES") {
        return PathBuf::from(folder).join(name);
    }
    let test = std::env::current_exe().unwrap();
    let found = test.ancestors().skip(1).take(2).map(|it| it.join(name)).find(|it| it.is_file());
    found.unwrap_or_else(|| panic!("{name} is not built: run `cargo build --workspace` first"))
}

pub fn signal(pid: u32, signal: Signal) {
    let _ = kill_process(Pid::from_raw(pid as i32).unwrap(), signal);
}

/// A zombie is not.
pub fn is_alive(pid: u32) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    stat.rsplit_once(") ").is_some_and(|(_, state)| !state.starts_with(['Z', 'X']))
}

/// A loopback port that stays a test's own, even while nothing listens on it.
pub struct Port {
    pub number: u16,
    _lock: File,
}

impl Port {
    /// It lies below the range from which the system hands out ports.
    pub fn reserve() -> Self {
        let folder = std::env::temp_dir()
            .join(format!("shiponce-ports-{}", rustix::process::getuid().as_raw()));
        std::fs::create_dir_all(&folder).unwrap();
        loop {
            let number = fastrand::u16(21_000..23_000);
            let lock = File::create(folder.join(number.to_string())).unwrap();
            if lock.try_lock().is_ok() && TcpListener::bind(("127.0.0.1", number)).is_ok() {
                return Self { number, _lock: lock };
            }
        }
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.number)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address())
    }
}
