// The MessagePack documents and column buffers of docs/batch-format.md.
export { decodeDocument, encodeDocument } from "./codec/document.ts";
export { encodeBatch } from "./codec/encode.ts";
export { packBatch, unpackBatch } from "./codec/pack.ts";
export { readColumns, readIndexes } from "./codec/read.ts";
