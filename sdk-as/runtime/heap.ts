// The plugin's memory. Nothing is freed during a call, so code needs no shadow stack. Between calls the stack
// is empty, and what the globals cannot reach is given back. Marks stay from one call to the next, so only new
// objects and the old ones that changed are looked at, until enough has piled up to mark all afresh.
//
// Texts and decimals are made by the million, so they are cells: a cursor hands them out and is wound
// back, with no work for those that died. A text that is still reachable gets a copy of its bytes.
import { OBJECT, OBJECT_MAXSIZE, OBJECT_OVERHEAD, TOTAL_OVERHEAD } from "rt/common";
import "rt/tlsf";

/** Bytes that may be read or written past the end of an allocation, so that SIMD loops need no tail. */
const SLACK: usize = 64;

// A cell is the epoch in which it was last found alive, then 20 bytes. Its address ends in 4 or 12,
// and an object's in 0. Its first word is a text's own buffer, or odd in a cell that refers to nothing.
const CELL_SIZE: usize = 24;
const CELL_BIT: usize = 4;
const PAGE_SIZE: usize = CELL_SIZE * 1024;
/** In place of an epoch, ends a page. The address of the next page's first cell follows. */
const PAGE_END: u32 = 0xffffffff;
const BEFORE_PAGES = memory.data<u32>([0xffffffff, 0], 8);
const SCRATCH_SIZE: usize = 16384;
/** Marking waits for this many new bytes per reference it followed last time, which keeps it linear. */
const BYTES_PER_VISIT: u64 = 16;
/** Old objects also die when nothing new is kept, so one in this many of all bytes counts as kept. */
const AGEING: u64 = 256;

/** Small objects that died wait in a chain for each size, since the allocator takes ten times as long over one. */
const SIZE_CLASSES: usize = 16;
const SPARE_OBJECTS = memory.data(<i32>SIZE_CLASSES * 4, 4);

let epoch: u32 = 1;
let nextCell: usize = BEFORE_PAGES + CELL_BIT;
/** Two chains: the objects made since the last marking, and those that have survived one. */
let newObjects: usize = 0;
let oldObjects: usize = 0;
let scratchNext: usize = 0;
let scratchEnd: usize = 0;
let allocated: u64 = 0;
let visits: u64 = 0;
/** In this epoch: the references that its first marking followed, and what has been kept. */
let epochVisits: u64 = 0;
let keptBytes: u64 = 0;
let keptCells: u64 = 0;
let pending: usize = 0;
let pendingSize: usize = 0;
let pendingCapacity: usize = 0;

/** Bytes that are not cleared, followed by `SLACK`. They last as long as the buffer is reachable. */
export function allocate(size: usize): ArrayBuffer {
  return changetype<ArrayBuffer>(newObject(min(size, OBJECT_MAXSIZE) + SLACK, idof<ArrayBuffer>()));
}

/** Bytes that last until the call ends, for a text to view. */
export function scratch(size: usize): usize {
  if (size >= scratchEnd - scratchNext) {
    if (size >= SCRATCH_SIZE / 4) return changetype<usize>(allocate(size));
    scratchNext = changetype<usize>(allocate(SCRATCH_SIZE));
    scratchEnd = scratchNext + SCRATCH_SIZE;
  }
  scratchNext += size;
  return scratchNext - size;
}

export class Cell {
  @inline
  static take(): usize {
    let cell = nextCell;
    if (load<u32>(cell - 4) >= epoch) cell = findFreeCell(cell);
    nextCell = cell + CELL_SIZE;
    return cell;
  }
}

function findFreeCell(cell: usize): usize {
  while (load<u32>(cell - 4) >= epoch) {
    if (load<u32>(cell - 4) !== PAGE_END) {
      cell += CELL_SIZE;
      continue;
    }
    if (!load<usize>(cell)) store<usize>(cell, newPage());
    cell = load<usize>(cell);
    allocated += PAGE_SIZE;
  }
  return cell;
}

function newPage(): usize {
  const page = __alloc(PAGE_SIZE + 8);
  memory.fill(page, 0, PAGE_SIZE + 8);
  store<u32>(page + PAGE_SIZE, PAGE_END);
  return page + CELL_BIT;
}

