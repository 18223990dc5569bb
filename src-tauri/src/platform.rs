//! All that differs between operating systems.

use shiponce_protocol::{Code, Problem, Result};

const FREEDESKTOP: bool = cfg!(all(unix, not(target_os = "macos")));

/// Whether the menu belongs to the app, and not to each window.
pub const HAS_ONE_MENU: bool = cfg!(target_os = "macos");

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

/// As in most virtual machines and remote desktops.
pub fn lacks_graphics_processor() -> bool {
    let devices = std::fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    let mut names = devices.map(|device| device.file_name());
    FREEDESKTOP && !names.any(|name| name.as_encoded_bytes().starts_with(b"render"))
}

/// Spares WebKitGTK work that gains the window nothing. Call it before any thread is started.
#[allow(unsafe_code)]
pub fn tune_web_view() {
    // WebDriver's screenshots never return without compositing.
    let direct_painting = match std::env::var_os("TAURI_WEBVIEW_AUTOMATION") {
        Some(_) => "WEBKIT_SKIA_ENABLE_CPU_RENDERING",
        None => "WEBKIT_DISABLE_COMPOSITING_MODE",
    };
    let settings = [
        // It would emulate a graphics processor, at several times the cost of painting directly.
        (direct_painting, "1", lacks_graphics_processor()),
        // The page's scripts run so briefly that optimising them costs more than it saves.
        ("JSC_useDFGJIT", "0", FREEDESKTOP),
    ];
    for (name, value, applies) in settings {
        if applies && std::env::var_os(name).is_none() {
            // SAFETY: no other thread exists yet.
            unsafe { std::env::set_var(name, value) };
        }
    }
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
