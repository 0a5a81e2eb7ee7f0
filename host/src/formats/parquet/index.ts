export { probe } from "./read.ts";
export { warm } from "./threads.ts";
export { writer } from "./write.ts";