/** Gives back what the call left behind. It must run only when no plugin code is on the stack. */
export function reclaim(): void {
  // The cursor has to pass over every kept cell, which costs as much as a visit.
  if (allocated < (visits + keptCells) * BYTES_PER_VISIT) return;
  keptBytes += allocated / AGEING;
  const afresh = keptBytes >= epochVisits * BYTES_PER_VISIT;
  if (afresh) {
    epoch++;
    keptCells = 0;
    pendingSize = 0;
    freeSpareObjects();
  }
  visits = 0;
  __visit_globals(0);
  while (pendingSize) {
    pendingSize -= sizeof<usize>();
    const object = load<usize>(pending + pendingSize);
    header(object).gcInfo2 = epoch;
    __visit_members(object, 0);
  }
  if (afresh) {
    const old = oldObjects;
    oldObjects = 0;
    sweep(old);
  }
  sweep(newObjects);
  if (afresh) {
    epochVisits = visits;
    keptBytes = 0;
  }
  newObjects = 0;
  nextCell = BEFORE_PAGES + CELL_BIT;
  scratchNext = 0;
  scratchEnd = 0;
  allocated = 0;
}

/** The compiler calls it wherever a reference is stored in an object. */
export function noteChange(object: usize): void {
  if (header(object).gcInfo2 !== epoch) return;
  header(object).gcInfo2 = 0;
  visitLater(object);
}

// An object's header holds the next in its chain (`gcInfo`) and its epoch (`gcInfo2`).
function header(object: usize): OBJECT {
  return changetype<OBJECT>(object - TOTAL_OVERHEAD);
}

function sweep(object: usize): void {
  while (object) {
    const info = header(object);
    const next = info.gcInfo;
    if (info.gcInfo2 === epoch) {
      info.gcInfo = <u32>oldObjects;
      oldObjects = object;
      keptBytes += info.rtSize + TOTAL_OVERHEAD;
    } else {
      const size = sizeClass(info.rtSize);
      if (size < SIZE_CLASSES) {
        info.gcInfo = load<u32>(SPARE_OBJECTS + size * 4);
        store<usize>(SPARE_OBJECTS + size * 4, object);
      } else __free(object - OBJECT_OVERHEAD);
    }
    object = next;
  }
}

/** The allocator gives 12 bytes, and then steps of 16, so any object of a class fits in the place of another. */
function sizeClass(size: usize): usize {
  return (size + 3) >> 4;
}

/** Lets their memory serve objects of other sizes. */
function freeSpareObjects(): void {
  for (let chain = SPARE_OBJECTS; chain < SPARE_OBJECTS + SIZE_CLASSES * 4; chain += 4) {
    for (let object = load<usize>(chain); object; object = load<usize>(chain)) {
      store<usize>(chain, header(object).gcInfo);
      __free(object - OBJECT_OVERHEAD);
    }
  }
}

function placeFor(size: usize): usize {
  const chain = SPARE_OBJECTS + sizeClass(size) * 4;
  const spare = sizeClass(size) < SIZE_CLASSES ? load<usize>(chain) : 0;
  if (!spare) return __alloc(OBJECT_OVERHEAD + size) + OBJECT_OVERHEAD;
  store<usize>(chain, header(spare).gcInfo);
  return spare;
}

function keepCell(cell: usize): void {
  if (load<u32>(cell - 4) === epoch) return;
  store<u32>(cell - 4, epoch);
  keptCells++;
  keptBytes += CELL_SIZE;
  let buffer = load<usize>(cell);
  if (buffer & 1) return;
  if (!buffer) {
    const size = load<usize>(cell, 8);
    buffer = newObject(size + sizeof<v128>(), idof<ArrayBuffer>());
    memory.copy(buffer, load<usize>(cell, 4), size);
    store<usize>(cell, buffer);
    store<usize>(cell, buffer, 4);
  }
  header(buffer).gcInfo2 = epoch;
}

export function mark(object: usize): void {
  if (!object) return;
  visits++;
  if (object & CELL_BIT) {
    keepCell(object);
    return;
  }
  if (header(object).gcInfo2 === epoch) return;
  header(object).gcInfo2 = epoch;
  visitLater(object);
}

function visitLater(object: usize): void {
  if (pendingSize === pendingCapacity) {
    pendingCapacity = max<usize>(pendingCapacity * 2, 1024);
    pending = pending ? __realloc(pending, pendingCapacity) : __alloc(pendingCapacity);
  }
  store<usize>(pending + pendingSize, object);
  pendingSize += sizeof<usize>();
}

export function newObject(size: usize, id: u32): usize {
  if (size > OBJECT_MAXSIZE) throw new Error("One value cannot take more than 1 GiB of memory.");
  const object = placeFor(size);
  const info = header(object);
  info.gcInfo = <u32>newObjects;
  info.gcInfo2 = 0;
  info.rtId = id;
  info.rtSize = <u32>size;
  newObjects = object;
  allocated += size + TOTAL_OVERHEAD;
  return object;
}

export function resizeObject(object: usize, size: usize): usize {
  const moved = newObject(size, header(object).rtId);
  memory.copy(moved, object, min<usize>(size, header(object).rtSize));
  return moved;
}
