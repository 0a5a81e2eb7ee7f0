use crate::batch::wire::Encoder;
use crate::step::reply::row_error;
use crate::{Builder, Error, Field, Scalar, Value};

/// About as many rejected records as one reply should hold.
const MOST_REJECTED: usize = 20_000;

/// The rows that a parser makes of one chunk. Columns are numbered as in its layout, and lines count
/// from 0 in each chunk. Push a record's values, then call [`add`](Self::add) or [`reject`](Self::reject).
#[derive(Debug, Default)]
pub struct Records {
    /// `None` where no later step reads the column.
    columns: Vec<Option<Builder>>,
    lines: Vec<u32>,
    errors: Vec<Value>,
    skipped: usize,
    paused: bool,
}

impl Records {
    pub(super) fn new(fields: Vec<Field>, wanted: &[u32]) -> Self {
        let build = |(index, field): (u32, Field)| wanted.binary_search(&index).ok().map(|_| Builder::new(field.ty));
        Self { columns: (0..).zip(fields).map(build).collect(), ..Self::default() }
    }

    /// A column's builder, or `None` where nothing reads it and the parser can skip the work.
    #[inline]
    pub fn builder(&mut self, column: usize) -> Option<&mut Builder> {
        self.columns[column].as_mut()
    }

    /// Gives the record its value in a column, if anything reads that column.
    #[inline]
    #[track_caller]
    pub fn push<T: Scalar>(&mut self, column: usize, _ty: T, value: T::Value<'_>) {
        if let Some(builder) = self.builder(column) {
            builder.typed::<T>().push(value);
        }
    }

    /// Ends a record that began on `line`. Columns that got no value are null.
    pub fn add(&mut self, line: usize) {
        self.lines.push(line as u32);
        self.columns.iter_mut().flatten().for_each(|builder| builder.pad(self.lines.len()));
    }

    /// Turns a record away, and takes back its values. With any but an [`Error::row`], nothing after it
    /// can be trusted and the step fails.
    pub fn reject(&mut self, line: usize, record: &str, error: Error) {
        self.truncate(self.lines.len());
        let fatal = !error.is_row();
        self.errors.push(row_error(line, error).with("record", record).with("fatal", fatal).into());
    }

    /// Counts an empty record that was left out.
    pub fn skip(&mut self) {
        self.skipped += 1;
    }

    /// Ask before each record. Once so many were rejected that more might not fit in memory, it is true:
    /// return what was consumed, even from the last chunk. The host calls again with the rest.
    #[inline]
    pub fn pause(&mut self) -> bool {
        self.paused = self.errors.len() >= MOST_REJECTED;
        self.paused
    }

    fn truncate(&mut self, rows: usize) {
        self.lines.truncate(rows);
        self.columns.iter_mut().flatten().for_each(|builder| builder.truncate(rows));
    }

    pub(super) fn begin(&mut self) {
        self.truncate(0);
        self.errors.clear();
        self.skipped = 0;
        self.paused = false;
    }

    pub(super) fn encode(&mut self) -> Vec<u8> {
        // A record that the chunk cut short may have left values.
        self.truncate(self.lines.len());
        let has_gaps = (0..).zip(&self.lines).any(|(row, line)| row != *line);
        let mut encoder = Encoder::table(self.lines.len(), self.columns.iter().flatten(), 3 + usize::from(has_gaps));
        encoder.entry("errors", std::mem::take(&mut self.errors));
        encoder.entry("skipped", self.skipped);
        encoder.entry("more", self.paused);
        if has_gaps {
            encoder.indexes("lines", &self.lines);
        }
        encoder.bytes
    }
}
