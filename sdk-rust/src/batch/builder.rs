//! Columns that a plugin makes. A builder keeps its memory from batch to batch.

use std::fmt;
use std::marker::PhantomData;

use super::buffer::Buffer;
use super::types::Storage;
use super::wire::Encoder;
use crate::{Column, Exact, Scalar, Text, Type, Typed};

/// A column of any type, made row by row. For a nested row, fill the
/// [`children`](Self::children) and then call [`end_row`](Self::end_row).
#[derive(Debug)]
pub struct Builder {
    ty: Type,
    storage: Storage,
    len: usize,
    /// The null rows, rising. A list, so that pushing a value need not touch validity bits.
    nulls: Vec<usize>,
    offsets: Vec<u32>,
    /// A bool takes a byte here, and a bit only when it is sent.
    values: Buffer,
    scales: Vec<u8>,
    children: Vec<Builder>,
}

impl Builder {
    /// An empty column. Only [`calls`](crate::calls) needs this: a [`Reply`](crate::Reply) has its own.
    pub fn new(ty: impl Into<Type>) -> Self {
        let ty = ty.into();
        Self {
            storage: ty.storage(),
            len: 0,
            nulls: Vec::new(),
            offsets: vec![0],
            values: Buffer::default(),
            scales: Vec::new(),
            children: ty.children().into_iter().cloned().map(Self::new).collect(),
            ty,
        }
    }

    /// The number of rows so far.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows yet.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The builder as a column of `T`.
    ///
    /// # Panics
    /// If the column has another type.
    #[inline]
    #[track_caller]
    pub fn typed<T: Scalar>(&mut self) -> Writer<'_, T> {
        assert!(T::matches(&self.ty), "a column of {:?} cannot take {}", self.ty, std::any::type_name::<T>());
        Writer::new(self)
    }

    /// A list's items, a map's keys and values, or a struct's fields.
    pub fn children(&mut self) -> &mut [Builder] {
        &mut self.children
    }

    /// Ends a row of a list, map or struct. Fields of a struct that got no value are null.
    ///
    /// # Panics
    /// If the column is not nested.
    #[track_caller]
    pub fn end_row(&mut self) {
        self.len += 1;
        match self.storage {
            Storage::Repeated => self.offsets.push(self.children[0].len as u32),
            Storage::Fields => self.children.iter_mut().for_each(|field| field.pad(self.len)),
            _ => panic!("a column of {:?} has no rows to end", self.ty),
        }
    }

    /// Adds a row without a value.
    pub fn push_null(&mut self) {
        self.nulls.push(self.len);
        match self.storage {
            Storage::Bits => self.push_fixed([0]),
            Storage::Fixed(width) => self.push_bytes(&[0; 16][..width]),
            Storage::Scaled => self.push_exact(Exact::default()),
            Storage::Varying => self.end_varying(),
            Storage::Repeated | Storage::Fields => self.end_row(),
        }
    }

    /// Adds a row of another column of the same type, whatever that is.
    pub fn push_from(&mut self, column: &Column, row: usize) {
        debug_assert_eq!(&self.ty, column.ty());
        if column.is_null(row) {
            return self.push_null();
        }
        match self.storage {
            Storage::Bits => self.push_fixed([column.bit(row).into()]),
            Storage::Fixed(width) => self.push_bytes(&column.values[row * width..][..width]),
            Storage::Scaled => self.push_exact(crate::Number::read(column, row)),
            Storage::Varying => self.push_varying(column.varying(row)),
            Storage::Repeated | Storage::Fields => {
                let rows = if self.storage == Storage::Fields { row..row + 1 } else { column.items(row) };
                for (child, source) in self.children.iter_mut().zip(column.children()) {
                    rows.clone().for_each(|item| child.push_from(source, item));
                }
                self.end_row();
            }
        }
    }

    /// Keeps the first `len` rows, and forgets a row that was begun.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.nulls.truncate(self.nulls.partition_point(|row| *row < self.len));
        self.offsets.truncate(self.len + 1);
        self.scales.truncate(self.len);
        let end = match self.storage {
            Storage::Bits | Storage::Fields => self.len,
            Storage::Fixed(width) => self.len * width,
            Storage::Scaled => self.len * size_of::<i128>(),
            Storage::Varying | Storage::Repeated => self.offsets[self.len] as usize,
        };
        self.values.truncate(end);
        self.children.iter_mut().for_each(|child| child.truncate(end));
    }

    /// Adds nulls up to `len` rows.
    #[inline]
    pub(crate) fn pad(&mut self, len: usize) {
        while self.len < len {
            self.push_null();
        }
    }

    #[inline]
    pub(super) fn push_fixed<const N: usize>(&mut self, value: [u8; N]) {
        self.values.extend(N).copy_from_slice(&value);
        self.len += 1;
    }

    fn push_bytes(&mut self, value: &[u8]) {
        self.values.append(value);
        self.len += 1;
    }

    pub(super) fn push_exact(&mut self, value: Exact) {
        self.scales.push(value.scale);
        self.push_fixed(value.units.to_le_bytes());
    }

    #[inline]
    pub(super) fn push_varying(&mut self, value: &[u8]) {
        self.values.append(value);
        self.end_varying();
    }

    #[inline]
    fn end_varying(&mut self) {
        self.offsets.push(self.values.len() as u32);
        self.len += 1;
    }

    pub(super) fn encode(&self, encoder: &mut Encoder) {
        encoder.buffer(&self.validity());
        if matches!(self.storage, Storage::Varying | Storage::Repeated) {
            encoder.buffer(bytemuck::cast_slice(&self.offsets));
        }
        match self.storage {
            Storage::Bits => encoder.buffer(&pack_bits(self.values.as_slice())),
            Storage::Fixed(_) | Storage::Scaled | Storage::Varying => encoder.buffer(self.values.as_slice()),
            Storage::Repeated | Storage::Fields => self.children.iter().for_each(|child| child.encode(encoder)),
        }
        if self.storage == Storage::Scaled {
            encoder.buffer(&self.scales);
        }
    }

    fn validity(&self) -> Vec<u8> {
        let mut bits = vec![u8::MAX; if self.nulls.is_empty() { 0 } else { self.len.div_ceil(8) }];
        self.nulls.iter().for_each(|row| bits[row / 8] &= !(1 << (row % 8)));
        bits
    }
}

