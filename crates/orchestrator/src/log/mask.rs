//! Keeps secret values out of text, however the text is cut into writes and lines.
//!
//! Matching skips line breaks, so a value is found when it has several lines, when its line
//! endings were changed, and when a narrow printer wrapped it.

use std::{ops::Range, sync::Arc};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::forms::printed_forms;

const MASK: &[u8] = b"***";

/// The start of a value is given out during a pause only while it is shorter than this. Without
/// that allowance, any line that ends in a value's first letter would wait for the next output.
const TELLING_START: usize = 4;

fn is_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

struct Patterns {
    sorted: Vec<Vec<u8>>,
    longest: usize,
    searcher: AhoCorasick,
}

impl Patterns {
    /// The longest end of `text` that more text could turn into a match.
    fn open_end<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        let ends = (text.len().saturating_sub(self.longest)..text.len()).map(|at| &text[at..]);
        let mut open = ends.filter(|end| {
            let next = self.sorted.partition_point(|pattern| pattern[..] <= **end);
            self.sorted.get(next).is_some_and(|pattern| pattern.starts_with(end))
        });
        open.next().unwrap_or_default()
    }

    /// Every stretch of `text` that belongs to a match, in order.
    fn stretches(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for found in self.searcher.find_overlapping_iter(text) {
            let mut stretch = found.range();
            while let Some(last) = stretches.pop_if(|last| last.end >= stretch.start) {
                stretch.start = stretch.start.min(last.start);
            }
            stretches.push(stretch);
        }
        stretches
    }
}

/// The values to hide.
#[derive(Clone, Default)]
pub struct Secrets(Option<Arc<Patterns>>);

impl Secrets {
    pub fn new<'a>(variables: impl IntoIterator<Item = (&'a String, &'a String)>) -> Self {
        let forms = variables.into_iter().flat_map(|(name, value)| printed_forms(name, value));
        let mut sorted: Vec<Vec<u8>> =
            forms.map(|form| form.bytes().filter(|&byte| !is_break(byte)).collect()).collect();
        sorted.sort();
        sorted.dedup();
        Self(sorted.iter().map(Vec::len).max().map(|longest| {
            // The default for few patterns takes hundreds of bytes for each byte of them.
            let searcher =
                AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(&sorted);
            let searcher = searcher.expect("the limits on variables keep it small");
            Arc::new(Patterns { sorted, longest, searcher })
        }))
    }

    pub fn masker(&self) -> Masker {
        Masker { secrets: self.clone(), ..Masker::default() }
    }

    pub fn mask(&self, text: &str) -> String {
        let mut masker = self.masker();
        let masked = [masker.push(text.as_bytes()), masker.finish()].concat();
        String::from_utf8_lossy(&masked).into_owned()
    }
}

/// Masks one stream. Line breaks pass through, so the masked text has the same lines.
#[derive(Default)]
pub struct Masker {
    secrets: Secrets,
    /// The end of the stream, without line breaks, as far as it may be the start of a value.
    open_end: Vec<u8>,
    held: Vec<u8>,
    /// For each held byte, whether it is part of a value.
    hidden: Vec<bool>,
    inside_mask: bool,
}

impl Masker {
    /// Returns the text that is now known to be safe.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        let Some(patterns) = self.secrets.0.clone() else { return bytes.to_vec() };
        self.held.extend_from_slice(bytes);
        self.hidden.resize(self.held.len(), false);
        let mut text = std::mem::take(&mut self.open_end);
        for line in bytes.split(|&byte| is_break(byte)) {
            text.extend_from_slice(line);
        }
        self.open_end = patterns.open_end(&text).to_vec();
        let open_from = text.len() - self.open_end.len();
        let mut stretches = patterns.stretches(&text);

