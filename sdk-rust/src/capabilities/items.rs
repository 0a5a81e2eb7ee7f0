//! Many byte strings in one argument or result.

use crate::bindings::host::capability::{self, Items};

pub(super) fn pack(items: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Items {
    let mut packed = Items { offsets: vec![0], bytes: Vec::new() };
    for item in items {
        packed.bytes.extend_from_slice(item.as_ref());
        packed.offsets.push(packed.bytes.len() as u32);
    }
    packed
}

pub(super) fn pack_pairs(pairs: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>) -> (Items, Items) {
    let (keys, values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    (pack(keys), pack(values))
}

/// An answer for each thing asked for, in order.
#[derive(Clone, Debug)]
pub struct Found(pub(super) capability::Found);

impl Found {
    /// The answer at this place, or `None` where there was none.
    pub fn get(&self, index: usize) -> Option<&[u8]> {
        let Items { offsets, bytes } = &self.0.values;
        (self.0.present[index] != 0).then(|| &bytes[offsets[index] as usize..offsets[index + 1] as usize])
    }

    /// All the answers.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&[u8]>> {
        (0..self.0.present.len()).map(|index| self.get(index))
    }
}