fn pack_bits(bytes: &[u8]) -> Vec<u8> {
    bytes.chunks(8).map(|eight| eight.iter().rev().fold(0, |bits, bit| bits << 1 | bit)).collect()
}

/// Adds rows to a column of `T`.
#[derive(Debug)]
pub struct Writer<'a, T> {
    builder: &'a mut Builder,
    marker: PhantomData<T>,
}

impl<'a, T: Scalar> Writer<'a, T> {
    pub(crate) fn new(builder: &'a mut Builder) -> Self {
        Self { builder, marker: PhantomData }
    }

    /// Adds a row with a value.
    #[inline]
    pub fn push(&mut self, value: T::Value<'_>) {
        T::write(self.builder, value);
    }

    /// Adds a row without one.
    pub fn push_null(&mut self) {
        self.builder.push_null();
    }

    /// Adds a row that is null for `None`.
    #[inline]
    pub fn push_option(&mut self, value: Option<T::Value<'_>>) {
        match value {
            Some(value) => self.push(value),
            None => self.push_null(),
        }
    }
}

impl Writer<'_, Text> {
    /// Adds a row whose text is written in place, without a `String` for it.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut TextWriter)) {
        write(&mut TextWriter(&mut self.builder.values));
        self.builder.end_varying();
    }

    /// Adds every row of an ASCII `column`. `edit` then gets the bytes of each, to change where they are.
    #[inline]
    pub fn push_edited(&mut self, column: Typed<Text>, mut edit: impl FnMut(&mut [u8])) {
        let builder = &mut *self.builder;
        let (first, start) = (builder.len, builder.values.len() as u32);
        if column.may_have_nulls() {
            builder.nulls.extend((0..column.len()).filter(|row| column.is_null(*row)).map(|row| first + row));
        }
        builder.offsets.extend(column.offsets[1..].iter().map(|end| start + end));
        builder.len += column.len();
        let values = builder.values.extend(column.values.len());
        values.copy_from_slice(column.values);
        for ends in column.offsets.windows(2) {
            edit(&mut values[ends[0] as usize..ends[1] as usize]);
        }
    }
}

/// The text of one row, in the making. `write!` works on it and needs no `unwrap`.
#[derive(Debug)]
pub struct TextWriter<'a>(&'a mut Buffer);

impl TextWriter<'_> {
    /// Adds text.
    #[inline]
    pub fn push_str(&mut self, text: &str) {
        self.0.append(text.as_bytes());
    }

    /// Adds a character.
    #[inline]
    pub fn push(&mut self, character: char) {
        character.encode_utf8(self.0.extend(character.len_utf8()));
    }

    /// Adds a character `count` times.
    #[inline]
    pub fn repeat(&mut self, character: char, count: usize) {
        if character.is_ascii() && count <= 16 {
            // Writing too much and taking some back is one move, where a fill is a call.
            let end = self.0.len() + count;
            self.0.extend(16).copy_from_slice(&[character as u8; 16]);
            self.0.truncate(end);
        } else {
            (0..count).for_each(|_| self.push(character));
        }
    }

    /// What `write!` calls.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) {
        fmt::write(self, arguments).expect("a Display implementation failed");
    }
}

impl fmt::Write for TextWriter<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}
