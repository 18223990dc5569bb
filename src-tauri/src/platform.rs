//! All that differs between operating systems.

use shiponce_protocol::{Code, Problem, Result};

const FREEDESKTOP: bool = cfg!(all(unix, not(target_os = "macos")));

/// Where the embedded UI is served from.
pub const UI_ORIGIN: &str =
    if cfg!(windows) { "http://tauri.localhost/" } else { "tauri://localhost/" };

/// GTK would panic without one.
pub fn require_display() -> Result<()> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if FREEDESKTOP && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") {
        let hint = "Run it in a desktop session, or publish from here with `shiponce publish`";
        return Err(Problem::new(Code::Io, "There is no display to open a window on", hint));
    }
    Ok(())
}

/// A freedesktop notification's body is markup.
pub fn notification_body(text: &str) -> String {
    if FREEDESKTOP { text.replace('&', "&amp;").replace('<', "&lt;") } else { text.to_owned() }
}

/// Resolves when the system or a terminal asks the program to end.
pub async fn asked_to_end() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut terminate, mut hang_up) =
            (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
        tokio::select! {
            _ = terminate.recv() => Ok(()),
            _ = hang_up.recv() => Ok(()),
            interrupted = tokio::signal::ctrl_c() => interrupted,
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}
