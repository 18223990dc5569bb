//! ANSI styles, reduced to a palette that a theme can keep readable.

use anstyle_parse::Params;
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Colour {
    Grey,
    Red,
    Yellow,
    Green,
    Cyan,
    Blue,
    Magenta,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, TS)]
pub struct Style {
    pub colour: Option<Colour>,
    pub background: Option<Colour>,
    pub bold: bool,
    pub dim: bool,
    pub italic: bool,
    pub underline: bool,
}

impl Style {
    /// Applies a Select Graphic Rendition sequence.
    pub(super) fn select(&mut self, parameters: &Params) {
        let mut groups = parameters.iter();
        while let Some(group) = groups.next() {
            let mut extended = || match group {
                [_] => extended_colour(groups.by_ref().flatten().copied()),
                [_, 2, _colour_space, red, green, blue] => nearest(*red, *green, *blue),
                _ => extended_colour(group.iter().skip(1).copied()),
            };
            match group.first().copied().unwrap_or(0) {
                0 => *self = Self::default(),
                1 => self.bold = true,
                2 => self.dim = true,
                3 => self.italic = true,
                4 => self.underline = group.get(1) != Some(&0),
                22 => (self.bold, self.dim) = (false, false),
                23 => self.italic = false,
                24 => self.underline = false,
                code @ 30..=37 => self.colour = indexed(code - 30),
                38 => self.colour = extended(),
                39 => self.colour = None,
                code @ 40..=47 => self.background = indexed(code - 40),
                48 => self.background = extended(),
                49 => self.background = None,
                code @ 90..=97 => self.colour = indexed(code - 82),
                code @ 100..=107 => self.background = indexed(code - 92),
                _ => {}
            }
        }
    }
}

fn extended_colour(mut numbers: impl Iterator<Item = u16>) -> Option<Colour> {
    match numbers.next()? {
        5 => indexed(numbers.next()?),
        2 => nearest(numbers.next()?, numbers.next()?, numbers.next()?),
        _ => None,
    }
}

/// Black and white give `None`, the theme's own ink: one of them would be invisible.
fn indexed(index: u16) -> Option<Colour> {
    use Colour::*;
    match index {
        8 | 232.. => Some(Grey),
        0..16 => {
            let hues = [Red, Green, Yellow, Blue, Magenta, Cyan];
            hues.get(usize::from(index % 8).checked_sub(1)?).copied()
        }
        _ => {
            let cube = index - 16;
            nearest(cube / 36 * 51, cube / 6 % 6 * 51, cube % 6 * 51)
        }
    }
}

fn nearest(red: u16, green: u16, blue: u16) -> Option<Colour> {
    let (least, most) = (red.min(green).min(blue), red.max(green).max(blue));
    if most - least < 32 {
        return (64..208).contains(&most).then_some(Colour::Grey);
    }
    let middle = least.midpoint(most);
    Some(match (red > middle, green > middle, blue > middle) {
        (true, true, _) => Colour::Yellow,
        (true, false, true) => Colour::Magenta,
        (true, false, false) => Colour::Red,
        (false, true, true) => Colour::Cyan,
        (false, true, false) => Colour::Green,
        (false, false, _) => Colour::Blue,
    })
}
