//! Calls to the functions of other plugins, which run in their own sandbox under their own grant.

use crate::batch::wire::{self, Encoder};
use crate::bindings::host::calls as host;
use crate::{Builder, Column, Error, FromValue, Result, Type, Value};

pub use host::Phase;

/// The types of the columns that go in, and of the one that comes out.
pub(crate) fn phase_types(phase: Phase, arguments: &[Type], returns: &Type) -> (Vec<Type>, Type) {
    match phase {
        Phase::Scalar => (arguments.to_vec(), returns.clone()),
        Phase::Accumulate => ([&[Type::Int32], arguments].concat(), Type::Bytes),
        Phase::Merge => (vec![Type::Int32, Type::Bytes], Type::Bytes),
        Phase::Evaluate => (vec![Type::Bytes], returns.clone()),
    }
}

/// A function that [`Setup::functions`](crate::Setup::functions) offers.
#[derive(Clone, Debug, PartialEq)]
pub struct Callee {
    /// Its name.
    pub name: String,
    /// Whether it gives a result for each group, in place of each row.
    pub aggregate: bool,
    /// The types of its arguments.
    pub arguments: Vec<Type>,
    /// The type of its result.
    pub returns: Type,
}

impl FromValue for Callee {
    fn from_value(value: &Value) -> Option<Self> {
        Some(Self {
            name: String::from_value(&value["name"])?,
            aggregate: value["aggregate"].as_bool().unwrap_or(false),
            arguments: Vec::from_value(&value["arguments"])?,
            returns: Type::from_value(&value["returns"])?,
        })
    }
}

impl Callee {
    /// Calls a scalar function on columns of equal length.
    pub fn scalar(&self, arguments: &[Builder]) -> Result<Answer> {
        self.call(Phase::Scalar, arguments, 0)
    }

    /// Calls one phase. In `Accumulate` and `Merge` the first column holds int32 numbers below `groups`.
    pub fn call(&self, phase: Phase, columns: &[Builder], groups: usize) -> Result<Answer> {
        let mut encoder = Encoder::default();
        encoder.map(3);
        encoder.entry("rows", columns.first().map_or(0, Builder::len));
        encoder.entry("groups", groups);
        encoder.columns("buffers", columns);
        let (_, ty) = phase_types(phase, &self.arguments, &self.returns);
        Ok(Answer { bytes: host::call(&self.name, phase, &encoder.bytes)?, ty })
    }
}

/// What a function returned.
#[derive(Debug)]
pub struct Answer {
    bytes: Vec<u8>,
    ty: Type,
}

impl Answer {
    /// The results or states.
    pub fn column(&self) -> Result<Column<'_>> {
        let reply = wire::borrow(&self.bytes)?;
        let output = wire::list(&reply, "outputs").first();
        let output = output.ok_or_else(|| Error::bad_document("the function's reply has no output"))?;
        Ok(wire::table(output, std::slice::from_ref(&self.ty))?.1.remove(0))
    }

    /// The rows that the function rejected, each with its error.
    pub fn errors(&self) -> Result<Vec<(usize, Error)>> {
        let read = |error: &Value| {
            let (code, message) = (String::from_entry(error, "code")?, String::from_entry(error, "message")?);
            Ok((usize::from_entry(error, "row")?, Error::row(&code, message)))
        };
        wire::list(&wire::borrow(&self.bytes)?, "errors").iter().map(|error| read(&error.to_owned())).collect()
    }
}
