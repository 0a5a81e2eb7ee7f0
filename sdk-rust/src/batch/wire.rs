//! The MessagePack around column buffers.

use rmp::Marker;
use rmpv::ValueRef;

use crate::{Builder, Column, Error, Result, Type, Value};

/// The marker and length of an `array 32` or a `bin 32`.
const HEADER_BYTES: usize = 5;
const ALIGNMENT: usize = 8;

/// Writes a document whose buffers start at multiples of 8 bytes, so that the host need not copy them.
#[derive(Default)]
pub(crate) struct Encoder {
    pub bytes: Vec<u8>,
    /// Buffers and nils in the list that is being written.
    elements: usize,
}

impl Encoder {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), elements: 0 }
    }

    /// Starts a reply with one output. `more` entries follow.
    pub fn table<'a>(rows: usize, columns: impl IntoIterator<Item = &'a Builder>, more: usize) -> Self {
        let mut encoder = Self::default();
        encoder.map(1 + more);
        encoder.value("outputs");
        encoder.list(1);
        encoder.map(2);
        encoder.entry("rows", rows);
        encoder.columns("buffers", columns);
        encoder
    }

    /// Starts a map. Its `count` entries follow.
    pub fn map(&mut self, count: usize) {
        self.header(Marker::Map32, count);
    }

    /// Starts a list. Its `count` items follow.
    pub fn list(&mut self, count: usize) {
        self.header(Marker::Array32, count);
    }

    pub fn value(&mut self, value: impl Into<Value>) {
        rmpv::encode::write_value(&mut self.bytes, &value.into()).expect("writing to memory cannot fail");
    }

    pub fn entry(&mut self, key: &str, value: impl Into<Value>) {
        self.value(key);
        self.value(value);
    }

    pub fn columns<'a>(&mut self, key: &str, columns: impl IntoIterator<Item = &'a Builder>) {
        self.buffers(key, |encoder| columns.into_iter().for_each(|column| column.encode(encoder)));
    }

    pub fn indexes(&mut self, key: &str, indexes: &[u32]) {
        self.buffers(key, |encoder| encoder.buffer(bytemuck::cast_slice(indexes)));
    }

    pub(super) fn buffer(&mut self, buffer: &[u8]) {
        while !(self.bytes.len() + HEADER_BYTES).is_multiple_of(ALIGNMENT) {
            self.bytes.push(Marker::Null.to_u8());
            self.elements += 1;
        }
        self.header(Marker::Bin32, buffer.len());
        self.bytes.extend_from_slice(buffer);
        self.elements += 1;
    }

    /// The length of the list depends on the padding, so it is filled in afterwards.
    fn buffers(&mut self, key: &str, write: impl FnOnce(&mut Self)) {
        self.value(key);
        let start = self.bytes.len();
        self.list(0);
        self.elements = 0;
        write(self);
        self.bytes[start + 1..start + HEADER_BYTES].copy_from_slice(&(self.elements as u32).to_be_bytes());
    }

    fn header(&mut self, marker: Marker, count: usize) {
        self.bytes.push(marker.to_u8());
        self.bytes.extend((count as u32).to_be_bytes());
    }
}

/// Decodes a document whose text and buffers stay in `bytes`.
pub(crate) fn borrow(mut bytes: &[u8]) -> Result<ValueRef<'_>> {
    rmpv::decode::read_value_ref(&mut bytes).map_err(Error::bad_document)
}

pub(crate) fn entry<'v, 'a>(map: &'v ValueRef<'a>, wanted: &str) -> &'v ValueRef<'a> {
    let ValueRef::Map(entries) = map else { return &ValueRef::Nil };
    let found = entries.iter().find(|(key, _)| matches!(key, ValueRef::String(key) if key.as_str() == Some(wanted)));
    found.map_or(&ValueRef::Nil, |(_, value)| value)
}

pub(crate) fn list<'v, 'a>(map: &'v ValueRef<'a>, key: &str) -> &'v [ValueRef<'a>] {
    if let ValueRef::Array(items) = entry(map, key) { items } else { &[] }
}

/// The row count and the columns of a map that has `rows` and `buffers`.
pub(crate) fn table<'a>(map: &ValueRef<'a>, types: &'a [Type]) -> Result<(usize, Vec<Column<'a>>)> {
    let rows = entry(map, "rows").as_u64().ok_or_else(|| Error::bad_document("\"rows\" is missing"))? as usize;
    let mut buffers = list(map, "buffers").iter().filter_map(|element| match element {
        ValueRef::Binary(buffer) => Some(*buffer),
        _ => None,
    });
    Ok((rows, types.iter().map(|ty| Column::read(ty, rows, &mut buffers)).collect::<Result<_>>()?))
}
