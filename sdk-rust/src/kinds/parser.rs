use std::cell::RefCell;

use crate::bindings::host::types::Failure;
use crate::bindings::parser::wit;
use crate::files::Lent;
use crate::step::with;
use crate::{Error, Field, Finish, FromValue, Map, Records, Result, Step, Value};

pub type Exported<T> = T;

/// Turns the bytes of a file into rows. Chunks come in any order, so nothing may be kept between them.
pub trait Parser: Step {
    /// Works out what a file holds from its first bytes. Called on one instance.
    fn probe(&mut self, head: &Head) -> Result<Layout>;

    /// The calls that follow are about the file whose layout had this `state`. Called on every instance.
    fn begin(&mut self, _state: &Value, _file: Option<Lent>) -> Result<()> {
        Ok(())
    }

    /// [`Access::Split`]: guesses where a record starts in bytes from the middle of the file.
    fn boundary(&mut self, _window: &[u8]) -> Option<usize> {
        None
    }

    /// [`Access::Split`] and [`Access::Sequential`]: parses the whole records in `bytes`, which begin with
    /// one. With `last`, the file ends here and every byte must be consumed.
    fn parse(&mut self, _bytes: &[u8], _last: bool, _records: &mut Records) -> Result<Parsed> {
        Err(Error::unsupported("parse"))
    }

    /// For a layout marked `survey`: like `parse`, but writes a note of the columns that these records need.
    fn survey(&mut self, _bytes: &[u8], _last: bool, _note: &mut Vec<u8>) -> Result<Parsed> {
        Err(Error::unsupported("survey"))
    }

    /// Returns the final layout, from the distinct notes of `survey` in file order.
    fn settle(&mut self, _notes: &[Vec<u8>]) -> Result<Layout> {
        Err(Error::unsupported("settle"))
    }

    /// [`Access::Stream`]: adds records that it reads from the file that `begin` lent.
    fn next(&mut self, _records: &mut Records) -> Result<Finish> {
        Err(Error::unsupported("next"))
    }
}

/// The start of a file.
#[derive(Debug)]
pub struct Head {
    /// The file's name.
    pub name: String,
    /// Its first bytes.
    pub bytes: Vec<u8>,
    /// They are all there is.
    pub whole: bool,
    /// The file itself, where the input can seek.
    pub file: Option<Lent>,
}

/// How a file is to be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// Chunks are parsed in parallel, from where [`Parser::boundary`] guesses that a record starts.
    Split,
    /// Chunk after chunk.
    #[default]
    Sequential,
    /// The parser reads the file itself, in [`Parser::next`].
    Stream,
}

/// What a file holds and how to read it.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The head was too short to tell: the host probes again with more.
    pub more: bool,
    /// The table's columns.
    pub columns: Vec<Field>,
    /// How it is to be read.
    pub access: Access,
    /// The parser's own notes, which [`Parser::begin`] gets on every worker.
    pub state: Map,
    /// The bytes before the first record.
    pub start: usize,
    /// The lines before the first record.
    pub lines: usize,
    /// The columns are only those of the head; a survey of the whole file settles them.
    pub survey: bool,
    /// The tables in the file, of which the `table` property picks one.
    pub tables: Vec<String>,
    /// By property name, values that were taken from the file.
    pub found: Map,
}

impl Layout {
    fn encode(self) -> Vec<u8> {
        let columns = Value::from_iter(&self.columns);
        let access = match self.access {
            Access::Split => "split",
            Access::Sequential => "sequential",
            Access::Stream => "stream",
        };
        Map::new()
            // Other instances learn the types of the columns from the state.
            .with("state", Map::new().with("columns", columns.clone()).with("own", self.state).encode())
            .with("columns", columns)
            .with("more", self.more)
            .with("access", access)
            .with("start", self.start)
            .with("lines", self.lines)
            .with("survey", self.survey)
            .maybe("tables", (!self.tables.is_empty()).then(|| Value::from_iter(self.tables)))
            .maybe("found", (self.found != Map::new()).then_some(self.found))
            .encode()
    }
}

/// How far a parser got in a chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Parsed {
    /// The bytes used, up to the end of the last whole record. The host brings the rest again.
    pub consumed: usize,
    /// The lines in the bytes used; in a format without lines, the records.
    pub lines: usize,
}

impl Parsed {
    fn with_reply(self, reply: Vec<u8>) -> wit::Parsed {
        wit::Parsed { reply, consumed: self.consumed as u32, lines: self.lines as u32 }
    }
}

thread_local! {
    static RECORDS: RefCell<Records> = RefCell::default();
}

fn fill_records<R>(fill: impl FnOnce(&mut Records) -> Result<R>) -> Result<(Vec<u8>, R)> {
    RECORDS.with_borrow_mut(|records| {
        records.begin();
        let result = fill(records)?;
        Ok((records.encode(), result))
    })
}

impl<T: Parser> wit::Guest for T {
    fn probe(name: String, bytes: Vec<u8>, whole: bool, file: Option<u32>) -> Result<Vec<u8>, Failure> {
        with(|parser: &mut T, _| parser.probe(&Head { name, bytes, whole, file: file.map(Lent) })).map(Layout::encode)
    }

    fn begin(state: Vec<u8>, wanted: Vec<u32>, file: Option<u32>) -> Result<(), Failure> {
        with(|parser: &mut T, context| {
            let state = Value::decode(&state)?;
            RECORDS.set(Records::new(Vec::from_entry(&state, "columns")?, &wanted));
            context.exhausted = false;
            parser.begin(&state["own"], file.map(Lent))
        })
    }

    fn boundary(window: Vec<u8>) -> Option<u32> {
        with(|parser: &mut T, _| Ok(parser.boundary(&window))).ok()?.map(|start| start as u32)
    }

    fn parse(bytes: Vec<u8>, last: bool) -> Result<wit::Parsed, Failure> {
        let (reply, parsed) = with(|parser: &mut T, _| fill_records(|records| parser.parse(&bytes, last, records)))?;
        Ok(parsed.with_reply(reply))
    }

    fn survey(bytes: Vec<u8>, last: bool) -> Result<wit::Parsed, Failure> {
        let mut note = Vec::new();
        Ok(with(|parser: &mut T, _| parser.survey(&bytes, last, &mut note))?.with_reply(note))
    }

    fn settle(notes: Vec<Vec<u8>>) -> Result<Vec<u8>, Failure> {
        with(|parser: &mut T, _| parser.settle(&notes)).map(Layout::encode)
    }

    fn next() -> Result<Option<Vec<u8>>, Failure> {
        with(|parser: &mut T, context| context.until_done(|_| fill_records(|records| parser.next(records))))
    }
}
