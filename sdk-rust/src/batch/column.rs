//! Columns as views of a batch's bytes. Nothing is copied.

use std::marker::PhantomData;
use std::ops::Range;

use super::types::Storage;
use crate::{Error, Primitive, Result, Scalar, Text, Type};

/// A column of any type. Nested values are reached through [`children`](Self::children).
#[derive(Debug)]
pub struct Column<'a> {
    ty: &'a Type,
    len: usize,
    validity: &'a [u8],
    pub(super) offsets: &'a [u32],
    pub(super) values: &'a [u8],
    /// `values`, checked once for the whole column, when it is text.
    text: &'a str,
    pub(super) scales: &'a [u8],
    children: Vec<Column<'a>>,
}

impl<'a> Column<'a> {
    /// Takes the column's buffers, in the order of the batch format.
    pub(crate) fn read(ty: &'a Type, len: usize, buffers: &mut dyn Iterator<Item = &'a [u8]>) -> Result<Self> {
        let mut next = || buffers.next().ok_or_else(|| Error::bad_document("a buffer is missing"));
        let storage = ty.storage();
        let validity = next()?;
        let offsets: &[u32] = match storage {
            Storage::Varying | Storage::Repeated => bytemuck::try_cast_slice(next()?).map_err(Error::bad_document)?,
            _ => &[],
        };
        let values = if matches!(storage, Storage::Repeated | Storage::Fields) { &[] } else { next()? };
        let scales = if storage == Storage::Scaled { next()? } else { &[] };
        let text = match ty {
            Type::Text | Type::Json => str::from_utf8(values).map_err(Error::bad_document)?,
            _ => "",
        };
        let items = offsets.last().map_or(len, |end| *end as usize);
        let children =
            ty.children().into_iter().map(|child| Self::read(child, items, buffers)).collect::<Result<_>>()?;
        Ok(Self { ty, len, validity, offsets, values, text, scales, children })
    }

    /// The type of the values.
    pub fn ty(&self) -> &'a Type {
        self.ty
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether a row has no value.
    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        !self.validity.is_empty() && !bit(self.validity, row)
    }

    pub(super) fn may_have_nulls(&self) -> bool {
        !self.validity.is_empty()
    }

    /// The column as `T`, if that is its type.
    pub fn typed<T: Scalar>(&'a self) -> Option<Typed<'a, T>> {
        T::matches(self.ty).then_some(Typed::new(self))
    }

    /// A list's items, a map's keys and values, or a struct's fields.
    pub fn children(&self) -> &[Column<'a>] {
        &self.children
    }

    /// What belongs to one row: the rows of a list's or map's children, or the bytes of text.
    #[inline]
    pub fn items(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    #[inline]
    pub(super) fn fixed<const N: usize>(&self, row: usize) -> [u8; N] {
        self.values.as_chunks().0[row]
    }

    #[inline]
    pub(super) fn bit(&self, row: usize) -> bool {
        bit(self.values, row)
    }

    #[inline]
    pub(super) fn text(&self, row: usize) -> &'a str {
        &self.text[self.items(row)]
    }

    #[inline]
    pub(super) fn varying(&self, row: usize) -> &'a [u8] {
        &self.values[self.items(row)]
    }
}

#[inline]
fn bit(bits: &[u8], row: usize) -> bool {
    bits[row / 8] >> (row % 8) & 1 == 1
}

/// A column of `T`. Iterating over it gives an `Option` for each row.
#[derive(Debug)]
pub struct Typed<'a, T> {
    column: &'a Column<'a>,
    marker: PhantomData<T>,
}

impl<T> Clone for Typed<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Typed<'_, T> {}

impl<'a, T> Typed<'a, T> {
    pub(crate) fn new(column: &'a Column<'a>) -> Self {
        Self { column, marker: PhantomData }
    }
}

impl<'a, T> std::ops::Deref for Typed<'a, T> {
    type Target = Column<'a>;

    fn deref(&self) -> &Column<'a> {
        self.column
    }
}

impl<'a, T: Scalar> Typed<'a, T> {
    /// The value of a row, or `None` for a null.
    #[inline]
    pub fn get(&self, row: usize) -> Option<T::Value<'a>> {
        (!self.column.is_null(row)).then(|| T::read(self.column, row))
    }

    /// The rows in order.
    pub fn iter(&self) -> Values<'a, T> {
        Values { column: *self, rows: 0..self.column.len }
    }
}

impl<'a, T: Primitive> Typed<'a, T> {
    /// All rows as one borrowed slice. The element under a null has no meaning.
    pub fn as_slice(&self) -> &'a [T::Native] {
        // An empty buffer need not be aligned.
        if self.column.is_empty() { &[] } else { bytemuck::cast_slice(self.column.values) }
    }
}

impl<'a> Typed<'a, Text> {
    /// The text of all rows, end to end. [`Column::items`] gives the range of each.
    pub fn as_str(&self) -> &'a str {
        self.column.text
    }
}

impl<'a, T: Scalar> IntoIterator for Typed<'a, T> {
    type Item = Option<T::Value<'a>>;
    type IntoIter = Values<'a, T>;

    fn into_iter(self) -> Values<'a, T> {
        self.iter()
    }
}

/// The rows of a [`Typed`] column.
#[derive(Debug)]
pub struct Values<'a, T> {
    column: Typed<'a, T>,
    rows: Range<usize>,
}

impl<'a, T: Scalar> Iterator for Values<'a, T> {
    type Item = Option<T::Value<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.rows.next().map(|row| self.column.get(row))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }
}

impl<T: Scalar> ExactSizeIterator for Values<'_, T> {}
