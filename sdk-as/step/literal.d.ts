// Editors find this file for "./literal", and the compiler finds literal/index.ts.

/** An object literal of class `T`, in which any field may be left out. */
export type Literal<T> = { [Key in keyof T]?: T[Key] };
