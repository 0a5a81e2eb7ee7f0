// What `import … from "sluiceway/sdk/std"` gives: the functions behind expressions. docs/sdk-as.md is the reference.
export * from "./calendar";
export * from "./clusters";
export * from "./digest";
export * from "./encoding";
export * from "./json";
export * from "./regex/index";
export * from "./text";
export * from "./time-format";
export * from "./url";
export * from "./zone";
