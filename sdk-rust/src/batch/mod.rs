//! The batch format: views of what comes in, and builders for what goes out.

mod buffer;
pub(crate) mod builder;
pub(crate) mod column;
pub(crate) mod exact;
pub(crate) mod markers;
pub(crate) mod types;
pub(crate) mod wire;

use rmpv::ValueRef;

use crate::{Column, FromValue, Input, Need, Result, Scalar, Type, Typed};

/// Some rows of one input, with the columns that the step said it needs.
#[derive(Debug)]
pub struct Batch<'a> {
    input: Input,
    rows: usize,
    columns: Vec<Column<'a>>,
    document: ValueRef<'a>,
}

impl<'a> Batch<'a> {
    pub(crate) fn read(input: Input, bytes: &'a [u8], types: &'a [Type]) -> Result<Self> {
        let document = wire::borrow(bytes)?;
        let (rows, columns) = wire::table(&document, types)?;
        Ok(Self { input, rows, columns, document })
    }

    /// The input that the rows came by.
    pub fn input(&self) -> Input {
        self.input
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// A needed column.
    ///
    /// # Panics
    /// If the need is of another input.
    #[inline]
    #[track_caller]
    pub fn column<T>(&self, need: Need<T>) -> Typed<'_, T> {
        assert!(need.input == self.input, "the column belongs to another input than this batch");
        Typed::new(&self.columns[need.index])
    }

    /// Every needed column, in the order of the needs.
    pub fn columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    /// The rows in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.rows).map(|index| Row { batch: self, index })
    }

    /// How many rows the input had before this batch. Needs [`Setup::row_numbers`](crate::Setup::row_numbers).
    pub fn first_row(&self) -> Option<u64> {
        self.header("first")
    }

    /// This plus a row's index rises from row to row, with gaps, so partial states can tell which row came first.
    pub fn order(&self) -> Option<u64> {
        self.header("order")
    }

    /// For a sink: names these rows by their place in the source, and is the same if they are sent again.
    pub fn key(&self) -> Option<String> {
        self.header("key")
    }

    pub(crate) fn header<T: FromValue>(&self, key: &str) -> Option<T> {
        T::from_value(&wire::entry(&self.document, key).to_owned())
    }
}

/// One row of a batch.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    batch: &'a Batch<'a>,
    index: usize,
}

impl<'a> Row<'a> {
    /// The row's place in its batch, from 0.
    pub fn index(self) -> usize {
        self.index
    }

    /// The value in a needed column, or `None` for a null.
    #[inline]
    #[track_caller]
    pub fn get<T: Scalar>(self, need: Need<T>) -> Option<T::Value<'a>> {
        self.batch.column(need).get(self.index)
    }
}
