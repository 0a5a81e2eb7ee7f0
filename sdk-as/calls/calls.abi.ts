@external("sluiceway:plugin/calls@0.1.0", "call")
export declare function call(name: usize, nameSize: i32, phase: i32, batch: usize, size: i32, result: usize): void;
