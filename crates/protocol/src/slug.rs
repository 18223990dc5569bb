//! The link name of an app: one DNS label.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{Code, Problem};

const MAX_LENGTH: usize = 63;

/// Names that an operator, a mail system or a browser expects to mean something else.
const RESERVED: &[&str] = &[
    "admin",
    "api",
    "autoconfig",
    "autodiscover",
    "localhost",
    "mail",
    "mta-sts",
    "shiponce",
    "wpad",
    "www",
];

/// The first label of a preview's link starts with this. No slug does: none has two hyphens in a row.
pub const PREVIEW_PREFIX: &str = "preview--";

/// Lower-case letters, digits and single hyphens between them; at most 63 characters.
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    ToSchema,
    TS,
)]
#[serde(try_from = "String")]
pub struct Slug(String);

impl Slug {
    /// A slug made from any name, such as a folder's.
    pub fn from_name(name: &str) -> Self {
        let stem = shorten(&::slug::slugify(name), MAX_LENGTH);
        stem.parse()
            .or_else(|_| format!("{stem}-site").parse())
            .unwrap_or_else(|_| Self("site".into()))
    }

    /// This slug with a number at its end: `blog-2`.
    pub fn numbered(&self, number: u32) -> Self {
        let suffix = format!("-{number}");
        Self(shorten(&self.0, MAX_LENGTH - suffix.len()) + &suffix)
    }

    /// Whether no app may have this name. Under the server's domain it leads to the API.
    pub fn is_reserved(name: &str) -> bool {
        RESERVED.contains(&name)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn shorten(ascii: &str, length: usize) -> String {
    ascii[..ascii.len().min(length)].trim_end_matches('-').to_owned()
}

impl FromStr for Slug {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let name = text.trim().to_ascii_lowercase();
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let (fault, hint) = if Self::is_reserved(&name) {
            ("is reserved", format!("Choose another, such as \"{name}-site\""))
        } else if name.len() > MAX_LENGTH {
            ("is too long", format!("Use at most {MAX_LENGTH} characters"))
        } else if !name.split('-').all(is_word) {
            (
                "can't be part of a web address",
                "Use the letters a to z, digits and single hyphens, as in \"my-blog\"".into(),
            )
        } else {
            return Ok(Self(name));
        };
        Err(Problem::new(Code::InvalidSlug, format!("The link name {text:?} {fault}"), hint))
    }
}

impl TryFrom<String> for Slug {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map_err(|problem: Problem| format!("{}. {}", problem.message, problem.hint))
    }
}

impl fmt::Display for Slug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn folder_names_become_readable_slugs() {
        for (name, slug) in [
            ("My Blog", "my-blog"),
            ("Café (2)", "cafe-2"),
            ("www", "www-site"),
            ("???", "site"),
            (".hidden", "hidden"),
        ] {
            assert_eq!(Slug::from_name(name).as_str(), slug);
        }
    }

    #[test]
    fn typed_slug_ignores_case_and_stray_spaces() {
        assert_eq!(" Blog ".parse::<Slug>().unwrap().as_str(), "blog");
    }

    #[test]
    fn slug_that_is_no_dns_label_is_refused() {
        for text in ["", "-a", "a-", "a--b", "a.b", "a b", "é", "api", &"a".repeat(64)] {
            assert_eq!(text.parse::<Slug>().unwrap_err().code, Code::InvalidSlug, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_name_gives_a_valid_slug(name in ".{0,100}", number in 2..u32::MAX) {
            let slug = Slug::from_name(&name);
            for slug in [slug.numbered(number), slug] {
                prop_assert_eq!(slug.as_str().parse::<Slug>(), Ok(slug));
            }
        }
    }
}
