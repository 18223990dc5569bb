//! Compression.

use std::{
    io::{self, Read},
    ops::RangeInclusive,
};

use axum::http::{HeaderMap, header};
use bytes::Bytes;

/// Smaller files gain nothing. Larger ones are streamed as they are.
const SIZES: RangeInclusive<u64> = 256..=16 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Encoding {
    Identity,
    Gzip,
    Brotli,
}

impl Encoding {
    pub fn accepted(request: &HeaderMap) -> Self {
        // Ranges count the bytes of the file itself.
        if request.contains_key(header::RANGE) {
            return Self::Identity;
        }
        let (mut brotli, mut gzip, mut others) = (None, None, 0.0);
        let lists = request.get_all(header::ACCEPT_ENCODING).iter();
        for offer in lists.filter_map(|list| list.to_str().ok()).flat_map(|list| list.split(',')) {
            let (name, weight) = offer.split_once(';').unwrap_or((offer, ""));
            let weight = weight.split_once('=').map(|(_, number)| number.trim().parse());
            let weight: f32 = weight.map_or(1.0, Result::unwrap_or_default);
            match name.trim() {
                name if name.eq_ignore_ascii_case("br") => brotli = Some(weight),
                name if name.eq_ignore_ascii_case("gzip") => gzip = Some(weight),
                "*" => others = weight,
                _ => {}
            }
        }
        match (brotli.unwrap_or(others), gzip.unwrap_or(others)) {
            (brotli, gzip) if brotli > 0.0 && brotli >= gzip => Self::Brotli,
            (_, gzip) if gzip > 0.0 => Self::Gzip,
            _ => Self::Identity,
        }
    }

    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Identity => None,
            Self::Gzip => Some("gzip"),
            Self::Brotli => Some("br"),
        }
    }

    /// Blocking. The levels are middling, because the first visitor waits for the result.
    pub fn compress(self, plain: &[u8]) -> io::Result<Bytes> {
        let mut encoder: Box<dyn Read> = match self {
            Self::Identity => Box::new(plain),
            Self::Gzip => Box::new(flate2::bufread::GzEncoder::new(plain, Default::default())),
            Self::Brotli => Box::new(brotli::CompressorReader::new(plain, 32 << 10, 5, 20)),
        };
        let mut packed = Vec::new();
        encoder.read_to_end(&mut packed)?;
        Ok(packed.into_boxed_slice().into())
    }
}

/// Whether to compress a response with these headers.
pub fn is_worthwhile(response: &HeaderMap, size: u64) -> bool {
    let text = |name| response.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let media_type = text(header::CONTENT_TYPE);
    let kinds = ["text/", "json", "/xml", "+xml", "script", "wasm", "/ttf", "/otf", "icon", "bmp"];
    SIZES.contains(&size)
        && kinds.iter().any(|kind| media_type.contains(kind))
        && !response.contains_key(header::CONTENT_ENCODING)
        && !text(header::CACHE_CONTROL).contains("no-transform")
}
