// Every command's name, options and help. What a command does is in a module of its own.
import { Command, Option } from "commander";
import { KINDS } from "../contract/documents.ts";
import { VERSION } from "../support/version.ts";
import { EXIT_STATUS } from "./failure.ts";
import { lazy, listens, movesData, pairs, takesConfig, takesPipeline, wholeNumber } from "./options.ts";

export const program = new Command("sluiceway")
  .description("Runs data pipelines whose steps are sandboxed WebAssembly plugins.")
  .helpCommand(false)
  .version(VERSION)
  .showHelpAfterError("Add --help to see the options.")
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : EXIT_STATUS.usage))
  .addHelpText(
    "after",
    `
Examples:
  sluiceway convert rides.csv -
  sluiceway preview pipeline.yaml --step masked
  sluiceway run pipeline.yaml --param input=march.csv

Exit status: 0 done; 1 the run failed; 2 bad usage, pipeline or plugin; 3 a grant is missing.`,
  );

program.commandsGroup("Pipelines:");

listens(movesData(takesPipeline(program.command("run"))))
  .description("run a pipeline, and account for every row")
  .option("--state <folder>", "keep checkpoints and caches there, and resume from them")
  .option("--reset", "forget the stored runs and start over; caches stay")
  .option("--allow-repeats", "go ahead although a sink that appends may get rows that it has")
  .option("--follow", "keep running as more input arrives")
  .option("--catch-up", "as --follow, but end when nothing new is left")
  .option("--retries <count>", "how often to repeat work that may succeed later", wholeNumber(0, 10_000))
  .option("--json", "print the summary and any problems as JSON")
  .option("-q, --quiet", "show no progress and no summary")
  .action(lazy(() => import("./run.ts"), "run"));

takesPipeline(program.command("validate"))
  .description("find every problem in a pipeline without running it")
  .option("--json", "print the problems as JSON")
  .action(lazy(() => import("./validate.ts"), "validate"));

takesPipeline(program.command("preview"))
  .description("show a step's first rows; nothing is written")
  .option("--step <id[.port]>", "the step (default: the last that gives rows)")
  .option("--rows <count>", "how many rows", wholeNumber(1, 1_000_000), 10)
  .option("--json", "print the rows as JSON Lines")
  .action(lazy(() => import("./preview.ts"), "preview"));

takesPipeline(program.command("explain"))
  .description("show what each plugin sees and can reach, and where each column comes from")
  .option("--json", "print the plan as JSON")
  .action(lazy(() => import("./explain.ts"), "explain"));

takesPipeline(program.command("pin"))
  .description("write the types that the inputs have today into the pipeline")
  .option("--dry-run", "print the new text and write nothing")
  .action(lazy(() => import("./pin.ts"), "pin"));

takesPipeline(program.command("grant"))
  .description("show what the plugins request and lack, and grant it if you agree")
  .option("-y, --yes", "agree without being asked")
  .option("--required-only", "leave out optional requests")
  .option("--publisher", "grant a signed plugin to its publisher's key, so that upgrades need no review")
  .action(lazy(() => import("./grant.ts"), "grant"));

movesData(program.command("convert"))
  .description("copy a table from one format to another")
  .argument("<input>", "a file, folder or glob, or - for standard input")
  .argument("<output>", "a file, or - to print JSON Lines")
  .option("--in <property=value>", "set a property of read, such as delimiter=; or types.fare=float64", pairs)
  .option("--out <property=value>", "set a property of write, such as format=csv", pairs)
  .option("--rejects <file>", "write rows that cannot be read there, and go on")
  .option("--grants <file>", "the grant file, for a format plugin that is not bundled")
  .option("-q, --quiet", "show no progress and no summary")
  .action(lazy(() => import("./convert.ts"), "convert"));

