/** The compiler lets an object literal leave out fields. Editors learn that from ../literal.d.ts. */
export type Literal<T> = T;
