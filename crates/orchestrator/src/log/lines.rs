//! Cuts a stream of bytes into the lines of a log.

use shiponce_protocol::limits::LOG_LINE_BYTES;

#[derive(Default)]
pub struct LineSplitter {
    partial: Vec<u8>,
    /// The line under way was given out early, so its ending alone is not another line.
    given_early: bool,
}

impl LineSplitter {
    /// Returns the lines that `bytes` completes.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.partial.extend_from_slice(piece);
            if let Some(line) = self.partial.strip_suffix(b"\n") {
                let line = line.strip_suffix(b"\r").unwrap_or(line);
                if !(line.is_empty() && self.given_early) {
                    add_line(&mut lines, line);
                }
                self.partial.clear();
                self.given_early = false;
            } else if self.partial.len() >= LOG_LINE_BYTES {
                lines.extend(self.pause());
            }
        }
        lines
    }

    /// Gives out the line under way, but for a character that has not fully arrived.
    pub fn pause(&mut self) -> Vec<String> {
        let unfinished = self.partial.utf8_chunks().last().map_or(0, |last| last.invalid().len());
        self.give_early(self.partial.len() - unfinished)
    }

    pub fn finish(&mut self) -> Vec<String> {
        self.give_early(self.partial.len())
    }

    fn give_early(&mut self, count: usize) -> Vec<String> {
        let mut lines = Vec::new();
        let line = &self.partial[..count];
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if !line.is_empty() {
            add_line(&mut lines, line);
            self.given_early = true;
        }
        self.partial.drain(..count);
        lines
    }
}

fn add_line(lines: &mut Vec<String>, bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let mut rest = &*text;
    while rest.len() > LOG_LINE_BYTES {
        let (line, after) = rest.split_at(rest.floor_char_boundary(LOG_LINE_BYTES));
        lines.push(line.to_owned());
        rest = after;
    }
    lines.push(rest.to_owned());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_lose_their_endings_and_keep_the_rest() {
        let mut splitter = LineSplitter::default();
        assert_eq!(
            splitter.push(b"one\r\n\n1%\r2%\nbad \xff\nta"),
            ["one", "", "1%\r2%", "bad \u{fffd}"]
        );
        assert_eq!(splitter.push(b"il"), [""; 0]);
        assert_eq!(splitter.finish(), ["tail"]);
    }

    #[test]
    fn line_given_out_in_a_pause_is_not_followed_by_an_empty_one() {
        let mut splitter = LineSplitter::default();
        splitter.push(b"waiting\r");
        assert_eq!(splitter.pause(), ["waiting"]);
        assert_eq!(splitter.push(b"\nnext\n"), ["next"]);
    }

    #[test]
    fn pause_does_not_cut_a_character() {
        let mut splitter = LineSplitter::default();
        splitter.push(b"caf\xc3");
        assert_eq!(splitter.pause(), ["caf"]);
        assert_eq!(splitter.push(b"\xa9\n"), ["é"]);
    }

    #[test]
    fn overlong_line_goes_on_in_the_next() {
        let text = "€".repeat(LOG_LINE_BYTES);
        let mut splitter = LineSplitter::default();
        let mut lines: Vec<String> =
            text.as_bytes().chunks(65536).flat_map(|chunk| splitter.push(chunk)).collect();
        lines.extend(splitter.finish());
        assert!(lines.iter().all(|line| line.len() <= LOG_LINE_BYTES));
        assert!(lines.concat() == text);
    }
}
