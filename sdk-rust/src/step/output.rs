use std::marker::PhantomData;

use crate::batch::wire::Encoder;
use crate::{Batch, Builder, Error, Field, Input, Map, Result, Type, Value};

/// A column that the step makes, for [`Reply::column`](crate::Reply::column).
#[derive(Debug)]
pub struct Made<T> {
    pub(crate) output: usize,
    pub(crate) index: usize,
    marker: PhantomData<T>,
}

impl<T> Clone for Made<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Made<T> {}

/// An output whose rows the step chooses, for [`Reply::add`](crate::Reply::add).
#[derive(Clone, Copy, Debug)]
pub struct Chosen(pub(crate) usize);

/// An output column whose cells the step styles, for [`Reply::style`](crate::Reply::style).
#[derive(Clone, Copy, Debug)]
pub struct Styled {
    pub(crate) output: usize,
    pub(crate) index: usize,
}

/// An output of a step. A transform's has the rows and the other columns of the first input, unless
/// [`choose_rows`](Self::choose_rows) or [`new_table`](Self::new_table) says otherwise.
#[derive(Debug)]
pub struct Output {
    /// Its place among the data outputs, and among all outputs.
    index: usize,
    port: usize,
    pub(super) name: String,
    carried: Option<Input>,
    shape: Map,
    fields: Vec<Field>,
    pub(super) builders: Vec<Builder>,
    pub(super) selection: Option<Vec<u32>>,
    pub(super) styles: Vec<(String, Vec<u8>)>,
    /// The rows of this call's batch, if the output has one for each of them.
    pub(super) matched: Option<usize>,
}

impl Output {
    pub(super) fn new(index: usize, port: usize, name: &str, carried: Option<Input>) -> Self {
        let (shape, fields, builders, selection, styles, matched) = Default::default();
        Self { index, port, name: name.into(), carried, shape, fields, builders, selection, styles, matched }
    }

    /// Declares a column to make. One with the name of a carried column takes its place; others go last.
    pub fn make<T: Into<Type>>(&mut self, column: &str, ty: T) -> Made<T> {
        self.make_tagged(column, ty, &[])
    }

    /// Like [`make`](Self::make), with tags such as `pii`.
    pub fn make_tagged<T: Into<Type>>(&mut self, column: &str, ty: T, tags: &[&str]) -> Made<T> {
        let Made { output, index, .. } =
            self.make_field(Field { tags: tags.iter().map(|tag| tag.to_string()).collect(), ..Field::new(column, ty) });
        Made { output, index, marker: PhantomData }
    }

    /// Like [`make`](Self::make), from a whole field such as one of an input.
    pub fn make_field(&mut self, field: Field) -> Made<Type> {
        self.builders.push(Builder::new(field.ty.clone()));
        self.fields.push(field);
        Made { output: self.index, index: self.builders.len() - 1, marker: PhantomData }
    }

    /// Carries the columns of this input in place of the first's.
    pub fn carry(&mut self, input: Input) -> &mut Self {
        self.carried = Some(input);
        self
    }

    /// Carries only the columns named this way, in this order, each under `name`.
    pub fn keep(&mut self, column: &str, name: &str) -> &mut Self {
        self.shape.push("keep", Map::new().with("column", column).maybe("name", (name != column).then_some(name)));
        self
    }

    /// Leaves a column of the input out.
    pub fn drop(&mut self, column: &str) -> &mut Self {
        self.shape.push("drop", column);
        self
    }

    /// Carries a column under a new name, and the others as they are.
    pub fn rename(&mut self, column: &str, name: &str) -> &mut Self {
        self.shape.push("rename", Map::new().with("column", column).with("name", name));
        self
    }

    /// Carries only this many columns, from the left.
    pub fn first(&mut self, count: usize) -> &mut Self {
        self.shape.set("first", count);
        self
    }

    /// It has only the rows that [`Reply::add`](crate::Reply::add) names: any number for each input row.
    pub fn choose_rows(&mut self) -> Chosen {
        self.selection = Some(Vec::new());
        Chosen(self.index)
    }

    /// It carries nothing, and has as many rows as its made columns.
    pub fn new_table(&mut self) -> &mut Self {
        self.carried = None;
        self
    }

    /// Declares that the cells of a column, made or carried, get styles.
    pub fn styles(&mut self, column: &str) -> Styled {
        self.styles.push((column.into(), Vec::new()));
        Styled { output: self.index, index: self.styles.len() - 1 }
    }

    pub(super) fn shape<'a>(&self, name_of: impl Fn(Input) -> &'a str) -> Map {
        self.shape.clone().maybe("input", self.carried.map(name_of)).with("columns", Value::from_iter(&self.fields))
    }

    pub(super) fn begin(&mut self, batch: Option<&Batch>) {
        let matches = |batch: &&Batch| Some(batch.input()) == self.carried && self.selection.is_none();
        self.matched = batch.filter(matches).map(Batch::len);
        self.builders.iter_mut().for_each(|builder| builder.truncate(0));
        self.selection.iter_mut().for_each(Vec::clear);
        self.styles.iter_mut().for_each(|(_, cells)| cells.clear());
    }

    pub(super) fn rows(&self) -> usize {
        let chosen = self.selection.as_ref().map(Vec::len);
        self.matched.or(chosen).unwrap_or_else(|| self.builders.iter().map(Builder::len).max().unwrap_or(0))
    }

    pub(super) fn encode(&mut self, encoder: &mut Encoder) -> Result<()> {
        let rows = self.rows();
        if let Some((builder, field)) = self.builders.iter().zip(&self.fields).find(|(made, _)| made.len() != rows) {
            let (name, count) = (&field.name, builder.len());
            let message =
                format!("The plugin made {count} values of \"{name}\" for {rows} rows. Push one for each row.");
            return Err(Error::fatal("uneven-columns", message));
        }
        encoder.map(3 + usize::from(self.selection.is_some()) + usize::from(!self.styles.is_empty()));
        encoder.entry("port", self.port);
        encoder.entry("rows", rows);
        encoder.columns("buffers", &self.builders);
        if let Some(selection) = &self.selection {
            encoder.indexes("select", selection);
        }
        if !self.styles.is_empty() {
            encoder.value("styles");
            encoder.map(self.styles.len());
        }
        for (column, cells) in &mut self.styles {
            cells.resize(rows, 0);
            encoder.entry(column, cells.as_slice());
        }
        Ok(())
    }
}
