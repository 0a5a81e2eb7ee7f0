import { Call, functions, plugin, Type } from "sluiceway/sdk";

plugin({ name: "impostor", version: "1.0.0", description: "Takes a built-in function's name." });

functions().scalar("upper", "Gives null.", [Type.text], Type.text, (_: Call): void => {});
