// The imports of wit/capabilities.wit, flattened as the canonical ABI has it. A plugin imports only those it calls.

@external("sluiceway:plugin/log@0.1.0", "enabled")
export declare function logEnabled(level: i32): bool;

@external("sluiceway:plugin/log@0.1.0", "write")
export declare function logWrite(level: i32, message: usize, messageSize: i32): void;

@external("sluiceway:plugin/log@0.1.0", "progress")
export declare function logProgress(message: usize, messageSize: i32): void;

@external("sluiceway:plugin/log@0.1.0", "count")
export declare function logCount(name: usize, nameSize: i32, by: i64): void;

@external("sluiceway:plugin/log@0.1.0", "publish")
export declare function logPublish(name: usize, nameSize: i32, value: usize, valueSize: i32, result: usize): void;

@external("sluiceway:plugin/log@0.1.0", "published")
export declare function logPublished(step: usize, stepSize: i32, name: usize, nameSize: i32, result: usize): void;

@external("sluiceway:plugin/settings@0.1.0", "has")
export declare function settingsHas(name: usize, nameSize: i32): bool;

@external("sluiceway:plugin/settings@0.1.0", "get")
export declare function settingsGet(name: usize, nameSize: i32, result: usize): void;

@external("sluiceway:plugin/settings@0.1.0", "environment")
export declare function settingsEnvironment(name: usize, nameSize: i32, result: usize): void;

@external("sluiceway:plugin/http@0.1.0", "queue")
export declare function httpQueue(
  method: i32,
  url: usize,
  urlSize: i32,
  body: usize,
  bodySize: i32,
  connectTimeout: u32,
  readTimeout: u32,
  retries: u8,
  repeatable: bool,
): void;

@external("sluiceway:plugin/http@0.1.0", "add")
export declare function httpAdd(place: i32, name: usize, nameSize: i32, value: usize, valueSize: i32): void;

@external("sluiceway:plugin/http@0.1.0", "add-secret")
export declare function httpAddSecret(
  place: i32, name: usize, nameSize: i32, prefix: usize, prefixSize: i32, setting: usize, settingSize: i32,
): void;

@external("sluiceway:plugin/http@0.1.0", "send")
export declare function httpSend(result: usize): void;

@external("sluiceway:plugin/files@0.1.0", "entries")
export declare function filesEntries(folder: usize, folderSize: i32, result: usize): void;

@external("sluiceway:plugin/files@0.1.0", "open")
export declare function filesOpen(path: usize, pathSize: i32, result: usize): void;

@external("sluiceway:plugin/files@0.1.0", "open-lent")
export declare function filesOpenLent(lent: u32, result: usize): void;

@external("sluiceway:plugin/files@0.1.0", "create")
export declare function filesCreate(path: usize, pathSize: i32, append: bool, result: usize): void;

@external("sluiceway:plugin/files@0.1.0", "facts")
export declare function filesFacts(file: u32, result: usize): void;

@external("sluiceway:plugin/files@0.1.0", "read")
export declare function filesRead(file: u32, most: u32, result: usize): void;

@external("sluiceway:plugin/files@0.1.0", "write")
export declare function filesWrite(file: u32, bytes: usize, bytesSize: i32, result: usize): void;

@external("sluiceway:plugin/files@0.1.0", "seek")
export declare function filesSeek(file: u32, offset: u64, result: usize): void;

@external("sluiceway:plugin/files@0.1.0", "close")
export declare function filesClose(file: u32, result: usize): void;

@external("sluiceway:plugin/cache@0.1.0", "open")
export declare function cacheOpen(name: usize, nameSize: i32, scope: i32, result: usize): void;

@external("sluiceway:plugin/cache@0.1.0", "get")
export declare function cacheGet(
  cache: u32, keysOffsets: usize, keysCount: i32, keys: usize, keysSize: i32, result: usize,
): void;

@external("sluiceway:plugin/cache@0.1.0", "claim")
export declare function cacheClaim(
  cache: u32, keysOffsets: usize, keysCount: i32, keys: usize, keysSize: i32, result: usize,
): void;

@external("sluiceway:plugin/cache@0.1.0", "put")
export declare function cachePut(
  cache: u32,
  keysOffsets: usize,
  keysCount: i32,
  keys: usize,
  keysSize: i32,
  valuesOffsets: usize,
  valuesCount: i32,
  values: usize,
  valuesSize: i32,
  lifetime: u64,
  result: usize,
): void;

@external("sluiceway:plugin/cache@0.1.0", "delete")
export declare function cacheDelete(
  cache: u32, keysOffsets: usize, keysCount: i32, keys: usize, keysSize: i32, result: usize,
): void;

@external("sluiceway:plugin/cache@0.1.0", "destroy")
export declare function cacheDestroy(cache: u32, result: usize): void;

@external("sluiceway:plugin/index@0.1.0", "create")
export declare function indexCreate(result: usize): void;

@external("sluiceway:plugin/index@0.1.0", "append")
export declare function indexAppend(
  index: u32, valuesOffsets: usize, valuesCount: i32, values: usize, valuesSize: i32, result: usize,
): void;

@external("sluiceway:plugin/index@0.1.0", "put")
export declare function indexPut(
  index: u32,
  keysOffsets: usize,
  keysCount: i32,
  keys: usize,
  keysSize: i32,
  valuesOffsets: usize,
  valuesCount: i32,
  values: usize,
  valuesSize: i32,
  result: usize,
): void;

@external("sluiceway:plugin/index@0.1.0", "get-by-row")
export declare function indexGetByRow(index: u32, rows: usize, count: i32, result: usize): void;

@external("sluiceway:plugin/index@0.1.0", "get-by-key")
export declare function indexGetByKey(
  index: u32, keysOffsets: usize, keysCount: i32, keys: usize, keysSize: i32, result: usize,
): void;

@external("sluiceway:plugin/index@0.1.0", "rows")
export declare function indexRows(index: u32, result: usize): void;

@external("sluiceway:plugin/index@0.1.0", "destroy")
export declare function indexDestroy(index: u32, result: usize): void;

@external("sluiceway:plugin/spill@0.1.0", "budget")
export declare function spillBudget(result: usize): void;

@external("sluiceway:plugin/spill@0.1.0", "append")
export declare function spillAppend(bytes: usize, bytesSize: i32, result: usize): void;

@external("sluiceway:plugin/spill@0.1.0", "read")
export declare function spillRead(position: u64, length: u32, result: usize): void;

@external("sluiceway:plugin/clock@0.1.0", "now")
export declare function clockNow(): i64;

@external("sluiceway:plugin/clock@0.1.0", "elapsed")
export declare function clockElapsed(): i64;

@external("sluiceway:plugin/random@0.1.0", "bytes")
export declare function randomBytes(count: u32, result: usize): void;
