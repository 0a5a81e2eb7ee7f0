use crate::bindings::host::types::Failure;
use crate::bindings::source::wit;
use crate::step::with;
use crate::{Error, FromValue, Reply, Result, Step, Value, document};

pub use wit::More;

pub type Exported<T> = T;

/// Makes rows. The offset is all its position: the same partition and offset must give the same rows.
pub trait Source: Step {
    /// Names the independent parts of the source.
    fn partitions(&mut self) -> Result<Vec<String>> {
        Ok(vec!["all".into()])
    }

    /// Pushes at most `page.max_rows` rows and moves the offset past them.
    fn read(&mut self, page: &mut Page, reply: &mut Reply) -> Result<More>;
}

/// One read of a source.
#[derive(Debug)]
pub struct Page {
    /// One of [`Source::partitions`].
    pub partition: String,
    /// The most rows to push.
    pub max_rows: usize,
    offset: Value,
}

impl Page {
    /// Where to read from. `None` at the start of the partition.
    pub fn offset<T: FromValue>(&self) -> Result<Option<T>> {
        FromValue::from_value(&self.offset).ok_or_else(|| Error::bad_document("the offset has another type"))
    }

    /// Says where the next read starts. The host stores it once every sink has these rows.
    pub fn set_offset(&mut self, offset: impl Into<Value>) {
        self.offset = offset.into();
    }
}

impl<T: Source> wit::Guest for T {
    fn partitions() -> Result<Vec<String>, Failure> {
        with(|source: &mut T, _| source.partitions())
    }

    fn read(partition: String, offset: Option<Vec<u8>>, max_rows: u32) -> Result<wit::Page, Failure> {
        with(|source: &mut T, context| {
            let offset = offset.as_deref().map_or(Ok(Value::Nil), Value::decode)?;
            let mut page = Page { partition, max_rows: max_rows as usize, offset };
            context.reply.begin(None);
            let more = source.read(&mut page, &mut context.reply)?;
            Ok(wit::Page { reply: context.reply.encode()?, offset: document::encode(&page.offset), more })
        })
    }
}
