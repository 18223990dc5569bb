//! The desktop's own settings for theme and motion, which running programs hear of at once.

use std::{fs, path::PathBuf};

use rustix::process::Signal;

use crate::signal;

#[derive(Clone)]
pub struct Look {
    pub(super) file: PathBuf,
    /// The process of `xsettingsd`.
    pub(super) daemon: u32,
}

impl Look {
    pub fn set(&self, dark: bool, motion: bool) {
        let (theme, motion) = (if dark { "Adwaita-dark" } else { "Adwaita" }, u8::from(motion));
        let draft = self.file.with_extension("new");
        let settings = format!("Net/ThemeName \"{theme}\"\nGtk/EnableAnimations {motion}\n");
        fs::write(&draft, settings).unwrap();
        fs::rename(draft, &self.file).unwrap();
        signal(self.daemon, Signal::HUP);
    }
}