        // `text` and `held` end at the same byte, so they are walked together from the end.
        let mut safe = self.held.len();
        let in_held = (0..self.held.len()).rev().filter(|&at| !is_break(self.held[at]));
        for (in_text, at) in (0..text.len()).rev().zip(in_held) {
            stretches.pop_if(|last| last.start > in_text);
            self.hidden[at] |= stretches.last().is_some_and(|last| last.contains(&in_text));
            if in_text >= open_from {
                safe = at;
            } else if stretches.is_empty() {
                break;
            }
        }
        self.release(safe)
    }

    /// The stream has paused. Returns `None` if what is held back may be a telling part of a value.
    pub fn pause(&mut self) -> Option<Vec<u8>> {
        (self.open_end.len() < TELLING_START).then(|| self.finish())
    }

    pub fn finish(&mut self) -> Vec<u8> {
        self.release(self.held.len())
    }

    fn release(&mut self, count: usize) -> Vec<u8> {
        let mut released = Vec::with_capacity(count);
        let mut at = 0;
        for run in self.hidden[..count].chunk_by(|one, next| one == next) {
            match (run[0], self.inside_mask) {
                (false, _) => released.extend_from_slice(&self.held[at..at + run.len()]),
                (true, false) => released.extend_from_slice(MASK),
                (true, true) => {}
            }
            self.inside_mask = run[0];
            at += run.len();
        }
        self.held.drain(..count);
        self.hidden.drain(..count);
        released
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn secrets(variables: &[(&str, &str)]) -> Secrets {
        let owned: Vec<(String, String)> =
            variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Secrets::new(owned.iter().map(|(name, value)| (name, value)))
    }

    #[test]
    fn value_is_hidden_in_each_form_that_programs_print() {
        for (value, printed, masked) in [
            ("hunter2-plus", "a hunter2-plus b", "a *** b"),
            ("hunter2-plus", "hunte\nr2-plus\n", "***\n***\n"),
            ("first half\nsecond half", "first half\r\nsecond half\r\n", "***\r\n***\r\n"),
            ("first half\nsecond half", "1: first half\n2: second half", "1: ***\n2: ***"),
            ("ab\ncd\nef", "ab cd ef", "***"),
            ("say \"pa$$\"", r#"{"k":"say \"pa$$\""}"#, r#"{"k":"***"}"#),
            ("a+b/c==d", "?k=a%2Bb%2Fc%3D%3Dd", "?k=***"),
            ("it's a (key)*", "it's%20a%20(key)* it%27s+a+%28key%29*", "*** ***"),
            ("a/b+c/d=", "a/b%2Bc/d%3D", "***"),
            ("hunter2-plus!", "aHVudGVyMi1wbHVzIQ==", "***"),
            // As `Basic` sends it after `a:`, `ab:` and `abc:`.
            ("hunter2-plus", "YTpodW50ZXIyLXBsdXM=", "YTp***M="),
            ("hunter2-plus", "YWI6aHVudGVyMi1wbHVz", "YWI6***"),
            ("hunter2-plus", "YWJjOmh1bnRlcjItcGx1cw==", "YWJjOm***w=="),
            ("what??>>>", "d2hhdD8_Pj4-", "***"),
            ("postgres://app:tiger%4042@db/app", "bad password tiger@42", "bad password ***"),
            ("postgres://app:tiger-42@db/app", "bad password tiger-42", "bad password ***"),
        ] {
            assert_eq!(secrets(&[("X", value)]).mask(printed), masked);
        }
    }

    #[test]
    fn values_that_overlap_are_both_hidden() {
        let secrets = secrets(&[("A", "abcdef12"), ("B", "ef123456"), ("C", "abcdef")]);
        assert_eq!(secrets.mask("<abcdef123456>"), "<***>");
    }

    #[test]
    fn trivial_values_leave_the_log_alone() {
        let secrets = secrets(&[
            ("A", "1"),
            ("USE_AUTH", "true"),
            ("NODE_ENV", "production"),
            ("PORT", "3000"),
            ("EMPTY", ""),
            ("DOOR_PIN", "4821"),
        ]);
        assert_eq!(secrets.mask("1 true production 3000 4821"), "1 true production 3000 ***");
    }

    #[test]
    fn pause_gives_out_a_chance_letter_but_not_half_a_value() {
        let mut masker = secrets(&[("X", "sk-live-123456")]).masker();
        assert_eq!(masker.push(b"12 pages\n"), b"12 page");
        assert_eq!(masker.pause().unwrap(), b"s\n");
        assert_eq!(masker.push(b"key sk-live"), b"key ");
        assert_eq!(masker.pause(), None);
        assert_eq!(masker.push(b"-123456."), b"***.");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn cutting_into_writes_changes_nothing(
            values in ["[ab]{6,8}", "[ab]{6,8}"],
            writes in prop::collection::vec("[aabb\n]{0,9}", 0..40),
        ) {
            let secrets = secrets(&[("A", &values[0]), ("B", &values[1])]);
            let mut masker = secrets.masker();
            let mut masked: Vec<u8> =
                writes.iter().flat_map(|write| masker.push(write.as_bytes())).collect();
            masked.extend(masker.finish());
            let masked = String::from_utf8(masked).unwrap();
            prop_assert_eq!(&masked, &secrets.mask(&writes.concat()));
            prop_assert!(values.iter().all(|value| !masked.replace('\n', "").contains(value)));
        }
    }
}
