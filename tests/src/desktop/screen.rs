//! A desktop session of a test's own: an X server, a window manager and a session bus.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::{signal, until};

/// It names no service that the bus could start, so a test reaches no keychain and no portal.
const BUS: &str = r#"<busconfig>
  <type>session</type>
  <listen>unix:tmpdir=/tmp</listen>
  <policy context="default">
    <allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/>
  </policy>
</busconfig>"#;

/// Takes the place of the system's browser and file manager.
const BROWSER: &str = "#!/bin/sh\necho \"$1\" >>\"$(dirname \"$0\")/../opened\"\n";

/// GTK has this theme built in, but under no name.
const DARK_THEME: &str =
    r#"@import url("resource:///org/gtk/libgtk/theme/Adwaita/gtk-contained-dark.css");"#;

/// A process that is sent a signal, with its children, when it is dropped.
pub(super) struct Group(Child, Signal);

impl Group {
    pub fn start(command: &mut Command, ending: Signal) -> Self {
        let child = command.process_group(0).stdin(Stdio::null()).spawn();
        Self(child.unwrap_or_else(|error| panic!("can't run {command:?}: {error}")), ending)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    fn first_line(&mut self) -> String {
        BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), self.1);
        let _ = self.0.wait();
    }
}

pub struct Screen {
    display: String,
    bus: String,
    /// The process that tells programs of the theme.
    settings: u32,
    _processes: Vec<Group>,
    folder: TempDir,
}

impl Screen {
    pub const SIZE: (u64, u64) = (2560, 1700);

