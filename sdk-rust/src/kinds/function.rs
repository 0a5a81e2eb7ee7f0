use std::marker::PhantomData;

use crate::batch::wire::Encoder;
use crate::bindings::function::wit;
use crate::bindings::host::types::Failure;
use crate::calls::{Phase, phase_types};
use crate::step::{reply::row_error, with};
use crate::*;

/// Offers scalar and aggregate functions to `aggregate`, `sql` and other plugins.
pub trait Functions: 'static {
    /// Declares a category, settings and requests.
    fn describe(_plugin: &mut Description) {}

    /// The functions.
    fn functions() -> Vec<Function>;
}

/// The state of an aggregate function for one group. The default is the state of no rows.
pub trait Accumulator: Default + 'static {
    /// A tuple of the arguments' types.
    type Arguments: Arguments;
    /// The result's type.
    type Returns: Scalar;

    /// Takes in a row whose arguments are not null.
    fn add(&mut self, arguments: <Self::Arguments as Arguments>::Values<'_>) -> Result<()>;

    /// The state, for `merge` on any instance.
    fn save(&self) -> Map;

    /// Takes in a state from `save`. States come in no set order.
    fn merge(&mut self, state: &Value) -> Result<()>;

    /// Pushes the result, or nothing for a null.
    fn evaluate(&self, result: &mut Writer<Self::Returns>) -> Result<()>;
}

/// A tuple of one to six [`Scalar`] types, such as `(Text,)` or `(Float64, Int32)`.
pub trait Arguments: 'static {
    /// The tuple of one row's values.
    type Values<'a>;

    #[doc(hidden)]
    fn types(self) -> Vec<Type>;

    #[doc(hidden)]
    fn read<'a>(columns: &[Column<'a>], row: usize) -> Option<Self::Values<'a>>;
}

macro_rules! arguments {
    ($(($($name:ident $index:tt),+))+) => {$(
        impl<$($name: Scalar),+> Arguments for ($($name,)+) {
            type Values<'a> = ($($name::Value<'a>,)+);

            fn types(self) -> Vec<Type> {
                vec![$(self.$index.into()),+]
            }

            #[inline]
            fn read<'a>(columns: &[Column<'a>], row: usize) -> Option<Self::Values<'a>> {
                Some(($((!columns[$index].is_null(row)).then(|| $name::read(&columns[$index], row))?,)+))
            }
        }
    )+};
}

arguments!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

type Body = dyn Fn(Phase, &Batch, &mut Builder, &mut Vec<Value>) -> Result<()>;

/// One function of a plugin.
pub struct Function {
    name: String,
    help: Option<String>,
    aggregate: bool,
    arguments: Vec<Type>,
    returns: Type,
    body: Box<Body>,
}

impl Function {
    /// A function that gives a result for each row. `body` pushes it, or nothing for a null. A row with a
    /// null argument gives null without a call.
    pub fn scalar<A: Arguments, R: Scalar>(
        name: &str,
        arguments: A,
        returns: R,
        body: impl Fn(A::Values<'_>, &mut Writer<R>) -> Result<()> + 'static,
    ) -> Self {
        Self::scalar_of_any(name, arguments.types(), returns.into(), move |columns, row, result| {
            A::read(columns, row).map_or(Ok(()), |values| body(values, &mut Writer::new(result)))
        })
    }

    /// Like [`scalar`](Self::scalar), for nested types and for nulls: `body` gets the columns and a row.
    pub fn scalar_of_any(
        name: &str,
        arguments: Vec<Type>,
        returns: Type,
        body: impl Fn(&[Column], usize, &mut Builder) -> Result<()> + 'static,
    ) -> Self {
        let body: Box<Body> = Box::new(move |_, batch, result, errors| {
            fill(batch, result, errors, |row, result| body(batch.columns(), row, result))
        });
        Self { name: name.into(), help: None, aggregate: false, arguments, returns, body }
    }

    /// A function that gives a result for each group of rows.
    pub fn aggregate<A: Accumulator>(name: &str, arguments: A::Arguments, returns: A::Returns) -> Self {
        let (arguments, returns) = (arguments.types(), returns.into());
        Self { name: name.into(), help: None, aggregate: true, arguments, returns, body: Box::new(aggregate::<A>) }
    }

    /// A sentence for the reference.
    pub fn help(self, text: &str) -> Self {
        Self { help: Some(text.into()), ..self }
    }

    fn call(&self, phase: Phase, batch: &[u8]) -> Result<Vec<u8>> {
        let (types, returns) = phase_types(phase, &self.arguments, &self.returns);
        let (mut result, mut errors) = (Builder::new(returns), Vec::new());
        (self.body)(phase, &Batch::read(Input::FIRST, batch, &types)?, &mut result, &mut errors)?;
        let mut encoder = Encoder::table(result.len(), [&result], 1);
        encoder.entry("errors", errors);
        Ok(encoder.bytes)
    }
}

fn note_failure(errors: &mut Vec<Value>, row: usize, outcome: Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.is_row() => {
            errors.push(row_error(row, error).into());
            Ok(())
        }
        other => other,
    }
}

