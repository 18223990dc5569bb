//! Reading files into the pack. Each byte is read once, so what is hashed is what is spooled.

use std::{
    collections::HashSet,
    fs,
    io::{self, BufWriter, Read, Seek, Write},
    path::Path,
};

use parking_lot::Mutex;
use shiponce_protocol::{Hash, Problem, Result};

use super::{cannot_read, scan::check_size};
use crate::{
    CHUNK_BYTES, ChunkList, Kind, Object, Reason, pack,
    platform::{self, Stamp},
    secrets,
};

/// How often a file that changes while it is read is read again. A log never holds still.
const ATTEMPTS: usize = 3;

pub struct Spool<'a>(Mutex<Pack<'a>>);

struct Pack<'a> {
    /// What the server holds, and what has been written.
    known: HashSet<Hash>,
    writer: BufWriter<&'a mut (dyn Write + Send)>,
}

pub enum Taken {
    File { hash: Hash, size: u64, chunks: Vec<Hash> },
    Refused(Reason),
    Gone,
}

impl<'a> Spool<'a> {
    pub fn new(to: &'a mut (dyn Write + Send), known: HashSet<Hash>) -> Result<Self> {
        let mut writer = BufWriter::with_capacity(256 << 10, to);
        writer.write_all(pack::HEADER).map_err(cannot_save)?;
        Ok(Self(Mutex::new(Pack { known, writer })))
    }

    pub fn add(&self, object: &Object) -> Result<()> {
        self.write(object.kind, object.hash, &object.bytes)
    }

    pub fn flush(&self) -> Result<()> {
        self.0.lock().writer.flush().map_err(cannot_save)
    }

    // Under one lock: whoever finds an object known may write its parent at once.
    fn write(&self, kind: Kind, hash: Hash, bytes: &[u8]) -> Result<()> {
        let mut pack = self.0.lock();
        if pack.known.insert(hash) {
            pack::write_record(&mut pack.writer, kind, hash, bytes).map_err(cannot_save)?;
        }
        Ok(())
    }

    fn add_chunk(&self, bytes: &[u8]) -> Result<Hash> {
        let hash = Kind::Chunk.hash(bytes);
        self.write(Kind::Chunk, hash, bytes).map(|()| hash)
    }

    /// Takes the file at `place`, which had `stamp` when it was listed.
    pub fn add_file(&self, place: &Path, mut stamp: Stamp, buffer: &mut Vec<u8>) -> Result<Taken> {
        let failed = |error| cannot_read(place, &error);
        let mut file = match platform::open(place) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Taken::Gone),
            opened => opened.map_err(failed)?,
        };
        for attempt in 1.. {
            let is_last = attempt == ATTEMPTS;
            let mut reader = Reader { file: &file, place, left: stamp.size, buffer };
            reader.fill()?;
            // A small file is spooled only once it is known not to be half written.
            let taken = (reader.left > 0).then(|| self.add_chunks(&mut reader)).transpose()?;
            let now = platform::stamp(&file.metadata().map_err(failed)?);
            if now == stamp || is_last {
                return taken.map_or_else(|| self.add_chunks(&mut reader), Ok);
            }
            check_size(now.size, || place.display().to_string())?;
            stamp = now;
            file.rewind().map_err(failed)?;
        }
        unreachable!("the last attempt returns")
    }

    fn add_chunks(&self, reader: &mut Reader) -> Result<Taken> {
        let name = reader.place.file_name().unwrap_or_default().to_string_lossy();
        if let Some(reason) = secrets::by_start(&name, reader.buffer) {
            return Ok(Taken::Refused(reason));
        }
        let is_text = reader.left > 0 && !reader.buffer[..secrets::KEY_BYTES].contains(&0);
        let (mut size, mut chunks) = (0, Vec::new());
        loop {
            let length = reader.buffer.len().min(CHUNK_BYTES as usize);
            chunks.push(self.add_chunk(&reader.buffer[..length])?);
            size += length as u64;
            if length == reader.buffer.len() {
                break;
            }
            reader.advance(length)?;
            if is_text && secrets::holds_key(reader.buffer) {
                return Ok(Taken::Refused(Reason::PrivateKey));
            }
        }
        if let [hash] = chunks[..] {
            return Ok(Taken::File { hash, size, chunks: Vec::new() });
        }
        let list = ChunkList { size, chunks };
        let object = list.encode();
        self.add(&object)?;
        Ok(Taken::File { hash: object.hash, size, chunks: list.chunks })
    }
}

/// Holds one chunk and the start of the next, so that a key across their border is seen whole.
struct Reader<'a> {
    file: &'a fs::File,
    place: &'a Path,
    left: u64,
    buffer: &'a mut Vec<u8>,
}

impl Reader<'_> {
    fn fill(&mut self) -> Result<()> {
        self.advance(self.buffer.len())
    }

    fn advance(&mut self, length: usize) -> Result<()> {
        self.buffer.drain(..length);
        let room = CHUNK_BYTES + (secrets::KEY_BYTES - self.buffer.len()) as u64;
        let wanted = self.left.min(room);
        self.buffer.reserve(wanted as usize);
        let read = self.file.take(wanted).read_to_end(self.buffer);
        let read = read.map_err(|error| cannot_read(self.place, &error))? as u64;
        self.left = if read < wanted { 0 } else { self.left - read };
        Ok(())
    }
}

fn cannot_save(error: io::Error) -> Problem {
    Problem::io("save the snapshot", &error)
}