    /// The options are further ones for Xvfb.
    pub fn start_with(options: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let start = |program: &str, arguments: &[&str]| {
            let mut command = Command::new(program);
            command.args(arguments).current_dir(&folder);
            Group::start(command.stdout(Stdio::piped()).stderr(Stdio::null()), Signal::TERM)
        };
        let size = format!("{}x{}x24", Self::SIZE.0, Self::SIZE.1);
        let usual = ["-displayfd", "1", "-screen", "0", &size, "-noreset"];
        let mut server = start("Xvfb", &[&usual, options].concat());
        fs::write(folder.path().join("bus.conf"), BUS).unwrap();
        let mut bus = start("dbus-daemon", &["--config-file=bus.conf", "--print-address"]);
        let (display, address) = (format!(":{}", server.first_line()), bus.first_line());
        let mut screen =
            Self { display, bus: address, settings: 0, _processes: Vec::new(), folder };

        let browser = screen.file("bin/xdg-open");
        fs::create_dir(screen.file("bin")).unwrap();
        // A file that this process had open for writing could not be run while another test forks.
        fs::write(screen.file("browser"), BROWSER).unwrap();
        screen.output(
            "install",
            &[screen.file("browser").to_str().unwrap(), browser.to_str().unwrap()],
        );

        let mut manager = screen.command("openbox");
        manager.args(["--startup", "echo ready"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut manager = Group::start(&mut manager, Signal::TERM);
        manager.first_line();
        let mut monitor = screen.command("dbus-monitor");
        monitor.arg("type=method_call,member=Notify").stderr(Stdio::null());
        let monitor = Group::start(
            monitor.stdout(File::create(screen.file("bus.log")).unwrap()),
            Signal::TERM,
        );
        fs::create_dir_all(screen.file("data/themes/Adwaita-dark/gtk-3.0")).unwrap();
        fs::write(screen.file("data/themes/Adwaita-dark/gtk-3.0/gtk.css"), DARK_THEME).unwrap();
        fs::write(screen.file("look"), "").unwrap();
        let mut settings = screen.command("xsettingsd");
        settings.arg("-c").arg(screen.file("look")).stderr(Stdio::null());
        let settings = Group::start(&mut settings, Signal::TERM);
        screen.settings = settings.id();
        screen._processes = vec![settings, monitor, manager, bus, server];
        screen
    }

    /// A program that runs in this session.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        self.admit(&mut command);
        command
    }

    pub(super) fn admit(&self, command: &mut Command) {
        command.env("DISPLAY", &self.display).env("DBUS_SESSION_BUS_ADDRESS", &self.bus);
        command.env("GDK_BACKEND", "x11").env("NO_AT_BRIDGE", "1").env("LC_ALL", "C.UTF-8");
        command.env("GSETTINGS_BACKEND", "memory").env("XDG_CONFIG_HOME", self.file("config"));
        command.env("XDG_CACHE_HOME", self.file("cache")).env("XDG_DATA_HOME", self.file("data"));
        // As the app paints with no graphics processor, when no driver is to take screenshots.
        command.env("WEBKIT_DISABLE_COMPOSITING_MODE", "1");
        let path = std::env::var("PATH").unwrap();
        command.env("PATH", format!("{}:{path}", self.file("bin").display()));
    }

    pub fn file(&self, name: &str) -> std::path::PathBuf {
        self.folder.path().join(name)
    }

    /// Changes the desktop's own settings, which running programs hear of at once.
    pub fn set_look(&self, dark: bool, motion: bool) {
        let (theme, motion) = (if dark { "Adwaita-dark" } else { "Adwaita" }, u8::from(motion));
        let settings = format!("Net/ThemeName \"{theme}\"\nGtk/EnableAnimations {motion}\n");
        fs::write(self.file("look.new"), settings).unwrap();
        fs::rename(self.file("look.new"), self.file("look")).unwrap();
        signal(self.settings, Signal::HUP);
    }

    /// Saves a picture of the window in front, with its menu.
    pub(super) fn photograph(&self, file: &Path) {
        let window = self.xdotool(&["getactivewindow"]);
        self.output(
            "import",
            &["-silent", "-window", window.trim(), "-strip", file.to_str().unwrap()],
        );
    }

    /// Each notification that was sent to the system, as `dbus-monitor` prints it.
    pub fn notifications(&self) -> Vec<String> {
        let log = fs::read_to_string(self.file("bus.log")).unwrap();
        log.split("member=Notify").skip(1).map(str::to_owned).collect()
    }

    /// Each link or folder that the system was asked to open.
    pub fn opened(&self) -> Vec<String> {
        let opened = fs::read_to_string(self.file("opened")).unwrap_or_default();
        opened.lines().map(str::to_owned).collect()
    }

    pub fn clipboard(&self) -> String {
        self.output("xclip", &["-out", "-selection", "clipboard"])
    }

    pub async fn put_on_clipboard(&self, text: &str) {
        fs::write(self.file("clip"), text).unwrap();
        // It leaves a process behind to hold the text, which ends with the X server.
        let mut holder = self.command("xclip");
        holder.args(["-selection", "clipboard"]).arg(self.file("clip"));
        holder.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
        self.copied(text).await;
    }

    pub async fn copied(&self, text: &str) {
        let what = format!("{:?} on the clipboard", text.lines().next());
        until(&what, async || (self.clipboard() == text).then_some(())).await;
    }

    /// Real input, which goes through the window manager and the toolkit.
    pub fn xdotool(&self, arguments: &[&str]) -> String {
        self.output("xdotool", arguments)
    }

    /// Waits for a window whose title matches, and gives its ID.
    pub async fn window(&self, title: &str) -> String {
        until(title, async || self.find(title)).await
    }

    fn find(&self, title: &str) -> Option<String> {
        self.xdotool(&["search", "--onlyvisible", "--name", title])
            .lines()
            .next()
            .map(str::to_owned)
    }

    /// Pastes a path into the system's file dialog of this title, and accepts it.
    pub async fn answer_file_dialog(&self, title: &str, path: &Path) {
        let dialog = self.window(title).await;
        self.xdotool(&["windowactivate", "--sync", &dialog, "key", "ctrl+l", "ctrl+a"]);
        // Typing would race with the dialog's own completion.
        self.put_on_clipboard(path.to_str().unwrap()).await;
        self.xdotool(&["key", "ctrl+v"]);
        // The dialog ignores Enter while it is still completing the path.
        until("the dialog to close", async || {
            let is_open = self.find(title).is_some();
            if is_open {
                self.xdotool(&["key", "Return", "sleep", "0.5"]);
            }
            (!is_open).then_some(())
        })
        .await;
    }

    fn output(&self, program: &str, arguments: &[&str]) -> String {
        let output = self.command(program).args(arguments).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }
}
