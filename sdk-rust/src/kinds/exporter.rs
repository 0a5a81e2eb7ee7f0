use crate::bindings::exporter::wit;
use crate::bindings::host::types::Failure;
use crate::step::with;
use crate::{Batch, Finish, Reply, Result, Step};

pub type Exported<T> = T;

/// Turns rows into the bytes of a file. In [`Mode::Stateless`](crate::Mode::Stateless) batches are written
/// on several workers, and `start` and `finish` are called once, before any row, for bytes that every file gets.
pub trait Exporter: Step {
    /// Writes the start of the file.
    fn start(&mut self, _out: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    /// Writes the rows that it does not [`reject`](Reply::reject).
    fn write(&mut self, batch: &Batch, out: &mut Vec<u8>, reply: &mut Reply) -> Result<()>;

    /// Writes the end of the file.
    fn finish(&mut self, _out: &mut Vec<u8>) -> Result<Finish> {
        Ok(Finish::Done)
    }
}

impl<T: Exporter> wit::Guest for T {
    fn start() -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        with(|exporter: &mut T, _| exporter.start(&mut bytes))?;
        Ok(bytes)
    }

    fn write(batch: Vec<u8>) -> Result<wit::Exported, Failure> {
        with(|exporter: &mut T, context| {
            let mut bytes = Vec::with_capacity(batch.len());
            let (batch, reply) = context.receive(0, &batch)?;
            exporter.write(&batch, &mut bytes, reply)?;
            Ok(wit::Exported { bytes, reply: reply.encode()? })
        })
    }

    fn finish() -> Result<Option<Vec<u8>>, Failure> {
        let mut bytes = Vec::new();
        with(|exporter: &mut T, context| context.until_done(|_| exporter.finish(&mut bytes).map(|end| (bytes, end))))
    }
}
