// AssemblyScript's types in sdk-as/formats/header, which the host shares with the CSV plugin.
type i32 = number;
type f64 = number;
type bool = boolean;
