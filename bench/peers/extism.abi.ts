// The part of Extism's host interface that a plugin needs to take bytes and give bytes.
@external("extism:host/env", "input_length")
export declare function inputLength(): u64;

@external("extism:host/env", "input_load_u64")
export declare function loadWord(offset: u64): u64;

@external("extism:host/env", "alloc")
export declare function allocate(length: u64): u64;

@external("extism:host/env", "store_u64")
export declare function storeWord(address: u64, word: u64): void;

@external("extism:host/env", "output_set")
export declare function setOutput(address: u64, length: u64): void;
