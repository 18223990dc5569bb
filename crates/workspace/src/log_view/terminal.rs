//! What a terminal would show for one line of output.

use std::borrow::Cow;

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

use super::style::Style;

/// The text that is left on the line, without colours or overwritten progress.
pub fn plain_text(printed: &str) -> Cow<'_, str> {
    if is_plain(printed) { printed.into() } else { draw(printed, Style::default()).text.into() }
}

fn is_plain(printed: &str) -> bool {
    !printed.bytes().any(|byte| byte.is_ascii_control() && byte != b'\t')
}

pub(super) struct Drawn {
    pub text: String,
    /// Each style, with the offset in `text` at which it begins.
    pub styles: Vec<(usize, Style)>,
    /// The style that the next line begins with.
    pub pen: Style,
}

pub(super) fn draw(printed: &str, pen: Style) -> Drawn {
    if is_plain(printed) {
        return Drawn { text: printed.to_owned(), styles: vec![(0, pen)], pen };
    }
    let mut line = Line { cells: Vec::new(), column: 0, pen };
    let mut parser = Parser::<DefaultCharAccumulator>::new();
    for byte in printed.bytes() {
        parser.advance(&mut line, byte);
    }
    let mut drawn = Drawn { text: String::new(), styles: Vec::new(), pen: line.pen };
    for (character, style) in line.cells {
        if drawn.styles.last().is_none_or(|(_, last)| *last != style) {
            drawn.styles.push((drawn.text.len(), style));
        }
        drawn.text.push(character);
    }
    drawn
}

struct Line {
    cells: Vec<(char, Style)>,
    /// Never past the last cell, so that a short sequence can't make a long line.
    column: usize,
    pen: Style,
}

impl Perform for Line {
    fn print(&mut self, character: char) {
        match self.cells.get_mut(self.column) {
            Some(cell) => *cell = (character, self.pen),
            None => self.cells.push((character, self.pen)),
        }
        self.column += 1;
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\r' => self.column = 0,
            b'\t' => self.print('\t'),
            0x08 => self.column = self.column.saturating_sub(1),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, private: &[u8], _: bool, action: u8) {
        let first = parameters.iter().flatten().next().copied().map_or(0, usize::from);
        match action {
            b'm' if private.is_empty() => self.pen.select(parameters),
            b'K' if first == 0 => self.cells.truncate(self.column),
            b'K' => (self.cells, self.column) = (Vec::new(), 0),
            b'G' => self.column = first.saturating_sub(1).min(self.cells.len()),
            b'C' => self.column = (self.column + first.max(1)).min(self.cells.len()),
            b'D' => self.column = self.column.saturating_sub(first.max(1)),
            _ => {}
        }
    }
}
