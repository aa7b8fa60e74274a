import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Parameters } from "../data/source";
import type { Session } from "../session";

/** Shows what the engine answers, or in its place why it does not. */
export function Answered<T>(props: {
  session: Session;
  question: string;
  parameters?: Parameters;
  children: (answer: T) => JSX.Element;
}): JSX.Element {
  const { session, question, parameters = {} } = props;
  const key = JSON.stringify([session.state.run, question, parameters]);
  const [result, setResult] = useState<{ key: string; answer?: T; problem?: string } | null>(null);
  useEffect(() => {
    let wanted = true;
    session.run.ask<T>(question, parameters).then(
      (answer) => wanted && setResult({ key, answer }),
      (error: Error) => wanted && setResult({ key, problem: error.message }),
    );
    return () => {
      wanted = false;
    };
  }, [key, session.run]);
  if (result?.key !== key) return <p class="faint">Working…</p>;
  return result.answer ? props.children(result.answer) : <p role="status">{result.problem}</p>;
}
