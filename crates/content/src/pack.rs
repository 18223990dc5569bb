//! Packs: many objects in one file or request.
//!
//! A pack is [`HEADER`], then records. A record is the kind (one byte), the hash, the length (four
//! bytes, little-endian) and the object's bytes. An object comes after all that it names.

use std::{
    fs,
    io::{self, BufReader, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::Path,
};

use bytes::Bytes;
use shiponce_protocol::{Hash, Result};

use crate::{Kind, Object, invalid};

/// The last byte is the format's version.
pub const HEADER: &[u8; 9] = b"SHIPONCE\x01";
const RECORD_HEAD: usize = 1 + 32 + 4;

/// How much of a large pack is sent or stored at a time.
pub const BATCH_BYTES: u64 = 8 << 20;

/// Writes one record. The pack's [`HEADER`] must have been written first.
pub fn write_record(to: &mut dyn Write, kind: Kind, hash: Hash, bytes: &[u8]) -> io::Result<()> {
    let mut head = [kind as u8; RECORD_HEAD];
    head[1..33].copy_from_slice(&hash.0);
    head[33..]
        .copy_from_slice(&u32::try_from(bytes.len()).map_err(io::Error::other)?.to_le_bytes());
    to.write_all(&head)?;
    to.write_all(bytes)
}

pub fn encode<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Bytes {
    let mut pack = HEADER.to_vec();
    for Object { kind, hash, bytes } in objects {
        write_record(&mut pack, *kind, *hash, bytes).expect("an object is smaller than 4 GiB");
    }
    pack.into()
}

/// Where one object lies in a pack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub kind: Kind,
    pub hash: Hash,
    pub bytes: Range<u64>,
}

impl Record {
    pub fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    pub fn object(&self, pack: &Bytes) -> Object {
        let bytes = pack.slice(self.bytes.start as usize..self.bytes.end as usize);
        Object { kind: self.kind, hash: self.hash, bytes }
    }
}

/// The whole records of a pack. One that is cut short is not listed, so that what arrived of a
/// broken upload is still of use. No hash is checked here: see [`Object::inspect`].
pub fn records(pack: &[u8]) -> Result<Vec<Record>> {
    read_records(&mut io::Cursor::new(pack), pack.len() as u64).map_err(invalid)
}

fn read_records(pack: &mut (impl Read + Seek), length: u64) -> io::Result<Vec<Record>> {
    let mut header = [0; HEADER.len()];
    pack.read_exact(&mut header)?;
    if header != *HEADER {
        return Err(io::Error::other("this is not a pack of a known version"));
    }
    let mut records = Vec::new();
    let mut start = (HEADER.len() + RECORD_HEAD) as u64;
    while start <= length {
        let mut head = [0; RECORD_HEAD];
        pack.read_exact(&mut head)?;
        let [kind, hash @ .., a, b, c, d] = head;
        let kind = *Kind::ALL.get(kind as usize).ok_or(io::ErrorKind::InvalidData)?;
        let size = u32::from_le_bytes([a, b, c, d]);
        let end = start + u64::from(size);
        if end > length {
            break;
        }
        records.push(Record { kind, hash: Hash(hash), bytes: start..end });
        pack.seek_relative(size.into())?;
        start = end + RECORD_HEAD as u64;
    }
    Ok(records)
}

/// A pack on disk, of any size, from which smaller packs are cut.
pub struct PackFile {
    file: fs::File,
    pub records: Vec<Record>,
}

impl PackFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = fs::File::open(path)?;
        let length = file.metadata()?.len();
        let records = read_records(&mut BufReader::with_capacity(512, &file), length)?;
        Ok(Self { file, records })
    }

    /// A pack of just these records, in this order.
    pub fn cut(&mut self, records: &[Record]) -> io::Result<Bytes> {
        let head = RECORD_HEAD as u64;
        let size: u64 = records.iter().map(|record| head + record.size()).sum();
        let mut pack = Vec::with_capacity(HEADER.len() + size as usize);
        pack.extend(HEADER);
        for run in records.chunk_by(|one, next| one.bytes.end + head == next.bytes.start) {
            let (start, end) = (run[0].bytes.start - head, run[run.len() - 1].bytes.end);
            self.file.seek(SeekFrom::Start(start))?;
            (&self.file).take(end - start).read_to_end(&mut pack)?;
        }
        Ok(pack.into())
    }
}

/// Splits records, in their order, into batches of about [`BATCH_BYTES`].
pub fn batches(records: impl IntoIterator<Item = Record>) -> Vec<Vec<Record>> {
    let mut batches: Vec<Vec<Record>> = Vec::new();
    let mut size = 0;
    for record in records {
        let added = RECORD_HEAD as u64 + record.size();
        size += added;
        match batches.last_mut() {
            Some(batch) if size <= BATCH_BYTES => batch.push(record),
            _ => {
                size = added;
                batches.push(vec![record]);
            }
        }
    }
    batches
}
