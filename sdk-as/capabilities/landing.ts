// Nothing is freed during a call, so a loop of reads must have the host put each piece in the same place.
let place: usize = 0;
let room: usize = 0;

/** Offers `size` bytes at `address` for the next thing that the host hands over. */
export function landAt(address: usize, size: usize): void {
  place = address;
  room = size;
}

/** The place on offer if `size` bytes fit there, or else 0. */
export function takeLanding(size: usize): usize {
  const taken = size <= room ? place : 0;
  place = 0;
  return taken;
}
