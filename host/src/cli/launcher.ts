#!/usr/bin/env node
// The command's entry. A worker takes as long to start as the program takes to load, so both happen at once.
import { join } from "node:path";
import { spawnAhead } from "../sandbox/spawn.ts";
import { launch } from "../support/launch.ts";

/** The build fills it in. */
declare const BUNDLE: string;

const plans = /^(run|convert|validate|preview|explain|task)$/.test(process.argv[2]);
if (plans) spawnAhead(join(__dirname, "worker.cjs"));
launch(join(__dirname, BUNDLE), plans);