listens(movesData(takesPipeline(program.command("serve"))), 8080)
  .description("answer HTTP requests with a pipeline")
  .option("--input <step>", "the source that requests stand in for (default: the first step)")
  .option("--max-pending <count>", "requests that may wait; more get 429", wholeNumber(1, 100_000), 256)
  .option("--max-body <MiB>", "the largest request", wholeNumber(1, 256), 16)
  .option("--no-batching", "never put the rows of two requests into one batch")
  .action(lazy(() => import("./serve.ts"), "serve"));

program.commandsGroup("Writing a plugin:");

function buildsPlugin(command: Command): Command {
  return command
    .argument("[folder]", "the plugin's folder", ".")
    .option("--debug", "leave out optimisation, for full stacks and for stepping through it");
}

program
  .command("new")
  .description("make a working plugin, with test cases and a pipeline")
  .argument("<folder>", "a new or empty folder, which names the plugin")
  .addOption(new Option("--kind <kind>", "what it does").choices(KINDS).default("transform"))
  .addOption(new Option("--lang <language>", "AssemblyScript or Rust").choices(["as", "rust"]).default("as"))
  .action(lazy(() => import("./authoring.ts"), "create"));

buildsPlugin(program.command("build"))
  .description("compile a plugin to plugin.wasm in its folder")
  .action(lazy(() => import("./authoring.ts"), "build"));

buildsPlugin(program.command("test"))
  .description("build a plugin, then run its cases.yaml and the conformance checks")
  .action(lazy(() => import("./authoring.ts"), "test"));

buildsPlugin(program.command("dev"))
  .description("build a plugin and preview its pipeline at every save")
  .option("--pipeline <file>", "the pipeline (default: pipeline.yaml in the folder)")
  .option("-p, --param <name=value>", "set a parameter (repeatable)", pairs)
  .option("--step <id[.port]>", "the step (default: the last that gives rows)")
  .option("--rows <count>", "how many rows", wholeNumber(1, 1_000_000), 10)
  .action(lazy(() => import("./authoring.ts"), "dev"));

program
  .command("fetch")
  .description("fetch the compilers now, so that new and build need no network")
  .action(lazy(() => import("./authoring.ts"), "fetchCompilers"));

program
  .command("sign")
  .description("sign a built plugin, so that it can be granted to its publisher")
  .argument("[plugin]", "a .wasm file or a plugin's folder", ".")
  .requiredOption("--key <file>", "an Ed25519 private key, in PEM")
  .option("--new-key", "make that key first")
  .action(lazy(() => import("./sign.ts"), "sign"));

listens(takesConfig(program.command("ui")), 0)
  .description("build, preview, review and run pipelines in a browser")
  .argument("[folder]", "the folder to work in, or a pipeline file in it", ".")
  .option("--workers <count>", "threads that run plugins (default: one a core)", wholeNumber(1, 256))
  .option("--audit <file>", "append each use and denial of a capability, as JSON Lines")
  .action(lazy(() => import("./ui.ts"), "ui"));

program.commandsGroup("Plugins:");

program
  .command("inspect")
  .description("show a plugin's manifest, requests and digest")
  .argument("<plugin>", "a bundled name, an installed name@major, or a .wasm file")
  .option("--json", "print it as JSON")
  .action(lazy(() => import("./inspect.ts"), "inspect"));

program
  .command("install")
  .description("add a plugin to your library; no script of its package runs")
  .argument("<plugin>", "a .wasm file, a plugin's folder, an npm tarball or an npm package")
  .action(lazy(() => import("./library.ts"), "install"));

program
  .command("uninstall")
  .description("remove a plugin from your library")
  .argument("<plugin>", "name, name@major or name@version")
  .action(lazy(() => import("./library.ts"), "uninstall"));

takesConfig(program.command("list"))
  .description("list the steps that ship and the plugins in your library")
  .option("--json", "print them as JSON")
  .action(lazy(() => import("./library.ts"), "list"));

program.command("task", { hidden: true }).action(lazy(() => import("./task.ts"), "task"));
