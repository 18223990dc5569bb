//! What kind of thing a path names.

use axum::http::{HeaderMap, HeaderName, HeaderValue};

use crate::path::{SitePath, is_dotted};

pub const CODE: &str = "js mjs cjs css wasm";
pub const PICTURES_AND_FONTS: &str =
    "png apng jpg jpeg jxl gif webp avif svg ico bmp woff woff2 ttf otf eot";
/// Spelled out, because the table of media types also knows `.com`, `.org` and `.au`, and a page
/// may well end in a domain name.
const OTHER_ASSETS: &str = "map jsx ts tsx mts vue svelte scss json jsonld geojson webmanifest xml \
    rss atom txt csv tsv yaml yml toml pdf doc docx xls xlsx ppt pptx epub zip gz br tgz tar 7z \
    dmg exe apk deb mp3 mp4 m4a m4v m4s m3u8 mpd mov ogg oga ogv opus wav flac aac webm vtt srt \
    tif tiff heic glb gltf hdr ktx2 bin dat data pck onnx sqlite db php";

pub fn is_among(extension: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == extension)
}

/// Whether a page may stand in for a path that has no file.
pub fn may_be_page(path: &SitePath) -> bool {
    let is_asset = path.extension().is_some_and(|extension| {
        [CODE, PICTURES_AND_FONTS, OTHER_ASSETS].iter().any(|list| is_among(&extension, list))
    });
    // Programs, not people, read what lies in `.well-known`.
    let is_for_programs = |name: &Vec<u8>| is_dotted(name) || name == b".well-known";
    !is_asset && !path.names.iter().any(is_for_programs)
}

/// Whether the browser says that it wants a script, a picture or the like.
pub fn is_for_asset(request: &HeaderMap) -> bool {
    const DESTINATION: HeaderName = HeaderName::from_static("sec-fetch-dest");
    request.get(DESTINATION).is_some_and(|destination| {
        !matches!(destination.as_bytes(), b"document" | b"iframe" | b"frame" | b"empty")
    })
}

pub fn is_html(path: &SitePath) -> bool {
    matches!(path.extension().as_deref(), Some("html" | "htm"))
}

pub fn content_type(path: &SitePath) -> HeaderValue {
    let name = path.names.last().map(Vec::as_slice);
    let media_type = match path.extension().as_deref() {
        Some("mjs" | "cjs") => "text/javascript",
        Some("map") => "application/json",
        // Unlike `text/xml` with a charset, this leaves the document's own declaration in force.
        Some("xml") => "application/xml",
        Some("woff") => "font/woff",
        Some("otf") => "font/otf",
        Some("m4a") => "audio/mp4",
        Some("ts") => "video/mp2t",
        Some("m3u8") => "application/vnd.apple.mpegurl",
        None if name == Some(b"apple-app-site-association") => "application/json",
        extension => extension
            .and_then(|extension| mime_guess::from_ext(extension).first_raw())
            .unwrap_or("application/octet-stream"),
    };
    if media_type.starts_with("text/") {
        format!("{media_type}; charset=utf-8").try_into().expect("a media type is ASCII")
    } else {
        HeaderValue::from_static(media_type)
    }
}
