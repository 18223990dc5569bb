//! The benchmark's floor: a Tauri window with a blank page, in the colour that means "live".

use tauri::{WebviewUrl, WebviewWindowBuilder, http::Response};

const PAGE: &[u8] = b"<body style='background: #16703f'>Empty";

fn main() -> tauri::Result<()> {
    let page = || Response::builder().header("content-type", "text/html").body(PAGE).unwrap();
    tauri::Builder::default()
        .register_uri_scheme_protocol("blank", move |_, _| page())
        .setup(|app| {
            let url = WebviewUrl::CustomProtocol("blank://localhost/".parse()?);
            WebviewWindowBuilder::new(app, "empty", url).inner_size(1080.0, 720.0).build()?;
            Ok(())
        })
        .run(tauri::generate_context!())
}
