// Real traces, the real server and a real browser.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const build = process.env.TASKSCOPE_BUILD ?? fileURLToPath(new URL("../../build", import.meta.url));
const program = join(build, "bin/taskscope");
export const directory = mkdtempSync(join(tmpdir(), "taskscope-ui-"));
process.setMaxListeners(0);
process.on("exit", () => rmSync(directory, { recursive: true }));

export function taskscope(...words) {
  return execFileSync(program, words.map(String), {
    cwd: directory,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 1 << 28,
  });
}

export function ask(...words) {
  return JSON.parse(taskscope(...words, "--json"));
}

export function record(name, command, threads = 4, { settings = {}, options = [] } = {}) {
  const env = {
    ...process.env,
    OMP_NUM_THREADS: threads,
    OMP_WAIT_POLICY: "passive",
    OMP_STACKSIZE: "256K",
    OPENBLAS_NUM_THREADS: 1,
    STARPU_NCPU: threads,
    STARPU_NOPENCL: 0,
    STARPU_WORKERS_NOBIND: 1,
    STARPU_HOME: directory,
    ...settings,
  };
  try {
    execFileSync(program, ["run", "-q", ...options, "-o", name, "--", ...command.map(String)], {
      cwd: directory,
      env,
      stdio: "ignore",
    });
  } catch (error) {
    // Some programs are meant to be killed.
    if (error.signal !== "SIGKILL") throw error;
  }
  return name;
}

const mpiLauncher = ["mpirun.mpich", "-localhost", "127.0.0.1", "-genv", "UCX_TLS", "self,sm"];

/** The words that record `command` as a job of MPICH. */
export function jobWords(name, ranks, command) {
  return [...mpiLauncher, "-np", ranks, program, "run", "-q", "-o", name, "--", ...command].map(String);
}

export function recordJob(name, ranks, command) {
  const [launcher, ...words] = jobWords(name, ranks, command);
  execFileSync(launcher, words, { cwd: directory, stdio: "ignore" });
  return name;
}

/** Whether this kernel's policy allows sampling. No package can change that. */
export function maySample() {
  return spawnSync(`${build}/tests/sampling/forbid_sampling`, ["probe"]).status === 0;
}

export function writeTrace(name, content) {
  writeFileSync(join(directory, name), typeof content === "string" ? content : JSON.stringify(content));
  return name;
}

export async function serve(...traces) {
  const server = spawn(program, ["view", ...traces.map(String)], {
    cwd: directory,
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.on("exit", () => server.kill());
  const [output] = await once(server.stdout, "data");
  const stop = async () => {
    if (server.exitCode === null && server.kill()) await once(server, "exit");
  };
  return { url: /http:\S+/.exec(output)[0], output: String(output), pid: server.pid, stop };
}

export async function report(...words) {
  const file = join(mkdtempSync(join(directory, "report-")), "run.html");
  taskscope("report", ...words, "-o", file);
  return { url: `file://${file}`, stop: async () => {} };
}

export function launchBrowser() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-background-networking"] });
}

/** A laptop-sized page. `page.problems` collects console errors, and requests to anywhere else. */
export async function open(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, ...options });
  page.setDefaultTimeout(30_000);
  page.problems = [];
  page.on("console", (message) => message.type() === "error" && page.problems.push(message.text()));
  page.on("pageerror", (error) => page.problems.push(String(error)));
  page.on("request", (request) => {
    if (!request.url().startsWith(url.split("#")[0]) && !/^(data|blob):/.test(request.url()))
      page.problems.push(request.url());
  });
  await page.goto(url);
  await settled(page);
  return page;
}

export async function settled(page) {
  await page.locator(".timeline, main > .outline").first().waitFor();
  await page.locator('.timeline[aria-busy="true"]').first().waitFor({ state: "detached" });
}
