/** Orders two numbers, texts or decimals. NaN equals itself and is above every number, as in SQL. */
export function compare<T>(a: T, b: T): i32 {
  if (isReference<T>()) return a.compare(b);
  else return i32(a > b || isNaN(a)) - i32(a < b || isNaN(b));
}
