// Traces that are written here, so that their flaws and names are the same on every machine. Times are microseconds.
import { writeTrace } from "./harness.js";

/** A host thread and one GPU, as PyTorch's profiler reports them. */
class GpuProgram {
  events = [];
  now = 0;
  free = {};
  calls = 0;

  slice(cat, name, ts, dur, place, args) {
    this.events.push({ ph: "X", cat, name, ts: 1e6 + ts, dur, ...place, args });
  }

  call(name, until = 0) {
    const begin = this.now;
    this.now = Math.max(begin + 5, until);
    this.slice("cuda_runtime", name, begin, this.now - begin, { pid: 50, tid: 50 }, { correlation: ++this.calls });
  }

  onDevice(category, name, begin, length, stream, more) {
    const args = { device: 0, stream, correlation: this.calls, ...more };
    this.slice(category, name, begin, length, { pid: 0, tid: stream }, args);
    this.free[stream] = begin + length;
  }

  launch(name, length, stream = 7) {
    this.call("cudaLaunchKernel");
    this.onDevice("kernel", name, Math.max(this.now + 3, (this.free[stream] ?? 0) + 1), length, stream);
  }

  copyPageable(length) {
    const begin = Math.max(this.now + 8, (this.free[7] ?? 0) + 1);
    this.call("cudaMemcpyAsync", begin + length + 2);
    this.onDevice("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", begin, length, 7, { bytes: 12e6 });
  }

  wait() {
    this.call("cudaDeviceSynchronize", Math.max(...Object.values(this.free)) + 2);
  }

  work(length) {
    this.slice("cpu_op", "prepare", this.now, length, { pid: 50, tid: 50 }, {});
    this.now += length;
  }
}

export function gpuTrace(name, rounds, round) {
  const program = new GpuProgram();
  for (let i = 0; i < rounds; i++) round(program);
  program.wait();
  return writeTrace(`${name}.json`, { traceEvents: program.events });
}

/** Hosts that each send to the next; the last sends to a switch, which has no state. `colours` has the stated colour of each state. */
export function pajeTrace(name, colours) {
  const definitions = {
    DefineContainerType: "Alias string, Type string, Name string",
    DefineStateType: "Alias string, Type string, Name string",
    DefineEntityValue: "Alias string, Type string, Name string, Color color",
    DefineLinkType: "Alias string, Type string, StartContainerType string, EndContainerType string, Name string",
    CreateContainer: "Time date, Alias string, Type string, Container string, Name string",
    PushState: "Time date, Type string, Container string, Value string",
    PopState: "Time date, Type string, Container string",
    StartLink: "Time date, Type string, Container string, Value string, StartContainer string, Key string",
    EndLink: "Time date, Type string, Container string, Value string, EndContainer string, Key string",
  };
  const lines = Object.entries(definitions).flatMap(([verb, fields], i) => [
    `%EventDef Paje${verb} ${i}`,
    ...fields.split(", ").map((field) => `% ${field}`),
    "%EndEventDef",
  ]);
  lines.push("0 H 0 Host", "1 S H State", "3 L 0 H H Link", "4 0 switch H 0 switch");
  colours.forEach((colour, i) => lines.push(`2 v${i} S state${i} "${colour}"`, `4 0 h${i} H 0 host${i}`));
  // Each host has its first state only after the link to it.
  colours.forEach((_, i) => {
    lines.push(`5 ${i} S h${i} v${i}`, `6 ${i + 0.5} S h${i}`);
    if (i + 1 < colours.length) lines.push(`7 ${i + 0.5} L 0 m h${i} k${i}`, `8 ${i + 1} L 0 m h${i + 1} k${i}`);
    else lines.push(`7 ${i + 0.5} L 0 m h${i} k${i}`, `8 ${i + 1} L 0 m switch k${i}`);
  });
  return writeTrace(name, `${lines.join("\n")}\n`);
}
