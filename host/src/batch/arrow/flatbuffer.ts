// flechette believes every count in a FlatBuffer, so one damaged byte could make it fill the heap. This checks them.

/** A field: a list of items of so many bytes, a list of tables, a table chosen by the field before, or a table. */
export type Outline =
  number | { list: () => Outline } | { union: Record<number, Outline> } | { [index: number]: Outline };

const DEEPEST_TABLE = 128;

/** The position of a FlatBuffers table's field, or 0 if it has its default. */
export function fieldAt(view: DataView, table: number, index: number): number {
  const slots = table - view.getInt32(table, true);
  const slot = 4 + index * 2;
  const offset = slot < view.getUint16(slots, true) ? view.getUint16(slots + slot, true) : 0;
  return offset && table + offset;
}

export function follow(view: DataView, at: number): number {
  return at + view.getInt32(at, true);
}

/** Throws a RangeError unless every list under the root table lies within the bytes. */
export function checkTable(view: DataView, root: Outline): void {
  // Tables can be shared, so lying within the bytes does not bound the work.
  let visitsLeft = view.byteLength;
  const check = (pointer: number, outline: Outline | undefined, depth: number): void => {
    if (outline === undefined) return;
    if (--visitsLeft < 0 || depth > DEEPEST_TABLE) throw new RangeError("its metadata refers to itself");
    const at = follow(view, pointer);
    if (typeof outline === "number" || "list" in outline) {
      const count = view.getUint32(at, true);
      const end = at + 4 + count * (typeof outline === "number" ? outline : 4);
      if (end > view.byteLength) throw new RangeError("a list in its metadata is too long");
      if (typeof outline === "number") return;
      for (let item = at + 4; item < end; item += 4) check(item, outline.list(), depth + 1);
      return;
    }
    for (const [key, inner] of Object.entries<Outline>(outline as Record<number, Outline>)) {
      const field = fieldAt(view, at, Number(key));
      const isUnion = typeof inner === "object" && "union" in inner;
      const chosen = isUnion ? inner.union[view.getUint8(fieldAt(view, at, Number(key) - 1))] : inner;
      if (field) check(field, chosen, depth + 1);
    }
  };
  check(0, root, 0);
}
