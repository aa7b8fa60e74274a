import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { after, test } from "node:test";
import { build, record, serve, taskscope } from "./harness.js";

const trace = record("trace", [`${build}/examples/suite/cholesky`, 20]);
const server = await serve(trace);
const { port, origin } = new URL(server.url);
after(server.stop);

function statusOf(url, options = {}) {
  return new Promise((resolve, reject) => {
    request(url, { agent: false, ...options }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end();
  });
}

test("it listens on loopback alone, and says how to tunnel", () => {
  const hexPort = Number(port).toString(16).toUpperCase().padStart(4, "0");
  const listeners = readFileSync(`/proc/${server.pid}/net/tcp`, "utf8").match(
    new RegExp(`\\w{8}(?=:${hexPort} 00000000:0000 0A)`, "g"),
  );
  assert.deepEqual(listeners, ["0100007F"]);
  assert.ok(server.output.includes(`-L ${port}:127.0.0.1:${port} `));
});

test("it needs the token, and a Host that names this machine", async () => {
  assert.equal(await statusOf(server.url), 200);
  assert.equal(await statusOf(server.url, { headers: { host: "localhost:9999" } }), 200);
  assert.equal(await statusOf(server.url, { headers: { host: "localhost.example" } }), 403);
  for (const path of ["/", "/start", `/${"0".repeat(32)}/start`]) assert.equal(await statusOf(origin + path), 403);
});

test("a bad request gets a 4xx", async () => {
  const picture = "picture?from=0&to=1000&width=10&mode=0&first=0&count=1";
  assert.equal(await statusOf(server.url + picture), 200);
  const changes = [
    ["to=1000", "to=0"],
    ["width=10", "width=1e9"],
    ["mode=0", "mode=9"],
    ["first=0", "first=-1"],
    ["count=1", "count=999999"],
    ["from=0", "run=1"],
  ];
  for (const [good, bad] of changes) assert.equal(await statusOf(server.url + picture.replace(good, bad)), 400, bad);
  for (const path of [
    "predict?workers=0",
    "step?path=0&step=99999",
    "step?path=2&step=0",
    "range?from=5&to=5",
    "start?window_from=0&window_to=9",
    "task-at?lane=99&time=0&reach=0",
  ])
    assert.equal(await statusOf(server.url + path), 400, path);
  for (const path of ["task?process=0&task=99999", "nothing"])
    assert.equal(await statusOf(server.url + path), 404, path);
  assert.equal(await statusOf(server.url, { method: "DELETE" }), 405);
});

test("a port that is taken, or a file that cannot be written, is an error", () => {
  assert.throws(() => taskscope("view", trace, "--port", port), /cannot listen/);
  assert.throws(() => taskscope("report", trace, "-o", "no/such/run.html"), /cannot write no\/such\/run.html/);
});
