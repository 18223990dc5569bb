//! Repeatable sites of several shapes.

use std::{fs::File, io::Write};

use fastrand::Rng;
use shiponce_tests::Site;

pub struct Author {
    random: Rng,
    words: Vec<String>,
}

impl Author {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut word =
            || (0..random.usize(2..=10)).map(|_| random.lowercase()).chain([' ']).collect();
        Self { words: (0..5000).map(|_| word()).collect(), random }
    }

    pub fn page(&mut self, bytes: usize) -> String {
        let mut page = String::from("<!doctype html><p>");
        while page.len() < bytes {
            page += &self.words[self.random.usize(..self.words.len())];
        }
        page
    }

    /// About 14 KB a file: pages, and one image in ten that does not compress, 50 to a folder.
    pub fn site(&mut self, name: &str, files: usize) -> Site {
        let site = Site::new(name, "front");
        for number in 1..files {
            let path = format!("book-{}/chapter-{}/{number}", number / 1000, number / 50 % 20);
            if number % 10 == 0 {
                let mut image = vec![0; self.random.usize(4 << 10..=128 << 10)];
                self.random.fill(&mut image);
                site.write(path + ".png", image);
            } else {
                let bytes = self.random.usize(1000..=16_000);
                site.write(path + ".html", self.page(bytes));
            }
        }
        site
    }

    /// A file that neither compresses nor repeats itself.
    pub fn video(&mut self, site: &Site, name: &str, mebibytes: u64) {
        let (mut file, mut block) =
            (File::create(site.path().join(name)).unwrap(), vec![0; 1 << 20]);
        self.random.fill(&mut block);
        for _ in 0..mebibytes {
            self.random.fill(&mut block[..16]);
            file.write_all(&block).unwrap();
        }
    }
}
