use crate::bindings::host::types::Failure;
use crate::bindings::sink::wit;
use crate::step::with;
use crate::{Batch, Reply, Result, Step};

pub type Exported<T> = T;

/// Takes rows out of the pipeline. It is never opened in a preview.
pub trait Sink: Step {
    /// Takes a batch, in row order. Rows that it does not [`reject`](Reply::reject) count as accepted.
    fn write(&mut self, batch: &Batch, reply: &mut Reply) -> Result<()>;

    /// All input has ended, and every accepted row must now be delivered. A process step does its work here.
    fn finish(&mut self) -> Result<()> {
        self.flush()
    }
}

impl<T: Sink> wit::Guest for T {
    fn write(input: u32, batch: Vec<u8>) -> Result<Vec<u8>, Failure> {
        with(|sink: &mut T, context| {
            let (batch, reply) = context.receive(input, &batch)?;
            sink.write(&batch, reply)?;
            reply.encode()
        })
    }

    fn finish() -> Result<(), Failure> {
        with(|sink: &mut T, _| sink.finish())
    }
}
