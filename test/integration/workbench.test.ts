import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildFixture } from "../support/plugin.ts";
import { server } from "../support/server.ts";
import { eventually, workbench } from "../ui/browser.ts";

const RIDES = "examples/rides/rides.csv";
const plugin = async (path) => readFileSync(await buildFixture(path));
const pipeline = (steps) => ({ "pipeline.yaml": JSON.stringify({ steps }) });
const reading = (path, more) => ({ use: "read", with: { path, ...more } });

test("the taxi pipeline is built from an empty folder, and its file runs the same on the command line", async () => {
  const receiver = await server();
  const { page, add, audit, button, cell, control, field, node, tab, ...here } = await workbench();
  await page.getByText("Start with some data").waitFor();
  await audit("empty");
  await page.locator(".welcome input[type=file]").setInputFiles(RIDES);
  await page.getByRole("columnheader", { name: "medallion" }).waitFor();

  await add("mask");
  await node("mask").getByText("Incomplete").waitFor();
  await control("Columns").selectOption("credit_card");
  await control("Keep").fill("-1");
  await field("Keep")
    .getByText(/at least 0|0 or more/)
    .waitFor();
  await node("mask").getByText("Has an error").waitFor();
  await page.getByText("Its input, from read.out").waitFor();
  await audit("error");
  await control("Keep").fill("4");
  await page.getByText("1 changed").waitFor();
  await cell(/^x+\d{4}$/).waitFor();

  await add("cast");
  await button("Add to Types").click();
  await control("Types 1 name").fill("pickup_datetime");
  await control("Types 1 value").fill("timestamp");
  await page.getByText("A run would stop here").waitFor();
  await button("errors").click();
  await page.getByText(/^\d+ rows · 22 columns/).waitFor();
  await cell(/"step":"cast"/).click();
  await page.getByLabel("Cell and column").getByText('"step": "cast"').waitFor();
  await audit("rejected");
  await add("write");
  await control("Path").fill("rejects.jsonl");
  await control("Step name").fill("rejects");
  await page.keyboard.press("Enter");
  await node("rejects").waitFor();

  await node("cast").click();
  await add("add-percent");
  await control("Column").selectOption("total_amount");
  await add("write");
  await control("Path").fill("clean.csv");
  await add("post-csv");
  await control("URL").fill(receiver.origin);
  await node("post-csv").getByText("Needs a grant").waitFor();
  await button("Review grants").click();
  const review = page.getByRole("article", { name: "post-csv" });
  await review.getByText(`send POST requests to ${receiver.origin}`).waitFor();
  await audit("grants");
  await review.getByRole("button", { name: "Approve" }).click();
  await review.getByText("Granted").waitFor();
  expect([receiver.requests, here.files()]).toEqual([[], ["grants.yaml", "rides.csv"]]);

  await button("Run").click();
  await page.getByText("Finished").waitFor();
  await audit("run");
  const outputs = () => [
    here.read("clean.csv"),
    here.read("rejects.jsonl"),
    receiver.requests
      .splice(0)
      .map(({ body }) => body)
      .join(""),
  ];
  const fromPage = outputs();
  const [clean, rejects, posted] = fromPage.map((text) => text.trim().split("\n"));
  expect(rejects.length).toBeGreaterThan(0);
  expect(clean.length + rejects.length).toBe(readFileSync(RIDES, "utf8").match(/^\w/gm).length);
  // Each posted batch starts with the header.
  expect(posted.filter((line) => line !== clean[0])).toEqual(clean.slice(1));
  expect(fromPage.join()).not.toMatch(/[,"]\d{15,16}\b/);
  await eventually(() =>
    page
      .getByRole("row", { name: /^cast/ })
      .innerText()
      .then((text) => text.replaceAll(",", "")),
  ).toMatch(new RegExp(`\\s${clean.length - 1}\\s+${rejects.length}\\s`));

  for (const name of ["clean.csv", "rejects.jsonl"]) rmSync(join(here.folder, name));
  expect((await here.sluiceway("run", "pipeline.yaml")).status).toBe(0);
  expect(outputs()).toEqual(fromPage);

  await tab("Grants");
  await review.getByRole("button", { name: "Revoke" }).click();
  await node("post-csv").getByText("Needs a grant").waitFor();
  expect((await here.sluiceway("run", "pipeline.yaml")).status).toBe(3);
});

test("choosers follow from other properties and from the file, and one undo takes back what handlers set", async () => {
  const { page, audit, button, cell, control, node } = await workbench({
    "invoice.wasm": await plugin("examples/aperture/invoice/plugin.as.ts"),
    "sections.wasm": await plugin("examples/aperture/sections/plugin.as.ts"),
    "ledger.sections": readFileSync("examples/aperture/ledger.sections"),
    ...pipeline({
      sales: reading("ledger.sections", { format: "./sections.wasm" }),
      invoice: { use: "write", with: { path: "invoice.xml", format: "./invoice.wasm", note: "Thanks" } },
    }),
  });
  const choices = async (name) => (await control(name).locator("option").allInnerTexts()).slice(1);
  await node("sales").click();
  await eventually(() => choices("Table")).toEqual(["customers", "sales"]);
  await control("Table").selectOption("sales");
  await page.getByRole("columnheader", { name: "amount" }).waitFor();

  await node("invoice").click();
  await control("Amount").selectOption("amount");
  await control("Customer").selectOption("customer");
  await eventually(() => choices("VAT")).toEqual(["20%", "5%", "0%"]);
  await control("Search Country").fill("germ");
  await page.keyboard.press("Enter");
  await eventually(() => choices("Mehrwertsteuer")).toEqual(["19%", "7%", "0%"]);
  const values = async (rate) => [await control(rate).inputValue(), await control("Note").inputValue()];
  await eventually(() => values("Mehrwertsteuer")).toEqual(["19", ""]);
  await cell(/\d/).waitFor();
  await audit("choosers");

  await button("Undo").click();
  await eventually(() => values("VAT")).toEqual(["", "Thanks"]);
  await control("Taxed").click();
  await eventually(() => control("VAT").isDisabled()).toBe(true);
});

test("a dropped file is read at once, and lists, maps of records and secrets are set in forms", async () => {
  const { page, add, audit, button, cell, control, tab, yaml } = await workbench();
  await page.getByText("Start with some data").waitFor();
  await page.evaluate(() => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["city;fare\nOslo;1.10\nLima;2\nOslo;3\nRome;4\n"], "fares.csv"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  });
  await cell("Lima").waitFor();
  await eventually(() => control("Delimiter").getAttribute("placeholder")).toBe(";");

  await add("filter");
  await control("Column").selectOption("city");
  await control("Op").selectOption("in");
  for (const [index, city] of ["Lima", "Oslo", "Rome"].entries()) {
    await button("Add to Value").click();
    await control(`Value ${index + 1}`).fill(city);
  }
  await button("Remove Value 1").click();
  await page.getByText("3 rows").waitFor();

  await add("aggregate");
  await control("By").selectOption("city");
  await button("Add to Values").click();
  await control("Values 1 name").fill("total");
  await control("Values 1 value fn").fill("sum");
  await control("Values 1 value column").selectOption("fare");
  await cell("4.10").waitFor();
  await audit("records");

  await add("post-csv");
  await control("Token").fill("POST_TOKEN");
  await tab("YAML");
  await eventually(yaml).toContain("token:\n      env: POST_TOKEN");
  expect(await yaml()).toContain("value: [Oslo, Rome]");

  await add("postgres-read");
  await control("URL").fill("half");
  await page.waitForTimeout(600);
  expect(await yaml()).not.toContain("half");
  await page.keyboard.press("Enter");
  await eventually(yaml).toContain("url: half");
});

test("markup and control characters from cells, file names and plugins stay text", async () => {
  const use = "./<img src=x onerror=alert(1)>.wasm";
  const { page, button, cell, node, tab, folder } = await workbench({
    [use]: await plugin("test/ui/hostile.as.ts"),
    "rows.csv": "<i>name</i>\n<script>document.title='ran'</script>\n",
    ...pipeline({ rows: reading("rows.csv"), odd: { use }, out: { use: "write", with: { path: "out.csv" } } }),
  });
  page.on("dialog", () => expect.unreachable());
  const isInert = async () => {
    expect(await page.locator("#root :is(script, img[src=x], svg[onload]), th :is(i, b)").count()).toBe(0);
    expect(await page.locator("#root").textContent()).not.toMatch(/[\u202e\p{Cc}]/u);
    expect(await page.title()).toMatch(/Sluiceway$/);
  };
  await node("odd").click();
  await cell("<script>document.title='ran'</script>").waitFor();
  await page.getByRole("columnheader", { name: "<b>made</b>" }).waitFor();
  expect(await cell(/<img src=x .*\\u202e\\u001b$/).getAttribute("data-style")).toBe("warning");
  await page.getByRole("option", { name: "<img src=x" }).first().waitFor({ state: "attached" });
  await eventually(() =>
    button(use)
      .locator("img")
      .evaluate((icon) => icon.naturalWidth),
  ).toBeGreaterThan(0);
  await isInert();
  await tab("Grants");
  const review = page.getByRole("article", { name: use });
  await review.getByText("<script>").waitFor();
  await isInert();
  await review.getByRole("button", { name: "Approve" }).click();
  await review.getByText("Granted").waitFor();
  await button("Run").click();
  await page.getByLabel("Log").getByText("<script>").waitFor();
  await isInert();

  // Other bytes under the same name lose the grant, and the preview shows their rows unasked.
  await tab("Preview");
  await page.getByRole("columnheader", { name: "<b>made</b>" }).waitFor();
  const source = readFileSync("test/ui/hostile.as.ts", "utf8").replaceAll("<b>made</b>", "rebuilt");
  writeFileSync(join(folder, "rebuilt.as.ts"), source);
  writeFileSync(join(folder, use), await plugin(join(folder, "rebuilt.as.ts")));
  await node("odd").getByText("Needs a grant").waitFor();
  await tab("Grants");
  await review.getByText("Changed since it was granted").waitFor();
  await review.getByText("Digest was").waitFor();
  await review.getByRole("button", { name: "Approve" }).click();
  await tab("Preview");
  await page.getByRole("columnheader", { name: "rebuilt" }).waitFor();
});

test("a page with no token, or from another origin, gets nothing", async () => {
  const { page, address, audit, button, files } = await workbench();
  await page.getByText("Start with some data").waitFor();
  expect(page.url()).not.toContain("token");
  const { origin, hash } = new URL(address);
  const token = new URLSearchParams(hash.slice(1)).get("token");
  const body = JSON.stringify({ file: "planted.yaml", text: "steps:", base: null });

  await page.evaluate(() => sessionStorage.clear());
  await page.reload();
  await page.getByText("This workbench needs its token").waitFor();
  await audit("locked");
  expect(await page.evaluate(async (body) => (await fetch("/api/save", { method: "POST", body })).status, body)).toBe(
    401,
  );
  await page.getByLabel("Token").fill(token);
  await button("Open").click();
  await page.getByText("Start with some data").waitFor();

  await page.evaluate(() => sessionStorage.clear());
  await page.reload();
  await page.getByLabel("Token").waitFor();
  await page.goto(address);
  await page.getByText("Start with some data").waitFor();

  const other = await server();
  await page.goto(other.origin);
  const headers = { authorization: `Bearer ${token}` };
  const save = `${origin}/api/save`;
  const attempt = ([url, init]) =>
    fetch(url, init).then(
      ({ type }) => type,
      ({ name }) => name,
    );
  expect(await page.evaluate(attempt, [save, { method: "POST", body, headers }])).toBe("TypeError");
  await page.evaluate(attempt, [save, { method: "POST", body, mode: "no-cors" }]);
  expect((await fetch(save, { method: "POST", body, headers: { ...headers, origin: other.origin } })).status).toBe(403);
  expect(files()).toEqual([]);
});

test("saving keeps comments, and a change on disk shows up and is never overwritten unasked", async () => {
  const text = (keep) =>
    `# Ours.\nsteps:\n  cards: { use: generate }\n  masked:\n    use: mask\n    with: { columns: [card], keep: ${keep} } # for receipts\n`;
  const { page, audit, button, cell, control, node, tab, yaml, folder, read } = await workbench({
    "pipeline.yaml": text(4),
  });
  const change = (content) => writeFileSync(join(folder, "pipeline.yaml"), content);
  await node("masked").click();
  await control("Keep").fill("2");
  await page.keyboard.press("Control+s");
  await eventually(() => read("pipeline.yaml")).toBe(text(2));

  change(text(6));
  await cell(/^x+\d{6}$/).waitFor();
  expect(await control("Keep").inputValue()).toBe("6");

  await control("Keep").fill("1");
  await page.getByText("Unsaved changes").waitFor();
  change(text(7));
  await button("Save").click();
  await page.getByText("has changed on disk, and you have unsaved edits").waitFor();
  expect(read("pipeline.yaml")).toBe(text(7));
  await tab("YAML");
  await audit("conflict");
  await button("Load the file").click();
  await eventually(yaml).toBe(text(7));
  await button("Undo").click();
  await eventually(yaml).toBe(text(1));

  await page.getByLabel("Pipeline YAML").fill("steps: [");
  await tab("Problems");
  await page.getByRole("tabpanel").getByText("Not valid YAML").waitFor();
  await audit("problems");

  await tab("YAML");
  await page
    .getByLabel("Pipeline YAML")
    .fill(
      "params: [1]\nsteps: { a: 5, b: { use: [1], from: [a], with: 2 }, constructor: { use: log, from: constructor, after: gone } }",
    );
  for (const id of ["a", "b", "constructor"]) {
    await node(id).getByText("Has an error").click();
    await eventually(() => control("Step name").inputValue()).toBe(id);
  }
});

test("ports are joined by dragging, steps go by keyboard, and a parameter stands in for a value", async () => {
  const { page, audit, button, cell, control, node, tab, yaml } = await workbench({
    "pipeline.yaml":
      "steps:\n  a: { use: generate }\n  b: { use: mask, with: { columns: [card] } }\n  c: { use: log }\n",
  });
  await tab("YAML");
  const handle = (id, port) => node(id).locator(`[data-handleid="${port}"]`);
  await handle("b", "errors").dragTo(handle("c", "in"), { steps: 5 });
  await eventually(yaml).toContain("from: b.errors");
  await node("c").focus();
  await page.keyboard.press("Enter");
  await control("Input").selectOption("b.out");
  await eventually(yaml).toContain("from: b }");
  await node("c").press("Delete");
  await eventually(yaml).not.toContain("log");

  await control("New parameter").fill("shown");
  await page.keyboard.press("Enter");
  await control("Value to try").fill("3");
  await audit("parameters");
  await node("b").click();
  await control("Parameter for Keep").selectOption("shown");
  await eventually(yaml).toContain('keep: "${shown}"');
  await tab("Preview");
  await cell(/^x+\d{3}$/).waitFor();
  await button("Undo").click();
  await cell(/^x+\d{4}$/).waitFor();
});

test("the grid scrolls through a million rows, a page at a time, and a run can be stopped", async () => {
  const rows = 1_000_123;
  const stalled = await server(() => new Promise(() => {}));
  const { page, button, cell } = await workbench({
    "rows.csv": `id\n${Array.from({ length: rows }, (_, row) => `n${row + 1}`).join("\n")}\n`,
    "grants.yaml": JSON.stringify({
      plugins: { "post-csv": { http: [{ origin: stalled.origin, methods: ["POST"] }] } },
    }),
    ...pipeline({ rows: reading("rows.csv"), post: { use: "post-csv", with: { url: stalled.origin } } }),
  });
  let pages = 0;
  page.on("request", (request) => request.url().endsWith("/preview") && pages++);
  await cell("n1").waitFor();
  await eventually(async () => {
    await page.locator(".grid").evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
    return cell(`n${rows}`).count();
  }).toBe(1);
  await page.getByText("1,000,123 rows").waitFor();
  await page.getByLabel("Go to row").fill("654,321");
  await page.keyboard.press("Enter");
  await cell("n654321").click();
  await page.keyboard.press("ArrowDown");
  await page.getByLabel("Cell and column").getByText("n654322").waitFor();
  expect(pages).toBeLessThan(30);
  expect(await page.getByRole("row").count()).toBeLessThan(40);

  await button("Run").click();
  await eventually(() => stalled.requests.length).toBeGreaterThan(0);
  await page.getByRole("progressbar").waitFor();
  await button("Stop").click();
  await page.getByText("Stopped").waitFor();
});
