//! Timing, reading a process's costs, and printing rows.

use std::{
    fs,
    process::{Command, Stdio},
    time::Instant,
};

/// Milliseconds for the whole process, which must succeed.
pub fn timed(command: &mut Command) -> f64 {
    let began = Instant::now();
    let output = command.stdin(Stdio::null()).output().unwrap();
    let took = since(began);
    let said = String::from_utf8_lossy(&output.stderr[output.stderr.len().saturating_sub(2000)..]);
    assert!(output.status.success(), "{command:?} failed: {said}");
    took
}

pub fn shell(script: &str) -> f64 {
    timed(Command::new("sh").args(["-ec", script]))
}

pub fn since(began: Instant) -> f64 {
    began.elapsed().as_secs_f64() * 1000.0
}

pub fn percentile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values.into_iter().collect(), 0.5)
}

pub fn row(work: &str, value: f64, unit: &str) {
    println!("{work:<62} {value:>10.1} {unit}");
}

/// A time beside a peer's. A ratio above 1 is in our favour.
pub fn beside(work: &str, ours: f64, peer: &str, theirs: f64) {
    println!("{work:<62} {ours:>10.1} ms   {peer}: {theirs:.1} ms, ratio {:.2}", theirs / ours);
}

/// A field of `/proc/PID/status`, such as `VmRSS`, in MB.
pub fn memory(pid: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(value.split_whitespace().nth(1)?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

/// Seconds of processor time, of all its threads.
pub fn cpu_seconds(pid: u32) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let ticks = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / 100.0
}
