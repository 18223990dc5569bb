//! The real desktop app, on a screen of its own, driven through WebDriver.

mod app;
mod screen;
mod window;

use std::{ffi::OsStr, path::Path, process::Command, rc::Rc};

pub use self::{
    app::App,
    screen::Screen,
    window::{ALERT, LOG, STATE, STATUS, Window},
};
use crate::{Home, binary};

/// One person's computer: a workspace and a screen.
pub struct Desktop {
    pub screen: Rc<Screen>,
    pub home: Home,
}

impl Desktop {
    pub fn of(home: Home) -> Self {
        Self { screen: Screen::start_with(&[]).into(), home }
    }

    /// A program that uses this workspace and this screen.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.envs(self.home.environment.clone());
        self.screen.admit(&mut command);
        command
    }

    /// `shiponce-desktop FOLDER`.
    pub async fn open(&self, folder: impl AsRef<Path>) -> (App, Window) {
        App::start(self, &binary("shiponce-desktop"), Some(folder.as_ref())).await
    }

    /// `shiponce-desktop`, with no folder.
    pub async fn launch(&self) -> (App, Window) {
        App::start(self, &binary("shiponce-desktop"), None).await
    }

    /// Launches it while it is running, and gives the window that the running app opens.
    pub async fn open_again(&self, app: &mut App, folder: impl AsRef<Path>) -> Window {
        let launch = self.command(binary("shiponce-desktop")).arg(folder.as_ref()).status();
        assert!(launch.unwrap().success());
        app.next_window().await
    }
}
