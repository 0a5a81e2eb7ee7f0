//! A parser that seeks: a row for each byte of the file, from the last to the first. A file named
//! `survey` is surveyed instead: a column for each byte that occurs, which is true in that byte's rows.
//! There, a question mark is rejected.

use std::io::{Read, Seek, SeekFrom};

use sluiceway::files::{File, Lent};
use sluiceway::*;

#[derive(Default)]
pub struct Backwards {
    file: Option<File>,
    size: i64,
    done: i64,
    columns: Vec<u8>,
}

impl Step for Backwards {
    fn configure(_setup: &mut Setup) -> Result<Self> {
        Ok(Self::default())
    }
}

impl Parser for Backwards {
    fn probe(&mut self, head: &Head) -> Result<Layout> {
        if head.name.ends_with("survey") {
            return Ok(Layout { survey: true, ..self.settle(&[head.bytes[..1].to_vec()])? });
        }
        let state = Map::new().with("size", head.file.expect("a file can seek").open()?.facts()?.size);
        Ok(Layout { columns: vec![Field::new("byte", Int32)], access: Access::Stream, state, ..Layout::default() })
    }

    fn begin(&mut self, state: &Value, file: Option<Lent>) -> Result<()> {
        let (size, columns) = (state["size"].as_i64().unwrap_or(0), state["columns"].as_slice().unwrap_or_default());
        *self = Self { file: file.map(Lent::open).transpose()?, size, done: 0, columns: columns.into() };
        Ok(())
    }

    fn survey(&mut self, bytes: &[u8], _last: bool, note: &mut Vec<u8>) -> Result<Parsed> {
        note.extend(bytes);
        Ok(Parsed { consumed: bytes.len(), lines: bytes.len() })
    }

    fn settle(&mut self, notes: &[Vec<u8>]) -> Result<Layout> {
        let bytes = Vec::from_iter(std::collections::BTreeSet::from_iter(notes.concat()));
        let columns = bytes.iter().map(|byte| Field::new(&char::from(*byte).to_string(), Bool)).collect();
        Ok(Layout { columns, state: Map::new().with("columns", bytes), ..Layout::default() })
    }

    fn parse(&mut self, bytes: &[u8], _last: bool, records: &mut Records) -> Result<Parsed> {
        for (line, byte) in bytes.iter().enumerate() {
            if records.pause() {
                return Ok(Parsed { consumed: line, lines: line });
            }
            if *byte == b'?' {
                records.reject(line, "?", Error::row("unknown", "The byte is a question mark."));
                continue;
            }
            records.push(self.columns.binary_search(byte).expect("the survey saw it"), Bool, true);
            records.add(line);
        }
        Ok(Parsed { consumed: bytes.len(), lines: bytes.len() })
    }

    fn next(&mut self, records: &mut Records) -> Result<Finish> {
        let (Some(file), true) = (&mut self.file, self.done < self.size) else { return Ok(Finish::Done) };
        self.done += 1;
        let mut byte = [0];
        file.seek(SeekFrom::End(-self.done))?;
        file.read_exact(&mut byte)?;
        records.push(0, Int32, byte[0].into());
        records.add(0);
        Ok(Finish::Again)
    }
}
