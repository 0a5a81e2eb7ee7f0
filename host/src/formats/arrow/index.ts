export { probe } from "./read.ts";
export { writer } from "./write.ts";
