//! The benchmark's floor: a Tauri window with a blank page, in the colour that means "live".

use tauri::{WebviewUrl, WebviewWindowBuilder};

fn main() -> tauri::Result<()> {
    let paint =
        "addEventListener('DOMContentLoaded', () => document.body.style.background = '#16703f')";
    let app = tauri::Builder::default().setup(move |app| {
        let page = WebviewUrl::External("about:blank".parse()?);
        let window = WebviewWindowBuilder::new(app, "empty", page).inner_size(1080.0, 720.0);
        window.initialization_script(paint).build()?;
        Ok(())
    });
    app.run(tauri::generate_context!())
}
