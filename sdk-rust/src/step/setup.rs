//! What `configure` is given, and the shape that it builds.

use std::marker::PhantomData;

use super::Context;
use crate::calls::Callee;
use crate::error::Severity;
use crate::{Description, Error, Field, FormState, FromValue, Made, Map, Output, Reply, Request, Result, Type, Value};

/// Which instances see which batches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// One instance gets every batch, in order. The default, and always right.
    Serial,
    /// No result depends on an earlier batch, so any worker takes any batch.
    Stateless,
    /// Every worker builds a state of its own, and the states are merged at the end.
    Partial,
}

/// How an input comes to [`Step::gather`](crate::Step::gather).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gather {
    /// Whole, before any other input is streamed.
    Only,
    /// Whole as a first pass, and then streamed as usual.
    First,
}

/// One of the step's inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input(pub(crate) usize);

impl Input {
    /// The input that was declared first, or else `in`.
    pub const FIRST: Self = Self(0);
}

/// A column that the step reads, for [`Batch::column`](crate::Batch::column) and [`Row::get`](crate::Row::get).
#[derive(Debug)]
pub struct Need<T> {
    pub(crate) input: Input,
    pub(crate) index: usize,
    marker: PhantomData<T>,
}

impl<T> Clone for Need<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Need<T> {}

/// How the user wants a sink's destination written. What was not given is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WriterOptions {
    /// The table to write.
    pub table: Option<String>,
    /// `create`, `append`, `overwrite` or `upsert`.
    pub mode: Option<String>,
    /// The columns that identify a row.
    pub primary_key: Vec<String>,
    /// Columns that are unique together.
    pub unique: Vec<String>,
    /// The columns that an upsert changes.
    pub update_fields: Vec<String>,
    /// The columns to partition by.
    pub partition_by: Vec<String>,
}

struct InputShape {
    name: String,
    /// `None` when it is not connected.
    fields: Option<Vec<Field>>,
    needs: Vec<Value>,
    types: Vec<Type>,
}

/// A step's properties and inputs, and all that it declares in return.
pub struct Setup {
    given: Value,
    inputs: Vec<InputShape>,
    outputs: Vec<Output>,
    shape: Map,
    gathered: Map,
    form: Map,
    requests: Vec<Request>,
}

impl Setup {
    pub(crate) fn new(given: Value, description: &Description) -> Result<Self> {
        let inputs = description.inputs.iter().map(|port| {
            let fields = FromValue::from_entry(&given["inputs"], port.name())?;
            Ok(InputShape { name: port.name().into(), fields, needs: Vec::new(), types: Vec::new() })
        });
        let inputs = inputs.collect::<Result<_>>()?;
        let carried = description.inputs.first().filter(|port| port.has_data()).map(|_| Input::FIRST);
        let outputs = description.outputs.iter().enumerate().filter(|(_, port)| port.has_data());
        let outputs =
            outputs.enumerate().map(|(index, (number, port))| Output::new(index, number, port.name(), carried));
        let (shape, gathered, form) = Default::default();
        Ok(Self { inputs, outputs: outputs.collect(), given, shape, gathered, form, requests: Vec::new() })
    }

    /// A property, with its default filled in. Read one that may be absent as an `Option`.
    pub fn property<T: FromValue>(&self, name: &str) -> Result<T> {
        let value = &self.given["properties"][name];
        T::from_value(value).ok_or_else(|| match value {
            Value::Nil => Error::property(name, "property-required", format_args!("\"{name}\" needs a value.")),
            _ => Error::property(name, "bad-property", format_args!("The plugin cannot use this value of \"{name}\".")),
        })
    }

    /// The step's name in the pipeline.
    pub fn id(&self) -> &str {
        self.given["step"].as_str().unwrap_or_default()
    }

    /// The run is a preview, which must have no side effects.
    pub fn is_preview(&self) -> bool {
        self.given["preview"] == Value::Boolean(true)
    }

    /// A form is asking, so even required properties may be missing.
    pub fn is_form(&self) -> bool {
        self.given["form"] == Value::Boolean(true)
    }

    /// For an exporter: the name of the file to write.
    pub fn file_name(&self) -> Option<&str> {
        self.given["file"].as_str()
    }

    /// For a sink: the step's `writer`.
    pub fn writer(&self) -> WriterOptions {
        let given = &self.given["writer"];
        let names = |key| Vec::from_value(&given[key]).unwrap_or_default();
        WriterOptions {
            table: String::from_value(&given["table"]),
            mode: String::from_value(&given["mode"]),
            primary_key: names("primaryKey"),
            unique: names("unique"),
            update_fields: names("updateFields"),
            partition_by: names("partitionBy"),
        }
    }

    /// The functions of the plugins that a [`Property::plugins`](crate::Property::plugins) names.
    pub fn functions(&self) -> Vec<Callee> {
        Vec::from_value(&self.given["functions"]).unwrap_or_default()
    }

