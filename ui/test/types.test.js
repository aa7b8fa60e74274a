// The page's types are a claim about the engine's JSON. The compiler checks it here, on real answers.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { build, directory, record, serve } from "./harness.js";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const cholesky = record("cholesky", [`${build}/examples/suite/cholesky`, 6]);
const questions = {
  start: "{ runs: T.Overview[]; diff: T.Diff }",
  "picture?from=0&to=90000000&width=4&mode=0&first=0&count=9&path=0&messages=1": "T.RawPicture",
  "task?process=0&task=20": "T.Task",
  "task?run=1&process=1&task=2": "T.Task",
  "range?from=0&to=9000000": "T.Summary",
  "predict?workers=2": "T.Forecast",
  "flame?scope=critical": "V.Flame",
  places: "{ places: V.Place[] }",
  loops: "V.LoopShares",
  "sql?ticket=1&query=select id, kernel from tasks limit 3": "V.SqlAnswer",
};

test("the engine's answers have the page's types", async () => {
  const server = await serve(cholesky, path("../../tests/traces/0.2.0/starpu-mpi"));
  const lines = [
    `import type * as T from ${JSON.stringify(path("../src/data/types"))};`,
    `import type * as V from ${JSON.stringify(path("../src/views/types"))};`,
    "type Frozen<X> = { readonly [K in keyof X]: Frozen<X[K]> };",
  ];
  try {
    for (const [i, [question, type]] of Object.entries(questions).entries()) {
      const answer = await (await fetch(server.url + question)).text();
      lines.push(`const a${i} = ${answer.trim()} as const;`, `export const t${i}: Frozen<${type}> = a${i};`);
    }
  } finally {
    await server.stop();
  }
  writeFileSync(`${directory}/answers.ts`, lines.join("\n"));
  const program = ts.createProgram([`${directory}/answers.ts`], { strict: true, lib: ["lib.es2022.d.ts"], types: [] });
  const problems = ts
    .getPreEmitDiagnostics(program)
    .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"));
  assert.deepEqual(problems, []);
});
