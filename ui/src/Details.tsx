// The tabs below the timeline. A new one is a row of the table.
import type { JSX } from "preact";
import { Compare } from "./panels/Compare";
import { Kernels } from "./panels/Kernels";
import { Neighbourhood } from "./panels/Neighbourhood";
import { RangePanel } from "./panels/RangePanel";
import { Ranks } from "./panels/Ranks";
import { RunInfo } from "./panels/RunInfo";
import { Scaling } from "./panels/Scaling";
import { TaskPanel } from "./panels/TaskPanel";
import type { Session } from "./session";
import { Efficiency } from "./views/Efficiency";
import { Functions } from "./views/Functions";
import { History } from "./views/History";
import { Loops } from "./views/Loops";
import { SourceLines } from "./views/SourceLines";
import { Sql } from "./views/Sql";
import { Sweep } from "./views/Sweep";

/** Gives the tab's content, or nothing if this run has no such tab. Only the current tab's is mounted. */
type Tab = (session: Session, search: string) => JSX.Element | null | undefined | false;

const hint = (words: string): JSX.Element => <p class="faint">{words}</p>;
const noTask = "Click a task on the timeline, or search for one.";

const tabs: Record<string, Tab> = {
  Sweep: (session) => session.source.series === "sweep" && <Sweep session={session} />,
  History: (session) => session.source.series === "history" && <History session={session} />,
  Kernels: (session, search) => <Kernels session={session} search={search} />,
  Loops: (session) => session.run.overview.summary.loops.length > 0 && <Loops session={session} />,
  Functions: (session) => <Functions session={session} />,
  Source: (session) => <SourceLines session={session} />,
  Task: (session) => (session.task ? <TaskPanel session={session} task={session.task} /> : hint(noTask)),
  Graph: (session) => (session.task ? <Neighbourhood session={session} task={session.task} /> : hint(noTask)),
  Range: (session) =>
    session.selection ? (
      <RangePanel session={session} range={session.selection} />
    ) : (
      hint("Drag across the timeline to select a stretch of time.")
    ),
  Efficiency({ run }) {
    const { efficiency } = run.overview.summary;
    return efficiency.parallel !== null && <Efficiency efficiency={efficiency} />;
  },
  Scaling: (session) => <Scaling session={session} />,
  Run: (session) => <RunInfo session={session} />,
  Ranks(session) {
    const job = session.run.overview.summary.communication;
    return job && <Ranks session={session} job={job} />;
  },
  Compare: ({ source: { diff } }) => diff && <Compare diff={diff} />,
  SQL: (session) => <Sql session={session} />,
};

export function Details({ session, search }: { session: Session; search: string }): JSX.Element {
  const contents = Object.entries(tabs).map(([name, tab]) => ({ name, content: tab(session, search) }));
  const present = contents.filter(({ content }) => content);
  const current = present.find(({ name }) => name === session.state.tab) ?? present[0];
  return (
    <section class="details">
      <div role="tablist">
        {present.map(({ name }) => (
          <button role="tab" aria-selected={name === current.name} onClick={() => session.update({ tab: name })}>
            {name}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-label={current.name} key={current.name}>
        {current.content}
      </div>
    </section>
  );
}
