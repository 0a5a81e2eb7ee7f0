use crate::bindings::host::types::Failure;
use crate::bindings::transform::wit;
use crate::step::with;
use crate::{Batch, Error, Reply, Result, Step};

pub type Exported<T> = T;

/// Whether a method that works a piece at a time is to be called again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    /// That was all.
    Done,
    /// There is more.
    Again,
}

/// Turns rows into other rows.
pub trait Transform: Step {
    /// Takes the needed columns of a batch and pushes what it makes of them.
    fn process(&mut self, batch: &Batch, reply: &mut Reply) -> Result<()>;

    /// [`Mode::Partial`](crate::Mode::Partial): hands over a piece of this instance's state and forgets
    /// it. Called until it returns `None`.
    fn drain(&mut self) -> Result<Option<Vec<u8>>> {
        Err(Error::unsupported("drain"))
    }

    /// [`Mode::Partial`](crate::Mode::Partial): takes in a piece from `drain`. Pieces come in no set order.
    fn merge(&mut self, _piece: &[u8]) -> Result<()> {
        Err(Error::unsupported("merge"))
    }

    /// All input has ended: pushes rows to outputs that are new tables.
    fn finish(&mut self, _reply: &mut Reply) -> Result<Finish> {
        Ok(Finish::Done)
    }
}

impl<T: Transform> wit::Guest for T {
    fn process(input: u32, batch: Vec<u8>) -> Result<Vec<u8>, Failure> {
        with(|transform: &mut T, context| {
            let (batch, reply) = context.receive(input, &batch)?;
            transform.process(&batch, reply)?;
            reply.encode()
        })
    }

    fn drain() -> Result<Option<Vec<u8>>, Failure> {
        with(|transform: &mut T, _| transform.drain())
    }

    fn merge(piece: Vec<u8>) -> Result<(), Failure> {
        with(|transform: &mut T, _| transform.merge(&piece))
    }

    fn finish() -> Result<Option<Vec<u8>>, Failure> {
        with(|transform: &mut T, context| {
            context.until_done(|reply| {
                let finish = transform.finish(reply)?;
                Ok((reply.encode()?, finish))
            })
        })
    }
}
