import type { FormState, Property, PropertyType, Value } from "../../src/contract/documents.ts";
import type { Catalog, Written } from "../../src/server/workbench/api.ts";
import type { Problem } from "../../src/support/errors.ts";
import { isMapping } from "../../src/support/plain.ts";
import { Field, useParamNames } from "../controls/field.tsx";
import type { Hints } from "../controls/props.ts";
import { useCatalog, useOutline } from "../state/queries.ts";
import { setProperty } from "../state/steps.ts";
import type { Step } from "../state/wiring.ts";
import { mappingOf, valueAt } from "../state/written.ts";
import { Section } from "./section.tsx";

type Live = Property & FormState;

const TYPES = ["text", "int64", "float64", "decimal(10,2)", "bool", "date", "time", "timestamp", "json", "infer"];
/** Of `read` and `write`, what most pipelines leave alone. It goes last, folded. */
const SELDOM = new Set([
  "tags",
  "locale",
  "time-zone",
  "pattern",
  "file-column",
  "settle",
  "partition-by",
  "roll-size",
  "roll-time",
]);
/** Other host steps reach servers with no grant in the way, and half an address must never be sent a password. */
const LOCAL = new Set(["read", "write", "cast", "sql"]);
const [USUAL, MORE] = ["Properties", "More properties"];

export function Properties({ step, properties, problems }: { step: Step; properties: Live[]; problems: Problem[] }) {
  const catalog = useCatalog();
  const params = useParamNames();
  const inputs = useInputColumns(step);
  const columns = (Object.values(inputs)[0] ?? step.view?.outputs[0]?.columns)?.map(({ name }) => name);
  const hosted = catalog?.entries.some(({ use, host }) => host && use === step.use);
  const hintsFor = (name: string): Hints =>
    hosted && (name === "types" || name === "tags")
      ? { keys: columns, values: name === "types" ? TYPES : undefined }
      : { inputs };

  const shown = properties.map((property) =>
    step.use === "read" || step.use === "write" ? forFiles(property, step, catalog) : property,
  );
  const rank = ({ order, group }: Live): number =>
    group === MORE ? Number.MAX_VALUE : (order ?? Number.MAX_SAFE_INTEGER);
  const groups = Map.groupBy(
    shown.toSorted((a, b) => rank(a) - rank(b)),
    ({ group }) => group ?? USUAL,
  );
  const written = (name: string): Written => valueAt(step.keys, ["with", name]);

  const sections = [...groups].sort(([a], [b]) => Number(b === USUAL) - Number(a === USUAL));
  return sections.map(([title, members]) => (
    <Section key={title} title={title} closed={title === MORE && members.every(({ name }) => written(name) === null)}>
      {members.map((property) => (
        <Field
          key={property.name}
          property={property}
          value={written(property.name)}
          hints={hintsFor(property.name)}
          params={params}
          patient={hosted && !LOCAL.has(step.use)}
          problems={problems.filter((problem) => problem.property === property.name)}
          send={(value) => setProperty(step.id, property.name, value, property.watched === true)}
        />
      ))}
    </Section>
  ));
}

export function useInputColumns({ links }: Step): NonNullable<Hints["inputs"]> {
  const views = useOutline().data?.steps;
  return Object.fromEntries(
    links.flatMap(({ input, step, port }) => {
      const columns = views?.find(({ id }) => id === step)?.outputs.find(({ name }) => name === port)?.columns;
      return columns ? [[input, columns]] : [];
    }),
  );
}

/** What is written but not declared gets a field too, so that it can be mended or removed. */
export function withStrays(declared: Live[], { keys }: Step): Live[] {
  const typeOf = (value: Written): PropertyType => {
    if (Array.isArray(value)) return { kind: "list", item: typeOf(value[0]) };
    return isMapping(value) ? { kind: "map", value: typeOf(Object.values(mappingOf(value))[0]) } : { kind: "text" };
  };
  const strays = Object.entries(mappingOf(keys.with)).filter(
    ([name]) => !declared.some((known) => known.name === name),
  );
  return [...declared, ...strays.map(([name, value]) => ({ name, ...typeOf(value) }))];
}

/** `read` and `write` take plain text for what the page can offer: files, formats, and the tables that a parser found. */
function forFiles(property: Live, { use, view }: Step, catalog: Catalog | undefined): Live {
  const { name } = property;
  const { tables, ...found } = view?.found ?? {};
  const choosing = (values: string[]): Live => ({
    ...known,
    kind: "choice",
    choices: values.map((value) => ({ value })),
  });
  const known = Object.hasOwn(found, name) ? { ...property, default: found[name] as Value } : property;
  if (name === "path" && use === "read") return { ...property, kind: "file", help: "A file, a folder or a glob." };
  if (name === "path") return { ...property, help: "The file to write. Its extension picks the format." };
  if (name === "format")
    return {
      ...choosing(catalog?.formats[use === "read" ? "parser" : "exporter"] ?? []),
      default: "By extension",
      help: undefined,
    };
  if (name === "table" && Array.isArray(tables)) return choosing(tables);
  if (SELDOM.has(name)) return { ...property, group: MORE };
  return { ...known, reshapes: use === "read" && property.reshapes };
}