    /// A declared input, or `None` when it is not connected.
    pub fn input(&self, name: &str) -> Option<Input> {
        self.inputs.iter().position(|input| input.name == name && input.fields.is_some()).map(Input)
    }

    /// The columns that an input offers.
    pub fn fields(&self, input: Input) -> &[Field] {
        self.inputs[input.0].fields.as_deref().unwrap_or_default()
    }

    /// The column with this exact name, or the field of a struct that a path such as `a.b` names.
    pub fn field(&self, input: Input, column: &str) -> Result<&Field> {
        Field::find(self.fields(input), column).ok_or_else(|| {
            let name = &self.inputs[input.0].name;
            Error::fatal("unknown-column", format_args!("Input \"{name}\" has no column \"{column}\"."))
        })
    }

    /// Asks for a column of the first input: the plugin gets no others. The host converts it to `ty`, and
    /// rejects the rows that do not convert exactly. For a column as it is, pass its field's own [`Type`].
    pub fn need<T: Into<Type>>(&mut self, column: &str, ty: T) -> Need<T> {
        self.need_from(Input::FIRST, column, ty)
    }

    /// Like [`need`](Self::need), from any input.
    pub fn need_from<T: Into<Type>>(&mut self, input: Input, column: &str, ty: T) -> Need<T> {
        let ty = ty.into();
        let as_it_is = Field::find(self.fields(input), column).is_some_and(|field| field.ty == ty);
        let shape = &mut self.inputs[input.0];
        shape.needs.push(Map::new().with("column", column).maybe("as", (!as_it_is).then_some(&ty)).into());
        shape.types.push(ty);
        Need { input, index: shape.types.len() - 1, marker: PhantomData }
    }

    /// Has a whole input come to [`Step::gather`](crate::Step::gather).
    pub fn gather(&mut self, input: Input, how: Gather) {
        self.gathered.set(&self.inputs[input.0].name, if how == Gather::Only { "only" } else { "first" });
    }

    /// A declared output.
    ///
    /// # Panics
    /// If there is no data output of that name.
    #[track_caller]
    pub fn output(&mut self, name: &str) -> &mut Output {
        let Some(output) = self.outputs.iter_mut().find(|output| output.name == name) else {
            panic!("the plugin declares no output \"{name}\"")
        };
        output
    }

    /// [`Output::make`] on the first output.
    #[track_caller]
    pub fn make<T: Into<Type>>(&mut self, column: &str, ty: T) -> Made<T> {
        self.outputs.first_mut().expect("this kind of step has no output").make(column, ty)
    }

    /// Says which instances may see which batches.
    pub fn mode(&mut self, mode: Mode) {
        let name = match mode {
            Mode::Serial => "serial",
            Mode::Stateless => "stateless",
            Mode::Partial => "partial",
        };
        self.shape.set("mode", name);
    }

    /// Has [`Batch::first_row`](crate::Batch::first_row) filled in.
    pub fn row_numbers(&mut self) {
        self.shape.set("rowNumbers", true);
    }

    /// Says that the step hides the values of an input column.
    pub fn protect(&mut self, column: &str) {
        self.shape.push("protects", column);
    }

    /// For a source: it never ends.
    pub fn endless(&mut self) {
        self.shape.set("endless", true);
    }

    /// For an exporter: what the host puts between the bytes of two batches.
    pub fn separator(&mut self, bytes: &[u8]) {
        self.shape.set("separator", bytes);
    }

    /// A request that follows from the properties.
    pub fn request(&mut self, request: Request) {
        self.requests.push(request);
    }

    /// Says how a form shows a property now. Call it before reading properties that may be missing.
    pub fn form(&mut self, property: &str, state: FormState) {
        self.form.set(property, state.0);
    }

    /// Says that the user has more to fill in.
    pub fn incomplete(&mut self) {
        self.shape.set("complete", false);
    }

    /// Reports a problem and goes on, so that the user sees all of them at once.
    pub fn issue(&mut self, Error(details): Error) {
        let property = if let Severity::Property(name) = details.severity { Some(name) } else { None };
        let issue = Map::new().with("code", details.code).with("message", details.message);
        self.shape.push("issues", issue.maybe("property", property));
    }

    pub(crate) fn finish(self) -> (Map, Context) {
        let (mut needs, mut outputs) = (Map::new(), Map::new());
        for input in self.inputs.iter().filter(|input| input.fields.is_some()) {
            needs.set(&input.name, input.needs.clone());
        }
        for output in &self.outputs {
            outputs.set(&output.name, output.shape(|input| &self.inputs[input.0].name));
        }
        let shape = self.shape.with("needs", needs).with("outputs", outputs).with("gather", self.gathered);
        let shape = shape.with("form", self.form).maybe("requests", Request::grouped(self.requests));
        let needs = self.inputs.into_iter().map(|input| input.types).collect();
        (shape, Context { needs, reply: Reply::new(self.outputs), exhausted: false })
    }
}
