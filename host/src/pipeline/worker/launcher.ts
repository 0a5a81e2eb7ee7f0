import { join } from "node:path";
import { launch } from "../../support/launch.ts";

/** The build fills it in. */
declare const BUNDLE: string;

launch(join(__dirname, BUNDLE));
