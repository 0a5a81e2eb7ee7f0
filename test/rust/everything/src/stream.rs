//! A parser that seeks: a row for each byte of the file, from the last to the first.

use std::io::{Read, Seek, SeekFrom};

use sluiceway::files::{File, Lent};
use sluiceway::*;

#[derive(Default)]
pub struct Backwards {
    file: Option<File>,
    size: i64,
    done: i64,
}

impl Step for Backwards {
    fn configure(_setup: &mut Setup) -> Result<Self> {
        Ok(Self::default())
    }
}

impl Parser for Backwards {
    fn probe(&mut self, head: &Head) -> Result<Layout> {
        let state = Map::new().with("size", head.file.expect("a file can seek").open()?.facts()?.size);
        Ok(Layout { columns: vec![Field::new("byte", Int32)], access: Access::Stream, state, ..Layout::default() })
    }

    fn begin(&mut self, state: &Value, file: Option<Lent>) -> Result<()> {
        *self = Self { file: file.map(Lent::open).transpose()?, size: i64::from_entry(state, "size")?, done: 0 };
        Ok(())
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
