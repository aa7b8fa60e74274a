import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { countOf } from "../format";
import type { Session } from "../session";
import type { SqlAnswer } from "./types";

const example = "SELECT id, kernel, worker, duration_ns, slack_ns, delay_cause\nFROM tasks ORDER BY duration_ns DESC LIMIT 20";

/** What the server takes in one URL. */
const longestQuery = 7000;

/** So that the rows are still there after a look at a task. */
const lastAnswers = new WeakMap<object, { query: string; answer: SqlAnswer }>();

function Rows({ session, answer }: { session: Session; answer: SqlAnswer }): JSX.Element {
  const { state } = session;
  return (
    <table class="data rows">
      <caption>
        {answer.is_cut ? "The first " : ""}
        {countOf(answer.rows.length, "row")}
        {answer.is_cut ? "; `taskscope sql` gives them all." : "."}{" "}
        {answer.tasks.some(Boolean) && "A click on a row selects its task."}
      </caption>
      <thead>
        <tr>
          {answer.columns.map((name, i) => (
            <th class={typeof answer.rows[0]?.[i] === "number" ? "number" : ""}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {answer.rows.map((row, i) => {
          const [process, task] = answer.tasks[i] ?? [0, 0];
          const select = (): void => (task ? session.openTask(task, { process, also: { tab: "SQL" } }) : undefined);
          return (
            <tr
              tabIndex={task ? 0 : undefined}
              aria-selected={task > 0 && task === state.task && process === state.process}
              onClick={select}
              onKeyDown={(event) => event.key === "Enter" && select()}
            >
              {row.map((cell) => (
                <td class={typeof cell === "number" ? "number" : cell === null ? "faint" : ""} title={String(cell)}>
                  {cell ?? "NULL"}
                </td>
              ))}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

export function Sql({ session }: { session: Session }): JSX.Element {
  const { run, state } = session;
  const [text, setText] = useState(state.query || example);
  const [outcome, setOutcome] = useState<SqlAnswer | string>("");
  const [running, setRunning] = useState(false);
  const ticket = useRef(0);

  const cancel = (): void => {
    if (ticket.current) run.ask("cancel", { ticket: ticket.current }).catch(() => {});
  };
  const ask = async (query: string): Promise<void> => {
    if (encodeURIComponent(query).length > longestQuery)
      return setOutcome("This query is too long for the viewer; `taskscope sql` takes it.");
    cancel();
    const own = (ticket.current = 1 + Math.floor(Math.random() * 2 ** 48));
    setRunning(true);
    const result = await run.ask<SqlAnswer>("sql", { query, ticket: own }).catch((error: Error) => error.message);
    if (ticket.current !== own) return;
    ticket.current = 0;
    if (typeof result !== "string") lastAnswers.set(run, { query, answer: result });
    setRunning(false);
    setOutcome(result);
  };
  useEffect(() => {
    const last = lastAnswers.get(run);
    setText(state.query || example);
    if (last?.query === state.query) setOutcome(last.answer);
    else if (state.query) void ask(state.query);
    return cancel;
  }, [run, state.query]);
  const submit = (query: string): void => (query === state.query ? void ask(query) : session.update({ query }));

  return (
    <div class="sql">
      <div>
        <textarea
          aria-label="Query"
          spellcheck={false}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(text)}
        />
        <p class="controls">
          <button title="Ctrl+Enter" onClick={() => submit(text)}>
            Run query
          </button>
          <button disabled={!running} onClick={cancel}>
            Cancel
          </button>
          <button onClick={() => submit(".tables")}>Tables</button>
        </p>
      </div>
      <div aria-busy={running}>
        {running ? (
          <p class="faint">Working…</p>
        ) : typeof outcome === "string" ? (
          <p role="status">{outcome}</p>
        ) : (
          <Rows session={session} answer={outcome} />
        )}
      </div>
    </div>
  );
}
