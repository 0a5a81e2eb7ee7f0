/// Bytes that grow, made for many short appends. `Vec::extend_from_slice` compiles to `memory.copy`,
/// a call into the engine that costs more than the few moves that a short value needs.
#[derive(Debug, Default)]
pub(crate) struct Buffer {
    /// Its whole length is room, which stays from batch to batch.
    room: Vec<u8>,
    len: usize,
}

impl Buffer {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn as_slice(&self) -> &[u8] {
        &self.room[..self.len]
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Adds `count` bytes of no set value, for the caller to fill.
    #[inline]
    pub fn extend(&mut self, count: usize) -> &mut [u8] {
        let start = self.len;
        self.len += count;
        if self.len > self.room.len() {
            self.grow();
        }
        &mut self.room[start..start + count]
    }

    #[inline]
    pub fn append(&mut self, bytes: &[u8]) {
        let target = self.extend(bytes.len());
        match bytes.len() {
            0 => {}
            1 => copy_ends::<1>(target, bytes),
            2..4 => copy_ends::<2>(target, bytes),
            4..8 => copy_ends::<4>(target, bytes),
            8..=16 => copy_ends::<8>(target, bytes),
            _ => target.copy_from_slice(bytes),
        }
    }

    #[cold]
    fn grow(&mut self) {
        self.room.resize(self.len + self.len / 2, 0);
    }
}

/// Copies `N` to `2 * N` bytes as two moves, which may overlap.
#[inline]
fn copy_ends<const N: usize>(target: &mut [u8], source: &[u8]) {
    if let (Some(target), Some(source)) = (target.first_chunk_mut::<N>(), source.first_chunk()) {
        *target = *source;
    }
    if let (Some(target), Some(source)) = (target.last_chunk_mut::<N>(), source.last_chunk()) {
        *target = *source;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn appends_like_a_vector_at_every_length() {
        let source: Vec<u8> = (1..=40).collect();
        let (mut buffer, mut reference) = (super::Buffer::default(), Vec::new());
        for length in 0..=source.len() {
            buffer.append(&source[..length]);
            reference.extend_from_slice(&source[..length]);
            assert_eq!(buffer.as_slice(), reference);
        }
    }
}