fn fill(
    batch: &Batch,
    result: &mut Builder,
    errors: &mut Vec<Value>,
    work: impl Fn(usize, &mut Builder) -> Result<()>,
) -> Result<()> {
    for row in 0..batch.len() {
        note_failure(errors, row, work(row, result).inspect_err(|_| result.truncate(row)))?;
        result.pad(row + 1);
    }
    Ok(())
}

fn aggregate<A: Accumulator>(phase: Phase, batch: &Batch, result: &mut Builder, errors: &mut Vec<Value>) -> Result<()> {
    let merge = |accumulator: &mut A, states: &Column, row| match Typed::<Bytes>::new(states).get(row) {
        Some(state) => accumulator.merge(&Value::decode(state)?),
        None => Ok(()),
    };
    let (first, rest) = batch.columns().split_first().expect("every phase has a column");
    if phase == Phase::Evaluate {
        return fill(batch, result, errors, |row, result| {
            let mut accumulator = A::default();
            merge(&mut accumulator, first, row)?;
            accumulator.evaluate(&mut Writer::new(result))
        });
    }
    let mut groups: Vec<A> = (0..batch.header::<usize>("groups").unwrap_or(0)).map(|_| A::default()).collect();
    for (row, group) in Typed::<Int32>::new(first).as_slice().iter().enumerate() {
        let accumulator = &mut groups[*group as usize];
        let outcome = match phase {
            Phase::Merge => merge(accumulator, &rest[0], row),
            _ => A::Arguments::read(rest, row).map_or(Ok(()), |values| accumulator.add(values)),
        };
        note_failure(errors, row, outcome)?;
    }
    groups.iter().for_each(|accumulator| result.typed::<Bytes>().push(&accumulator.save().encode()));
    Ok(())
}

/// Gives [`Functions`] the life of a step.
pub struct Exported<T>(Vec<Function>, PhantomData<T>);

impl<T: Functions> Step for Exported<T> {
    fn describe(plugin: &mut Description) {
        T::describe(plugin);
        for Function { name, help, aggregate, arguments, returns, .. } in T::functions() {
            let signature = Map::new().with("name", name).maybe("description", help).with("aggregate", aggregate);
            plugin
                .role
                .push("functions", signature.with("arguments", Value::from_iter(&arguments)).with("returns", &returns));
        }
    }

    fn configure(setup: &mut Setup) -> Result<Self> {
        setup.mode(Mode::Stateless);
        Ok(Self(T::functions(), PhantomData))
    }
}

impl<T: Functions> wit::Guest for Exported<T> {
    fn call(name: String, phase: wit::Phase, batch: Vec<u8>) -> Result<Vec<u8>, Failure> {
        let phase = match phase {
            wit::Phase::Scalar => Phase::Scalar,
            wit::Phase::Accumulate => Phase::Accumulate,
            wit::Phase::Merge => Phase::Merge,
            wit::Phase::Evaluate => Phase::Evaluate,
        };
        with(|Self(functions, _), _| {
            let found =
                functions.iter().find(|known| known.name == name && known.aggregate == (phase != Phase::Scalar));
            let unknown =
                || Error::fatal("unknown-function", format_args!("The plugin has no such function as \"{name}\"."));
            found.ok_or_else(unknown)?.call(phase, &batch)
        })
    }
}
