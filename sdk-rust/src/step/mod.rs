//! The life that every kind shares, and the step that this instance serves.

pub(crate) mod form;
pub(crate) mod output;
pub(crate) mod reply;
pub(crate) mod setup;

use std::any::Any;
use std::cell::{Cell, RefCell};

use crate::bindings::host::types::Failure;
use crate::{Batch, Description, Error, Input, Map, Reply, Result, Setup, Type};

/// A configured use of a plugin in a pipeline. The host calls, in order: `configure`, `open`, `restore`
/// when a run resumes, `gather` and `gathered`, the methods of the kind, and `close`.
pub trait Step: Any {
    /// Declares properties, ports, settings and requests. No capability works here.
    fn describe(_plugin: &mut Description)
    where
        Self: Sized,
    {
    }

    /// Reads the properties, asks for columns and declares the outputs. Every worker configures an
    /// instance of its own, and a form does so at each edit, so leave the work to `open`.
    fn configure(setup: &mut Setup) -> Result<Self>
    where
        Self: Sized;

    /// A `watched` property was changed in a form: by the user, or else by the handler of `cause`.
    /// Returns other properties to set, where `Value::Nil` clears one.
    fn change(_setup: &Setup, _property: &str, _cause: Option<&str>) -> Result<Map>
    where
        Self: Sized,
    {
        Ok(Map::new())
    }

    /// Work is about to begin.
    fn open(&mut self) -> Result<()> {
        Ok(())
    }

    /// Takes a batch of an input named in [`Setup::gather`].
    fn gather(&mut self, _batch: &Batch) -> Result<()> {
        Ok(())
    }

    /// A gathered input has ended, after this many rows.
    fn gathered(&mut self, _input: Input, _rows: u64) -> Result<()> {
        Ok(())
    }

    /// Delivers all that the step has accepted.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// Returns what `restore` needs to go on from here after a restart.
    fn snapshot(&mut self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// Takes the snapshot of the last checkpoint. Without it, a run cannot resume a transform or an
    /// exporter whose mode is not stateless.
    fn restore(&mut self, _state: &[u8]) -> Result<()> {
        with_empty_state()
    }

    /// The last call, also after validation, a failure or a cancelled run, but not after a panic.
    fn close(&mut self) {}
}

/// Going on without a state that the step had would give a wrong result without a word.
fn with_empty_state() -> Result<()> {
    let message = "This plugin keeps state but cannot save it, so the run cannot resume. \
        Implement snapshot and restore, or start over with --reset.";
    if KEEPS_STATE.get() { Err(Error::fatal("cannot-resume", message)) } else { Ok(()) }
}

pub(crate) struct Running {
    pub step: Box<dyn Step>,
    pub context: Context,
}

/// What the SDK keeps beside the author's value.
pub(crate) struct Context {
    /// The types of the needed columns, by input.
    pub needs: Vec<Vec<Type>>,
    pub reply: Reply,
    /// The author has said that there is no more, and the host is yet to hear it.
    pub exhausted: bool,
}

impl Context {
    /// Decodes a batch, and readies the reply to it.
    pub fn receive<'a>(&'a mut self, input: u32, bytes: &'a [u8]) -> Result<(Batch<'a>, &'a mut Reply)> {
        let input = Input(input as usize);
        let batch = Batch::read(input, bytes, &self.needs[input.0])?;
        self.reply.begin(Some(&batch));
        Ok((batch, &mut self.reply))
    }

    /// Turns "this was the last" from the author into one more call that returns none.
    pub fn until_done<T>(&mut self, call: impl FnOnce(&mut Reply) -> Result<(T, crate::Finish)>) -> Result<Option<T>> {
        if std::mem::take(&mut self.exhausted) {
            return Ok(None);
        }
        self.reply.begin(None);
        let (value, finish) = call(&mut self.reply)?;
        self.exhausted = finish == crate::Finish::Done;
        Ok(Some(value))
    }
}

thread_local! {
    pub(crate) static RUNNING: RefCell<Option<Running>> = const { RefCell::new(None) };
    pub(crate) static KEEPS_STATE: Cell<bool> = const { Cell::new(false) };
}

fn not_configured() -> Error {
    Error::fatal("not-configured", "The step was called before it was configured as this kind.")
}

pub(crate) fn with_any<R>(call: impl FnOnce(&mut dyn Step, &mut Context) -> Result<R>) -> Result<R, Failure> {
    RUNNING.with_borrow_mut(|running| {
        let Running { step, context } = running.as_mut().ok_or_else(not_configured)?;
        Ok(call(step.as_mut(), context)?)
    })
}

pub(crate) fn with<T: Step, R>(call: impl FnOnce(&mut T, &mut Context) -> Result<R>) -> Result<R, Failure> {
    with_any(|step, context| call((step as &mut dyn Any).downcast_mut().ok_or_else(not_configured)?, context))
}
